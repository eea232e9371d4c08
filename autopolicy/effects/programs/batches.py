"""Programs that run a command for each of a list of items: xargs, parallel, and `find -exec`."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Sequence
from itertools import product

from autopolicy.effects import files, holes, launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Read, Run
from autopolicy.effects.process import Process
from autopolicy.syntax.bash.escapes import decode_escapes

MAX_ITEMS = 20_000

_NO_ITEM = "true"  # With no item the command does not run, but a hard deny in it still counts.
_PLACEHOLDER = re.compile(r"\{(\d*)(\.|/|//|/\.|#|%)?\}")


def for_items(
    process: Process, text: str, split: Callable[[str], list[str]], run: Callable[[Process, list[str]], None]
) -> None:
    """Call `run` with the items in `text`. A lazy list is worked out only as far as the command makes it matter."""
    trace = process.trace

    def run_on(runner: Process, *, only_secrets: bool) -> None:
        items = split(trace.sources.reveal(text, roughly=True, only_secrets=only_secrets))
        runner.streams = {name: stream for name, stream in runner.streams.items() if name != "0"}
        if items or not only_secrets:
            run(runner, items if len(items) <= MAX_ITEMS else [holes.derived(text)])

    def supply_output(only_secrets: bool) -> str:
        first, runner = len(trace.effects), process.piped()
        run_on(runner, only_secrets=only_secrets)
        del trace.effects[first:]
        return runner.output()

    if holes.taint_of(text) & holes.LAZY:
        first = len(trace.effects)
        run(process.perhaps().piped(""), [holes.derived(text)])
        if all(isinstance(effect, Run | Read) for effect in trace.effects[first:]):
            reader = process.perhaps().piped()
            run_on(reader, only_secrets=True)
            secrets = holes.derived(reader.output()) * bool(holes.taint_of(reader.output()) & holes.SECRET)
            process.print(secrets or trace.sources.add(holes.LOCAL, supply_output, rough=True))
            return
        del trace.effects[first:]
    run_on(process.perhaps(), only_secrets=False)


def _split_words(text: str) -> list[str]:
    try:
        # A rough list does not keep its separators faithfully.
        return shlex.split(text.replace("\0", "\n")) if re.search(r"[\"'\\]", text) else text.replace("\0", " ").split()
    except ValueError:
        return [holes.derived(text)]


def _split_at(separators: str) -> Callable[[str], list[str]]:
    return lambda text: [item for item in re.split(f"[{re.escape(separators)}]", text) if item]


def xargs(process: Process, arguments: Arguments) -> str:
    command = arguments.operands or ["echo"]
    source = arguments.value("-a", "--arg-file")
    mark = arguments.value("-I", "-J", "-i", "--replace") or ("{}" if arguments.has("-i", "--replace") else None)
    delimiter = decode_escapes(arguments.value("-d", "--delimiter") or "", "printf")
    if arguments.has("-0", "--null"):
        delimiter = "\0\n"
    size = arguments.value("-n", "--max-args", "-L") or ""

    def split_lines(text: str) -> list[str]:
        return [" ".join(_split_words(line)) for line in _split_at("\n")(text)]

    def run(runner: Process, items: list[str]) -> None:
        if mark:
            for item in items or [_NO_ITEM]:
                launch.spawn(runner.perhaps(), [word.replace(mark, item) for word in command])
            return
        step = int(size) if size.isdecimal() and 0 < len(size) < 9 and int(size) else len(items) or 1
        for start in range(0, len(items) or 1, step):
            launch.spawn(runner.perhaps(), [*command, *items[start : start + step]])

    text = process.stdin if source is None else files.read(process, source)
    for_items(process, text, _split_at(delimiter) if delimiter else split_lines if mark else _split_words, run)
    return ""


def parallel(process: Process, arguments: Arguments) -> str:
    command: list[str] = []
    lists: list[list[str]] = []
    is_file_list = False
    for word in arguments.operands:
        if word.rstrip("+") in (":::", "::::"):
            is_file_list = word.startswith("::::")
            lists.append([])
        elif is_file_list:
            lists[-1] += _split_at("\n")(process.trace.sources.reveal(files.read(process, word), roughly=True))
        else:
            (lists[-1] if lists else command).append(word)
    template = shlex.join(command) if arguments.has("-q", "--quote") else " ".join(command)
    template = template.replace(arguments.value("-I") or "{}", "{}")

    def run_job(runner: Process, values: Sequence[str]) -> None:
        if _PLACEHOLDER.search(template):
            code = _PLACEHOLDER.sub(lambda found: _fill(found, values), template)
        else:
            code = f"{template} {shlex.join(values)}" if command else " ".join(values)
        # It quotes what it fills in, so an unknown value there is a word, not code.
        launch.run_code(runner.perhaps(), "bash", code, holes_are_words=bool(command))
        if (
            command[-1:] != ["-c"] and "-c" in command
        ):  # Its manual warns that it strips these quotes; judge both readings.
            launch.spawn(runner.perhaps(), [*(word.replace("{}", " ".join(values)) for word in command), *values])

    def run_lines(runner: Process, items: list[str]) -> None:
        for item in items or [_NO_ITEM]:
            run_job(runner, [item])

    if not lists:
        for_items(process, process.stdin, _split_at("\0\n"), run_lines)
    for values in product(*lists) if lists else ():
        run_job(process, values)
    return ""


def _fill(found: re.Match[str], values: Sequence[str]) -> str:
    chosen = values[int(found[1][:4]) - 1 :][:1] if found[1] else values
    return holes.NUMBER if found[2] in ("#", "%") else shlex.join(path_part(value, found[2] or "") for value in chosen)


def path_part(path: str, modifier: str) -> str:
    """As in `{/}`, `{//}`, `{.}` and `{/.}`."""
    if modifier and not holes.is_known(path):
        return holes.derived(path)
    if modifier == "//":
        return posixpath.dirname(path) or "."
    path = posixpath.basename(path) if "/" in modifier else path
    return posixpath.splitext(path)[0] if "." in modifier else path
