"""The user's messages that the store could not take. One of them may withdraw a permission that the store holds.

Each waits in a file of its own, for whichever process next reaches the store. A file that cannot be read, such as the
empty one that a full disk leaves, is a *gap*: something was said there, so nothing that came before it counts. Where
not even that can be made, an empty file in the temp folders marks the gap.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from autopolicy.facts.interface import Facts
from autopolicy.facts.locations import state_folder
from autopolicy.session.authority import Message
from autopolicy.session.sessions import IDLE_SECONDS
from autopolicy.session.store import digest

_VERSION = 1
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


class Backlog:
    def __init__(self, facts: Facts, session: bytes) -> None:
        self._folder = f"{state_folder(facts.home)}/backlog"
        self._name = digest(facts.home, session.hex()).hex()
        self._marks = [f"{folder}/autopolicy-gap-{self._name}" for folder in facts.temp_folders]

    def keep(self, message: Message) -> bool:
        """False if it could leave no trace at all."""
        # With an id, it is stored once however many processes find it.
        record = {"version": _VERSION, "id": (message[0] or os.urandom(20)).hex(), "text": message[1]}
        try:
            for private in (os.path.dirname(self._folder), self._folder):
                os.makedirs(private, 0o700, exist_ok=True)
            descriptor = os.open(f"{self._folder}/{self._name}-{time.time_ns():020}", _NEW_FILE, 0o600)
        except OSError:
            return any([_mark(path) for path in self._marks])  # noqa: C419  Each folder may be emptied on its own.
        with suppress(OSError), open(descriptor, "w", encoding="ascii") as file:
            json.dump(record, file)
        self._prune()
        return True

    def waiting(self) -> list[str]:
        """The files, oldest first. A mark does not say when it was needed, so it comes last."""
        names = sorted(name for name in self._names() if name.startswith(self._name))
        return [*(f"{self._folder}/{name}" for name in names), *filter(os.path.lexists, self._marks)]

    def read(self, path: str) -> Message | None:
        """None for a gap."""
        if path in self._marks:  # Anyone may write there.
            return None
        with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
            is_ours = sys.platform == "win32" or os.fstat(file.fileno()).st_uid == os.geteuid()
            if is_ours and (record := json.load(file))["version"] == _VERSION:
                return bytes.fromhex(record["id"]), str(record["text"])
        return None

    def clear(self, paths: Sequence[str]) -> None:
        for path in paths:
            with suppress(OSError):
                os.unlink(path)

    def _names(self) -> list[str]:
        try:
            return os.listdir(self._folder)
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _prune(self) -> None:
        """Old text goes. Its file stays as a gap, since the store may be mended with all that it holds."""
        with suppress(OSError):
            for name in self._names():
                status = os.stat(path := f"{self._folder}/{name}")
                if status.st_size and status.st_mtime < time.time() - IDLE_SECONDS:
                    os.truncate(path, 0)


def _mark(path: str) -> bool:
    with suppress(OSError):
        os.close(os.open(path, _NEW_FILE, 0o600))
    return os.path.lexists(path)
