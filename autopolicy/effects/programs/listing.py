"""`ls`, for when its output becomes another program's arguments."""

from __future__ import annotations

from autopolicy.effects import holes, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.process import Process

_NAMES_ONLY = frozenset({"-1", "-a", "-A", "-d", "-t", "-r", "-S"})


def ls(process: Process, arguments: Arguments) -> str:
    if "1" not in process.streams or not _NAMES_ONLY.issuperset(name for name, _ in arguments.options):
        return holes.OUTPUT

    def supply(_: bool) -> str | None:
        operands = arguments.operands or ["."]
        if not holes.is_plain("".join((process.cwd, *operands))):
            return None
        if arguments.has("-d") or not any(locate.is_folder(process, operand) for operand in operands):
            return "".join(operand + "\n" for operand in operands if locate.exists(process, operand))
        if len(operands) > 1:
            return None
        names = process.trace.overlay.children(locate.resolve(process, operands[0]), process.view)
        return "".join(name + "\n" for name in names if name[0] != "." or arguments.has("-a", "-A"))

    return process.trace.sources.add(holes.LOCAL, supply)
