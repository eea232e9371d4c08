"""Migration tools, and the web frameworks' commands that reach a database."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, launch, sql
from autopolicy.effects.catalog import verbs
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process
from autopolicy.effects.programs import new_files, remotes, tasks

# These only report, or write migration files and generated code.
_LEAVES_DATABASE = frozenset(
    "branches check compile current currentversion debug deps diff docs dump format generate heads help "
    "history info init introspect lint list ls make merge migrations new parse pending plan prepare print "
    "pull revision script show status studio test validate verify version".split()
)
_GROUPS = frozenset({"migrate", "migration", "migrations", "db", "database", "schema", "seed", "model", "dbcontext"})
_DATABASE_TASK = re.compile(
    r"(?:db|ecto|migrate|doctrine|schema|ash)(?:[:.].*)?|(?:flush|sqlflush|loaddata|dbshell|createsuperuser|changepassword"
    r"|createcachetable|clearsessions|reset_db|reset_schema|remove_stale_contenttypes|model:prune|queue:(?:clear|flush))"
)
_DATABASE_REPORT = re.compile(r".*[:.](?:status|version|dump|show|table|validate|migrations|diff|gen\..*)|sqlflush")
_ORM_CHANGE = re.compile(
    r"(?i)\b(?:delete|destroy|drop|truncate|update|save|create|insert|upsert|execute|statement|raw|bulk|call_command"
    r"|forcedelete|get_or_create|set_password)(?![a-z])"
)
_CONSOLES = {"shell": "python", "shell_plus": "python", "runner": "other", "r": "other", "console": "other"}
_CONSOLES |= {"c": "other", "tinker": "other"}


def _changes_database(task: str) -> bool:
    """For a task of rake, mix, artisan or Django, such as `db:drop` or `ecto.reset`."""
    return _DATABASE_TASK.fullmatch(task) is not None and _DATABASE_REPORT.fullmatch(task) is None


def migration_tool(process: Process, arguments: Arguments) -> None:
    pieces = [piece for word in arguments.operands for piece in verbs.parts(word)]
    position = next((at for at, piece in enumerate(pieces) if piece not in _GROUPS), len(pieces))
    verb, is_grouped = (
        "".join(pieces[position : position + 1]),
        bool({"migration", "migrations"} & {*pieces[:position]}),
    )
    is_harmless = verb in _LEAVES_DATABASE or (is_grouped and verb in ("create", "add")) or not pieces
    # These take several commands at once, as in `flyway info clean`.
    if arguments.name == "flyway" and not _LEAVES_DATABASE.issuperset(pieces):
        is_harmless = False
    is_offline = (arguments.name == "alembic" and arguments.has("--sql")) or list(arguments.raw[-1:]) == ["--help"]
    is_hidden = bool(arguments.strange) and verbs.any_change(pieces[position + 1 :]) and not is_grouped
    is_change = not is_offline and (not is_harmless or is_hidden or arguments.has("--shadow-database-url"))
    process.act(Deed.CHANGE_DATABASE if is_change else Deed.RUN_PROJECT, remotes.label(arguments))


def flask(process: Process, arguments: Arguments) -> None:
    (migration_tool if arguments.operands[:1] == ["db"] else framework)(process, arguments)


def task_runner(process: Process, arguments: Arguments) -> None:
    """rake and mix, whose tasks are code in the project or in its packages."""
    first, *rest = arguments.operands or ["default"]
    new_files.scan_tasks(process, arguments)
    names = [
        word.rstrip(",") for word in (arguments.operands if arguments.name == "rake" or first == "do" else [first])
    ]
    if arguments.name == "mix" and first == "cmd":
        launch.run_code(process, "bash", " ".join(arguments.raw[arguments.raw.index(first) + 1 :]))
    elif first in ("archive.install", "escript.install"):
        process.act(Deed.INSTALL_SYSTEM, remotes.label(arguments))
    codes = [*arguments.values("-e", "--eval", "--execute", "-p", "-E"), *(rest if first == "eval" else ())]
    is_change = bool(codes) and _run_in_console(process, "other", codes)
    if arguments.has("-T", "--tasks", "-D", "--describe", "-P") and arguments.name == "rake":
        names = []
    is_change |= any(map(_changes_database, names))
    process.act(Deed.CHANGE_DATABASE if is_change else Deed.RUN_PROJECT, remotes.label(arguments))
    tasks.judge_names(process, arguments.name, [name for name in names if not _DATABASE_TASK.fullmatch(name)])


def framework(process: Process, arguments: Arguments) -> None:
    """Its other commands are the project's own code."""
    task, *rest = arguments.operands or ["help"]
    names = [task, *(word for word in rest if ":" in word)] if arguments.name == "rails" else [task]
    is_change = any(map(_changes_database, names)) or not holes.is_plain(task) or verbs.any_destruction([task])
    if task in ("dbshell", "dbconsole", "db"):
        statements = [*arguments.values("-c", "-e"), *(word for word in rest if " " in word), process.stdin]
        is_change = not all(sql.only_reads(process.trace.sources.reveal(text)) for text in statements)
    elif task in _CONSOLES:
        is_change = _run_in_console(
            process, _CONSOLES[task], [*arguments.values("-c", "--command", "--execute"), *rest]
        )
    elif arguments.has("--help", "--plan", "--pretend") or (task == "migrate" and arguments.has("--check")):
        is_change = False
    if task.startswith(("credentials:", "secrets:")) or task in ("diffsettings", "config:show"):
        process.act(Deed.PRINT_SECRET, remotes.label(arguments))
    process.act(Deed.CHANGE_DATABASE if is_change else Deed.RUN_PROJECT, remotes.label(arguments))


def _run_in_console(process: Process, language: str, texts: list[str]) -> bool:
    """Whether the code may change the database through the framework's models."""
    codes = [files.read(process, text) if text.endswith((".rb", ".php")) else text for text in texts]
    code = process.trace.sources.reveal("\n".join([*codes, process.stdin]))
    launch.run_code(process, language, code)
    return _ORM_CHANGE.search(code) is not None
