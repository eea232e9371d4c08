"""Calls that have been decided and have not settled. A sandbox grant is part of its call's row, and dies with it."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from autopolicy.call import ToolCall
from autopolicy.decision import Verdict
from autopolicy.session.outcome import Outcome
from autopolicy.session.states import LIFETIME_SECONDS, Move, Permit, moved
from autopolicy.session.store import Database, digest, storable

_RECALL_SECONDS = 60  # A host's second event follows its first at once.


class CallKey(NamedTuple):
    """Digests of all that makes a call this call. The agent is part of both `id` and `action`."""

    session: bytes
    id: bytes | None
    action: bytes
    escalation: bytes | None

    @classmethod
    def of(cls, session: bytes, call: ToolCall) -> CallKey:
        action = digest(call.subagent, call.tool, type(call.action).__name__, call.action, os.fspath(call.cwd or ""))
        return cls(
            session,
            None if call.id is None else digest(call.subagent, call.id),
            action,
            None if call.escalation is None else digest(call.escalation),
        )


def begin(database: Database, key: CallKey, outcome: Outcome, footprint: str | None = None) -> int:
    """A call that is decided again loses what it was given before."""
    if key.id is not None:
        end(database, key)
    cursor = database.execute(
        "INSERT INTO calls (session, id, action, escalation, opened, verdict, rule, reason, permit, footprint) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *key,
            time.time(),
            int(outcome.verdict),
            storable(outcome.rule),
            storable(outcome.reason),
            Permit.GRANTED.value if outcome.granted else None,
            footprint,
        ),
    )
    return cursor.lastrowid or 0


def is_open(database: Database, number: int) -> bool:
    return database.execute("SELECT 1 FROM calls WHERE number = ?", [number]).fetchone() is not None


def drop(database: Database, number: int) -> bool:
    return database.execute("DELETE FROM calls WHERE number = ?", [number]).rowcount > 0


def end(database: Database, key: CallKey) -> str | None:
    """Drop the call's rows, of which a host with two events makes two, and give the latest footprint."""
    rows = database.execute(
        "SELECT number, footprint FROM calls WHERE session = :session AND id = :id UNION "
        "SELECT number, footprint FROM calls WHERE session = :session AND action = :action "
        "AND (id IS NULL OR :id IS NULL) ORDER BY number",
        key._asdict(),
    ).fetchall()
    for number, _ in rows:
        drop(database, number)
    return rows[-1][1] if rows else None


def recall(database: Database, key: CallKey) -> Outcome | None:
    rows = database.execute(
        "SELECT number, verdict, rule, reason, escalation, opened, permit, recalled FROM calls "
        "WHERE session = :session AND action = :action AND (id IS NULL OR :id IS NULL OR id = :id) "
        "ORDER BY number DESC",
        key._asdict(),
    ).fetchall()
    for _, verdict, rule, reason, *_ in rows:
        if verdict != Verdict.ALLOW:  # One that is still under review may yet become an ask.
            return Outcome(Verdict.ASK, rule, reason)
    for number, _, rule, reason, escalation, opened, permit, recalled in rows:
        fresh = time.time() - opened < _RECALL_SECONDS and not recalled and permit != Permit.CLOSED
        if fresh and escalation == key.escalation:
            database.execute("UPDATE calls SET recalled = 1 WHERE number = ?", [number])
            return Outcome(Verdict.ALLOW, rule, reason, granted=permit == Permit.GRANTED)
    return None


def use_grant(database: Database, key: CallKey) -> bool:
    rows = database.execute(
        "SELECT number, permit, opened FROM calls "
        "WHERE session = :session AND (:id IS NULL OR id = :id) AND action = :action AND escalation = :escalation "
        "AND permit IS NOT NULL ORDER BY recalled DESC",
        key._asdict(),
    ).fetchall()
    for number, permit, opened in rows:
        if after := moved(permit, opened + LIFETIME_SECONDS[Permit.GRANTED], Move.USE, time.time()):
            database.execute("UPDATE calls SET permit = ? WHERE number = ?", (after.value, number))
            return True
    return False
