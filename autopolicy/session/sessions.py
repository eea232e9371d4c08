"""A session's own row, and the bounds on all that the store keeps."""

from __future__ import annotations

import time
from typing import NamedTuple

from autopolicy.decision import Verdict
from autopolicy.facts.birth import file_clock_ns
from autopolicy.session.states import REVIEWS, Review, Streak
from autopolicy.session.store import BRIEF_WAIT, Database, StoreError, digest, path_bytes, path_text, storable, store_of

_DAY = 24 * 60 * 60
IDLE_SECONDS = 30 * _DAY  # after which a session is forgotten
MAX_LOG_ROWS = 200_000
MAX_FILE_ROWS = 200_000
MAX_OPEN_CALLS = 5_000


def session_key(host: str, id: str) -> bytes:
    return digest(host, id)


def pinned_workspace(home: str, host: str, id: str) -> str | None:
    """The workspace that a session started in, or None if it is not known."""
    try:
        with store_of(home).transaction(write=False, wait=BRIEF_WAIT) as database:
            row = database.execute("SELECT workspace FROM sessions WHERE key = ?", [session_key(host, id)]).fetchone()
    except StoreError:
        return None
    return path_text(row[0]) if row else None


class Recent(NamedTuple):
    key: bytes
    host: str
    name: str  # its id, redacted
    workspace: str
    touched: float
    in_call: bool  # the last that was heard of it is the start of a tool call


def recent_sessions(home: str, seconds: float) -> list[Recent]:
    """The latest first. No host says that a session has ended, so some of them have."""
    query = """
        SELECT key, host, name, workspace, touched, EXISTS (
            SELECT 1 FROM calls WHERE session = key AND opened >= touched AND opened >= :now - 3600)
        FROM sessions WHERE touched >= :now - :seconds AND host != '' ORDER BY touched DESC"""
    with store_of(home).transaction(write=False) as database:
        rows = database.execute(query, {"now": time.time(), "seconds": seconds}).fetchall()
    return [Recent(key, host, name, path_text(path), at, bool(busy)) for key, host, name, path, at, busy in rows]


def touch(database: Database, session: bytes, workspace: str, host: str = "", name: str = "") -> None:
    """The first workspace that a session is seen in stays its workspace."""
    database.execute(
        "INSERT INTO sessions (key, workspace, started_ns, touched, host, name) VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET touched = excluded.touched",
        (session, path_bytes(workspace), file_clock_ns(), time.time(), host, storable(name)),
    )


def count_review(database: Database, session: bytes, review: Review) -> Verdict:
    row = database.execute("SELECT failures, denials FROM sessions WHERE key = ?", [session]).fetchone()
    streak, verdict = REVIEWS[Streak(*row), review]
    database.execute("UPDATE sessions SET failures = ?, denials = ? WHERE key = ?", (*streak, session))
    return verdict


def had_company(database: Database, session: bytes, since: float) -> bool:
    """Whether another session may have been writing in the same workspace since then."""
    query = """
        SELECT 1 FROM sessions AS other JOIN sessions AS own USING (workspace)
        WHERE own.key = :session AND other.key != :session AND (other.touched >= :since OR EXISTS (
            SELECT 1 FROM calls WHERE session = other.key AND opened >= :since - 600 AND footprint IS NOT NULL))"""
    return database.execute(query, {"session": session, "since": since}).fetchone() is not None


def prune(database: Database) -> None:
    """Each step is small, as a call waits for it. It runs often enough to keep up."""
    now = time.time()
    database.execute(
        "DELETE FROM sessions WHERE key IN (SELECT key FROM sessions WHERE touched < ? LIMIT 100)", [now - IDLE_SECONDS]
    )
    database.execute("DELETE FROM approvals WHERE expires < ?", [now - _DAY])
    database.execute("UPDATE calls SET footprint = NULL WHERE opened < ? AND footprint IS NOT NULL", [now - 3600])
    for table, rows in (("calls", MAX_OPEN_CALLS), ("files", MAX_FILE_ROWS), ("log", MAX_LOG_ROWS)):
        database.execute(f"DELETE FROM {table} WHERE number <= (SELECT max(number) FROM {table}) - ?", [rows])
    database.execute(
        "DELETE FROM log WHERE number < (SELECT min(number) FROM log) + 2000 AND time < ?", [now - 90 * _DAY]
    )
