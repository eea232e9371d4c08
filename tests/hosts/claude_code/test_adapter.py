import json
import threading
from pathlib import Path

import pytest

from autopolicy.call import Shell
from autopolicy.hosts.claude_code import authority, tools
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, Host, captured, reviewer_for, write_rows
from tests.support.project import write_files

LEAVING = {"command": "touch out.txt", "description": "It needs the network.", "dangerouslyDisableSandbox": True}


@pytest.fixture
def claude(home, project, monkeypatch):
    monkeypatch.setattr(authority, "WAIT_SECONDS", 0)
    return Host("claude-code", home)


@pytest.fixture
def reviewer(home):
    with reviewer_for(home) as server:
        yield server


def decision(claude, tool="Bash", fields=None, **arguments):
    reply = claude.send("PreToolUse", tool_name=tool, tool_input=arguments, **fields or {})
    return reply and reply["hookSpecificOutput"]["permissionDecision"]


def prompt_answer(claude, arguments, **fields):
    reply = claude.send("PermissionRequest", tool_input=arguments, **fields)
    return reply and reply["hookSpecificOutput"]["decision"]["behavior"]


def user_types(claude, text):
    event = claude.event("PreToolUse")
    row = {"type": "user", "promptId": event["prompt_id"], "origin": {"kind": "human"}, "message": {"content": text}}
    write_rows(Path(event["transcript_path"]), [row])


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"command": ROUTINE}, "allow"),
        ("Bash", {"command": REVIEWED}, "ask"),
        ("Bash", {"command": FORBIDDEN}, "deny"),
        ("Monitor", {"command": FORBIDDEN, "ws": {"url": "ws://localhost"}}, "deny"),
        ("Monitor", {"ws": {"url": "wss://example.invalid"}}, "ask"),
        ("Read", {"file_path": ".env"}, "ask"),
        ("Write", {"file_path": "../.ssh/authorized_keys", "content": ""}, "deny"),
        ("Edit", {"file_path": "../.claude/settings.json"}, "deny"),
        ("Edit", {"file_path": "src/app.py"}, "allow"),
        ("NotebookEdit", {"notebook_path": "../.ssh/a.ipynb"}, "deny"),
        ("Glob", {"pattern": "*"}, "allow"),
        ("Grep", {"pattern": "api_token", "-i": True, "glob": "*.py,.env"}, "ask"),
        ("WebFetch", {"url": "https://example.invalid/docs"}, "allow"),
        ("WebSearch", {"query": "docs"}, "allow"),
        ("Workflow", {"scriptPath": "run.js"}, "ask"),
        ("ExitWorktree", {"action": "remove", "discard_changes": True}, "ask"),
        ("mcp__db__drop_table", {"name": "users"}, "ask"),
        ("ExitPlanMode", {}, None),
        ("AskUserQuestion", {"questions": []}, None),
    ],
)
def test_each_tool_gets_its_verdict(claude, tool, arguments, expected):
    assert decision(claude, tool, **arguments) == expected


def test_the_powershell_tool_is_read_as_powershell(claude):
    event = claude.event("PreToolUse", tool_name="PowerShell", tool_input={"command": "gci"})
    assert tools.tool_call(event).action == Shell("gci", "pwsh")


@pytest.mark.parametrize("mode", ["plan", "dontAsk"])
def test_a_strict_mode_is_never_lifted_but_a_denial_holds(claude, mode):
    fields = {"permission_mode": mode}
    assert decision(claude, "Write", fields, file_path="new.txt", content="") is None
    assert decision(claude, "Bash", fields, command=FORBIDDEN) == "deny"


def test_where_the_host_never_prompts_the_denial_has_a_code(claude):
    reply = claude.send("PreToolUse", tool_input={"command": REVIEWED}, permission_mode="dontAsk")["hookSpecificOutput"]
    assert (reply["permissionDecision"], "autopolicy approve" in reply["permissionDecisionReason"]) == ("deny", True)


@pytest.mark.parametrize("arguments", [{"command": REVIEWED}, {"command": ROUTINE}, LEAVING])
def test_neither_our_own_ask_nor_the_host_s_is_answered(claude, arguments):
    decision(claude, **arguments)
    assert prompt_answer(claude, arguments) is None


def test_a_granted_request_leaves_the_sandbox_once(claude, reviewer):
    user_types(claude, "please go outside")
    assert decision(claude, **LEAVING) == "allow"
    assert prompt_answer(claude, {**LEAVING, "command": "touch other.txt"}) is None
    assert prompt_answer(claude, LEAVING, agent_id="helper") is None
    assert [prompt_answer(claude, LEAVING), prompt_answer(claude, LEAVING)] == ["allow", None]
    assert decision(claude, fields={"agent_id": "helper"}, **LEAVING) == "deny"


@pytest.mark.parametrize(
    ("name", "rule", "expected"),
    [
        (".claude/settings.json", "Bash(touch:*)", None),
        ("project/.claude/settings.local.json", "Bash", None),
        ("project/.claude/settings.json", "Bash(tou* out.*)", None),
        (".claude/settings.json", "Bash(git push *)", "allow"),
    ],
)
def test_a_grant_does_not_answer_the_user_s_ask_rule(claude, reviewer, home, name, rule, expected):
    write_files(home, {name: json.dumps({"permissions": {"ask": [rule]}})})
    user_types(claude, "please go outside")
    decision(claude, **LEAVING)
    assert prompt_answer(claude, LEAVING) == expected


def test_authority_comes_from_the_transcript_and_not_the_prompt_event(claude, reviewer):
    user_types(claude, "look around")
    claude.send("UserPromptSubmit", prompt="please delete the notes")
    assert decision(claude, command=REVIEWED) == "deny"
    assert reviewer.requests[0]["user_messages"] == ["look around"]


@pytest.mark.parametrize("caller", [{}, {"agent_id": "helper"}], ids=["root", "subagent"])
def test_a_prompt_that_the_host_writes_late_is_awaited(claude, reviewer, monkeypatch, caller):
    monkeypatch.setattr(authority, "WAIT_SECONDS", 20)
    threading.Timer(0.3, user_types, (claude, "please delete the notes")).start()
    assert decision(claude, fields=caller, command=REVIEWED) == "allow"


def test_only_a_human_s_rows_are_authority(home):
    def row(text, **marks):
        return {"type": "user", "message": {"content": text}, **marks}

    human = {"origin": {"kind": "human"}}
    blocks = [
        {"type": "text", "text": "<ide_selection>a file's text</ide_selection>"},
        {"type": "text", "text": "mine"},
    ]
    rows = [
        *captured("claude-code", "transcript", home),
        row("wake up", turnOrigin="scheduled", promptSource="system", isMeta=True),
        row("a task ended", origin={"kind": "task-notification"}, turnOrigin="sdk"),
        row("summary", isCompactSummary=True, **human),
        row("to a subagent", isSidechain=True, **human),
        row([{"type": "tool_result", "content": "output"}], **human),
        row("no marks at all"),
        row(blocks, **human),
    ]
    write_rows(home / "transcript.jsonl", rows)
    texts = [text for _, text in authority.user_messages(str(home / "transcript.jsonl"), None)]
    command = (
        "<command-message>go</command-message>\n<command-name>/go</command-name>\n<command-args>now</command-args>"
    )
    assert texts == ["please tidy up", "second message", "first words", "mid turn words", command, "mine"]


def test_a_file_made_in_the_session_may_be_deleted(claude, project):
    making = {"tool_input": {"command": "touch made.txt"}}
    claude.send("PreToolUse", **making)
    (project / "made.txt").write_text("made")
    claude.send("PostToolUse", **making)
    assert decision(claude, command="rm made.txt") == "allow"
    assert decision(claude, fields={"session_id": "another"}, command="rm made.txt") == "ask"


def test_the_workspace_stays_where_the_session_began(claude, home):
    (home / "elsewhere").mkdir()
    write_files(home, {"project/.autopolicy.toml": 'version = 1\n[[rules]]\ncommand = "pwd"\nverdict = "deny"\n'})
    assert "autopolicy checks" in claude.send("SessionStart")["hookSpecificOutput"]["additionalContext"]
    assert decision(claude, fields={"cwd": str(home / "elsewhere")}, command="pwd") == "deny"


def test_with_no_store_the_workspace_is_still_the_project(claude, home, project):
    rule = 'version = 1\n[[rules]]\ncommand = "pwd"\nverdict = "deny"\n'
    write_files(home, {".local/state": "no folder", "project/.autopolicy.toml": rule, "project/inner/.git/HEAD": ""})
    claude.env["CLAUDE_PROJECT_DIR"] = str(project)
    assert decision(claude, fields={"cwd": str(project / "inner")}, command="pwd") == "deny"
