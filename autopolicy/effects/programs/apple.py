"""The file tools of macOS."""

from __future__ import annotations

from autopolicy.effects import files, locate, transfers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.process import Process


def property_list(process: Process, arguments: Arguments) -> None:
    if arguments.has("-convert", "-insert", "-replace", "-remove", "-create", "-extract") and not arguments.has("-o"):
        # `-extract KEY FORMAT` replaces the file too, unless the format is `raw`.
        for path in arguments.operands[arguments.has("-extract", "-create") :] * ("raw" not in arguments.operands):
            files.edit(process, path)


def ditto(process: Process, arguments: Arguments) -> None:
    """A folder's contents are merged into the target."""
    *sources, target = arguments.operands or [""]
    for source in sources:
        is_folder = locate.is_folder(process, source)
        for place in [target] if is_folder else transfers.destinations(process, source, target):
            transfers.copy(process, source, place, recursive=True)
