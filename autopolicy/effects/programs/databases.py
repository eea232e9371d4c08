"""SQL clients: the statements that they send, and their own commands, which can run a shell or write a file."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from autopolicy.effects import files, holes, launch, locate, sql
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes
from autopolicy.facts.loss_kinds import Stake
from autopolicy.facts.places import Zone

_PSQL_HARMLESS = re.compile(
    r"(?:d[a-zA-Z]*|l|list|z|s[fv])\+?|[xatqgpHT?h]|gx|c|connect|conninfo|timing|pset|q?echo|warn|encoding|quit|watch"
)
_SQLITE_HARMLESS = frozenset(
    "bail changes databases dbinfo dump echo eqp exit explain fullschema header headers help indexes indices mode "
    "nullvalue print quit schema separator show stats table tables timeout timer version width".split()
)
_SQLITE_FILE_FUNCTION = re.compile(
    r"\b(readfile|writefile|read_\w+)\s*\(\s*'([^']*)'|\bfrom\s+'([^']*)'", re.IGNORECASE
)
_REACHES_FURTHER = re.compile(
    r"(?im)^\s*\.(?!import|mode|head|tables|schema)|\b(?:attach|vacuum|load\w*|install|copy|export|edit|writefile)\b"
)
_ADMIN_REPORTS = frozenset({"ping", "status", "extended-status", "processlist", "variables", "version"})


def scripts(process: Process, inline: Sequence[str], paths: Sequence[str]) -> list[str]:
    """What a client is told to run: its arguments and files, or else its standard input."""
    texts = [*inline, *(process.stdin if path == "-" else files.read(process, path) for path in paths)]
    return [process.trace.sources.reveal(text) for text in texts or [process.stdin]]


def conclude(process: Process, arguments: Arguments, only_reads: bool) -> str:
    process.act(Deed.QUERY if only_reads else Deed.CHANGE_DATABASE, remotes.label(arguments))
    if holes.taint_of("".join(arguments.raw)) & holes.CREDENTIAL:
        process.act(Deed.AUTHENTICATE, arguments.name)
    return holes.derived(process.stdin, *arguments.raw, taint=holes.LOCAL)


def _send_output(process: Process, target: str) -> None:
    target = target.strip().strip("'\"")
    if target.startswith("|"):
        launch.run_configured(process, target[1:])
    elif target and target != "stdout":
        files.write(process, target)


def _only_reads(
    text: str, dialect: sql.Dialect, starts: Callable[[str, int], bool], run: Callable[[str], bool]
) -> bool:
    """Give `run` each of the client's own commands, which reach to the end of their line, and judge the rest as SQL."""
    results, pieces, position = [], [], 0
    while (start := next((at for t, at in sql.tokens(text, dialect, position) if starts(t, at)), None)) is not None:
        end = text.find("\n", start) % (len(text) + 1)
        pieces.append(text[position:start])
        results.append(holes.is_plain(text[start:end]) & run(text[start:end]))
        position = end
    pieces.append(text[position:])
    # Some of those commands end a statement and some do not, so it must pass both ways.
    return all(results) and sql.only_reads(";".join(pieces), dialect) and sql.only_reads(" ".join(pieces), dialect)


def psql(process: Process, arguments: Arguments) -> str:
    texts = scripts(process, arguments.values("-c", "--command"), arguments.values("-f", "--file"))
    results = [_psql_only_reads(process, text) for text in texts]
    # A variable is pasted into the SQL as it is.
    values = [text.partition("=")[2] for text in arguments.values("-v", "--set", "--variable")]
    results += [re.fullmatch(r"[\w.@-]*", value) is not None and sql.only_reads(f"select {value}") for value in values]
    return conclude(process, arguments, all(results))


def _psql_only_reads(process: Process, text: str) -> bool:
    return _only_reads(text, "postgres", lambda token, _: token == "\\", lambda line: _psql_command(process, line))


def _psql_command(process: Process, line: str) -> bool:
    name, rest = re.split(r"(?<=!)|\s+|$", line[1:], maxsplit=1)
    for code in [rest] if name == "!" else re.findall(r"`([^`]*)`|(?i:\bprogram\s+'([^']*)')", rest):
        launch.run_code(process.perhaps(), "bash", "".join(code))
    if name in ("o", "out", "w", "write", "g", "gx"):
        _send_output(process, rest)
        return "\\" not in rest
    if name == "copy" and (export := re.fullmatch(r"(?is)(\(.*\)|[\w.\"]+)\s+to\s+('[^']*'|\S+)[\w\s(),]*", rest)):
        _send_output(process, export[2])
        return not export[1].startswith("(") or sql.only_reads(export[1], "postgres")
    if "\\" in rest and name != "!":  # Another command follows on the line.
        launch.descend(process := process.child())
        return _psql_command(process, rest[rest.index("\\") :]) and _PSQL_HARMLESS.fullmatch(name) is not None
    return name == "!" or _PSQL_HARMLESS.fullmatch(name) is not None


def mysql(process: Process, arguments: Arguments) -> str:
    texts = [*scripts(process, arguments.values("-e", "--execute"), ()), *arguments.values("--init-command")]
    results = []
    for text in texts:
        results.append(sql.only_reads(re.sub(r"\\[gG]", ";", text), "mysql"))
        for code in () if results[-1] else re.findall(r"(?im)(?:(?:^|;)[ \t]*+system\s|\\!)(.*)", text):
            launch.run_code(process.perhaps(), "bash", code)
    return conclude(process, arguments, all(results))


def mysql_admin(process: Process, arguments: Arguments) -> str:
    return conclude(process, arguments, _ADMIN_REPORTS.issuperset(arguments.operands))


def sqlite(process: Process, arguments: Arguments) -> str:
    database, *statements = arguments.operands or [""]
    database = database.removeprefix("file:").partition("?")[0]
    is_file = database not in ("", ":memory:")
    content = files.read(process, database) if is_file else ""
    inline = [*statements, *arguments.values("-c", "-s")]
    texts = [*arguments.values("-cmd"), *scripts(process, inline, arguments.values("-f"))]
    texts += scripts(process, [""], arguments.values("-init"))
    results = [_sqlite_only_reads(process, text, arguments.name == "duckdb") for text in texts]
    if not all(results):
        if is_file:
            files.edit(process, database)
        if _is_throwaway(process, database if is_file else None, "\n".join(texts)):
            results = []
    return conclude(process, arguments, all(results)) + holes.derived(content)


def _is_throwaway(process: Process, database: str | None, text: str) -> bool:
    """Whether the changes stay in a database that nobody will miss."""
    if not holes.is_plain(text) or _REACHES_FURTHER.search(text):
        return False
    path = None if database is None else locate.resolve(process, database)
    if path is None:
        return True
    return process.trace.places.zone(path) is Zone.TEMP and files.loss_of(process, path).stake < Stake.UNSAVED


def _sqlite_only_reads(process: Process, text: str, is_duckdb: bool) -> bool:
    def name_file(found: re.Match[str]) -> str:
        if (found[1] or "").lower() == "writefile":
            files.write(process, found[2])
            return found[0]
        process.print(files.read(process, found[3] if found[2] is None else found[2]))
        return "coalesce" + found[0][len(found[1]) :] if found[1] else found[0]

    plain = _SQLITE_FILE_FUNCTION.sub(name_file, text)
    line_starts = {found.end() - 1 for found in re.finditer(r"(?m)^[ \t]*\.", plain)}
    return _only_reads(
        plain,
        "postgres" if is_duckdb else "sqlite",
        lambda _, at: at in line_starts,
        lambda line: _sqlite_command(process, line),
    )


def _sqlite_command(process: Process, line: str) -> bool:
    name, _, rest = line[1:].strip().partition(" ")
    if len(name) > 1 and ("shell".startswith(name) or "system".startswith(name)):
        launch.run_code(process.perhaps(), "bash", rest)
    elif name in ("output", "once", "backup", "save") and not rest.startswith("-"):
        _send_output(process, rest if rest.lstrip("'\"").startswith("|") else "".join(rest.split()[-1:]))
    elif name in ("import", "read"):
        for path in [word for word in rest.split() if not word.startswith("-")][:1]:
            files.read(process, path.strip("'\""))
        if "|" in rest:
            process.unknown(Gap.CODE, "a command that sqlite3 reads from")
        return False
    else:
        return name in _SQLITE_HARMLESS
    return True


def other_client(process: Process, arguments: Arguments) -> str:
    inline = arguments.values("-Q", "-q", "--query", "-e", "--execute", "-c", "--command")
    texts = scripts(process, inline, arguments.values("-i", "-f", "--file", "--filename", "--queries-file"))
    dialect: sql.Dialect | None = "mssql" if arguments.name == "sqlcmd" else None
    # With no statement that we can see, it may be in an argument that we do not know. `!` and `:` start shell escapes.
    results = [
        text.strip() and not re.search(r"(?m)^[^\S\n]*[!:]", text) and sql.only_reads(text, dialect) for text in texts
    ]
    return conclude(
        process, arguments, all(results) and not any(" " in word or "@" in word for word in arguments.operands)
    )


def big_query(process: Process, arguments: Arguments) -> str:
    texts = scripts(process, arguments.operands, ())
    stores = any(name.startswith(("--destination", "--schedule")) for name, _ in arguments.options)
    only_reads = not stores and all(sql.only_reads(text, "mysql") for text in texts)
    return conclude(process, arguments, only_reads or arguments.is_on("--dry_run"))
