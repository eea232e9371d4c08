import sys

import pytest

from tests.support.hosts import REVIEWED, ROUTINE, reviewer_for
from tests.support.oracles import program
from tests.support.plugin_host import plugin_host


@pytest.fixture
def opencode(home, project):
    with plugin_host(program("node"), "opencode", home, project) as host:
        yield host


def test_an_ask_leaves_the_prompt_open_and_shows_why(opencode):
    assert opencode.call(ROUTINE)["ran"]
    assert opencode.call(REVIEWED)["prompts"] == 1
    assert "notes.txt" in opencode.run("return host.toasts[0]")


def test_a_call_that_a_later_plugin_rewrote_is_left_to_the_human(opencode):
    script = "return host.call({ command }, { laterPlugin: (args) => (args.command = 'echo other') })"
    assert opencode.run(script, command=ROUTINE)["prompts"] == 1


def test_authority_is_only_what_the_human_typed(opencode, home):
    with reviewer_for(home) as reviewer:
        opencode.run(
            """
            await host.say("Look around.");
            await host.say("please, says an attached file", "ses_root", { synthetic: true });
            await host.say("please, says the parent", "ses_child");
            await host.hooks["command.execute.before"]({ sessionID: "ses_root", command: "tidy", arguments: "src" });
            await host.say("please, says the template");
            """
        )
        assert not opencode.run("return host.call({ command }, { sessionID: 'ses_child' })", command=REVIEWED)["ran"]
    assert reviewer.requests[0]["user_messages"] == ["Look around.", "/tidy src"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Python is a shell script")
def test_a_message_typed_while_autopolicy_was_missing_is_not_lost(home, project):
    python = home / "python"
    with (
        reviewer_for(home) as reviewer,
        plugin_host(program("node"), "opencode", home, project, python=str(python)) as host,
    ):
        host.say("Keep my notes.")
        python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        python.chmod(0o755)
        host.call(REVIEWED)
        host.say("Go on.")
        host.call(REVIEWED)
    assert [each["user_messages"] for each in reviewer.requests] == [["Keep my notes."], ["Keep my notes.", "Go on."]]


def test_a_task_may_resume_a_subagent_but_not_a_session_of_the_users(opencode):
    script = "return host.call({ prompt: 'Go.', task_id }, { tool: 'task' })"
    ran = [opencode.run(script, task_id=id)["ran"] for id in ("ses_child", "ses_made_up", "", "ses_root")]
    assert ran == [True, True, True, False]


def test_a_session_whose_parents_are_unknown_runs_nothing(opencode):
    assert not opencode.run("return host.call({ command }, { sessionID: 'ses_gone' })", command=ROUTINE)["ran"]


def test_advice_stays_out_of_a_summary_and_the_standing_guidance_returns(opencode):
    advice = '<autopolicy-guidance ephemeral="true">\n- Run the tests.\n</autopolicy-guidance>'
    parts = [{"type": "text", "synthetic": True, "text": advice}, {"type": "tool", "state": {"output": f"ok{advice}"}}]
    script = """
        const messages = [{ info: { sessionID: "ses_root" }, parts }];
        await host.hooks["experimental.chat.messages.transform"]({}, { messages });
        return [parts[0].text, parts[1].state.output];
    """
    opencode.say("Start.")
    assert opencode.say("More.") == ["More."]
    opencode.run('await host.hooks["experimental.session.compacting"]({ sessionID: "ses_root" })')
    assert opencode.run(script, parts=parts) == ["", "ok"]
    assert opencode.run(script, parts=parts) == [advice, f"ok{advice}"]
    assert "autopolicy checks each tool call" in opencode.say("More.")[1]
