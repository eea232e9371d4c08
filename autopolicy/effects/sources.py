"""Where unknown text came from, and how to get it if it turns out to matter.

Most output is only shown to the agent. So `cat` and `find` yield a lazy hole, and the file is read or the tree walked
only when that text becomes code or another program's arguments.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from autopolicy.effects import holes

# Its argument says that, of a list of files, only the secret ones are wanted.
Supply: TypeAlias = Callable[[bool], str | None]


class _Source(NamedTuple):
    supply: Supply | None
    path: str | None
    rough: bool


class Sources:
    __slots__ = ("_table", "disclosed")

    def __init__(self) -> None:
        self._table: list[_Source] = []
        # Local data that now passes for plain text. An empty string stands for text that could be anywhere.
        self.disclosed: list[str] = []

    def add(self, taint: int, supply: Supply | None = None, *, path: str | None = None, rough: bool = False) -> str:
        """A hole for the content of `path`, or for what `supply` returns: exactly, or if `rough`, some of its lines."""
        if len(self._table) >= holes.MAX_SLOT:
            return holes.hole(taint)
        self._table.append(_Source(supply, path, rough))
        return holes.hole(taint | (holes.LAZY if supply else 0), len(self._table))

    def some_lines_of(self, text: str) -> str:
        """What a filter such as `grep` or `head` makes of `text`."""
        taint = holes.taint_of(text) & holes.FLOWING
        if text == holes.MISSING:
            return text
        if taint & ~holes.LOCAL:
            return holes.derived(text)
        paths = self._paths(text)
        return self.add(taint, lambda _: text, path=paths[0] if paths else None, rough=True)

    def changed(self, text: str, change: Callable[[str], str | None]) -> str:
        """What `change` makes of `text`, once all of it is known. It stays lazy, and from the same file."""
        taint = holes.taint_of(text) & holes.FLOWING
        # Half of the table is left for the files that are still to be read.
        if taint & ~holes.LOCAL or len(self._table) > holes.MAX_SLOT // 2 or len(self._paths(text)) > 1:
            return holes.derived(text)

        def supply(_: bool) -> str | None:
            known = self.reveal(text)
            return change(known) if holes.is_known(known) else None

        return self.add(taint, supply, path=next(iter(self._paths(text)), None))

    def either(self, *texts: str) -> str:
        """One of `texts`, and we cannot tell which."""
        return self.some_lines_of("\n".join(texts))

    def reveal(self, text: str, *, roughly: bool = False, foreign: bool = False, only_secrets: bool = False) -> str:
        """Fill in the lazy holes. `roughly` accepts a superset of the lines; `foreign` accepts decoded text."""

        def fill(found: re.Match[str]) -> str:
            taint, source = holes.taint_of(found[0]), self._source(found[0])
            if not (taint & holes.LAZY and source and source.supply):
                return found[0]
            if (source.rough and not roughly) or (taint & holes.FOREIGN and not foreign):
                return found[0]
            value = source.supply(only_secrets)
            if value is None:
                return holes.derived(found[0])
            if taint & holes.LOCAL:
                self.disclosed.append("")
            return self.reveal(value, roughly=roughly, foreign=foreign, only_secrets=only_secrets)

        return text if text.isascii() else holes.HOLE.sub(fill, text)

    def comes_from(self, text: str, path: str) -> bool:
        return path in self._paths(text)

    def _paths(self, text: str) -> list[str]:
        if text.isascii() or not self._table:
            return []
        return [source.path for source in map(self._source, holes.HOLE.findall(text)) if source and source.path]

    def _source(self, character: str) -> _Source | None:
        slot = holes.slot_of(character)
        return self._table[slot - 1] if 0 < slot <= len(self._table) else None
