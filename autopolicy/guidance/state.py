"""What changes as sessions run: their progress, the counts of firings, and the nudges that wait.

It holds no text of a prompt or a call. It is apart from the sessions' store so that advice never holds up a verdict.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from autopolicy.facts.locations import state_folder
from autopolicy.guidance.triggers import Progress
from autopolicy.session.schema import Migrations
from autopolicy.session.store import Database, Store

MAX_FIRINGS = 200_000
_KEPT_SECONDS = 365 * 24 * 60 * 60  # A session can be resumed long after its last call.

MIGRATIONS: Migrations = (
    (
        "CREATE TABLE progress (agent BLOB PRIMARY KEY, calls INTEGER NOT NULL, marks TEXT NOT NULL, touched REAL)",
        "CREATE TABLE firings (number INTEGER PRIMARY KEY, reminder INTEGER NOT NULL, time REAL NOT NULL)",
        "CREATE TABLE totals (reminder INTEGER PRIMARY KEY, count INTEGER NOT NULL, last REAL NOT NULL)",
        """CREATE TABLE nudges (
            number INTEGER PRIMARY KEY AUTOINCREMENT, session BLOB NOT NULL, text TEXT NOT NULL, time REAL NOT NULL
        )""",
        "CREATE TABLE presence (session BLOB PRIMARY KEY, running INTEGER NOT NULL)",
        "CREATE TABLE last_id (id INTEGER NOT NULL)",
        "INSERT INTO last_id VALUES (0)",
    ),
)


@lru_cache(maxsize=8)
def state_of(home: str) -> Store:
    return Store(f"{state_folder(home)}/guidance-store", "guidance", MIGRATIONS)


def take_ids(database: Database, count: int, highest_in_use: int) -> range:
    """An id is never used twice: an agent may hold an old door's."""
    database.execute("UPDATE last_id SET id = max(id, ?) + ?", [highest_in_use, count])
    last = database.execute("SELECT id FROM last_id").fetchone()[0]
    return range(last - count + 1, last + 1)


def load_progress(database: Database, agent: bytes) -> Progress:
    row = database.execute("SELECT calls, marks FROM progress WHERE agent = ?", [agent]).fetchone()
    if row is None:
        database.execute("DELETE FROM progress WHERE touched < ?", [time.time() - _KEPT_SECONDS])
    return Progress(row[0], json.loads(row[1])) if row else Progress()


def save_progress(database: Database, agent: bytes, progress: Progress) -> None:
    row = (agent, progress.calls, json.dumps(progress.marks), time.time())
    database.execute("INSERT OR REPLACE INTO progress VALUES (?, ?, ?, ?)", row)


def count_firings(database: Database, reminders: Iterable[int]) -> None:
    now = time.time()
    rows = [(reminder, now) for reminder in reminders]
    if rows:
        database.executemany("INSERT INTO firings (reminder, time) VALUES (?, ?)", rows)
        database.executemany(
            "INSERT INTO totals VALUES (?, 1, ?) ON CONFLICT DO UPDATE SET count = count + 1, last = excluded.last",
            rows,
        )
        database.execute("DELETE FROM firings WHERE number <= (SELECT max(number) FROM firings) - ?", [MAX_FIRINGS])


def forget_firings(database: Database, reminders: Iterable[int]) -> None:
    ids = json.dumps(list(reminders))
    for table in ("firings", "totals"):
        database.execute(f"DELETE FROM {table} WHERE reminder IN (SELECT value FROM json_each(?))", [ids])


class Tally(NamedTuple):
    count_since: int
    last: float  # over all time


def tallies(home: str, since: float = 0.0) -> dict[int, Tally]:
    """For each reminder that has ever fired."""
    store = state_of(home)
    if not os.path.exists(store.path):
        return {}
    with store.transaction(write=False) as database:
        totals = database.execute("SELECT reminder, count, last FROM totals").fetchall()
        query = "SELECT reminder, count(*) FROM firings WHERE time >= ? GROUP BY reminder"
        recent = dict(database.execute(query, [since])) if since else None
    return {id: Tally(count if recent is None else recent.get(id, 0), last) for id, count, last in totals}
