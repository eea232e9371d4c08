import os
import subprocess
import sys

import pytest

from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, PluginEvents

OURS = {"bash**": "ask", "edit**": "ask", "webfetch**": "ask"}


@pytest.fixture
def opencode(home, project):
    return PluginEvents("opencode", home)


@pytest.fixture
def host_started_with():
    started = []

    def start(*words):
        argv = [sys.executable, "-c", "print(flush=True); input()", *words]
        started.append(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        started[-1].stdout.readline()
        return started[-1].pid

    yield start
    for process in started:
        process.communicate(b"\n")


def judge(opencode, command, users=None, *, pid=None, agents=(None,), added=()):
    rules = {"all": {**OURS, **(users or {})}, "agents": list(agents), "added": list(added)}
    return opencode.judge("bash", {"command": command}, rules=rules, pid=pid or os.getpid())


def test_every_captured_event_is_understood(opencode):
    replies = [opencode.send_event(event) for event in opencode.events]
    assert all("context" in reply for reply in replies)
    assert [reply["verdict"] for reply in replies if "verdict" in reply] == ["allow", "allow", "deny", "allow", "allow"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("bash", {"command": FORBIDDEN}),
        ("bash", {"command": "rm -r .ssh", "workdir": ".."}),
        ("write", {"filePath": "../.config/opencode/plugins/autopolicy.js", "content": ""}),
        ("edit", {"filePath": "opencode.json", "oldString": "", "newString": "{}"}),
        ("apply_patch", {"patchText": "*** Begin Patch\n*** Delete File: ../.ssh/id_ed25519\n*** End Patch\n"}),
    ],
)
def test_a_hard_deny_holds_in_every_tool(opencode, tool, arguments):
    reply = opencode.judge(tool, arguments)
    assert (reply["verdict"], "autopolicy approve" in reply["reason"]) == ("deny", False)


@pytest.mark.parametrize(
    ("prompt", "verdict"),
    [
        ("Read @README.md, and ask @general or me@.env.", "allow"),
        ("Sum up @.env.", "deny"),
        ("See @README.md and\ufeff@./.env\ufeffnext", "deny"),
        ("é@~/.ssh/id_ed25519, please", "deny"),
    ],
)
def test_the_files_that_a_task_attaches_are_judged_as_read(opencode, prompt, verdict):
    assert opencode.judge("task", {"prompt": prompt}, pid=os.getpid())["verdict"] == verdict


@pytest.mark.parametrize(
    ("users", "answered"),
    [
        ({}, True),
        ({"bash": "ask"}, True),
        ({"*": "ask"}, True),
        ({"bash": {"git push *": "ask"}}, True),
        ({"bash": {"cat *": "ask"}}, False),
        ({"bash": {"*": "allow", "*README*": "ask"}}, False),
    ],
)
def test_a_prompt_that_the_user_asked_for_by_name_is_theirs(opencode, users, answered):
    assert ("bash" in judge(opencode, ROUTINE, users)["answers"]) is answered


def test_an_agent_that_is_set_to_ask_does(opencode):
    assert "bash" not in judge(opencode, ROUTINE, agents=[None, {"bash": "ask"}])["answers"]


def test_our_ask_is_one_prompt_that_we_never_answer(opencode, host_started_with):
    reply = judge(opencode, REVIEWED, pid=host_started_with("serve"))
    assert (reply["verdict"], reply["answers"]) == ("ask", ["external_directory"])


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        (REVIEWED, {"users": {"bash": "allow"}}),
        (REVIEWED, {"users": {"bash": {"rm *": "allow"}}}),
        (REVIEWED, {"agents": [None, {"*": "allow"}]}),
        (REVIEWED, {"added": [{"permission": "bash", "pattern": "rm *", "action": "allow"}]}),
        ("> notes.txt", {}),
        ("cd . > notes.txt", {}),
        ("export A=1 > notes.txt", {}),
    ],
)
def test_an_ask_that_the_host_might_not_show_is_a_denial_with_a_code(opencode, host_started_with, command, fields):
    reply = judge(opencode, command, pid=host_started_with("serve"), **fields)
    assert (reply["verdict"], "autopolicy approve" in reply["reason"]) == ("deny", True)


@pytest.mark.parametrize("words", [("run", "go"), ("--auto",), ("--yolo=true",)])
def test_so_is_one_that_the_host_would_answer_itself(opencode, host_started_with, words):
    assert "autopolicy approve" in judge(opencode, REVIEWED, pid=host_started_with(*words))["reason"]


@pytest.mark.parametrize(("path", "verdict"), [(".env", "ask"), ("../.ssh/id_ed25519", "deny")])
def test_the_host_is_sure_to_ask_only_about_reading_an_env_file(opencode, host_started_with, path, verdict):
    assert opencode.judge("read", {"filePath": path}, pid=host_started_with())["verdict"] == verdict
