"""Starting a program, a script or a piece of code, and looking inside it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TypeAlias

from autopolicy.effects import files, holes, locate, outputs, strangers
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.model import Deed, Gap, Origin, Run
from autopolicy.effects.process import Process
from autopolicy.facts import paths, windows_paths
from autopolicy.facts.disk import real_path
from autopolicy.facts.interface import Kind
from autopolicy.facts.places import Zone
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_NESTING, LimitError, ParseError

# An evaluator gets the process, the code and the script's arguments. It raises ParseError if it cannot follow the code.
Evaluator: TypeAlias = Callable[[Process, str, Sequence[str]], None]

_EVALUATOR_MODULES = {
    "bash": "bash.interpreter",
    "pwsh": "powershell.interpreter",
    "cmd": "cmd.interpreter",
    "python": "code.python.interpreter",
    "javascript": "code.javascript.interpreter",
    "other": "code.other",
}
_LANGUAGE_BY_SUFFIX = {"py": "python", "ps1": "pwsh", "bat": "cmd", "cmd": "cmd", "js": "javascript"}
_TOOL_FOLDERS = ("/node_modules/.bin", "/.venv/bin", "/venv/bin", "/.venv/Scripts", "/vendor/bin")
_PROGRAM_SUFFIXES = (".exe", ".cmd", ".bat", ".com")


@cache
def _evaluator(language: str) -> Evaluator:
    evaluator: Evaluator = import_module(f"autopolicy.effects.{_EVALUATOR_MODULES[language]}").evaluate
    return evaluator


def bare_name(process: Process, spelled: str) -> str:
    name = spelled.replace("\\", "/").rpartition("/")[2]
    if name[-4:].lower() in _PROGRAM_SUFFIXES:
        return name[:-4].lower()
    return name if process.trace.facts.case_sensitive else name.lower()


def descend(process: Process) -> None:
    process.trace.count_step()
    process.depth += 1
    if process.depth > MAX_NESTING:
        raise LimitError(f"programs and scripts are nested more than {MAX_NESTING} deep")


def spawn(parent: Process, argv: Sequence[str]) -> None:
    """`parent` starts a program, as a wrapper does."""
    if argv:
        child = parent.child()
        descend(child)
        start(child, argv)


def start(process: Process, argv: Sequence[str]) -> None:
    """`process` becomes the program `argv[0]`."""
    trace, spelled, above = process.trace, argv[0], process.origin
    if not spelled.isascii() and not holes.is_plain(spelled):
        process.unknown(Gap.COMPUTED_PROGRAM, spelled)
        return
    name = spelled if spelled.isalpha() and spelled.islower() else bare_name(process, spelled)
    argv, parent = (name, *argv[1:]), above if above.argv else above.parent
    process.origin = Origin(above.start, above.end, argv, parent, above.script, above.dormant)
    if "/" in spelled or "\\" in spelled:
        path: str | None = locate.resolve(process, spelled, follow=False)
    else:
        path = _search_changed_path(process, spelled) if "PATH" in process.env else None
    trace.effects.append(Run(argv, process.origin, path))
    if "autopolicy" in " ".join(argv[1:]).lower():
        from autopolicy.effects.programs.guard import inspect_mention

        inspect_mention(process, argv)
    if path is not None:
        _start_file(process, path, argv)
    elif not dispatch.run(process, argv):
        strangers.run(process, argv)


def _search_changed_path(process: Process, name: str) -> str | None:
    """The file that the call's own additions to PATH put ahead of the usual program."""
    usual = windows_paths.split_search_path(process.trace.environment.get("PATH", ""))
    for folder in windows_paths.split_search_path(process.env["PATH"] or ""):
        if folder and folder in usual:
            continue
        path = locate.resolve(process, paths.join(folder or ".", name), follow=False)
        for suffix in ("", *_PROGRAM_SUFFIXES) if process.trace.in_windows_shell else ("",):
            if locate.kinds(process, path + suffix) != {None}:
                return path + suffix
        is_unset = holes.taint_of(folder) == holes.UNSET
        # Anyone can put a program in a temp folder before this runs.
        is_open = process.trace.places.zone(path) is Zone.TEMP and not folder.endswith(_TOOL_FOLDERS)
        if (not holes.is_plain(folder) and not is_unset) or is_open:
            process.act(Deed.INJECT_CODE, "PATH")
    return None


def _start_file(process: Process, spelled: str, argv: Sequence[str]) -> None:
    trace, path = process.trace, locate.resolve(process, spelled)
    nodes = trace.overlay.nodes(path, process.view)
    is_written = any(node.kind is not None and node.source != path for node in nodes) or trace.overlay.is_planted(path)
    is_ours = trace.places.zone(path) in (Zone.WORKSPACE, Zone.TEMP)
    is_tool = paths.parent(spelled).endswith(_TOOL_FOLDERS)
    if not is_written and (is_tool or not is_ours or _is_own_command(path)):
        if _start_linked(process, spelled, path, argv):
            return
        if is_tool and trace.places.in_workspace(spelled):
            strangers.run_project_tool(process, argv)
            return
    if any(map(outputs.is_built, nodes)):
        strangers.run_project_tool(process, argv)
        if all(outputs.is_built(node) or node.kind is None or node.source == path for node in nodes):
            return
    heads = [node.content or trace.facts.text(node.source or path, 512) or "" for node in nodes if node.kind]
    sources = [node.source for node in nodes if node.source and "\0" in (trace.facts.text(node.source, 512) or "")]
    if sources and len(sources) == len(heads):
        for source in sources:
            if not dispatch.run(process, (bare_name(process, source), *argv[1:])):
                (strangers.run_project_tool if is_ours else strangers.run)(process, argv)
        return
    entry = trace.catalog.entry(argv[0])
    if entry is not None and entry.local:
        dispatch.run(process, argv)
        if not is_written and entry.local == "launcher":
            return
    run_script(process, path, argv[1:])


def _is_own_command(path: str) -> bool:
    """It may be installed in the workspace or a temp folder, and no call may change it."""
    name = paths.name(path)
    return name == "autopolicy" and path == real_path(os.path.join(os.path.dirname(sys.executable), name))


def _start_linked(process: Process, spelled: str, path: str, argv: Sequence[str]) -> bool:
    """A link may give a program another name, as `sh` does to `bash`. False if the catalog knows neither."""
    trace, target = process.trace, (bare_name(process, path), *argv[1:])
    by_link, by_target = trace.catalog.program_name(argv[0]), trace.catalog.program_name(target[0])
    is_tool = paths.parent(spelled).endswith(_TOOL_FOLDERS)
    is_systems = trace.places.zone(spelled) not in (Zone.WORKSPACE, Zone.TEMP) and not trace.overlay.is_planted(spelled)
    if by_link and by_link != by_target and not is_systems:  # Anyone can call a link to `rm` `ls`.
        if by_target:
            dispatch.run(process.perhaps(), target)
        elif not is_tool:
            strangers.run(process.perhaps(), target)
    return dispatch.run(process, argv if by_link else target)


def run_script(process: Process, text: str, arguments: Sequence[str] = (), language: str | None = None) -> None:
    """Run the file in `language`, or else as its first line says."""
    for code, script in script_versions(process, text):
        runner = process.child()
        runner.origin = runner.origin._replace(script=script)
        first_line = code.partition("\n")[0] if code.startswith("#!") else ""
        if language is None and (interpreter := _interpreter_of(first_line)):
            spawn(process, [*interpreter, script or text, *arguments])
            return
        suffix = text.rpartition(".")[2].lower()
        run_code(runner, language or _LANGUAGE_BY_SUFFIX.get(suffix, "bash"), code, arguments)


def _interpreter_of(first_line: str) -> list[str]:
    words = first_line[2:].split()
    return [paths.name(words[0]), *words[1:]] if words else []


def script_versions(process: Process, text: str) -> list[tuple[str, str | None]]:
    """Each text that a script may have, with its path (None for a pipe). Reports one that is not the project's."""
    trace, path = process.trace, locate.resolve(process, text)
    is_file = files.open_stream(process, path) is None and not path.startswith("/dev/")
    if is_file and holes.is_plain(path):
        if trace.places.zone(path) not in (Zone.WORKSPACE, Zone.TEMP):
            process.unknown(Gap.PROGRAM, path)
        if locate.kinds(process, path) == {Kind.FOLDER}:
            return []
    versions = [_revealed_code(process, version) for version in files.read_versions(process, text)]
    if not versions:
        process.act(Deed.RUN_PROJECT, text)
    return [(code, path if is_file else None) for code in versions if code]


def _revealed_code(process: Process, text: str) -> str:
    """Code with its lazy parts filled in. Empty if none of it can be seen, which is then reported."""
    if text.isascii():
        return text
    text = "\n".join(line.lstrip(holes.MISSING) for line in text.split("\n")) if holes.MISSING in text else text
    is_foreign = holes.taint_of(text) & holes.FOREIGN
    if is_foreign:
        process.act(Deed.RUN_DOWNLOADED)
    sources = process.trace.sources
    disclosed = len(sources.disclosed)
    code = sources.reveal(text, foreign=True)
    rough = sources.reveal(code, foreign=True, roughly=True)
    del sources.disclosed[disclosed:]  # Running a file is not sending it anywhere.
    if not is_foreign and (code != rough or not (holes.is_known(code) or holes.without_holes(code).strip())):
        process.unknown(Gap.CODE, "code that is produced while the command runs")
    return rough if holes.without_holes(rough).strip() else ""


def run_code(
    process: Process, language: str, text: str, arguments: Sequence[str] = (), *, holes_are_words: bool = False
) -> None:
    """Run code in `language`: bash, pwsh, cmd, python, javascript, or "other" for one that we only scan."""
    if code := prepare_code(process, text, is_shell=language in ("bash", "pwsh", "cmd") and not holes_are_words):
        runner = process.child()
        descend(runner)
        try:
            _evaluator(language)(runner, code, arguments)
        except ParseError as error:
            process.unknown(Gap.SYNTAX, str(error))


def prepare_code(process: Process, text: str, *, is_shell: bool) -> str:
    if text.isascii() and len(text) <= MAX_COMMAND_BYTES:
        return text
    code = _revealed_code(process, text)
    if len(code) > MAX_COMMAND_BYTES:
        raise LimitError("code in it is longer than 1 MiB")
    if is_shell and not holes.is_plain(code) and not holes.taint_of(code) & holes.FOREIGN:
        process.unknown(Gap.CODE, "an unknown value that a shell reads as code")
    return code


def run_configured(process: Process, command: str, *arguments: str) -> None:
    """A command that a program was told to use as its pager, editor or hook, and that it may run with `arguments`."""
    runner = process.perhaps().piped(stdin=holes.OUTPUT)
    run_code(runner, "bash", command + ' "$@"' * bool(arguments), arguments)


def type_into_terminal(process: Process, text: str) -> None:
    """We do not know what reads the text. It is often a shell, so a hard deny in it counts."""
    process.act(Deed.TYPE_INTO_TERMINAL)
    guess = process.perhaps()
    guess.lenient = True
    run_code(guess, "bash", text)
