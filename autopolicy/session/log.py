"""The record of every decision. All of its text is redacted before it gets here."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from autopolicy.decision import Decision
from autopolicy.effects.holes import shown
from autopolicy.session.sessions import prune
from autopolicy.session.store import Database, Store, storable

MAX_TEXT = 2_000
_PRUNE_EVERY = 128
_PAGE = 1_000


class Entry(NamedTuple):
    time: float
    host: str
    session: str
    subagent: str
    workspace: str
    tool: str
    call: str
    verdict: str
    rule: str
    reason: str
    review: str
    micros: int
    program: str = ""  # the one behind the deciding rule


class Filter(NamedTuple):
    session: str = ""  # the start of an id
    verdicts: Collection[str] = ()
    since: float = 0.0


_COLUMNS = ", ".join(Entry._fields)
_INSERT = f"INSERT INTO log ({_COLUMNS}) VALUES ({', '.join('?' * len(Entry._fields))})"


def deciding_program(decision: Decision) -> str:
    """Not yet redacted. Empty if no rule spoke, or if it spoke of a file tool or a redirection."""
    effect = decision.findings[0].effect if decision.findings else None
    return shown(effect.origin.argv[0]) if effect is not None and effect.origin.argv else ""


def append(database: Database, entry: Entry) -> None:
    row = [storable(_clipped(value)) if isinstance(value, str) else value for value in entry]
    if (database.execute(_INSERT, row).lastrowid or 0) % _PRUNE_EVERY == 0:
        prune(database)


def _clipped(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"


class Reader:
    """Gives the matching entries, oldest first. Iterating again gives those that have been added since."""

    def __init__(self, store: Store, only: Filter, *, last: int | None = None) -> None:
        self._store = store
        self._last = last
        self._position = 0
        self._where = "time >= ? AND instr(session, ?) = 1"
        self._values = (only.since, storable(only.session), *only.verdicts)
        if only.verdicts:
            self._where += f" AND verdict IN ({', '.join('?' * len(only.verdicts))})"

    def __iter__(self) -> Iterator[Entry]:
        while True:
            # A page at a time, so that a slow consumer holds no transaction open.
            with self._store.transaction(write=False) as database:
                rows = self._next_page(database)
            yield from (Entry(*row[1:]) for row in rows)
            if len(rows) < _PAGE:
                return

    def _next_page(self, database: Database) -> list[Any]:
        newest = database.execute("SELECT coalesce(max(number), 0) FROM log").fetchone()[0]
        if newest < self._position:  # The store has been replaced.
            self._position = 0
        if self._last is not None:
            query = f"SELECT number FROM log WHERE {self._where} ORDER BY number DESC LIMIT 1 OFFSET ?"
            skipped = database.execute(query, (*self._values, self._last)).fetchone()
            self._position, self._last = skipped[0] if skipped else 0, None
        query = f"SELECT number, {_COLUMNS} FROM log WHERE {self._where} AND number > ? ORDER BY number LIMIT {_PAGE}"
        rows = database.execute(query, (*self._values, self._position)).fetchall()
        self._position = rows[-1][0] if len(rows) == _PAGE else newest
        return rows
