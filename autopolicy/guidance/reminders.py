"""The user's reminders, in one file that is replaced whole.

Reading takes no lock and writes nothing, so an agent can open a door from a sandbox in which home is read-only.
Writers take turns by the lock of the state's database.
"""

from __future__ import annotations

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from autopolicy.facts.locations import reminders_file
from autopolicy.guidance import GuidanceError, state
from autopolicy.guidance.reminder import CONDITIONS, Reminder
from autopolicy.guidance.triggers import Triggers
from autopolicy.rules.policy.watch import WatchedFile
from autopolicy.session.store import Database

VERSION = 1
_MAX_BYTES = 16 << 20
_WRITER_WAIT = 30.0
_BLANK = Reminder()


class _Contents:
    def __init__(self, path: str, content: bytes | str | None) -> None:
        if isinstance(content, str):
            raise GuidanceError(f"{path}: {content}")
        try:
            document: Any = {"version": VERSION, "reminders": []} if content is None else json.loads(content)
            if document["version"] > VERSION:
                raise GuidanceError(f"{path} was written by a newer version: upgrade autopolicy.")
            self.by_id = {fields["id"]: Reminder(**fields) for fields in document["reminders"]}
        except (ValueError, LookupError, TypeError) as error:
            raise GuidanceError(f"{path} is damaged ({error}). Repair it, or move it away to start anew.") from None

    def get(self, id: int) -> Reminder:
        if id not in self.by_id:
            raise GuidanceError(f"There is no reminder {id}. `autopolicy remind list` shows them all.")
        return self.by_id[id]

    def encoded(self) -> bytes:
        rows = ",\n".join(json.dumps(_given_fields(reminder)) for reminder in self.by_id.values())
        return f'{{"version": {VERSION}, "reminders": [\n{rows}\n]}}\n'.encode()


def _given_fields(reminder: Reminder) -> dict[str, object]:
    triples = zip(Reminder._fields, reminder, _BLANK, strict=True)
    return {name: value for name, value, blank in triples if value != blank}


@lru_cache(maxsize=8)
def reminders_of(home: str) -> Reminders:
    return Reminders(home)


class Reminders:
    def __init__(self, home: str) -> None:
        self.home = home
        self._file = WatchedFile(reminders_file(home), _MAX_BYTES)
        self._last: tuple[bytes | str | None, Triggers] = (None, Triggers())  # one value, so threads see it whole

    def triggers(self) -> Triggers:
        """Ready to match, and the same object until the file changes."""
        content, (last_content, triggers) = self._file.read(), self._last
        if content != last_content:
            triggers = Triggers(_Contents(self._file.path, content).by_id.values())
        self._last = (content, triggers)
        return triggers

    def all(self) -> list[Reminder]:
        return list(self._read().by_id.values())

    def get(self, id: int) -> Reminder:
        return self._read().get(id)

    def add(self, *reminders: Reminder) -> Sequence[int]:
        with self._changing() as (contents, database):
            ids = state.take_ids(database, len(reminders), max(contents.by_id, default=0))
            for id, reminder in zip(ids, reminders, strict=True):
                contents.by_id[id] = reminder._replace(id=id, epoch=time.time_ns())
        return ids

    def update(self, id: int, change: Callable[[Reminder], Reminder]) -> Reminder:
        with self._changing() as (contents, _):
            old = contents.get(id)
            new = change(old)
            if any(getattr(old, field) != getattr(new, field) for field in ("kind", *CONDITIONS)):
                new = new._replace(epoch=old.epoch + 1)
            contents.by_id[id] = new
        return new

    def remove(self, ids: Sequence[int]) -> None:
        with self._changing() as (contents, database):
            for reminder in [contents.get(id) for id in set(ids)]:
                del contents.by_id[reminder.id]
            state.forget_firings(database, ids)

    def reset(self, ids: Sequence[int], *, counts: bool) -> int:
        """Have every session meet these reminders, or all, as if for the first time. Returns how many there are."""
        with self._changing() as (contents, database):
            chosen = [contents.get(id) for id in set(ids) or contents.by_id]
            for reminder in chosen:
                contents.by_id[reminder.id] = reminder._replace(epoch=reminder.epoch + 1)
            if counts:
                state.forget_firings(database, [reminder.id for reminder in chosen])
        return len(chosen)

    def _read(self) -> _Contents:
        return _Contents(self._file.path, self._file.read())

    @contextmanager
    def _changing(self) -> Iterator[tuple[_Contents, Database]]:
        from pathlib import Path

        from autopolicy.atomic import replace_file

        with state.state_of(self.home).transaction(wait=_WRITER_WAIT) as database:
            contents = self._read()
            yield contents, database
            content = contents.encoded()
            if len(content) > _MAX_BYTES:
                raise GuidanceError(f"The reminders would pass {_MAX_BYTES >> 20} MiB. Remove some long notes first.")
            path = Path(self._file.path)
            if contents.by_id or path.is_symlink():
                replace_file(path.resolve(), content)
            else:
                path.unlink(missing_ok=True)  # Without the file, a hook loads none of this.
