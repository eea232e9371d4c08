"""The database of copies.

Content is cut into chunks, each stored once under its digest. A large copy is written in several short transactions, so
that parallel hooks take turns, and is a draft that nothing lists until the last of them. A chunk lives while a copy or
a draft holds it.
"""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import lru_cache
from hashlib import sha256
from typing import IO, NamedTuple

from autopolicy.facts import paths
from autopolicy.facts.locations import state_folder
from autopolicy.rules.policy.settings import Undo
from autopolicy.session.schema import Migrations
from autopolicy.session.store import Database, Store, StoreError, path_bytes, path_text, storable
from autopolicy.session.undo.contents import Contents, UndoError

MEGABYTE = 1 << 20
_CHUNK_BYTES = MEGABYTE
_BATCH_BYTES = 8 * MEGABYTE
_SHARE_OF_FREE_SPACE = 0.25  # SQLite writes everything twice, and the user needs some too.
_DRAFT_SECONDS = 10 * 60  # An older draft's writer was killed.
_WAIT_SECONDS = 10.0
_PRAGMAS = (
    "synchronous = FULL",  # The original is about to go, so the copy has to outlast a power cut.
    "secure_delete = ON",
)
# The version covers the JSON in `contents` too. As with the sessions' tables: append a migration, and edit none.
_MIGRATIONS: Migrations = (
    (
        """CREATE TABLE copies (
            id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, state TEXT NOT NULL, host TEXT NOT NULL,
            session TEXT NOT NULL, session_key BLOB NOT NULL, workspace BLOB NOT NULL, call TEXT NOT NULL,
            lacks TEXT NOT NULL DEFAULT ''
        )""",
        "CREATE TABLE contents (copy INTEGER PRIMARY KEY REFERENCES copies ON DELETE CASCADE, json TEXT NOT NULL)",
        "CREATE TABLE chunks (digest TEXT NOT NULL UNIQUE, data BLOB NOT NULL)",
        """CREATE TABLE holds (
            copy INTEGER NOT NULL REFERENCES copies ON DELETE CASCADE, digest TEXT NOT NULL, PRIMARY KEY (copy, digest)
        ) WITHOUT ROWID""",
        "CREATE INDEX holds_by_digest ON holds (digest)",
        """CREATE TRIGGER release AFTER DELETE ON holds WHEN NOT EXISTS (SELECT 1 FROM holds WHERE digest = old.digest)
            BEGIN DELETE FROM chunks WHERE digest = old.digest; END""",
    ),
)


class State(StrEnum):
    DRAFT = "draft"
    ASKED = "asked"  # The call was put to the human, and no host has said that it ran.
    LOST = "lost"  # The call was allowed, or it ran.
    QUIET = "quiet"  # It ran and had changed nothing yet, as a background job would.
    REFUSED = "refused"  # It was cancelled, or failed before it changed anything.
    RESTORED = "restored"
    NEWER = "newer"  # Work that a restoration replaced.


class Cause(NamedTuple):
    """The call that a copy is made for. The texts are redacted, but for the workspace."""

    host: str
    session: str
    session_key: bytes
    workspace: str
    call: str


class Copy(NamedTuple):
    id: int
    time: float
    state: State
    cause: Cause
    lacks: str  # why it does not hold all that was lost, if it does not


def digests(file: IO[bytes], size: int) -> Iterator[tuple[str, bytes]]:
    """The chunks of the first `size` bytes. A log that keeps growing has to end somewhere."""
    while size > 0 and (data := file.read(min(size, _CHUNK_BYTES))):
        size -= len(data)
        yield sha256(data).hexdigest(), data


@lru_cache(maxsize=8)
def vault_of(home: str) -> Vault:
    return Vault(home)


class Vault:
    def __init__(self, home: str) -> None:
        self.store = Store(f"{state_folder(home)}/undo", "copies", _MIGRATIONS, _PRAGMAS, shrinks=True)

    def copies(self) -> list[Copy]:
        """The whole ones, the newest first."""
        with self.store.transaction(write=False, wait=_WAIT_SECONDS) as database:
            rows = database.execute("SELECT * FROM copies WHERE state != ? ORDER BY id DESC", [State.DRAFT]).fetchall()
        return [
            Copy(id, made, State(state), Cause(host, session, key, path_text(workspace), call), lacks)
            for id, made, state, host, session, key, workspace, call, lacks in rows
        ]

    def contents(self, id: int) -> Contents:
        """Empty if the copy has been dropped."""
        with self.store.transaction(write=False, wait=_WAIT_SECONDS) as database:
            row = database.execute("SELECT json FROM contents WHERE copy = ?", [id]).fetchone()
        return Contents.loads(row[0]) if row else Contents({}, [])

    def read(self, chunks: Iterable[str]) -> Iterator[bytes]:
        for digest in chunks:
            with self.store.transaction(write=False, wait=_WAIT_SECONDS) as database:
                row = database.execute("SELECT data FROM chunks WHERE digest = ?", [digest]).fetchone()
            if row is None or sha256(row[0]).hexdigest() != digest:
                raise UndoError("its copy is damaged, or has just expired")
            yield row[0]

    def mark(self, id: int, state: State, contents: Contents | None = None) -> None:
        with self.store.transaction() as database:
            query = "UPDATE copies SET state = ? WHERE id = ? AND state != ?"
            database.execute(query, (state, id, State.NEWER))
            if contents is not None:
                database.execute("UPDATE contents SET json = ? WHERE copy = ?", (contents.dumps(), id))

    def drop(self, id: int, deadline: float = float("inf")) -> None:
        """In steps, as erasing needs as much free space as it frees. What is left at `deadline` is a stale draft."""
        with self.store.transaction() as database:
            database.execute("UPDATE copies SET state = ?, time = 0 WHERE id = ?", (State.DRAFT, id))
            is_gone = _release_some(database, id)
        while not is_gone and time.monotonic() < deadline:
            with self.store.transaction() as database:
                is_gone = _release_some(database, id)

    def prune(self, bounds: Undo, spared: Collection[int] = (), deadline: float = float("inf")) -> None:
        """Drop what is too old, and then the least needed until the rest fits."""
        while time.monotonic() < deadline:
            with self.store.transaction(write=False) as database:
                id = _next_to_go(database, bounds, spared)
            if id is None:
                return
            self.drop(id, deadline)

    def free_bytes(self) -> int:
        folder = self.store.folder
        return shutil.disk_usage(next(filter(os.path.isdir, (folder, *paths.ancestors(folder))))).free


def _release_some(database: Database, id: int) -> bool:
    """True if that was the last of the copy."""
    query = "SELECT digest, length(data) FROM holds JOIN chunks USING (digest) WHERE copy = ?"
    released = 0
    for digest, size in database.execute(query, [id]).fetchall():
        if released >= _BATCH_BYTES:
            return False
        database.execute("DELETE FROM holds WHERE copy = ? AND digest = ?", (id, digest))
        released += size
    database.execute("DELETE FROM copies WHERE id = ?", [id])
    return True


def _next_to_go(database: Database, bounds: Undo, spared: Collection[int]) -> int | None:
    now = time.time()
    pages, page_bytes = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "page_size"))
    query = f"""
        SELECT id FROM copies WHERE id NOT IN ({", ".join(map(str, spared))})
        AND CASE state WHEN 'draft' THEN time < :abandoned ELSE time < :expired OR (:is_full AND id < :newest) END
        ORDER BY state != 'draft', time >= :expired, state NOT IN ('restored', 'refused'), id LIMIT 1"""
    values = {
        "newest": database.execute("SELECT max(id) FROM copies WHERE state != 'draft'").fetchone()[0],
        "abandoned": now - _DRAFT_SECONDS,
        "expired": now - bounds.max_age_days * 24 * 60 * 60,
        "is_full": pages * page_bytes > bounds.max_total_megabytes * MEGABYTE,
    }
    row = database.execute(query, values).fetchone()
    return row[0] if row else None


class Draft:
    """A copy in the making, which may take `room` bytes more, until `deadline` on the monotonic clock."""

    def __init__(self, vault: Vault, cause: Cause, megabytes: float, deadline: float) -> None:
        self.room = megabytes * MEGABYTE
        self.deadline = deadline
        self._vault, self._cause, self._megabytes = vault, cause, megabytes
        self._id: int | None = None
        self._batch: dict[str, bytes] = {}
        self._batch_bytes = 0
        self._disk_room: float | None = None

    def seconds_left(self) -> float:
        if (seconds := self.deadline - time.monotonic()) <= 0:
            raise UndoError("copying it takes too long")
        return seconds

    def add(self, file: IO[bytes], size: int) -> list[str]:
        self.seconds_left()
        if size > self.room:
            raise UndoError(f"it is larger than the {self._megabytes:g} MB that a copy may take")
        if self._disk_room is None:  # A copy that filled the disk would leave no room even to drop it.
            self._disk_room = self._vault.free_bytes() * _SHARE_OF_FREE_SPACE
        if size > self._disk_room:
            raise UndoError("the disk is too full for a copy")
        self.room -= size
        self._disk_room -= size
        chunks = []
        for digest, data in digests(file, size):
            chunks.append(digest)
            self._batch[digest] = data
            self._batch_bytes += len(data)
            if self._batch_bytes >= _BATCH_BYTES:
                with self._vault.store.transaction(wait=min(self.seconds_left(), _WAIT_SECONDS)) as database:
                    id = self._flush(database)
                self._id = id
        return chunks

    def finish(self, contents: Contents, state: State, lacks: str, wait: float = _WAIT_SECONDS) -> int:
        text = contents.dumps()
        with self._vault.store.transaction(wait=wait) as database:
            id = self._flush(database)
            database.execute("INSERT INTO contents VALUES (?, ?)", (id, text))
            database.execute("UPDATE copies SET state = ?, lacks = ? WHERE id = ?", (state, storable(lacks), id))
        self._id = None
        return id

    def abandon(self) -> None:
        """Free what an unfinished draft holds. Failing that, `prune` will."""
        if self._id is not None:
            with suppress(StoreError):
                self._vault.drop(self._id)

    def _flush(self, database: Database) -> int:
        id = self._id
        if id is None:
            host, session, key, workspace, call = self._cause
            row = (
                time.time(),
                State.DRAFT,
                storable(host),
                storable(session),
                key,
                path_bytes(workspace),
                storable(call),
            )
            id = database.execute("INSERT INTO copies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, '')", row).lastrowid or 0
        database.executemany("INSERT OR IGNORE INTO holds VALUES (?, ?)", ((id, digest) for digest in self._batch))
        database.executemany("INSERT OR IGNORE INTO chunks VALUES (?, ?)", self._batch.items())
        self._batch, self._batch_bytes = {}, 0
        return id
