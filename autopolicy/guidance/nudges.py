"""A message from the keyboard to a live session.

It waits in the state's database for that session's next event. The bell, a file, exists only while one may be waiting:
a hook need not open the database without it, and dsh's plugin watches it so as to ask at once.
"""

from __future__ import annotations

import os
import time
from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Literal, NamedTuple

from autopolicy.facts import paths
from autopolicy.facts.locations import nudge_bell
from autopolicy.guidance import GuidanceError
from autopolicy.guidance.message import Message, cleaned
from autopolicy.guidance.state import state_of
from autopolicy.session import Session
from autopolicy.session.sessions import Recent, recent_sessions, session_key
from autopolicy.session.store import BRIEF_WAIT, Database

MAX_TEXT = 4_000
LIFETIME_SECONDS = 30 * 60  # After that, "stop" is about something else.
RECENT_SECONDS = 24 * 60 * 60
_BETWEEN_CALLS_SECONDS = 60
_ROLL_CALL_SECONDS = 0.5
_POLL_SECONDS = 0.02
WATCHES_THE_BELL = ("dsh",)


class Delivery(NamedTuple):
    text: str
    action: Literal["followup", "steer", "interrupt"]


class Listener(NamedTuple):
    session: Recent
    here: bool
    running: bool
    alive: bool  # False only for a session that should have answered the bell, and did not


def listeners(home: str, folder: str, *, only_best: bool = False) -> list[Listener]:
    """The best first: one in this folder, then one that is running, then the latest.

    `only_best` leaves out those that cannot come first, which often spares the roll call.
    """
    sessions = recent_sessions(home, RECENT_SECONDS)
    around = [session.workspace for session in sessions if paths.is_within(folder, session.workspace)]
    nearest = max(around, key=len, default=None)  # A session in the home folder is around every project.
    if only_best and nearest:
        sessions = [session for session in sessions if session.workspace == nearest]
    called = {session.key for session in sessions if session.host in WATCHES_THE_BELL}
    if only_best and len(sessions) == 1:
        called.clear()
    answers = _roll_call(home, called) if called else {}

    def listener(session: Recent) -> Listener:
        here = session.workspace == nearest
        if session.key in called:
            return Listener(session, here, answers.get(session.key, False), session.key in answers)
        return Listener(session, here, session.in_call, True)

    def rank(one: Listener) -> tuple[bool, ...]:
        # With a hook host, a session that is between two calls looks idle.
        lately = one.session.key not in called and time.time() - one.session.touched < _BETWEEN_CALLS_SECONDS
        return one.here, one.alive, one.running, lately

    return sorted(map(listener, sessions), key=rank, reverse=True)


def _roll_call(home: str, called: Set[bytes]) -> dict[bytes, bool]:
    """Whether each session that answers the bell is running. No event says so while a model writes its answer."""
    store = state_of(home)
    answers: dict[bytes, bool] = {}
    with store.transaction() as database:
        database.execute("DELETE FROM presence")
        _ring(home)
    give_up = time.monotonic() + _ROLL_CALL_SECONDS
    while not called <= answers.keys() and time.monotonic() < give_up:
        time.sleep(_POLL_SECONDS)
        with store.transaction() as database:
            _tidy(database, home)
            answers = {key: bool(running) for key, running in database.execute("SELECT session, running FROM presence")}
    return answers


def checked(text: str) -> str:
    text = cleaned(text)
    if not text:
        raise GuidanceError("The nudge is empty.")
    if len(text) > MAX_TEXT:
        raise GuidanceError(f"The nudge is longer than {MAX_TEXT:,} characters. Put it in a file, and name that.")
    return text


def send(home: str, session: bytes, text: str) -> int:
    with state_of(home).transaction() as database:
        return _queue(database, home, session, f"A nudge from the user's terminal: {checked(text)}")


def postpone(message: Message, session: Session) -> None:
    """Advice that this step's reply cannot carry waits, like a nudge, for the next."""
    home = session.engine.facts.home
    with state_of(home).transaction(wait=BRIEF_WAIT) as database:
        for text in message.texts:
            _queue(database, home, session_key(session.host, session.id), cleaned(text))


def _queue(database: Database, home: str, session: bytes, text: str) -> int:
    row = (session, text, time.time())
    number = database.execute("INSERT INTO nudges (session, text, time) VALUES (?, ?, ?)", row).lastrowid
    _ring(home)
    return number or 0


def is_waiting(home: str, number: int) -> bool:
    with state_of(home).transaction(write=False) as database:
        return database.execute("SELECT 1 FROM nudges WHERE number = ?", [number]).fetchone() is not None


def is_taken_within(home: str, number: int, seconds: float) -> bool:
    give_up = time.monotonic() + seconds
    while (waiting := is_waiting(home, number)) and time.monotonic() < give_up:
        time.sleep(_POLL_SECONDS)
    return not waiting


def take(message: Message, session: Session) -> None:
    """At a hook's event."""
    with state_of(session.engine.facts.home).transaction(wait=BRIEF_WAIT) as database:
        _move(database, message, session)


def answer_bell(session: Session, activity: str, mode: str) -> Delivery | None:
    """`activity` is "idle", "streaming" (an answer's text) or "working". `mode` is the setting `nudge_interrupts`."""
    message = Message()
    with state_of(session.engine.facts.home).transaction() as database:
        row = (session_key(session.host, session.id), activity != "idle")
        database.execute("INSERT OR REPLACE INTO presence VALUES (?, ?)", row)
        _move(database, message, session)
    return Delivery(str(message), _action(activity, mode)) if str(message) else None


def _action(activity: str, mode: str) -> Literal["followup", "steer", "interrupt"]:
    if activity == "idle":
        return "followup"
    return "interrupt" if mode == "always" or (mode == "auto" and activity == "streaming") else "steer"


def _move(database: Database, message: Message, session: Session) -> None:
    rows: Sequence[tuple[int, str]] = database.execute(
        "SELECT number, text FROM nudges WHERE session = ? AND time > ? ORDER BY number",
        (session_key(session.host, session.id), time.time() - LIFETIME_SECONDS),
    ).fetchall()
    for number, text in rows:
        if not message.add(text):
            break
        database.execute("DELETE FROM nudges WHERE number = ?", [number])
    _tidy(database, session.engine.facts.home)


def _ring(home: str) -> None:
    """Only with the write lock held, like `_tidy`, so that no nudge is left waiting without the bell."""
    os.makedirs(os.path.dirname(nudge_bell(home)), mode=0o700, exist_ok=True)
    with open(nudge_bell(home), "ab") as bell:
        bell.write(b".")  # A watcher sees the size change, however coarse the file system's clock.


def _tidy(database: Database, home: str) -> None:
    """The bell outlives the last nudge for a moment, so that every watcher gets to see it."""
    now = time.time()
    database.execute("DELETE FROM nudges WHERE time <= ?", [now - LIFETIME_SECONDS])
    if database.execute("SELECT 1 FROM nudges").fetchone() is None:
        with suppress(FileNotFoundError):
            if abs(now - os.stat(nudge_bell(home)).st_mtime) >= _ROLL_CALL_SECONDS:
                os.remove(nudge_bell(home))
