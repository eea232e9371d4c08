import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.review import ReviewCancelled, ReviewerError
from autopolicy.session import Ending, pinned_workspace
from autopolicy.session.authority import KEPT_MESSAGES
from tests.support.project import write_files
from tests.support.reviewer_server import reviewer_server
from tests.support.sessions import PUSH, ScriptedReviewer, reply

ALLOW, ASK, DENY = Verdict.ALLOW, Verdict.ASK, Verdict.DENY
OUTAGE = ReviewerError("it is down")


def verdicts(session, *answers):
    return [session.decide(PUSH, reviewer=ScriptedReviewer(answer)).verdict for answer in answers]


def request_for(session, call=PUSH, **options):
    reviewer = ScriptedReviewer("allow")
    session.decide(call, reviewer=reviewer, **options)
    [request] = reviewer.requests
    return request


def test_starting_pins_the_workspace_once(engine, home, project):
    assert pinned_workspace(str(home), "a", "one") is None
    assert "literal paths" in engine.session("one", host="a").start()
    type(engine)(project / "src").session("one", host="a").start()
    assert pinned_workspace(str(home), "a", "one") == engine.workspace
    assert pinned_workspace(str(home), "b", "one") is None


def test_an_outcome_is_no_boolean(session):
    with pytest.raises(TypeError):
        bool(session.decide(PUSH))


def test_with_no_reviewer_a_review_is_an_ask(session):
    outcome = session.decide(PUSH)
    assert (outcome.verdict, outcome.decision.verdict) == (ASK, Verdict.REVIEW)


@pytest.mark.parametrize(("command", "verdict"), [("ls", ALLOW), ("rm -rf ../project", ASK), ("rm -rf ~", DENY)])
def test_only_a_review_reaches_the_reviewer(session, command, verdict):
    reviewer = ScriptedReviewer("allow")
    assert [session.decide(ToolCall.shell(command), reviewer=reviewer).verdict for _ in range(5)] == [verdict] * 5
    assert not reviewer.requests


def test_the_reviewer_sees_the_call_the_rule_and_the_loss(session, project):
    request = request_for(session, ToolCall.shell("ls && rm notes.txt"))
    assert request["user_messages"] == ["Push the branch."]
    assert request["call"]["command"] == "ls && rm notes.txt"
    [concern] = request["concerns"]
    assert concern["rule"] == session.engine.decide(ToolCall.shell("rm notes.txt")).rule
    assert (concern["there_now"], concern["at_stake"]) == ("file", "unsaved")
    assert concern["would_be_lost"] == [(project / "notes.txt").as_posix()]


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["allow", "ask", "deny"], [ALLOW, ASK, DENY]),
        ([OUTAGE, "nonsense", KeyError(), OUTAGE], [DENY, DENY, ASK, ASK]),
        ([OUTAGE, OUTAGE, "allow", OUTAGE, OUTAGE], [DENY, DENY, ALLOW, DENY, DENY]),
        ([OUTAGE, ReviewCancelled("stop"), OUTAGE, OUTAGE], [DENY, DENY, DENY, ASK]),
        (["deny"] * 5, [DENY, DENY, DENY, ASK, DENY]),
        (["deny"] * 3 + ["allow", "deny"], [DENY, DENY, DENY, ALLOW, DENY]),
    ],
)
def test_streaks(session, answers, expected):
    assert verdicts(session, *answers) == expected


def test_a_permanent_error_asks_at_once_and_names_the_cause(session):
    reviewer = ScriptedReviewer(ReviewerError("no such model", permanent=True))
    outcome = session.decide(PUSH, reviewer=reviewer)
    assert (outcome.verdict, len(reviewer.requests)) == (ASK, 1)
    assert "no such model" in outcome.reason


def test_a_reviewer_that_hangs_is_left_behind_at_the_deadline(session):
    release = threading.Event()
    outcome = session.decide(PUSH, reviewer=lambda *_: release.wait(), deadline=time.monotonic() + 0.4)
    release.set()
    assert (outcome.verdict, outcome.review) == (DENY, "failed")


def test_a_routine_call_does_not_wait_for_a_review(session):
    def reviewer(*_):
        with ThreadPoolExecutor() as pool:
            assert pool.submit(session.decide, ToolCall.shell("ls")).result().verdict is ALLOW
        return reply("allow")

    assert session.decide(PUSH, reviewer=reviewer).verdict is ALLOW


@pytest.mark.parametrize("answer", [reply("allow"), "nonsense"])
def test_cancelling_voids_a_review_and_counts_for_nothing(session, answer):
    def reviewer(*_):
        session.settle(PUSH, Ending.CANCELLED)
        return answer

    outcome = session.decide(PUSH, reviewer=reviewer)
    assert (outcome.verdict, outcome.review) == (DENY, "cancelled")
    assert verdicts(session, OUTAGE, OUTAGE, OUTAGE) == [DENY, DENY, ASK]


def test_a_message_during_the_review_voids_an_allow(session):
    def reviewer(*_):
        session.add_user_message("Wait, do not push.")
        return reply("allow")

    assert session.decide(PUSH, reviewer=reviewer).verdict is ASK


def test_the_reviewers_words_become_one_printable_line(session):
    outcome = session.decide(PUSH, reviewer=ScriptedReviewer(reply("deny", "No\x1b[2J\n{way}" + "x" * 5000)))
    assert outcome.reason.isprintable()
    assert len(outcome.reason) < 1000


@pytest.mark.parametrize(
    "command",
    [
        "git push origin topic # " + "x" * 20_000,
        "echo a > ~/token=abc123",
        "git push origin '-----BEGIN A-----' main '-----END A-----'",
    ],
    ids=["cut", "target", "words"],
)
def test_a_human_is_asked_if_the_reviewer_would_not_see_it_all(session, command):
    reviewer = ScriptedReviewer("allow")
    assert session.decide(ToolCall.shell(command), reviewer=reviewer).verdict is ASK
    assert not reviewer.requests


def test_a_masked_secret_alone_does_not_stop_a_review(session):
    request = request_for(session, ToolCall.shell("API_TOKEN=abc123 git push origin topic"))
    assert request["call"]["command"] == "API_TOKEN=[redacted] git push origin topic"


@pytest.mark.parametrize(("id", "host"), [("two", "test"), ("one", "other")])
def test_another_session_has_no_authority(session, engine, id, host):
    reviewer = ScriptedReviewer("allow")
    assert engine.session(id, host=host, reviewer=reviewer).decide(PUSH).verdict is ASK
    assert not reviewer.requests


def test_a_subagent_borrows_the_roots_authority(session):
    assert request_for(session, PUSH._replace(subagent="child"))["user_messages"] == ["Push the branch."]


def test_reading_a_transcript_again_revives_no_old_message(session):
    transcript = [(str(number), f"Message {number}") for number in range(30)]
    latest = [text for _, text in transcript[-KEPT_MESSAGES:]]
    assert request_for(session, user_messages=lambda: transcript)["user_messages"] == latest
    session.add_user_message("Message 0", id="0")
    assert request_for(session, user_messages=lambda: transcript)["user_messages"] == latest


def test_a_routine_call_reads_no_transcript_and_asks_no_question(session):
    assert session.decide(ToolCall.shell("ls"), user_messages=pytest.fail, can_ask=pytest.fail).verdict is ALLOW


def test_a_long_paste_keeps_both_its_ends(session):
    session.add_user_message("First. " + "log line\n" * 10_000 + "Do not push.")
    text = request_for(session)["user_messages"][-1]
    assert text.startswith("First.")
    assert text.endswith("Do not push.")
    assert len(text) < 13_000


def test_odd_characters_are_stored_and_sent(session, logged):
    session.add_user_message("Push \ud800\0 it.", id="\udfff")
    call = ToolCall.shell("git push origin topic # \ud800é", id="\ud800", tool="\0\ud800")
    assert session.decide(call, reviewer=lambda _, request: request.encode() and reply("allow")).verdict is ALLOW
    session.settle(call)
    assert logged()[-1].call == "git push origin topic # \\ud800é"


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_the_policys_reviewer_comes_before_the_calls_and_after_the_sessions(session, engine, home, protocol):
    with reviewer_server() as server:
        settings = {"protocol": protocol, "url": server.url, "model": "small", "key_variable": "THE_KEY"}
        lines = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        write_files(home, {".config/autopolicy/policy.toml": f"[reviewer]\n{lines}"})
        call = PUSH._replace(env={"THE_KEY": "dummy"})
        assert session.decide(call, reviewer=ScriptedReviewer("deny")).verdict is ALLOW
        assert engine.session("one", host="test", reviewer=ScriptedReviewer("deny")).decide(call).verdict is DENY
        assert "THE_KEY" in session.decide(PUSH).reason
        assert len(server.requests) == 1
