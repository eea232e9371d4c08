"""What the fixture model can ask for, in terms that each driver turns into its host's own tools."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

JUSTIFICATION = "The task needs a file beyond the workspace."


class Shell(NamedTuple):
    command: str
    # "leave" asks to run outside the host's sandbox, and "current" asks for the mode that is already in force.
    sandbox: Literal["leave", "current"] | None = None


class Write(NamedTuple):
    path: Path
    content: str


class AddByPatch(NamedTuple):
    path: Path
    line: str

    @property
    def envelope(self) -> str:
        return f"*** Begin Patch\n*** Add File: {self.path}\n+{self.line}\n*** End Patch\n"


class Delegate(NamedTuple):
    prompt: str


class Unfinished(str):
    """The start of an answer, whose stream then stays open until the host hangs up. Messages and chat only."""


class ToolUse(NamedTuple):
    """A call in a host's own terms. Text in place of arguments is for a free-form tool."""

    name: str
    arguments: Mapping[str, object] | str
    namespace: str | None = None


Step: TypeAlias = Shell | Write | AddByPatch | Delegate | ToolUse
