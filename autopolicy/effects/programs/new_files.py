"""Files that this call has just written, in a language that we do not follow. A hard deny may not hide in one."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes, launch, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process

_SOURCE = r"\.(?:c|cc|cpp|cxx|cu|m|go|rs|java|kts?|scala|cs|swift|zig|dart|exs?|hs)$"
# For each runner, its files, and a shell command in one.
_TASKS = {
    "task": (r"(?i)/taskfile\.ya?ml$", r"""(?m)(?:^[ \t]*- |\bcmds?: \[?)(?:cmd: )?["']?([^"'\n]+)"""),
    "rake": (r"/Rakefile$|\.rake$", r"""\b(?:sh|system)[ (]["']([^"'\n]+)"""),
    "tox": (r"/tox\.ini$", r"(?m)^(?:commands\w* ?=|[ \t])(.+)"),
    "go generate": (r"\.go$", r"(?m)^//go:generate (.+)"),
    "cmake": (r"/CMakeLists\.txt$|\.cmake$", r"\bCOMMAND ([^)\n]+)"),
}


def scan_sources(process: Process, arguments: Arguments, *more: str) -> None:
    texts = _new_texts(process, arguments, (*arguments.operands, *more), _SOURCE)
    for text in filter(holes.without_holes, [*texts, *[process.stdin] * ("-" in arguments.operands)]):
        from autopolicy.effects.code.other import judge_calls

        judge_calls(dormant(process), text)


def scan_tasks(process: Process, arguments: Arguments) -> None:
    if process.trace.overlay.change_count and arguments.name in _TASKS:
        names, command = _TASKS[arguments.name]
        for text in _new_texts(process, arguments, ["."], names):
            for code in re.findall(command, text):
                launch.run_code(dormant(process), "bash", code)


def _new_texts(process: Process, arguments: Arguments, places: Sequence[str], names: str) -> list[str]:
    overlay, texts = process.trace.overlay, []
    for place in places if overlay.change_count else ():
        path = locate.resolve(process, place)
        for file in (path, *overlay.planted_below(path)):
            if re.search(names, file):
                texts += [node.content or "" for node in overlay.nodes(file, process.view)]
    if holes.taint_of("".join(texts)) & holes.FOREIGN:
        process.act(Deed.RUN_DOWNLOADED, arguments.name)
    return texts


def dormant(process: Process) -> Process:
    """A copy in which only a hard deny counts."""
    scanner = process.perhaps()
    scanner.origin = scanner.origin._replace(dormant=True)
    return scanner
