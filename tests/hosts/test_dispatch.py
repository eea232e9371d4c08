import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopolicy.engine import Engine
from autopolicy.hosts import context, dispatch, flow
from autopolicy.hosts.adapter import MAX_EVENT_BYTES, find_adapter
from autopolicy.hosts.wiring.plan import find_installer
from tests.support.hosts import FORBIDDEN, ROUTINE, Host

GATES = {"claude-code": "PreToolUse", "codex": "PreToolUse", "gemini": "BeforeTool"}
ODD = st.sampled_from([None, 0, True, "", "\ud800", "a\0b", "../..", [], [[]], {}, {"command": 1}])


@pytest.fixture(params=GATES)
def host(request, home, project):
    return Host(request.param, home)


def denies(output):
    return output[0] == 2 if output[0] else b'ecision": "deny"' in output


def fail(*arguments):
    raise RuntimeError("token=hunter2")


def test_the_captured_events_are_understood_and_are_those_that_are_wired(host):
    assert not [reply for reply in map(host.send_event, host.events) if "autopolicy failed" in str(reply)]
    assert not [reply for reply in map(host.send_event, host.events) if "could not read" in str(reply)]
    names = {event["hook_event_name"] for event in host.events}
    assert names == set(find_adapter(host.name).EVENTS) == set(find_installer(host.name).EVENTS)


@pytest.mark.parametrize(
    "payload",
    [b"", b"{nope", b"[]", b"{}", b"\xff", b"[" * 100_000, b'{"hook_event_name": "Novel", "tool_input": {}}'],
    ids=range(7),
)
def test_an_event_of_unknown_kind_blocks(host, payload):
    assert dispatch.answer_hook(host.name, payload, {}, None).startswith(b"\2autopolicy could not read")


def test_an_oversized_event_blocks_and_names_the_limit(host):
    payload = json.dumps(host.event(GATES[host.name], tool_input={"command": ROUTINE})).encode()
    assert dispatch.answer_hook(host.name, payload.ljust(MAX_EVENT_BYTES + 1), {}, None).endswith(b"32 MiB.\n")


@given(data=st.data())
def test_no_damaged_field_lets_a_forbidden_call_through(host, data):
    event = host.event(GATES[host.name], tool_input={"command": FORBIDDEN})
    key = data.draw(st.sampled_from(sorted({*event, "agent_id"} - {"tool_name"})))
    event[key] = data.draw(ODD)
    assert denies(dispatch.answer_hook(host.name, json.dumps(event).encode(), host.env, None))


def test_our_own_bug_denies_the_call_without_quoting_it(host, monkeypatch):
    monkeypatch.setattr(Engine, "decide", fail)
    reply = json.dumps(host.send(GATES[host.name], tool_input={"command": ROUTINE})).encode()
    assert denies(b"\0" + reply)
    assert b"RuntimeError in test_dispatch.py" in reply and b"hunter2" not in reply


def test_our_own_bug_blocks_no_other_event(host, monkeypatch):
    monkeypatch.setattr(flow, "pinned_workspace", fail)
    others = [event for event in host.events if event["hook_event_name"] != GATES[host.name]]
    assert {tuple(host.send_event(event)) for event in others} == {("systemMessage",)}


def test_context_joins_each_step_and_its_faults_change_nothing(host, monkeypatch):
    sources = [fail, lambda message, moment: message.add(f"at {moment.kind}\ud800")]
    monkeypatch.setattr(context, "_sources", lambda moment: sources)
    said = "".join(str(host.send_event(event)) for event in host.events)
    assert set(re.findall(r"- at ([\w-]+)\\n", said)) == {"session-start", "prompt", "call"}
    assert "systemMessage" not in said
