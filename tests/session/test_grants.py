import subprocess
import sys
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from autopolicy import Escalation, ToolCall, Verdict
from autopolicy.session import Ending, approvals
from autopolicy.session.states import Move
from tests.support.sessions import LEAVE, PUSH, ScriptedReviewer

ALLOW, ASK, DENY = Verdict.ALLOW, Verdict.ASK, Verdict.DENY
CALL = ToolCall.shell("ls ..", tool="bash", id="1", escalation=LEAVE)
OTHERS = {
    "id": CALL._replace(id="2"),
    "agent": CALL._replace(subagent="child"),
    "tool": CALL._replace(tool="pwsh"),
    "arguments": ToolCall.shell("ls .. ", tool="bash", id="1", escalation=LEAVE),
    "folder": CALL._replace(cwd="src"),
    "mode": CALL._replace(escalation=LEAVE._replace(mode="other")),
    "justification": CALL._replace(escalation=LEAVE._replace(justification="Another.")),
    "no request": CALL._replace(escalation=None),
}


def grant(session, call=CALL):
    outcome = session.decide(call, reviewer=ScriptedReviewer("allow"))
    assert (outcome.verdict, outcome.granted, outcome.review) == (ALLOW, True, "allowed")


def approve(store, code, move=Move.GRANT):
    with store.transaction() as database:
        approvals.answer(database, code, move)


@pytest.mark.parametrize("subagent", [None, "child"])
def test_a_needless_request_is_refused_and_hides_the_fields_from_one_schema(session, subagent):
    reviewer = ScriptedReviewer("allow")
    call = ToolCall.shell("ls", escalation=Escalation("workspace-write", "", "workspace-write"), subagent=subagent)
    outcome = session.decide(call, reviewer=reviewer)
    assert (outcome.verdict, reviewer.requests, session.use_grant(call)) == (DENY, [], False)
    assert outcome.notice and outcome.notice in outcome.reason
    assert not session.hide_sandbox_fields("another")
    assert [session.hide_sandbox_fields(subagent) for _ in range(3)] == [True, False, False]
    assert session.decide(call._replace(escalation=None)).verdict is ALLOW


@pytest.mark.parametrize("escalation", [LEAVE, Escalation("same", "Why.", "same")])
def test_a_sandbox_request_does_not_soften_a_hard_denial(session, escalation):
    outcome = session.decide(ToolCall.shell("rm -rf ~", escalation=escalation), can_ask=False)
    assert (outcome.verdict, outcome.decision.hard, outcome.notice, outcome.code) == (DENY, True, "", "")


@pytest.mark.parametrize("call", [OTHERS["agent"], CALL._replace(escalation=LEAVE._replace(justification=" "))])
def test_a_subagent_or_a_request_with_no_justification_gets_nothing(session, call):
    outcome = session.decide(call, reviewer=ScriptedReviewer("allow"), can_ask=False)
    assert (outcome.verdict, outcome.review, outcome.code, session.use_grant(call)) == (DENY, "", "", False)


@pytest.mark.parametrize("difference", OTHERS)
def test_a_grant_is_for_one_call_once(session, engine, difference):
    grant(session)
    assert not session.use_grant(OTHERS[difference])
    assert not engine.session("two", host="test").use_grant(CALL)
    assert [session.use_grant(CALL), session.use_grant(CALL)] == [True, False]


@pytest.mark.parametrize("ending", Ending)
def test_a_grant_dies_when_its_call_settles(session, ending):
    grant(session)
    session.settle(CALL, ending)
    assert not session.use_grant(CALL)


def test_a_grant_expires(session, wait):
    grant(session)
    wait(301)
    assert not session.use_grant(CALL)


def test_a_request_that_is_put_to_the_human_has_no_grant(session):
    assert session.decide(CALL).verdict is ASK
    assert not session.use_grant(CALL)


def test_a_second_event_with_no_id_recalls_an_allow_once(session):
    grant(session)
    second = CALL._replace(id=None)
    assert session.recall(second._replace(escalation=None)) is None
    assert session.recall(second).verdict is ALLOW
    assert session.recall(second) is None
    assert [session.use_grant(second), session.use_grant(CALL)] == [True, False]


def test_a_second_event_never_answers_our_own_ask(session):
    session.decide(PUSH._replace(id="1"))
    session.decide(PUSH._replace(id="2"), reviewer=ScriptedReviewer("allow"))
    assert [session.recall(call).verdict for call in (PUSH, PUSH, PUSH._replace(escalation=LEAVE))] == [ASK] * 3
    session.settle(PUSH._replace(id="1"))
    assert session.recall(PUSH).verdict is ALLOW


def test_an_old_allow_is_not_recalled(session, wait):
    session.decide(ToolCall.shell("ls"))
    wait(61)
    assert session.recall(ToolCall.shell("ls")) is None


def test_a_code_lets_exactly_its_call_through_once(session, engine, store):
    def decide(call, session=session):
        return session.decide(call, can_ask=False)

    first = decide(PUSH._replace(id="1"))
    assert first.verdict is DENY
    assert f"autopolicy approve {first.code}" in first.reason
    assert decide(PUSH._replace(id="2")).code == first.code
    approve(store, first.code)
    others = [ToolCall.shell("git push -f origin topic"), PUSH._replace(subagent="a"), PUSH._replace(escalation=LEAVE)]
    assert [decide(call).verdict for call in others] == [DENY] * 3
    assert decide(PUSH, engine.session("two", host="test")).verdict is DENY
    assert [decide(PUSH._replace(id=id)).verdict for id in "34"] == [ALLOW, DENY]
    with pytest.raises(approvals.ApprovalError, match="answered already"):
        approve(store, first.code)


def test_an_approved_sandbox_request_needs_no_second_prompt(session, store):
    approve(store, session.decide(CALL, can_ask=False).code)
    assert session.decide(CALL, can_ask=False).granted
    assert session.use_grant(CALL)


def test_an_approval_is_void_once_the_call_would_lose_more(session, store, project):
    call = ToolCall.shell("rm *.txt")
    approve(store, session.decide(call, can_ask=False).code)
    (project / "newer.txt").write_text("work")
    assert session.decide(call, can_ask=False).verdict is DENY


def test_codes_and_approvals_expire(session, store, wait):
    approve(store, session.decide(PUSH, can_ask=False).code)
    wait(301)
    code = session.decide(PUSH, can_ask=False).code
    wait(1801)
    with pytest.raises(approvals.ApprovalError, match="expired"):
        approve(store, code)


def test_no_sequence_uses_a_grant_twice_or_for_another_call(engine, store):
    numbers = count()
    calls = st.just(CALL) | st.sampled_from(list(OTHERS.values()))
    uses = []

    class Grants(RuleBasedStateMachine):
        """The model: each call id holds at most the grant of its latest decision, until it is used or settles."""

        def __init__(self):
            super().__init__()
            self.session = engine.session(f"machine {next(numbers)}")
            self.session.add_user_message("Look around.")
            self.grants, self.codes, self.approved, self.granted = {}, {}, [], []

        @rule(call=calls, answer=st.sampled_from(["allow", "allow", "deny", "ask", "nonsense"]), can_ask=st.booleans())
        def decide(self, call, answer, can_ask):
            outcome = self.session.decide(call, reviewer=ScriptedReviewer(answer), can_ask=can_ask)
            approved = call._replace(id=None) in self.approved
            if approved:
                self.approved.remove(call._replace(id=None))
            may_leave = call.escalation is not None and call.subagent is None
            assert outcome.granted == (may_leave and (approved or answer == "allow"))
            self.grants[call.subagent, call.id] = call if outcome.granted else None
            self.granted += [call] * outcome.granted
            if outcome.code:
                self.codes[outcome.code] = call._replace(id=None)

        @precondition(lambda self: self.codes)
        @rule(move=st.sampled_from([Move.GRANT, Move.REFUSE]))
        def answer_a_code(self, move):
            code, call = self.codes.popitem()
            approve(store, code, move)
            self.approved += [call] * (move is Move.GRANT)

        @rule(call=calls)
        def use(self, call):
            held = self.grants.get((call.subagent, call.id)) == call
            assert self.session.use_grant(call) == held
            if held:
                uses.append(self.grants.pop((call.subagent, call.id)))

        @precondition(lambda self: self.granted)
        @rule()
        def use_the_latest_grant(self):
            self.use(self.granted[-1])

        @rule(call=calls)
        def recall(self, call):
            outcome = self.session.recall(call)
            if outcome is not None and outcome.verdict is ALLOW and call.escalation:
                assert self.grants.get((call.subagent, call.id)) == call

        @rule(call=calls, ending=st.sampled_from(Ending))
        def settle(self, call, ending):
            self.session.settle(call, ending)
            self.grants.pop((call.subagent, call.id), None)

    run_state_machine_as_test(Grants, settings=settings(max_examples=60, stateful_step_count=30))
    assert len(uses) > 5


RACER = """
import sys
from autopolicy import Engine, Escalation, ToolCall
session = Engine(sys.argv[1]).session("one", host="test")
print(flush=True)
sys.stdin.readline()
call = ToolCall.shell("ls ..", tool="bash", id="1", escalation=Escalation(*sys.argv[2:]))
print(session.use_grant(call), session.decide(ToolCall.shell("git push origin topic"), can_ask=False).verdict)
"""


def test_sixteen_racing_processes_get_a_grant_once_and_an_approval_once(session, project, store, logged):
    grant(session)
    approve(store, session.decide(PUSH, can_ask=False).code)
    command = [sys.executable, "-c", RACER, project, *LEAVE]
    racers = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(16)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    grants, verdicts = zip(*(racer.communicate()[0].split() for racer in racers), strict=True)
    assert sorted(grants) == ["False"] * 15 + ["True"]
    assert sorted(verdicts) == ["allow"] + ["deny"] * 15
    assert len(logged()) == 2 + 16
