"""What one copy holds. File contents and packs are lists of chunks, named by their digests in the vault."""

from __future__ import annotations

import json
from typing import Literal, NamedTuple, TypeAlias

# How likely the call is to change an entry. A "guess" that it turns out to leave alone becomes "spared".
Claim: TypeAlias = Literal["sure", "guess", "spared"]


class UndoError(Exception):
    """A copy cannot be made or restored. The message says why, as a clause."""


class Entry(NamedTuple):
    kind: Literal["file", "folder", "link", "pipe", "absent"]
    claim: Claim = "sure"
    mode: int = 0
    user: int = 0
    group: int = 0
    size: int = 0
    modified_ns: int = 0
    stamp: str = ""  # While a file has this stamp, it has this content.
    target: str = ""
    chunks: tuple[str, ...] = ()


class GitState(NamedTuple):
    """A part of one repository."""

    root: str
    head: str  # the commit that was checked out
    refs: dict[str, str]  # by full name: an object id, or for HEAD perhaps a branch's full name
    stashes: dict[str, str]  # object ids and their messages, the newest first
    index_entries: dict[str, list[str]]  # by path from the root: "MODE ID STAGE" for each stage
    staged: list[str]  # those of the paths whose entries were not as in `head`
    pack: list[str]  # the objects of all these that git may forget

    @property
    def is_empty(self) -> bool:
        return not (self.refs or self.stashes or self.index_entries)


class Contents(NamedTuple):
    entries: dict[str, Entry]  # by absolute path
    repositories: list[GitState]

    @property
    def is_empty(self) -> bool:
        return not self.entries and all(state.is_empty for state in self.repositories)

    def dumps(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str) -> Contents:
        entries, repositories = json.loads(text)
        return cls(
            {path: Entry._make([*values[:-1], tuple(values[-1])]) for path, values in entries.items()},
            [GitState(*values) for values in repositories],
        )
