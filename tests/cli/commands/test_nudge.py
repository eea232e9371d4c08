import os
import threading
import time
from contextlib import contextmanager

import pytest

from autopolicy import Engine, ToolCall
from autopolicy.facts.locations import nudge_bell
from autopolicy.guidance import nudges
from autopolicy.hosts.context import nudge_for
from tests.support.command_line import invoke
from tests.support.project import write_files


@pytest.fixture
def start(project, monkeypatch):
    monkeypatch.chdir(project / "src")

    def start(id, host="codex", folder=project):
        session = Engine(folder).session(id, host=host)
        session.start()
        return session

    return start


@contextmanager
def plugin(*sessions):
    """Answers the bell for (session, activity) pairs, as dsh's plugin does. Gives what each session was sent."""
    stop, sent = threading.Event(), {}

    def watch():
        while not stop.wait(0.02):
            sent.update({one.id: got for one, activity in sessions if (got := nudge_for(one, activity))})

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield sent
    finally:
        stop.set()
        thread.join()


def test_it_prefers_a_running_session_in_this_folder_and_says_so(start, home, project):
    start("running").decide(ToolCall.shell("make", id="1"))
    start("idle")
    start("around", folder=home).decide(ToolCall.shell("ls", id="1"))
    assert f"codex session running in {project} (running)" in invoke("nudge", "Stop.").stdout
    assert [line.split()[2] for line in invoke("nudge", "--list").stdout.splitlines()] == ["running", "idle", "around"]
    assert "session around" in invoke("nudge", "--session", "aro", "Stop.").stdout


def test_a_roll_call_finds_the_dsh_session_that_is_writing(start):
    writing, idle, _ = (start(id, "dsh") for id in ("writing", "idle", "ended"))
    with plugin((writing, "streaming"), (idle, "idle")) as sent:
        said = invoke("nudge", "Stop", "there.").stdout
    assert said.startswith("Delivered to dsh session writing")
    assert list(sent) == ["writing"] and "Stop there." in sent["writing"].text


@pytest.mark.parametrize(
    ("mode", "actions"),
    [
        ("auto", "followup steer interrupt"),
        ("always", "followup interrupt interrupt"),
        ("never", "followup steer steer"),
    ],
)
def test_when_a_nudge_interrupts(start, home, mode, actions):
    write_files(home, {".config/autopolicy/policy.toml": f'[guidance]\nnudge_interrupts = "{mode}"\n'})
    session = start("one")
    for activity, action in zip(("idle", "working", "streaming"), actions.split(), strict=True):
        invoke("nudge", "-", input="Stop.\n")
        assert nudge_for(session, activity).action == action
        assert nudge_for(session, activity) is None


def test_nudges_keep_their_order_and_none_is_lost_for_want_of_room(start):
    session = start("one")
    for letter in "xyz":
        invoke("nudge", letter * nudges.MAX_TEXT)
    first, second = (nudge_for(session, "working").text for _ in range(2))
    assert first.index("xxx") < first.index("yyy") and "zzz" in second


def test_an_old_nudge_lapses_and_the_bell_goes(start, home, monkeypatch):
    session, later = start("one"), time.time() + nudges.LIFETIME_SECONDS + 5
    invoke("nudge", "Stop.")
    monkeypatch.setattr(time, "time", lambda: later)
    assert nudge_for(session, "idle") is None and not os.path.exists(nudge_bell(str(home)))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["\x1b[2J "], "empty"),
        ([], "TEXT or --list"),
        (["--session", "s", "a"], "2 sessions"),
        (["a" * 4001], "longer"),
    ],
)
def test_bad_input_names_its_cause(start, arguments, cause):
    start("s1"), start("s2")
    assert cause in invoke("nudge", *arguments).stderr


def test_with_no_session_it_fails(home):
    result = invoke("nudge", "Stop.")
    assert result.exit_code == 1 and "no session" in result.stderr
