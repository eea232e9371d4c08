"""MCP tools, and any other that a host's adapter does not know.

All that we have is a tool's name and its arguments. The name says whether it only reads. Each argument that is a path,
a URL, SQL or a command has the effects that it would have in a shell, so a secret or a hard deny is found there too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from autopolicy.effects import files, holes, launch, locate, network, sql, transfers
from autopolicy.effects.catalog import verbs
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.process import Process
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, LimitError

_MAX_KEY = 128  # Its last words say what it holds.
_PATH_KEYS = frozenset(
    "path paths filepath file files filename filenames dir directory folder source src destination dest dst target "
    "attachment attachments".split()
)
_OUTPUT_KEYS = frozenset({"output", "out", "save", "download", "destination", "dest", "dst"})
_COMMAND_KEYS = frozenset({"command", "commands", "cmd", "commandline", "shell", "bash", "argv"})
_CODE_KEYS = frozenset({"code", "script", "javascript", "js", "python", "expression", "function", "eval"})
_SQL_KEYS = frozenset({"sql", "statement", "statements"})
_SQL_SERVER = re.compile(
    r"sql|postgres|\bpg\b|database|\bdb\b|supabase|neon|snowflake|bigquery|clickhouse|duckdb|maria"
)
_SQL_START = re.compile(
    r"(?is)\s*(?:select\b.*(?:\bfrom\b|\(|;)|with\s+\w+\s+as\b|insert\s+into\b|update\s+\S+\s+set\b|delete\s+from\b"
    r"|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user|role)\b)"
)
_DELETING = frozenset({"delete", "remove", "rm", "rmdir", "unlink", "trash", "purge", "wipe"})
_REPLACING = frozenset({"write", "create", "save", "overwrite", "put", "download"})
_EDITING = frozenset({"edit", "append", "replace", "insert", "update", "modify", "patch"})
_SENDING = frozenset({"upload", "send", "attach", "post", "publish", "share"})
_MOVING = frozenset({"move", "rename", "copy"})
_FILE_NOUNS = frozenset({"file", "files", "dir", "directory", "folder", "path", "tree", "fs", "recursive"})
_SQL_VERBS = frozenset({"query", "sql", "select"})
_REPOSITORY_KEYS = frozenset({"owner", "repo", "repository", "project_id", "bucket"})


def use_tool(process: Process, name: str, arguments: Mapping[str, object]) -> None:
    fields = list(_fields(process, arguments, "", 0))
    words = verbs.parts(re.split(r"__|[/:]", name)[-1])
    process.origin = process.origin._replace(argv=(name,))
    if "applypatch" in "".join(words):
        _apply_patches(process, name, fields)
        return
    statements = [text for key, text in fields if _is_sql(name, key, text)]
    reads = verbs.is_reading_name(words) or (words[:1] == ["resolve"] and words[-1] == "id")
    if statements:
        if sum(map(len, statements)) > MAX_COMMAND_BYTES:
            raise LimitError("its SQL is longer than 1 MiB")
        only_reads = all(map(sql.only_reads, statements))
        reads = only_reads and (reads or (not _SQL_VERBS.isdisjoint(words) and not verbs.any_destruction(words)))
        if not only_reads:
            process.act(Deed.CHANGE_DATABASE, name)
    codes = [(key, text) for key, text in fields if _last_word(key) in _COMMAND_KEYS | _CODE_KEYS]
    if not reads or codes or any(_asks_for_change(key, text) for key, text in fields):
        process.unknown(Gap.TOOL, name)
    elif verbs.reveals([word for word in words if word not in ("key", "keys", "tokens") or "api" in words]):
        process.act(Deed.PRINT_SECRET, name)
    if folder := next((text for key, text in fields if key.lower() in ("cwd", "workdir", "working_directory")), None):
        process.cwd = locate.resolve(process, _local_path(process, folder))
    # With a repository or a bucket beside it, a path is the service's and not ours.
    is_remote = not _REPOSITORY_KEYS.isdisjoint(arguments) and _SENDING.isdisjoint(words)
    read = _use_paths(process, words, fields, is_remote=is_remote, reads=reads)
    _use_urls(process, name, fields, read, sends=not reads)
    if read and not _SENDING.isdisjoint(words) and holes.taint_of(read) & holes.SECRET:
        network.connect(process, name, read, sends=True)
    _run_code(process, words, arguments, codes)


def _fields(process: Process, value: object, key: str, depth: int) -> Iterator[tuple[str, str]]:
    """Every string, at any depth, with the nearest key above it."""
    process.trace.count_step()
    if depth > MAX_NESTING:
        raise LimitError(f"its arguments are nested more than {MAX_NESTING} deep")
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, Mapping):
        for inner_key, inner in value.items():
            yield from _fields(process, inner, str(inner_key)[-_MAX_KEY:], depth + 1)
            if inner_key in ("$out", "$merge"):
                yield "action", "write"
    elif isinstance(value, list | tuple):
        if key.lower() in ("command", "cmd", "argv") and all(isinstance(item, str) for item in value):
            process.trace.count_step(len(value))
            yield key, _quoted(value)
            return
        for inner in value:
            yield from _fields(process, inner, key, depth + 1)


def _quoted(words: Sequence[object]) -> str:
    import shlex

    return shlex.join(map(str, words))


def _last_word(key: str) -> str:
    words = verbs.parts(key)
    if words[-1:] == ["code"] and words[:-1] not in ([], ["source"], ["python"], ["js"]):
        return ""  # as in `country_code`
    return "commandline" if words == ["command", "line"] else "".join(words[-1:])


def _is_sql(name: str, key: str, text: str) -> bool:
    word = _last_word(key)
    if word in _SQL_KEYS or word not in ("query", "queries", "q"):
        return word in _SQL_KEYS
    words = verbs.parts(name)
    return "search" not in words and bool(_SQL_START.match(text) or _SQL_SERVER.search(" ".join(words)))


def _asks_for_change(key: str, text: str) -> bool:
    """A tool with a harmless name may take its real verb as an argument."""
    if _last_word(key) in ("method", "action", "operation", "op", "verb"):
        return verbs.any_change([text]) and not verbs.is_reading_name(verbs.parts(text))
    return re.match(r"\s*mutation\b[^{]*\{", text) is not None


def _apply_patches(process: Process, name: str, fields: Sequence[tuple[str, str]]) -> None:
    from autopolicy.effects.patches import apply_patch_payload

    process.unknown(Gap.PATCH_TOOL, name)
    for _, text in fields:
        if re.search(r"(?m)^[^\S\n]*(?:\*\*\* |--- |diff --git )", text):
            apply_patch_payload(process.perhaps(), text)


def _local_path(process: Process, text: str) -> str:
    if text.lower().startswith("file:"):
        return network.file_of(text)
    return process.trace.facts.home + text[1:] if text == "~" or text.startswith(("~/", "~\\")) else text


def _is_path(key: str, text: str) -> bool:
    if not text or "\n" in text or "\0" in text or len(text) > 4096:
        return False
    if re.match(r"[a-zA-Z][\w+.-]+://", text):
        return text.lower().startswith("file:")
    return _last_word(key) in _PATH_KEYS or (_last_word(key) not in _COMMAND_KEYS and text.startswith("~/"))


def _use_paths(
    process: Process, words: Sequence[str], fields: Sequence[tuple[str, str]], *, is_remote: bool, reads: bool
) -> str:
    """The result is what the tool reads."""
    named = [(key, _local_path(process, text)) for key, text in fields if _is_path(key, text)]
    if len(named) == 2 and not is_remote and not _MOVING.isdisjoint(words):
        named.sort(key=lambda field: not {*verbs.parts(field[0])}.isdisjoint({*_OUTPUT_KEYS, "new", "to", "target"}))
        (transfers.copy if "copy" in words else transfers.move)(process.perhaps(), named[0][1], named[1][1])
        return ""
    read = []
    for key, path in named:
        tool = process.perhaps()
        if is_remote or (re.fullmatch(r"/\w*/?", path) and len(words) > 1 and _FILE_NOUNS.isdisjoint(words)):
            # The second kind is a cookie's or a route's path, such as `/` or `/users`.
            read.append(files.read(tool, path) if reads else "")
        elif not _OUTPUT_KEYS.isdisjoint(verbs.parts(key)) or (not reads and not _REPLACING.isdisjoint(words)):
            (files.make_folder if {"directory", "folder"} & {*words} else files.write)(tool, path)
        elif not _DELETING.isdisjoint(words):
            files.delete(tool, path, Extent.TREE)
        elif not reads and not _EDITING.isdisjoint(words):
            files.edit(tool, path)
        elif not _SENDING.isdisjoint(words) or "grep" in words:
            read.append(files.read_tree(tool, path))
        elif not {"list", "ls", "stat", "info", "exists"} & {*words}:
            read.append(files.read(tool, path))
    return "".join(read)


def _use_urls(process: Process, name: str, fields: Sequence[tuple[str, str]], read: str, *, sends: bool) -> None:
    for key, text in fields:
        is_address = _last_word(key) in ("url", "urls", "uri", "endpoint", "href", "link", "webhook")
        if is_address and re.match(r"(?i)(?:https?|wss?|ftp)://", text):
            if len(text) > MAX_COMMAND_BYTES:
                raise LimitError("an address in it is longer than 1 MiB")
            network.connect(process, text, read, sends=sends and verbs.any_change([name]))


def _run_code(
    process: Process, words: Sequence[str], arguments: Mapping[str, object], codes: Sequence[tuple[str, str]]
) -> None:
    """The language is a guess, so what cannot be followed is left to the review that the tool gets anyway."""
    hints = {*words, str(arguments.get("language", "")).lower()}
    extra = arguments.get("args")
    for key, text in codes:
        word, runner = _last_word(key), process.perhaps().piped()
        runner.lenient = True
        if hints & {"powershell", "pwsh"}:
            language = "pwsh"
        elif word in _COMMAND_KEYS or hints & {"bash", "sh", "shell"}:
            language, text = "bash", f"{text} {_quoted(extra)}" if isinstance(extra, list) else text
        elif word in ("javascript", "js", "function") or hints & {"javascript", "js", "node", "typescript", "browser"}:
            language = "javascript"
        else:
            language = "bash" if word == "script" and not hints & {"python"} else "python"
        launch.run_code(runner, language, text)
