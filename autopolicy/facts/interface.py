"""The one interface to the machine, and to what a session remembers of it.

Paths are absolute and use forward slashes on every system: `/home/dev`, `C:/Users/dev`, `//server/share`.
"""

from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple, Protocol


class Kind(Enum):
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"  # a symbolic link or a junction
    SPECIAL = "special"  # a device, a pipe or a socket

    __hash__ = object.__hash__  # An enum's own is written in Python, and sets of kinds are built for most paths.


class Identity(NamedTuple):
    """Tells one file, in one state, from every other."""

    device: int
    inode: int
    size: int
    modified_ns: int
    changed_ns: int
    links: int


class Facts(Protocol):
    """No method follows a link in a path's last part, raises for a bad path, or blocks."""

    home: str
    temp_folders: Sequence[str]
    environment: Mapping[str, str]
    case_sensitive: bool
    windows: bool
    is_still: bool  # The disk is taken not to change, so an answer may outlive its call. Only a replay is so.

    def __hash__(self) -> int: ...

    def kind(self, path: str) -> Kind | None:
        """None if nothing is there."""

    def identity(self, path: str) -> Identity | None: ...

    def link_target(self, path: str) -> str | None: ...

    def children(self, path: str) -> Mapping[str, Kind] | None:
        """None if `path` is no folder that can be listed."""

    def text(self, path: str, limit: int) -> str | None:
        """Up to `limit` bytes of a regular file, or None."""

    def archive_members(self, path: str) -> Sequence[str] | None:
        """The names in a tar or zip file, a folder's with a final slash. None if they cannot be listed quickly."""

    def can_write(self, path: str) -> bool: ...

    def can_enter(self, folder: str) -> bool: ...

    def git(self, folder: str, *arguments: str) -> str | None:
        """The output of a read-only git command, or None if it fails or is slow."""


class Memory(Protocol):
    """What a session knows of files from its earlier calls."""

    @property
    def started_ns(self) -> int | None:
        """When the session began, on the clock of file times."""

    def made(self, path: str, identity: Identity) -> bool:
        """The session created this very entry, and no one else has changed it. A folder's entries are asked too."""

    def has_seen(self, path: str, identity: Identity) -> bool:
        """The session wrote or read the content that this file has now."""


class NoMemory:
    """For a call outside any session."""

    started_ns: int | None = None

    def made(self, path: str, identity: Identity) -> bool:
        return False

    def has_seen(self, path: str, identity: Identity) -> bool:
        return False
