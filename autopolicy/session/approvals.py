"""Approval codes, for hosts that cannot ask: the human lets one exact call through from their own terminal."""

from __future__ import annotations

import json
import os
import time
from typing import NamedTuple

from autopolicy.decision import Decision, Verdict
from autopolicy.effects.model import Delete, Write
from autopolicy.session.calls import CallKey
from autopolicy.session.states import LIFETIME_SECONDS, PERMITS, Move, Permit, moved
from autopolicy.session.store import Database, digest

_ALPHABET = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"  # 32 characters, none of which looks like another


class ApprovalError(Exception):
    """The code cannot be approved. The message says why."""


class Shown(NamedTuple):
    """What the human is shown, redacted."""

    host: str
    workspace: str
    call: dict[str, str]
    reasons: list[str]
    effects: list[str]
    is_partial: bool  # the call was cut, or masking hid a part of it that does something


def binding(key: CallKey, decision: Decision, is_past_undo: bool) -> bytes:
    """A retry has a new id, so that is left out. The effects count: the same text may come to do something else.

    So does whether the human was told that the call cannot be undone.
    """
    effects = [(str(each), each.loss if isinstance(each, Write | Delete) else None) for each in decision.effects]
    rules = [finding.rule for finding in decision.findings if finding.verdict > Verdict.ALLOW]
    return digest(key.action, key.escalation, effects, rules, is_past_undo)


def offer(database: Database, session: bytes, call: bytes, shown: Shown) -> str:
    """A retry before the human has answered gets the same code."""
    now = time.time()
    query = "SELECT code FROM approvals WHERE session = ? AND call = ? AND permit = ? AND expires > ?"
    if waiting := database.execute(query, (session, call, Permit.PENDING.value, now)).fetchone():
        return str(waiting[0])
    while True:
        code = "".join(_ALPHABET[byte % 32] for byte in os.urandom(6))
        row = (code, session, call, Permit.PENDING.value, now + LIFETIME_SECONDS[Permit.PENDING], json.dumps(shown))
        if database.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?, ?)", row).rowcount:
            return code


def pending(database: Database, code: str) -> Shown:
    row = database.execute("SELECT permit, expires, shown FROM approvals WHERE code = ?", [code]).fetchone()
    if row is None:
        raise ApprovalError(f"No call is waiting under the code {code}.")
    permit, expires, shown = row
    if moved(permit, expires, Move.GRANT, time.time()) is None:
        state = "has expired" if permit == Permit.PENDING else "has been answered already"
        raise ApprovalError(f"The code {code} {state}. The agent gets a new one if it is stopped again.")
    return Shown(*json.loads(shown))


def answer(database: Database, code: str, move: Move) -> None:
    pending(database, code)
    now = time.time()
    database.execute(
        "UPDATE approvals SET permit = ?, expires = ? WHERE code = ?",
        (PERMITS[Permit.PENDING, move].value, now + LIFETIME_SECONDS[Permit.GRANTED], code),
    )


def use(database: Database, session: bytes, call: bytes) -> bool:
    query = "SELECT code, permit, expires FROM approvals WHERE session = ? AND call = ?"
    for code, permit, expires in database.execute(query, (session, call)).fetchall():
        if after := moved(permit, expires, Move.USE, time.time()):
            database.execute("UPDATE approvals SET permit = ? WHERE code = ?", (after.value, code))
            return True
    return False
