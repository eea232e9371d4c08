"""What a patch does to one file."""

from enum import Enum
from typing import NamedTuple


class Operation(Enum):
    ADD = "add"
    UPDATE = "update"
    DELETE = "delete"
    MOVE = "move"
    COPY = "copy"
    LINK = "link"
    MODE = "mode"


class Target(NamedTuple):
    """`path` is as the patch names it, after unquoting and stripping. For a move or a copy it is the destination."""

    operation: Operation
    path: str
    source: str = ""  # of a move or a copy
    text: str | None = ""  # a new file's content, a link's target, or the lines that are added; None if unreadable
    removed: str = ""  # the lines that an update takes out
    from_root: bool = False  # relative to the repository's root, not to the working folder

    def __str__(self) -> str:
        link = f"-> {self.text}" if self.operation is Operation.LINK else ""
        return " ".join(filter(None, (self.operation.value, self.source, self.path, link)))
