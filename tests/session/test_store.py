import os
import sqlite3
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from shutil import rmtree

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.session import approvals, log, sessions
from autopolicy.session.schema import MIGRATIONS
from autopolicy.session.states import Move
from autopolicy.session.store import Store
from tests.support.sessions import LEAVE, PUSH, ScriptedReviewer, play

LS = ToolCall.shell("ls")
posix = pytest.mark.skipif(sys.platform == "win32", reason="POSIX files")


def locked(store, other):
    other.execute("BEGIN IMMEDIATE")


def newer(store, other):
    other.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")


def damaged(store, other):
    other.close()
    store.close()
    Path(store.path).write_bytes(b"not a database" * 1000)


def not_a_file(store, other):
    os.remove(store.path)
    os.mkfifo(store.path)


def no_folder(store, other):
    rmtree(store.folder)
    Path(store.folder).touch()


def read_only(store, other):
    with store.transaction() as database:
        pass
    database.execute("PRAGMA query_only = ON")
    store._open = lambda: sqlite3.connect(f"file:{store.path}?mode=ro", uri=True, isolation_level=None)


def full(store, other):
    """As on a full disk, it opens and reads, and each write fails."""
    other.execute("CREATE TRIGGER full BEFORE INSERT ON sessions BEGIN SELECT RAISE(FAIL, 'disk is full'); END")


@posix
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (locked, "locked"),
        (newer, "newer version"),
        (damaged, "damaged"),
        (not_a_file, "not a regular file"),
        (no_folder, "cannot be used"),
        (read_only, "readonly"),
        (full, "full"),
    ],
)
def test_a_faulty_store_allows_routine_calls_and_nothing_more(session, store, fault, cause):
    reviewer = ScriptedReviewer("allow")
    leaving = ToolCall.shell("ls ..", escalation=LEAVE)
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        fault(store, other)
        assert session.start()
        assert session.decide(LS).verdict is Verdict.ALLOW
        session.settle(LS)
        assert session.decide(ToolCall.shell("rm -rf ~")).verdict is Verdict.DENY
        for call, can_ask in ((PUSH, True), (leaving, True), (PUSH, False)):
            outcome = session.decide(call, reviewer=reviewer, can_ask=can_ask, deadline=time.monotonic() + 0.2)
            assert (outcome.verdict, outcome.granted) == (Verdict.ASK if can_ask else Verdict.DENY, False)
            assert cause in outcome.reason
        assert not session.hide_sandbox_fields()
        if fault is not locked:  # These would wait their two seconds.
            assert not session.use_grant(leaving)
            recalled = session.recall(PUSH)
            assert recalled is None or recalled.verdict is Verdict.ASK


def test_a_newer_store_is_left_untouched(session, store):
    with closing(sqlite3.connect(store.path)) as other:
        newer(store, other)
    store.close()
    before = Path(store.path).read_bytes()
    session.decide(LS)
    session.add_user_message("Hello.")
    assert Path(store.path).read_bytes() == before


def test_a_message_that_met_a_fault_still_reaches_the_next_review(session, store):
    reviewer = ScriptedReviewer("deny")
    with closing(sqlite3.connect(store.path, isolation_level=None)) as other:
        full(store, other)
        session.add_user_message("No, do not push.")
        other.execute("DROP TRIGGER full")
    session.decide(PUSH, reviewer=reviewer)
    assert reviewer.requests[0]["user_messages"] == ["Push the branch.", "No, do not push."]


@posix
def test_a_deleted_store_is_noticed(session, store):
    session.decide(LS)
    rmtree(store.folder)
    session.decide(PUSH)
    assert [entry.call for entry in log.Reader(Store(store.folder), log.Filter())] == [PUSH.action.command]


@posix
def test_the_store_is_private(session, store):
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path(store.folder).iterdir()} == {0o600}
    os.chmod(store.folder, 0o755)
    store.close()
    session.decide(LS)
    assert stat.S_IMODE(os.stat(store.folder).st_mode) == 0o700


def test_a_migration_keeps_the_rows(session, store, logged, monkeypatch):
    session.decide(LS)
    store.close()
    monkeypatch.setattr(store, "_migrations", (*MIGRATIONS, ("CREATE TABLE more (a)",)))
    assert len(logged()) == 1
    with store.transaction() as database:
        assert database.execute("SELECT count(*) FROM more").fetchone() == (0,)


def test_connections_that_race_to_make_the_store_all_succeed(store):
    def write(number):
        with Store(store.folder).transaction(wait=20) as database:
            sessions.touch(database, bytes([number]), "/work")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(16)))
    with store.transaction() as database:
        assert database.execute("SELECT count(*) FROM sessions").fetchone() == (16,)


def test_threads_lose_no_entry(engine, logged):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: engine.session(str(number % 8)).decide(LS), range(200)))
    assert len(logged()) == 200


def test_growth_is_bounded(session, engine, store, logged, monkeypatch, wait):
    monkeypatch.setattr(log, "_PRUNE_EVERY", 4)
    monkeypatch.setattr(sessions, "MAX_LOG_ROWS", 10)
    monkeypatch.setattr(sessions, "MAX_OPEN_CALLS", 10)

    def rows(table):
        with store.transaction() as database:
            return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    for _ in range(40):
        session.decide(LS)
    assert (rows("log"), rows("calls")) == (10, 10)
    wait(91 * 24 * 3600)
    for _ in range(4):
        engine.session("later").decide(LS)
    assert [rows(table) for table in ("log", "calls", "sessions", "messages")] == [4, 4, 1, 0]


def test_an_approval_that_cannot_be_used_up_is_not_used(session, store):
    """On a full disk, every statement succeeds and the commit fails. The deadline leaves no time for a copy."""
    play(session, "cat notes.txt")

    def rewrite():
        return session.decide(ToolCall.write("notes.txt", "new\n"), can_ask=False, deadline=time.monotonic())

    code = rewrite().code
    with store.transaction() as database:
        approvals.answer(database, code, Move.GRANT)
        database.execute("CREATE TABLE full (key REFERENCES sessions DEFERRABLE INITIALLY DEFERRED)")
        database.execute("CREATE TRIGGER fill AFTER UPDATE ON approvals BEGIN INSERT INTO full VALUES (1); END")
    assert rewrite().verdict is Verdict.DENY
    with store.transaction() as database:
        database.execute("DROP TRIGGER fill")
    assert rewrite().verdict is Verdict.ALLOW
