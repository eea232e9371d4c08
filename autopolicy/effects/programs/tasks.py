"""What all task runners share: reading a task file, and running a task's shell code."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from autopolicy.effects import holes, launch, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import new_files
from autopolicy.facts import paths

_ROUTINE_COMMANDS = frozenset(
    "add analyze aquery build check coverage cquery create fmt format g generate graph help lint new query serve show "
    "test".split()
)
_DEEDS_BY_NAME = (
    (re.compile(r"(?:to ?maven ?local|dry ?run|publish ?local|publish ?m2)\b"), None),
    (
        re.compile(
            r"^(?:(?:un)?(?:publish|deploy)|upload|push|jib$|release(?: perform| prepare)?$)| (?:publish|deploy|push)$"
        ),
        Deed.PUBLISH,
    ),
    (
        re.compile(
            r"^(?:db|ecto|flyway|liquibase|database) "
            r"(?:drop|reset|clean|migrate|rollback|purge|update|setup|seed)(?! status)"
        ),
        Deed.CHANGE_DATABASE,
    ),
)


def in_file(process: Process, path: str) -> Process:
    """A copy of `process` that runs code from the task file `path`."""
    runner = process.child()
    runner.origin = runner.origin._replace(script=path)
    return runner


def texts_of(process: Process, path: str) -> list[str]:
    """Each text that the task file may have."""
    return [text.replace("\r\n", "\n") for text, _ in launch.script_versions(process, path)]


def tables_of(process: Process, path: str) -> list[dict[str, Any]]:
    """Each content that a JSON or TOML task file may have. One that we cannot parse is reported."""
    tables = []
    for text in texts_of(process, path):
        try:
            tables.append(table(_parse(path, text)))
        except (ValueError, RecursionError):
            in_file(process, path).unknown(Gap.CODE, f"the tasks in {path}, which does not parse")
    return tables


def _parse(path: str, text: str) -> object:
    if path.endswith((".toml", "Pipfile")):
        import tomllib

        return tomllib.loads(text)
    import json

    if paths.name(path).startswith("deno."):  # Deno allows comments and trailing commas.
        for noise in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[}\]])"):
            text = re.sub(r'("(?:\\.|[^"\\])*")|' + noise, r"\1", text, flags=re.DOTALL)
    return json.loads(text)


def table(value: object, *keys: str) -> dict[str, Any]:
    """The table below these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def is_repeating(process: Process, path: str) -> bool:
    """Whether this very command is running from this file twice over. A second run may take another branch."""
    above, count = process.origin.parent, 0
    while above is not None:
        count += above.script == path and above.argv == process.origin.argv
        above = above.parent
    return count > 1


def run(runner: Process, code: str, extra: Sequence[str] = ()) -> None:
    """Run a task's code, with `extra` added to its last command."""
    if extra:
        # The task's own `$1` is empty.
        has_parameters = "$" in code
        code = 'extra_words=("$@"); set --; ' * has_parameters + code.rstrip()
        code += ' "${extra_words[@]}"' if has_parameters else ' "$@"'
    launch.run_code(runner, "bash", code, extra)


def put_on_path(process: Process, folder: str, variables: Mapping[str, str]) -> None:
    """Add these variables, and put each `folder` here or above ahead of PATH."""
    places = [paths.join(above, folder) for above in (process.cwd, *paths.ancestors(process.cwd))]
    found = [place for place in places if locate.is_folder(process, place)]
    search = {"PATH": ":".join([*found, process.getenv("PATH") or "/usr/bin"])} if found else {}
    process.env = {**process.env, **variables, **search}


def judge_names(process: Process, program: str, names: Sequence[str]) -> None:
    """Tasks that are code in another language, or part of a plugin, are known by their names alone."""
    for name in names:
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_:./]+", " ", name).lower().strip()
        deed = next((deed for pattern, deed in _DEEDS_BY_NAME if pattern.search(words)), None)
        if deed is not None:
            process.act(deed, f"{program} {name}")
        elif holes.taint_of(name) & holes.FOREIGN:
            process.act(Deed.RUN_DOWNLOADED, program)


def judge_input(process: Process, arguments: Arguments) -> None:
    """With no file to run, a language's tool takes its input for code."""
    is_console = not arguments.operands or "-" in arguments.operands or arguments.operands[0] == "repl"
    if is_console and holes.taint_of(process.stdin) & holes.FOREIGN:
        process.act(Deed.RUN_DOWNLOADED, arguments.name)


def by_name(process: Process, arguments: Arguments) -> None:
    """Each operand is a task."""
    process.act(Deed.RUN_PROJECT, arguments.name)
    judge_input(process, arguments)
    new_files.scan_tasks(process, arguments)
    if arguments.after_dashes and arguments.operands[0] == "exec":  # as in tox and Nx
        run(process, " ".join(arguments.operands[arguments.after_dashes :]))
    if not arguments.has("--dry-run"):
        operands = arguments.operands[: arguments.after_dashes]
        names = [*operands, *arguments.values("-e", "-s", "--session", "-t", "--target", "--targets")]
        judge_names(process, arguments.name, [part for name in names if "=" not in name for part in name.split(",")])


def by_command(process: Process, arguments: Arguments) -> None:
    """The same, but what follows a command such as `test` is only the name of what it works on."""
    if arguments.operands and arguments.operands[0] in _ROUTINE_COMMANDS:
        process.act(Deed.RUN_PROJECT, arguments.name)
    else:
        by_name(process, arguments)
