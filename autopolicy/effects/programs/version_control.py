"""Mercurial, Subversion, Jujutsu and their kin."""

from __future__ import annotations

from autopolicy.effects import outputs
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process


def change(process: Process, arguments: Arguments) -> None:
    """It loses nothing, so it matters only if the repository is not ours."""
    outputs.fill_folder(process, ".")


def anything_else(process: Process, arguments: Arguments) -> None:
    """It may discard work in the workspace, which no sandbox prevents."""
    if arguments.operands:
        process.unknown(Gap.RISKY_PROGRAM, f"{arguments.name} {arguments.operands[0]}")
