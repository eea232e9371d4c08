import json
import sys

import pytest

from autopolicy.hosts.adapter import CallbackError
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, PluginEvents

LEAVE = {"sandbox_permissions": "danger-full-access", "justification": "It needs the sibling folder."}
ALLOWING = {"finish": "stop", "text": json.dumps({"verdict": "allow", "reason": "Asked for."})}


@pytest.fixture
def dsh(home, project):
    host = PluginEvents("dsh", home)
    host.review = ALLOWING
    host.callback = lambda question, _: host.review if question["kind"] == "review" else [["m1", "Please do."]]
    return host


def test_every_captured_event_is_understood(dsh):
    replies = [dsh.send_event(event) for event in dsh.events]
    calls = [reply for event, reply in zip(dsh.events, replies, strict=True) if event["kind"] == "before-tool"]
    assert [reply["verdict"] for reply in calls] == ["allow", "allow", "allow", "allow", "deny", "allow"]
    assert {"hide": ("sandbox_permissions", "justification")} in replies
    assert {"granted": True} in replies


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bash", {"command": FORBIDDEN}),
        ("bash", {"command": "rm -r .ssh", "workdir": "..", **LEAVE}),
        ("terminal_send", {"text": FORBIDDEN}),
        ("write", {"file_path": ".autopolicy.toml", "content": ""}),
        ("edit", {"file_path": "../.dsh/cordis.patch.yml"}),
        ("str_replace_editor", {"command": "create", "path": "../.ssh/authorized_keys"}),
        ("str_replace_editor", {"command": "insert", "path": "../.dsh/autopolicy/plugin.mjs"}),
        ("run_code", {"code": "require('fs').rmSync(require('os').homedir() + '/.ssh', {recursive: true})"}),
    ],
)
def test_a_hard_deny_holds_in_every_tool(dsh, tool, arguments):
    assert "decided not to run" in dsh.judge(tool, arguments)["reason"]


@pytest.mark.parametrize(
    ("tool", "arguments", "verdict"),
    [
        ("read", {"file_path": "README.md"}, "allow"),
        ("read", {"file_path": ".env"}, "ask"),
        ("grep", {"pattern": ".", "path": "../.ssh"}, "ask"),
        ("glob", {"pattern": "*"}, "allow"),
        ("web_fetch", {"url": "https://example.com"}, "allow"),
        ("todo_write", {"todos": []}, "allow"),
        ("run_code", {"code": "return 1"}, "ask"),
        ("workflow", {"script": "return 1"}, "ask"),
        ("mcp__store__drop_table", {"name": "users"}, "ask"),
    ],
)
def test_tools(dsh, tool, arguments, verdict):
    dsh.review = {"finish": "error", "code": "AUTH"}
    assert dsh.judge(tool, arguments)["verdict"] == verdict


@pytest.mark.parametrize("arguments", [None, "ls", {}, {"command": ["ls"]}, {"command": "ls", "workdir": 1}])
def test_arguments_that_the_host_never_checked_are_denied_with_a_reason(dsh, arguments):
    reply = dsh.judge("bash", arguments)
    assert (reply["verdict"], "could not read" in reply["reason"]) == ("deny", True)


@pytest.mark.skipif(sys.platform == "win32", reason="no sandbox is counted on Windows")
def test_the_sandbox_counts_only_where_it_confines_this_call_to_the_workspace(dsh, home):
    dsh.review = {"finish": "error", "code": "AUTH"}

    def verdict(**fields):
        return dsh.judge("bash", {"command": "touch ~/elsewhere"}, **fields)["verdict"]

    assert verdict() == "allow"
    assert verdict(sandbox_mode="danger-full-access") == "ask"
    assert verdict(sandbox_root=str(home)) == "ask"
    assert verdict(sandbox_root=None) == "ask"
    assert verdict(fields=["command", "workdir"]) == "ask"


def test_a_persistent_shell_is_reviewed_as_its_state_is_unseen(dsh):
    dsh.review = {"finish": "error", "code": "AUTH"}
    assert dsh.judge("bash", {"command": ROUTINE}, fields=["command"])["verdict"] == "ask"


def test_a_path_that_leaves_a_link_by_its_parent_is_refused(dsh, home, project):
    (project / "link").symlink_to(home / ".ssh")
    assert "after a link" in dsh.judge("write", {"file_path": "link/../.bashrc", "content": ""})["reason"]


@pytest.mark.parametrize("fields", [{"attended": False}, {"subagent": "child"}])
def test_where_the_host_cannot_ask_the_denial_has_a_code(dsh, fields):
    dsh.review = {"finish": "error", "code": "QUOTA"}
    reply = dsh.judge("bash", {"command": REVIEWED}, **fields)
    assert (reply["verdict"], "autopolicy approve" in reply["reason"]) == ("deny", True)


@pytest.mark.parametrize("finish", ["error", "max-tokens", "aborted", None])
def test_a_review_that_did_not_end_with_stop_allows_nothing(dsh, finish):
    dsh.review = {**ALLOWING, "finish": finish}
    assert dsh.judge("bash", {"command": REVIEWED})["verdict"] == "deny"


def test_old_permission_is_not_used_when_the_history_cannot_be_read(dsh):
    assert dsh.judge("bash", {"command": REVIEWED})["verdict"] == "allow"

    def without_history(question, _):
        if question["kind"] == "review":
            return ALLOWING
        raise CallbackError("TypeError")

    dsh.callback = without_history
    assert dsh.judge("bash", {"command": REVIEWED})["verdict"] == "deny"


def test_a_grant_is_for_one_call_once(dsh):
    arguments = {"command": "touch ~/stamp", **LEAVE}
    assert dsh.judge("bash", arguments, id="a")["verdict"] == "allow"
    asked = [("b", arguments), ("a", {**arguments, "command": "touch ~/other"}), ("a", arguments), ("a", arguments)]
    granted = [dsh.send("use-grant", id=id, arguments=each)["granted"] for id, each in asked]
    assert granted == [False, False, True, False]
