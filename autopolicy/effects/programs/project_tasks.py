"""Tasks that are kept in JSON or TOML: those of mise, Composer, Deno and Python's project managers."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from autopolicy.effects import environment, globs, holes, launch, locate, network
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import node_manifests, packages, tasks
from autopolicy.facts import paths

_MISE_FILES = (
    "mise.local.toml",
    "mise.toml",
    ".mise.toml",
    ".config/mise.toml",
    ".mise/config.toml",
    ".config/mise/config.toml",
)
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks")
_TEMPLATE = re.compile(r"\{\{(?:(?!\{\{).)*?\}\}|\{%(?:(?!\{%).)*?%\}|\{args[^}]{0,256}\}")
_LANGUAGES = {r"\b(?:ba|z|da)?sh\b": "bash", "python|uv run": "python", "node|bun|deno": "javascript"}
_COMPOSER_EVENTS = ("pre-{}-cmd", "pre-autoload-dump", "post-autoload-dump", "post-{}-cmd")
# Each runner's file, and the keys of its table of tasks.
_PYTHON_TASKS = {
    "pdm": [("pyproject.toml", "tool pdm scripts")],
    "rye": [("pyproject.toml", "tool rye scripts")],
    "hatch": [("pyproject.toml", "tool hatch envs {} scripts"), ("hatch.toml", "envs {} scripts")],
    "pixi": [("pixi.toml", "tasks"), ("pyproject.toml", "tool pixi tasks")],
    "pipenv": [("Pipfile", "scripts")],
    "poe": [("pyproject.toml", "tool poe tasks")],
}


class _TaskFile:
    """A table of tasks. Each is shell code, a list of steps, or a table with those and the tasks that it needs."""

    def __init__(self, process: Process, path: str, folder: str, table: dict[str, Any]) -> None:
        self._runner = tasks.in_file(process, path)
        self._runner.cwd = folder
        self._table = table
        self._is_repeating = tasks.is_repeating(process, path)
        self._done: set[str] = set()

    def names(self, wanted: str) -> list[str]:
        matches = globs.matcher(wanted)
        return [
            name
            for name, task in self._table.items()
            if matches(name) or wanted in tasks.strings(tasks.table(task).get("alias"))
        ]

    def run(self, wanted: str, extra: Sequence[str] = ()) -> bool:
        """False if there is no such task."""
        names = self.names(wanted)
        for name in names:
            if name not in self._done and not self._is_repeating:
                self._done.add(name)
                for one in (f"pre_{name}", name, f"post_{name}"):
                    self._run_step(self._runner, self._table.get(one), extra if one == name else ())
        return bool(names)

    def _run_step(self, runner: Process, step: object, extra: Sequence[str]) -> None:
        if isinstance(step, list):
            for one in step:
                self._run_step(runner, one, extra)
        elif isinstance(step, dict):
            self._run_table(runner.child(), step, extra)
        elif isinstance(step, str) and step.strip():
            first, *rest = step.removeprefix("@").split() or [""]
            if first in self._done or first not in self._table or not self.run(first, rest):
                _run_code(runner, step, extra)

    def _run_table(self, runner: Process, task: dict[str, Any], extra: Sequence[str]) -> None:
        for key in ("depends", "depends_post", "depends-on", "dependencies", "deps", "ref", "task", "tasks"):
            for name in tasks.strings(task.get(key)):
                if not self.run(name.partition(" ")[0], name.split()[1:]):
                    _run_file_task(runner, name)
        for folder in tasks.strings(task.get("dir", task.get("cwd"))):
            runner.cwd = locate.resolve(runner, _filled(runner, folder))
        variables = {name: _filled(runner, str(value)) for name, value in tasks.table(task, "env").items()}
        runner.env = environment.with_variables(runner, variables)
        for path in tasks.strings(task.get("file")):
            launch.run_script(runner, path, extra)
        command = task.get("cmd")
        steps = [shlex.join(tasks.strings(command)) if isinstance(command, list) else command]
        self._run_step(
            runner,
            steps + [task.get(key) for key in ("run", "command", "shell", "composite", "chain", "sequence")],
            extra,
        )


def _filled(runner: Process, text: str) -> str:
    return _TEMPLATE.sub(lambda found: runner.cwd if re.search("config_root|cwd", found[0]) else holes.UNKNOWN, text)


def run_with_first_line(runner: Process, code: str, arguments: Sequence[str]) -> None:
    """Run a task in the language that its `#!` line names."""
    first_line = code.partition("\n")[0]
    language = next((language for name, language in _LANGUAGES.items() if re.search(name, first_line)), "other")
    launch.run_code(runner, language, code, arguments, holes_are_words=True)


def _run_code(runner: Process, code: str, extra: Sequence[str]) -> None:
    code = code.strip().removeprefix("@")
    if re.fullmatch(r"[\w\\]+::\w+", code):  # a PHP callback
        return
    if code.startswith("#!"):
        run_with_first_line(runner, _filled(runner, code), extra)
    elif _TEMPLATE.search(code):
        filled = re.sub(r"\{args[^}]*\}|\{\{\s*arg\(.*?\}\}", lambda _: shlex.join(extra), code)
        launch.run_code(runner, "bash", _filled(runner, filled), extra, holes_are_words=True)
    else:
        tasks.run(runner, code, extra)


def _run_in(process: Process, path: str | None, keys: str, words: Sequence[str], folder: str = "") -> bool:
    """Run the task `words[0]` from the table at `keys`. False if there is none."""
    if path is None:
        return False
    found = [tasks.table(content, *keys.split()) for content in tasks.tables_of(process, path)]
    return (
        sum(_TaskFile(process, path, folder or paths.parent(path), one).run(words[0], words[1:]) for one in found) > 0
    )


def _run_file_task(process: Process, name: str, extra: Sequence[str] = ()) -> bool:
    stem = name.replace(":", "/")
    for root, folder in _mise_places(process, _MISE_FOLDERS):
        for path in (f"{folder}/{stem}{ending}" for ending in ("/_default", "", ".sh", ".py")):
            if locate.exists(process, path) and not locate.is_folder(process, path):
                runner = process.child()
                runner.cwd = root
                if not tasks.is_repeating(process, path):
                    launch.run_script(runner, path, extra)
                return True
    return False


def mise(process: Process, arguments: Arguments) -> None:
    """`mise run a ARGS ::: b`."""
    process.act(Deed.RUN_PROJECT, packages.title(arguments))
    if not arguments.operands and arguments.name == "mise":
        return
    for group in "\0".join(arguments.operands or ["default"]).split("\0:::\0"):
        words = [word for word in group.split("\0") if word != "--"] or ["default"]
        if not any(_run_in(process, path, "tasks", words, root) for root, path in _mise_places(process, _MISE_FILES)):
            _run_file_task(process, words[0], words[1:])


def _mise_places(process: Process, names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each project root here or above, with a path of these names in it. A home's own settings are no project's."""
    overlay = process.trace.overlay
    for root in (process.cwd, *paths.ancestors(process.cwd)):
        if paths.is_within(process.trace.facts.home, root):
            return
        for name in names:
            has_start = overlay.kinds(paths.join(root, name.partition("/")[0]), process.view) != {None}
            if has_start and locate.exists(process, path := paths.join(root, name)):
                yield root, path


def mise_exec(process: Process, arguments: Arguments) -> str:
    """`mise exec TOOL@VERSION -- COMMAND`."""
    words = arguments.operands[arguments.after_dashes or 0 :]
    launch.spawn(process, [word for word in words if arguments.after_dashes is not None or "@" not in word])
    return ""


def run_python_task(process: Process, runner: str, words: Sequence[str]) -> bool:
    """False if the project has no such task, and no such entry point."""
    group, colon, name = words[0].partition(":") if runner == "hatch" else ("", "", "")
    words = [name, *words[1:]] if colon else words
    for file, keys in _PYTHON_TASKS.get(runner, ()):
        if _run_in(process, locate.find_upward(process, file), keys.format(group if colon else "default"), words):
            return True
    if process.trace.catalog.program_name(words[0]) or "/" in words[0] or not holes.is_plain(words[0]):
        return False
    path = locate.find_upward(process, "pyproject.toml")
    if path is None:
        return len(words) == 1 and runner in _PYTHON_TASKS  # an absent task
    for content in tasks.tables_of(process, path):
        if words[0] in {
            **tasks.table(content, "project", "scripts"),
            **tasks.table(content, "tool", "poetry", "scripts"),
        }:
            packages.run_installed(process, words)
            return True
    return False


def poe(process: Process, arguments: Arguments) -> None:
    process.act(Deed.RUN_PROJECT, packages.title(arguments))
    if arguments.operands:
        run_python_task(process, "poe", arguments.operands)


def composer(process: Process, arguments: Arguments) -> None:
    """A script by its name, or the events of `install` and `update`."""
    command = arguments.name.partition(" ")[2]
    tasks.put_on_path(process, "vendor/bin", {})
    if command in ("", "run", "run-script"):
        process.act(Deed.RUN_PROJECT, packages.title(arguments))
        wanted = [arguments.operands] if arguments.operands else []
    else:
        packages.install(process, arguments)
        wanted = [[event.format("install" if command in ("install", "i") else "update")] for event in _COMPOSER_EVENTS]
    for words in wanted if not arguments.has("--no-scripts") else ():
        _run_in(process, locate.find_upward(process, "composer.json"), "scripts", words)


def deno_task(process: Process, arguments: Arguments) -> None:
    process.act(Deed.RUN_PROJECT, packages.title(arguments))
    words = arguments.operands
    if arguments.has("--eval"):
        tasks.run(process, " ".join(words))
    elif words and not _run_in(process, locate.find_upward(process, "deno.json", "deno.jsonc"), "tasks", words):
        node_manifests.run_script(process, node_manifests.nearest(process), words[0], words[1:])


def deno_run(process: Process, arguments: Arguments) -> str:
    first, *rest = arguments.operands or ["-"]
    if arguments.name == "deno eval":
        launch.run_code(process, "javascript", first, rest)
    elif first == "-":
        launch.run_code(process, "javascript", process.stdin, rest)
    elif first.startswith(("npm:", "jsr:")):
        packages.run_downloaded(process, arguments.name, [first[4:], *rest])
    elif "://" in first:
        launch.run_code(process, "javascript", network.connect(process, first))
    elif "." in first or not holes.is_plain(first):
        launch.run_script(process, first, rest, "javascript")
    elif arguments.above:
        deno_task(process, arguments)
    else:
        process.unknown(Gap.PROGRAM, f"deno {first}")
    return ""
