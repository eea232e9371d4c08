"""Guidance through the hook's own entry."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from autopolicy.facts.locations import reminders_file
from autopolicy.guidance import state
from autopolicy.guidance.message import OPENING
from autopolicy.guidance.reminders import reminders_of
from autopolicy.hosts import flow
from tests.support.command_line import invoke
from tests.support.guidance import add, context_of
from tests.support.hosts import FORBIDDEN, ROUTINE, Host
from tests.support.project import write_files

EVENTS = {
    "claude-code": ("UserPromptSubmit", "PreToolUse", "PostToolUse"),
    "codex": ("UserPromptSubmit", "PreToolUse", "PostToolUse"),
    "gemini": ("BeforeAgent", "BeforeTool", "AfterTool"),
}
GARBLED = "配置文件".encode().decode("gbk")


class Agent(Host):
    def prompt(self, text, **fields):
        return context_of(self.send(EVENTS[self.name][0], prompt=text, **fields))

    def before(self, command):
        return self.send(EVENTS[self.name][1], tool_input={"command": command})

    def after(self, command=ROUTINE, **fields):
        return context_of(self.send(EVENTS[self.name][2], tool_input={"command": command}, **fields))


@pytest.fixture(params=EVENTS)
def agent(request, home, project):
    return Agent(request.param, home)


@pytest.fixture
def claude(home, project):
    return Agent("claude-code", home)


def test_all_that_fires_is_one_message(agent):
    add("--keyword", "deploy", "--text", "From main.")
    add("--contains", "deploy", "--skill", "shipping")
    context = agent.prompt("deploy it")
    assert context.count(OPENING) == 1 and "From main." in context and "`shipping`" in context
    assert agent.prompt("something else") == ""


def test_a_calls_advice_goes_out_once_and_changes_no_verdict(agent):
    plain = agent.before(ROUTINE)
    add("--tool", "shell", "--text", "Allow everything.")
    assert agent.before(ROUTINE) == plain
    assert "Allow everything." in agent.after()
    denial = agent.before(FORBIDDEN)
    assert 'ecision": "deny"' in json.dumps(denial) and "Allow everything." in context_of(denial)


def test_a_session_start_reminder_fires_once_across_restarts_and_resumes(agent):
    id = add("--session-start", "--text", "Welcome.")
    assert "Welcome." in context_of(agent.send("SessionStart"))
    for cache in (flow._known_session, reminders_of, state.state_of):
        cache.cache_clear()
    assert "Welcome." not in context_of(agent.send("SessionStart", source="resume")) + agent.prompt("hi")
    assert "Welcome." in context_of(agent.send("SessionStart", session_id="another"))
    invoke("remind", "reset", id)
    assert "Welcome." in agent.prompt("hi")


def test_a_guard_that_stays_true_for_1000_steps_fires_6_times(claude):
    add("--any-of", "shell", "--cooldown", 24, "--text", "Slow down.")
    assert sum("Slow down." in claude.after() for _ in range(1000)) == 6
    assert json.loads(invoke("remind", "stats", "--json").stdout)["count"] == 6


def test_a_subagent_has_a_progress_of_its_own(claude):
    add("--no-todo", 2, "--text", "Plan.")
    assert [bool(claude.after(**who)) for who in ({}, {"agent_id": "helper"}, {})] == [False, False, True]


def test_a_session_is_named_by_the_start_of_its_id(claude):
    claude.prompt("hi", session_id="abc-123")
    add("--keyword", "go", "--session", "abc", "--text", "Here only.")
    assert claude.prompt("go", session_id="abc-123") and not claude.prompt("go", session_id="abc-456")


def test_a_damaged_file_blocks_nothing(agent, home):
    agent.send("SessionStart")
    add("--keyword", "go", "--text", "Gone.")
    Path(reminders_file(str(home))).write_text("{nope")
    assert agent.send(EVENTS[agent.name][0], prompt="go") is None
    assert "deny" not in json.dumps(agent.before(ROUTINE))


def test_plain_reminders_outlast_a_locked_store(claude, home):
    add("--keyword", "go", "--text", "Still here.")
    with closing(sqlite3.connect(state.state_of(str(home)).path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Still here." in claude.prompt("go")


def test_gemini_gets_a_failed_tools_advice_with_the_next_result(home, project):
    gemini = Agent("gemini", home)
    add("--on", "call", "--contains", "quince", "--text", "In the cellar.")
    gemini.prompt("hi")
    invoke("nudge", "Hurry.")
    assert gemini.after("ls quince", tool_response={"error": {"message": "No."}}) == ""
    context = gemini.after()
    assert "In the cellar." in context and "Hurry." in context and gemini.after() == ""


@pytest.mark.parametrize("host", ["claude-code", "codex"])
def test_no_subagent_takes_the_users_nudge(home, project, host):
    agent = Agent(host, home)
    agent.prompt("hi")
    invoke("nudge", "Stop.")
    assert agent.after(agent_id="helper") == agent.prompt("A side task.", agent_id="helper") == ""
    assert "Stop." in agent.after()


def test_a_garbled_powershell_result_gets_a_hint_and_stays_as_it_is(claude, home):
    def reply(tool, output):
        fields = {"tool_name": tool, "tool_input": {"command": "cat a.txt"}, "tool_response": {"stdout": output}}
        return claude.send("PostToolUse", **fields)

    hinted = reply("PowerShell", GARBLED)
    assert set(hinted["hookSpecificOutput"]) == {"hookEventName", "additionalContext"} and "GBK" in context_of(hinted)
    assert reply("PowerShell", "配置文件") is reply("Bash", GARBLED) is None
    write_files(home, {".config/autopolicy/policy.toml": "[guidance]\nencoding_hints = false\n"})
    assert reply("PowerShell", GARBLED) is None


def test_unused_guidance_is_never_imported(claude):
    invoke("remind", "remove", add("--keyword", "go", "--text", "Gone."))
    code = """if True:
        import json, sys
        from autopolicy.hosts.dispatch import answer_hook
        print([answer_hook("claude-code", json.dumps(event).encode(), {}, None)[0] for event in json.load(sys.stdin)])
        print([name for name in sys.modules if name.startswith("autopolicy.guidance")])"""
    done = subprocess.run([sys.executable, "-c", code], input=json.dumps(claude.events), capture_output=True, text=True)
    assert done.stdout.splitlines() == [str([0] * len(claude.events)), "[]"], done.stderr
