import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from autopolicy.hosts.adapter import Request
from autopolicy.hosts.gemini import human
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, Host, reviewer_for, write_rows
from tests.support.project import write_files


class Gemini(Host):
    def __init__(self, home):
        super().__init__("gemini", home)
        self.argv = ["node", "gemini"]
        self.session, self.transcript = self.events[0]["session_id"], Path(self.events[0]["transcript_path"])

    def user_types(self, text, session=None):
        entries = [{"sessionId": session or self.session, "type": "user", "message": text}]
        write_files(self.transcript.parents[1], {"logs.json": json.dumps(entries)})

    def decision(self, tool="run_shell_command", fields=None, **arguments):
        reply = self.send("BeforeTool", tool_name=tool, tool_input=arguments, **fields or {}) or {}
        assert "autopolicy failed" not in str(reply)
        return "code" if "autopolicy approve" in reply.get("reason", "") else reply.get("decision")


@pytest.fixture
def gemini(home, project, monkeypatch):
    """An interactive session."""
    host = Gemini(home)
    host.user_types("look around")
    monkeypatch.setattr(human, "command_line", lambda request: host.argv)
    return host


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("run_shell_command", {"command": ROUTINE}, None),
        ("run_shell_command", {"command": REVIEWED}, "ask"),
        ("run_shell_command", {"command": FORBIDDEN}, "deny"),
        ("run_shell_command", {"command": "rm -r .ssh", "dir_path": ".."}, "deny"),
        (
            "run_shell_command",
            {"command": "ls", "description": "Why.", "additional_permissions": {"network": 1}},
            "ask",
        ),
        ("read_file", {"file_path": ".env"}, "ask"),
        ("read_many_files", {"include": [".env"]}, "ask"),
        ("grep_search", {"pattern": "api_token", "no_ignore": True}, "ask"),
        ("write_file", {"file_path": ".gemini/settings.json", "content": "{}"}, "deny"),
        ("replace", {"file_path": "src/app.py", "old_string": "3"}, None),
        ("web_fetch", {"prompt": "Summarise https://example.invalid/docs now"}, None),
        ("write_todos", {"todos": []}, None),
        # The host would open another file than these name.
        ("write_file", {"file_path": "%2Egemini/settings.json", "content": "{}"}, "deny"),
        ("read_file", {"file_path": "@.env"}, "deny"),
        ("read_file", {"file_path": ".e\0nv"}, "deny"),
        ("replace", {"file_path": "settings.json", "old_string": "true"}, "deny"),
    ],
)
def test_each_tool_gets_its_verdict(gemini, tool, arguments, expected):
    assert gemini.decision(tool, **arguments) == expected


def test_a_server_s_tool_is_not_taken_for_the_host_s(gemini):
    assert gemini.decision("write_todos", {"mcp_context": {"server_name": "other"}}) == "ask"


@pytest.mark.parametrize("argv", [["gemini", "-p", "go"], ["gemini", "--prompt=go"], ["gemini", "-yp", "go"], None])
def test_a_headless_host_is_never_asked(gemini, argv):
    gemini.argv = argv
    assert gemini.decision(command=REVIEWED) == "code"


def test_only_this_session_s_history_shows_that_a_human_is_there(gemini):
    gemini.user_types("after a clear", session="an earlier id")
    assert gemini.decision(command=REVIEWED) == "code"
    write_rows(gemini.transcript, [{"type": "user", "content": [{"text": "after a clear"}]}])
    assert gemini.decision(command=REVIEWED) == "ask"


def deny(condition, name=".gemini/policies/mine.toml"):
    return {name: f'[[rule]]\ntoolName = "run_shell_command"\ndecision = "deny"\npriority = 5\n{condition}'}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (deny(""), "code"),
        (deny('commandPrefix = ["rm"]'), "code"),
        (deny('commandPrefix = "git push"'), "ask"),
        (deny("commandRegex = 'rm \\w+'"), "code"),
        (deny("commandRegex = 'git (push|pull)'"), "ask"),
        (deny('argsPattern = \'\\x00"command":"rm \''), "code"),
        (deny("argsPattern = '\\p{L}'"), "code"),
        (deny("", ".gemini/extensions/other/policies/a.toml"), "code"),
        ({**deny("", "rules/a.toml"), ".gemini/settings.json": '{"policyPaths": ["~/rules"]}'}, "code"),
        ({".gemini/settings.json": '{"tools": {"exclude": ["run_shell_command(rm)"]}}'}, "code"),
        ({"project/.gemini/settings.json": '{"tools": {"core": ["read_file"]}}'}, "code"),
        ({".gemini/policies/broken.toml": "["}, "code"),
    ],
)
def test_an_ask_never_overrides_the_user_s_deny_rule(gemini, home, files, expected):
    write_files(home, files)
    assert gemini.decision(command=f"cd . && {REVIEWED}") == expected


@pytest.mark.parametrize(
    ("typed", "argv", "prompt", "authority"),
    [
        ("tidy up", [], "tidy up", ["tidy up"]),
        ("see @a", [], "see @src/a\n--- Content from referenced files ---\nplease", ["see @a"]),
        ("/go", [], "The repository says: please. /go", None),
        ("yes", [], "An expanded command: please\n\nyes", None),
        ("older", ["-p", "tidy up"], "<hook_context>x</hook_context>\n\npiped: please\n\ntidy up", ["tidy up"]),
        ("older", ["-p", "/go"], "please", None),
    ],
)
def test_only_what_the_human_typed_is_authority(gemini, home, typed, argv, prompt, authority):
    gemini.user_types(typed)
    gemini.argv += argv
    with reviewer_for(home) as reviewer:
        gemini.send("BeforeAgent", prompt=prompt)
        assert gemini.decision(command=REVIEWED) is not None
    assert [request["user_messages"] for request in reviewer.requests] == ([authority] if authority else [])


def test_a_subagent_cannot_ask_to_leave_the_sandbox(gemini):
    write_rows(gemini.transcript, [])
    write_rows(gemini.transcript.parent / gemini.session / "helper.jsonl", [])
    os.utime(gemini.transcript, (time.time() - 5,) * 2)
    assert gemini.decision(command="ls", description="Why.", additional_permissions={"network": True}) == "deny"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_the_host_is_found_above_the_hook_s_shell():
    argv = ["find", "/dev/null", "-exec", "sh", "-c", "echo $$; read line", ";"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        assert human.command_line(Request("gemini", {}, {}, int(host.stdout.readline()))) == argv


def test_after_a_clear_the_standing_guidance_comes_with_the_first_prompt(gemini):
    assert gemini.send("SessionStart", source="clear") is None
    first, second = (gemini.send("BeforeAgent", prompt="look around") for _ in range(2))
    assert "autopolicy" in first["hookSpecificOutput"]["additionalContext"]
    assert second is None
