import os
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from autopolicy import ToolCall
from autopolicy.session.log import Filter, Reader
from autopolicy.session.store import BRIEF_WAIT, Store, store_of
from tests.support.hook_client import answer, changed
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, reviewer_for
from tests.support.servers import is_running, server_pids, wait_until

SESSIONS = [f"session-{number}" for number in range(32)]


def test_32_sessions_at_once_keep_their_own_authority_and_every_record(warm_hook, home):
    def work(session):
        prompt = f"please, says {session}" if session < "session-2" else f"wait, says {session}"
        warm_hook.say(prompt, session_id=session)
        verdicts = [warm_hook.ask(command, session_id=session).verdict for command in (ROUTINE, FORBIDDEN, REVIEWED)]
        assert verdicts == ["pass", "deny", "pass" if "please" in prompt else "deny"]
        return [prompt]

    with reviewer_for(home) as reviewer, ThreadPoolExecutor(32) as pool:
        said = list(pool.map(work, SESSIONS))
    assert sorted(request["user_messages"] for request in reviewer.requests) == sorted(said)
    logged = {(entry.session, entry.call) for entry in warm_hook.log()}
    assert logged == {(session, command) for session in SESSIONS for command in (ROUTINE, FORBIDDEN, REVIEWED)}


def test_32_first_hooks_at_once_make_one_store_and_lose_no_record(hook):
    commands = dict(zip(SESSIONS, [ROUTINE, FORBIDDEN] * 16, strict=True))
    racers = [hook.begin(command, session_id=session) for session, command in commands.items()]
    assert [answer(racer).verdict for racer in racers] == ["pass", "deny"] * 16
    assert {entry.session: entry.call for entry in hook.log()} == commands


def test_a_server_killed_amid_calls_loses_no_answer_and_no_record(warm_hook, home):
    [pid] = server_pids(home)
    commands = [f"{command} # {number}" for number, command in enumerate([ROUTINE, FORBIDDEN] * 8)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(warm_hook.ask, commands)
        first = next(answers)
        os.kill(pid, signal.SIGKILL)
        answers = [first, *answers]
    assert [each.verdict for each in answers] == ["pass", "deny"] * 8
    assert Counter(each.decider for each in answers).keys() == {"server", "hook"}
    assert {entry.call for entry in warm_hook.log()} == set(commands)


@pytest.fixture
def hasty_watchdog(package):
    with changed(package / "hosts/server/watchdog.py", FROZEN_SECONDS=2):
        yield


def test_a_frozen_server_ends_itself_and_makes_way(hasty_watchdog, hook, package):
    dispatch = package / "hosts/dispatch.py"
    source = dispatch.read_text()
    freezing = """
import re, sys
_answer_hook = answer_hook
def answer_hook(host, payload, *rest):
    if b"freeze" in payload and "--resident" in sys.argv:
        re.fullmatch("(a+)+b", "a" * 99)
    return _answer_hook(host, payload, *rest)
"""
    dispatch.write_text(source + freezing)
    try:
        pid = hook.start_server()
        assert hook.run(f"{FORBIDDEN} # freeze") == ("deny", "hook")
        wait_until(lambda: not is_running(pid))
    finally:
        dispatch.write_text(source)


@pytest.mark.parametrize("writer", ["thread", "process"])
def test_a_routine_call_waits_its_turn_behind_a_slow_writer_and_is_logged(engine, home, writer):
    session, store = engine.session("one"), store_of(str(home))
    session.start()
    with ThreadPoolExecutor(1) as pool, (store if writer == "thread" else Store(store.folder)).transaction():
        pool.submit(session.decide, ToolCall.shell("ls"))
        time.sleep(2 * BRIEF_WAIT)
    assert [entry.call for entry in Reader(store, Filter())] == ["ls"]
