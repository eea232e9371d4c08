"""Programs that the catalog does not describe."""

from __future__ import annotations

from collections.abc import Sequence

from autopolicy.effects import files, holes, launch, locate
from autopolicy.effects.catalog import verbs
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.facts.loss_kinds import Stake
from autopolicy.lazy_pattern import lazy_pattern

_REMOTE = lazy_pattern(
    r"\w://|^[\w.-]+@[\w.-]+|^[\w.-]{2,}:(?:\d|/|\w+/|$)|^--?(?:host|server|endpoint|url|remote|cluster|region)\b"
    r"|^\d+(?:\.\d+){3}$"
)
_MAX_OPERANDS = 64
_MAX_INPUT = 65_536


def run(process: Process, argv: Sequence[str]) -> None:
    """A sandbox confines such a program's writes, so note what a sandbox would not stop."""
    inputs = [process.stdin, *argv]
    is_risky = verbs.is_alarming(argv) or verbs.any_destruction([process.stdin[:_MAX_INPUT]])
    is_risky = is_risky or any(_REMOTE.search(argument) for argument in argv[1:]) or "-h" in argv[1:-1]
    for argument in argv[1 : _MAX_OPERANDS + 1]:
        operand = argument.partition("=")[2] if argument.startswith("-") else argument
        if not holes.is_plain(operand):
            is_risky = True
        elif operand and "\n" not in operand:
            path = locate.resolve(process, operand.removeprefix("@"))
            if process.trace.places.is_secret(path):
                inputs.append(files.read(process, path))
            elif not is_risky and process.trace.places.in_workspace(path):
                is_risky = files.loss_of(process, path).stake is Stake.UNSAVED
    is_risky = (
        is_risky or len(argv) > _MAX_OPERANDS or bool(holes.taint_of("".join(inputs)) & ~holes.LOCAL & holes.FLOWING)
    )
    process.unknown(Gap.RISKY_PROGRAM if is_risky else Gap.PROGRAM, argv[0])
    _look_for_wrapped_command(process, argv)
    process.print(holes.derived(*inputs, taint=holes.LOCAL))


def run_project_tool(process: Process, argv: Sequence[str]) -> None:
    """A binary that the project built, or one of its installed packages."""
    process.act(Deed.RUN_PROJECT, argv[0])
    process.print(holes.derived(process.stdin, *argv, taint=holes.LOCAL))


def _look_for_wrapped_command(process: Process, argv: Sequence[str]) -> None:
    """Many a stranger is a wrapper, and a hard deny must not hide behind one."""
    for position, argument in enumerate(argv[1:8], 1):
        entry = process.trace.catalog.entry(argument.rpartition("bin/")[2])
        if entry is not None and entry.suspect and position + 1 < len(argv):
            launch.spawn(process.perhaps(), argv[position:])
            return
