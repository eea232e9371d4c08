"""An SQLite store of the user's, shared by every thread and process.

Transactions are short and every wait is bounded. Each fault, from a lock to a full disk, is a `StoreError`.
"""

from __future__ import annotations

import json
import os
import sqlite3
import stat
import sys
import threading
import time
from _blake2 import blake2b  # This is `hashlib.blake2b`, without the milliseconds that loading OpenSSL takes.
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TypeAlias

from autopolicy.facts.locations import state_folder
from autopolicy.session.schema import MIGRATIONS, Migrations

Database: TypeAlias = sqlite3.Connection

BRIEF_WAIT = 0.25  # seconds, for what a routine call can do without
PATIENT_WAIT = 2.0
_QUEUE_SECONDS = 8.0  # A queue that moves is no fault, and whoever left it would lose a record.
_STANDSTILL_SECONDS = 1.0  # A busy machine may pause a writer for nearly this long.
_JAM_SECONDS = 2.0  # After one wait has failed, brief ones do not wait at all for this long.


class StoreError(Exception):
    """The store cannot be used. The message says why."""


def digest(*values: object) -> bytes:
    """Stands for `values` in the store, which then holds none of their text."""
    return blake2b(_canonical(values).encode(), digest_size=20).digest()


_canonical = json.JSONEncoder(
    sort_keys=True, default=lambda value: dict(value) if isinstance(value, Mapping) else repr(value)
).encode


def storable(text: str) -> str:
    """SQLite refuses lone surrogates, which JSON and file names can both produce."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def path_bytes(path: str) -> bytes:
    return path.encode("utf-8", "surrogatepass")


def path_text(path: bytes) -> str:
    return path.decode("utf-8", "surrogatepass")


@lru_cache(maxsize=8)
def store_of(home: str) -> Store:
    """One connection serves all of a process's threads."""
    return Store(f"{state_folder(home)}/store")


class Store:
    def __init__(
        self,
        folder: str,
        name: str = "sessions",
        migrations: Migrations = MIGRATIONS,
        pragmas: tuple[str, ...] = (),
        *,
        shrinks: bool = False,
    ) -> None:
        self.folder = folder  # It holds the database and SQLite's two side files, which belong together.
        self.path = f"{folder}/{name}.db"
        self._migrations = migrations
        self._pragmas = pragmas
        self._shrinks = shrinks  # The file gives freed space back.
        self._lock = threading.Lock()
        self._database: Database | None = None
        self._opened_file: tuple[int, int] | None = None
        self._jammed_until = 0.0

    @contextmanager
    def transaction(self, *, write: bool = True, wait: float = PATIENT_WAIT) -> Iterator[Database]:
        """Do nothing slow inside: this process's other threads wait for it."""
        try:
            database = self._begin(write, wait)
            try:
                yield database
                database.execute("COMMIT")
            except BaseException:
                self.close()  # This rolls back, whatever state the connection is in.
                raise
            finally:
                self._lock.release()
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"autopolicy's store in {self.folder} {_fault(error)}") from error

    def moved_to(self, folder: str) -> Store:
        """A store of the same kind, for a copy of this one's files."""
        return Store(folder, os.path.basename(self.path).removesuffix(".db"), self._migrations)

    def close(self) -> None:
        database, self._database = self._database, None
        if database is not None:
            database.close()

    def __del__(self) -> None:
        self.close()

    def _begin(self, write: bool, wait: float) -> Database:
        """Returns with the lock held. It lets go between tries, so that readers pass a writer that has to wait."""
        now = time.monotonic()
        is_jammed = now < self._jammed_until
        give_up = now if is_jammed and wait <= BRIEF_WAIT else now + wait
        leave_queue = give_up if is_jammed else now + max(wait, _QUEUE_SECONDS)
        while self._lock.acquire(timeout=max(leave_queue - time.monotonic(), 0.02)):
            try:
                return self._try_to_begin(write)
            except BaseException as error:
                busy = getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
                try:
                    if not busy or (self._database is not None and self._database.in_transaction):
                        self.close()
                finally:
                    self._lock.release()
                if not busy:
                    raise
            now = time.monotonic()
            if now >= leave_queue or (now >= give_up and not self._was_just_written()):
                break
            time.sleep(0.002 if now < give_up else 0.01)
        self._jammed_until = time.monotonic() + _JAM_SECONDS
        raise StoreError(f"autopolicy's store in {self.folder} is locked by another program")

    def _was_just_written(self) -> bool:
        for path in (f"{self.path}-wal", self.path):
            with suppress(OSError):
                if abs(time.time() - os.stat(path).st_mtime) < _STANDSTILL_SECONDS:
                    return True
        return False

    def _try_to_begin(self, write: bool) -> Database:
        if self._database is None or self._file() != self._opened_file:
            self.close()
            self._database = self._open()
        database = self._database
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        self._version(database)  # A newer autopolicy may have migrated it since it was opened.
        return database

    def _file(self) -> tuple[int, int] | None:
        try:
            status = os.lstat(self.path)
        except FileNotFoundError:
            return None
        return status.st_dev, status.st_ino

    def _open(self) -> Database:
        self._make_private_file()
        self._opened_file = self._file()
        database = sqlite3.connect(self.path, timeout=0, isolation_level=None, check_same_thread=False)
        try:
            version = self._version(database)
            # In WAL mode, NORMAL loses nothing when a process is killed, and spares each call an fsync.
            for setting in (
                "synchronous = NORMAL",
                "foreign_keys = ON",
                "journal_size_limit = 8388608",
                *self._pragmas,
            ):
                database.execute(f"PRAGMA {setting}")
            if version < len(self._migrations):
                self._migrate(database)
        except BaseException:
            database.close()
            raise
        return database

    def _make_private_file(self) -> None:
        if self._file() is None:
            os.makedirs(os.path.dirname(self.folder), mode=0o700, exist_ok=True)
            os.makedirs(self.folder, mode=0o700, exist_ok=True)
            os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
        if not stat.S_ISREG(os.lstat(self.path).st_mode):
            raise StoreError(f"autopolicy's store {self.path} is not a regular file")
        if sys.platform != "win32":
            folder = os.stat(self.folder)
            if folder.st_uid != os.geteuid():
                raise StoreError(f"autopolicy's store in {self.folder} belongs to another user")
            if folder.st_mode & 0o077:
                os.chmod(self.folder, folder.st_mode & 0o700)

    def _migrate(self, database: Database) -> None:
        if self._shrinks:
            database.execute("PRAGMA auto_vacuum = FULL")
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("BEGIN IMMEDIATE")
        for migration in self._migrations[self._version(database) :]:
            for statement in migration:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {len(self._migrations)}")
        database.execute("COMMIT")

    def _version(self, database: Database) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > len(self._migrations):
            raise StoreError(f"autopolicy's store in {self.folder} was written by a newer version: upgrade autopolicy")
        return version


def _fault(error: sqlite3.Error | OSError) -> str:
    if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return "is damaged: move that folder away to start a new one"
    return f"cannot be used ({getattr(error, 'strerror', None) or error})"
