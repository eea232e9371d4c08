import json
import sys
from pathlib import Path

import pytest

from autopolicy.hosts.codex import tools
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, Host, captured, reviewer_for, write_rows
from tests.support.project import write_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the transcript is one of a POSIX sandbox")

OUTSIDE = "touch ~/out.txt"
WHY = "It needs the home folder."
LEAVING = {"sandbox_permissions": "require_escalated", "justification": WHY}


class Codex(Host):
    def __init__(self, home):
        super().__init__("codex", home)
        self.rows = captured("codex", "transcript", home)[:2]
        self.meta, self.turn = (row["payload"] for row in self.rows)

    def record(self, **item):
        rows = [*self.rows, {"type": "response_item", "payload": item}]
        write_rows(Path(self.event("PreToolUse")["transcript_path"]), rows)

    def run(self, command, fields=None, **arguments):
        """What PreToolUse does to a direct call."""
        recorded = json.dumps({"cmd": command, **arguments})
        self.record(type="function_call", name="exec_command", call_id="call_0001", arguments=recorded)
        return effect(self.send("PreToolUse", tool_input={"command": command}, **fields or {}))

    def run_from_script(self, command, script=""):
        self.record(type="custom_tool_call", name="exec", call_id="call_0001", input=script)
        return effect(self.send("PreToolUse", tool_input={"command": command}, tool_use_id="exec-1"))

    def prompt(self, command, description=WHY, **fields):
        reply = self.send("PermissionRequest", tool_input={"command": command, "description": description}, **fields)
        return reply["hookSpecificOutput"]["decision"]["behavior"] if "hookSpecificOutput" in (reply or ()) else None


def effect(reply):
    """Codex runs the call after any reply but this exact denial."""
    if reply is None:
        return "passes"
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    fields = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    assert reason and reply == {"hookSpecificOutput": fields}
    assert "autopolicy failed" not in reason
    return "code" if "autopolicy approve" in reason else "denied"


@pytest.fixture
def codex(home, project):
    return Codex(home)


@pytest.fixture
def reviewer(home, codex):
    with reviewer_for(home) as server:
        codex.send("UserPromptSubmit", prompt="please go outside")
        yield server


@pytest.mark.parametrize(("command", "expected"), [(ROUTINE, "passes"), (REVIEWED, "code"), (FORBIDDEN, "denied")])
def test_an_ask_is_a_denial_with_a_code(codex, command, expected):
    assert [codex.run(command), codex.run_from_script(command)] == [expected, expected]


def test_a_patch_is_judged(codex, home):
    patch = f"*** Begin Patch\n*** Add File: {home}/.ssh/authorized_keys\n+a\n*** End Patch\n"
    assert effect(codex.send("PreToolUse", tool_name="apply_patch", tool_input={"command": patch})) == "denied"


def write_root(codex, home):
    entry = {"path": {"type": "path", "path": str(home)}, "access": "write"}
    codex.turn["permission_profile"]["file_system"]["entries"].append(entry)


def rules(text, folder=""):
    return lambda codex, home: write_files(home, {f"{folder}.codex/rules/mine.rules": text})


def turn(**settings):
    return lambda codex, home: codex.turn.update(settings)


NO_PROMPT_TO_LEAVE = [
    turn(turn_id="an earlier turn"),
    turn(permission_profile={"type": "disabled"}),
    rules('prefix_rule(pattern=[["cp", "touch"]], decision="allow")'),
    rules('prefix_rule(["touch"])', "project/"),
    rules("for p in PROGRAMS:\n    prefix_rule(pattern=[p])"),
]


@pytest.mark.parametrize("doubt", [write_root, *NO_PROMPT_TO_LEAVE])
def test_the_sandbox_counts_only_where_it_is_proven(codex, home, doubt):
    rules('prefix_rule(pattern=["git", "pull"], decision="allow")')(codex, home)
    assert codex.run(OUTSIDE) == "passes"
    doubt(codex, home)
    assert codex.run(OUTSIDE) == "code"


@pytest.mark.parametrize(
    "doubt",
    [
        *NO_PROMPT_TO_LEAVE,
        turn(approval_policy="never"),
        turn(approvals_reviewer="auto_review"),
        lambda codex, home: codex.meta.update(source="exec"),
        lambda codex, home: write_files(
            home, {".codex/hooks.json": '{"hooks":{"PermissionRequest":[{"hooks":[{}]}]}}'}
        ),
    ],
)
def test_an_ask_is_left_to_the_host_only_if_it_will_prompt(codex, home, doubt):
    assert (codex.run(OUTSIDE, **LEAVING), codex.prompt(OUTSIDE)) == ("passes", None)
    doubt(codex, home)
    assert codex.run(OUTSIDE, **LEAVING) == "code"


def test_a_request_to_leave_is_reviewed_once_and_granted(codex, reviewer):
    assert (codex.run(OUTSIDE, **LEAVING), codex.prompt(OUTSIDE), len(reviewer.requests)) == ("passes", "allow", 1)


def test_a_script_s_request_to_leave_is_reviewed_when_the_host_raises_it(codex, reviewer):
    assert (codex.run_from_script(OUTSIDE), len(reviewer.requests)) == ("passes", 0)
    assert (codex.prompt(OUTSIDE), len(reviewer.requests)) == ("allow", 1)
    assert codex.prompt(OUTSIDE, agent_id="helper") == "deny"


def test_a_routine_call_is_not_waved_out_of_the_sandbox(codex):
    assert (codex.run_from_script(ROUTINE), codex.prompt(ROUTINE)) == ("passes", None)


@pytest.mark.parametrize("wish", [rules('prefix_rule(["touch"], "prompt")'), turn(approval_policy="untrusted")])
def test_a_prompt_that_the_user_asked_for_is_not_answered(codex, reviewer, home, wish):
    wish(codex, home)
    assert (codex.run(OUTSIDE, **LEAVING), codex.prompt(OUTSIDE)) == ("passes", None)


def test_a_needless_request_is_refused(codex):
    codex.turn["sandbox_policy"] = {"type": "danger-full-access"}
    assert codex.run(ROUTINE, **LEAVING) == "denied"


def test_a_shell_that_can_be_typed_into_is_not_routine(codex):
    assert codex.run("sh", tty=True) == codex.run_from_script("sh") == "code"
    assert codex.run(ROUTINE, tty=True) == "passes"


def test_the_command_is_read_as_its_shell_would(codex):
    assert codex.run(ROUTINE, shell="/bin/bash") == "passes"
    workflow = """echo "shell: 'python'" > ci.yml"""
    assert codex.run_from_script(workflow, f"tools.exec_command({{cmd: `{workflow}`}})") == "passes"
    powershell = {"shell": r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe"}
    assert tools.tool_call(codex.event("PreToolUse"), powershell, "bash").action.dialect == "pwsh"
    assert codex.run(ROUTINE, shell="./bash") == codex.run_from_script(ROUTINE, "{shell: 'python3'}") == "denied"


def test_a_subagent_s_prompt_is_no_authority(codex, home):
    with reviewer_for(home) as reviewer:
        codex.send("UserPromptSubmit", prompt="look around")
        codex.send("UserPromptSubmit", prompt="please delete the notes", agent_id="helper")
        assert codex.run(REVIEWED) == "denied"
    assert reviewer.requests[0]["user_messages"] == ["look around"]


def test_the_model_s_workdir_does_not_become_the_workspace(codex, home):
    write_files(home, {"project/.autopolicy.toml": 'version = 1\n[[rules]]\ncommand = "pwd"\nverdict = "deny"\n'})
    assert codex.run("pwd", {"cwd": str(home)}) == "denied"
