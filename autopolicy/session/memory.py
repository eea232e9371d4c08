"""The files that a session made, wrote or read, each with the identity that it had then."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from autopolicy.facts.birth import file_clock_ns
from autopolicy.facts.interface import Identity
from autopolicy.session.store import BRIEF_WAIT, Database, Store, StoreError, path_bytes, path_text

MAX_ENTRIES = 5_000  # that one call can add


class Known(NamedTuple):
    """The session knows this entry's content. If `made`, it also created the entry."""

    path: str
    identity: Identity
    folder: bool
    made: bool

    def is_still(self, now: Identity) -> bool:
        """A folder's times move with its entries, and each of those answers for itself."""
        return self.identity[:2] == now[:2] if self.folder else self.identity == now


class Files:
    """One session's rows. Paths are compared as the file system compares them."""

    def __init__(self, session: bytes, case_sensitive: bool) -> None:
        self.session = session
        self._case_sensitive = case_sensitive

    def find(self, database: Database, path: str) -> Known | None:
        query = "SELECT path, identity, folder, made FROM files WHERE session = ? AND path = ?"
        row = database.execute(query, (self.session, self._key(path))).fetchone()
        return _known(*row) if row else None

    def below(self, database: Database, folder: str) -> list[Known]:
        query = "SELECT path, identity, folder, made FROM files WHERE session = ? AND path > ? AND path < ? LIMIT ?"
        key = self._key(folder)
        return [_known(*row) for row in database.execute(query, (self.session, key + b"/", key + b"0", MAX_ENTRIES))]

    def remember(self, database: Database, entries: Iterable[Known]) -> None:
        database.executemany(
            "INSERT OR REPLACE INTO files (session, path, identity, folder, made) VALUES (?, ?, ?, ?, ?)",
            (
                # As text, since an inode number may not fit SQLite's integers.
                (self.session, self._key(path), " ".join(map(str, identity)), folder, made)
                for path, identity, folder, made in entries
            ),
        )

    def _key(self, path: str) -> bytes:
        return path_bytes(path if self._case_sensitive else path.lower())


def _known(path: bytes, identity: str, folder: int, made: int) -> Known:
    return Known(path_text(path), Identity(*map(int, identity.split())), bool(folder), bool(made))


class StoredMemory:
    """The `Memory` for one decision. If the store fails, the session remembers nothing, which is never more lenient."""

    def __init__(self, store: Store, files: Files) -> None:
        self._store = store
        self._files = files

    @cached_property
    def started_ns(self) -> int | None:
        try:
            with self._store.transaction(write=False, wait=BRIEF_WAIT) as database:
                query = "SELECT started_ns FROM sessions WHERE key = ?"
                row = database.execute(query, [self._files.session]).fetchone()
        except StoreError:
            return 0  # Then nothing counts as older than the session.
        return int(row[0]) if row else file_clock_ns()

    def made(self, path: str, identity: Identity) -> bool:
        known = self._find(path)
        return known is not None and known.made and known.is_still(identity)

    def has_seen(self, path: str, identity: Identity) -> bool:
        known = self._find(path)
        return known is not None and not known.folder and known.is_still(identity)

    def _find(self, path: str) -> Known | None:
        try:
            with self._store.transaction(write=False, wait=BRIEF_WAIT) as database:
                return self._files.find(database, path)
        except StoreError:
            return None
