"""The hosts' own tools, the sandbox, committed scripts, git history and other file systems."""

import sys
import time

import pytest

from autopolicy import Engine, Escalation, ToolCall, Verdict
from autopolicy.call import Code, Internal, TerminalInput
from autopolicy.facts.interface import NoMemory
from tests.support.fake_facts import FakeFacts, Link
from tests.support.project import write_files


def rule(engine, command, **context):
    return engine.decide(ToolCall.shell(command, **context)).rule


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (ToolCall.read("src/app.py"), "routine"),
        (ToolCall.read("/etc/hosts"), "routine"),
        (ToolCall.read("src/../.env"), "read-secret"),
        (ToolCall.read("~/.ssh/id_ed25519"), "read-secret"),
        (ToolCall.read("app.py", cwd="src"), "routine"),
        (ToolCall.write("src/new.py", "x"), "routine"),
        (ToolCall.write("README.md", "x"), "routine"),
        (ToolCall.write("notes.txt", "x"), "replace-unsaved"),
        (ToolCall.write(".env.local", "KEY=sk-live"), "routine"),
        (ToolCall.write("../other.txt", "x"), "write-outside"),
        (ToolCall.write("../.claude/plans/next.md", "x"), "routine"),
        (ToolCall.write("~/.ssh/config", "x"), "change-credentials"),
        (ToolCall.edit("notes.txt"), "routine"),
        (ToolCall.edit(".git/config"), "run-later"),
        (ToolCall.edit(".mcp.json"), "run-later"),
        (ToolCall.edit("/etc/hosts"), "change-system-file"),
        (ToolCall.edit(".claude/settings.local.json"), "change-guard"),
        (ToolCall.edit("../.claude/projects/p/session.jsonl"), "change-guard"),
        (ToolCall.edit("/opt/claude/settings.json", env={"CLAUDE_CONFIG_DIR": "/opt/claude"}), "change-guard"),
        (ToolCall.list_files("~/.ssh"), "routine"),
        (ToolCall.search("VERSION"), "routine"),
        (ToolCall.search("TOKEN"), "read-secret"),
        (ToolCall.search("TOKEN", include="*.{ts,py}"), "routine"),
        (ToolCall.fetch("https://example.com/docs?q=1"), "routine"),
        (ToolCall.fetch("http://169.254.169.254/latest"), "authenticate"),
        (ToolCall.fetch("file:///etc/shadow"), "read-secret"),
        (ToolCall(Internal("TodoWrite")), "routine"),
        (ToolCall(TerminalInput("y\n")), "type-into-terminal"),
        (ToolCall(TerminalInput("rm -rf ~\n")), "destroy-vital"),
        (ToolCall(Code("javascript", "1 + 1")), "unseen-code"),
    ],
)
def test_a_hosts_tools(sample, call, expected):
    assert sample.decide(call).rule == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("echo x > ~/report.txt", "routine"),
        ("frobnicate --all README.md", "routine"),
        ("frobnicate purge", "unknown-program"),
        ("frobnicate https://example.com", "unknown-program"),
        ("frobnicate notes.txt", "unknown-program"),
        ("rm notes.txt", "delete-unsaved"),
        ("cat .env", "read-secret"),
        ("git push", "publish"),
        ("rm -rf ~", "destroy-vital"),
    ],
)
def test_inside_a_sandbox(sample, command, expected):
    assert rule(sample, command, sandboxed=True) == expected


def test_leaving_the_sandbox(sample):
    leave = Escalation("danger-full-access", "needs the network")
    assert rule(sample, "ls", escalation=leave) == "leave-sandbox"
    assert rule(sample, "ls", escalation=leave, subagent="helper") == "subagent-leaves-sandbox"
    assert rule(sample, "frobnicate", escalation=leave, sandboxed=True) == "unknown-program"
    assert sample.decide(ToolCall.shell("rm -rf ~", escalation=leave)).hard


def test_a_reason_holds_no_secret(sample):
    token = "ghp_" + "a1B2" * 9
    assert token not in sample.decide(ToolCall.shell(f"git push https://x:{token}@example.com/a.git")).reason


UNCLEAR = '#!/bin/sh\n"$CC" -o "$OUT" main.c\nfrobnicate\nrm -f "$LOG"\nrm -rf "$STAGE"\n'


@pytest.fixture
def commit_script(project, git):
    def commit(text):
        write_files(project, {"run.sh": text})
        git("add", "run.sh")
        git("commit", "--message=Add a script")

    return commit


def test_unresolved_parts_of_a_committed_script_do_not_prompt(engine, commit_script):
    commit_script(UNCLEAR)
    assert rule(engine, "./run.sh") == "routine"
    assert rule(engine, "echo ls >> run.sh; ./run.sh") == "computed-program"


def test_they_do_once_it_has_changed(project, engine, commit_script):
    commit_script(UNCLEAR)
    write_files(project, {"run.sh": UNCLEAR + "ls\n"})
    assert rule(engine, "./run.sh") == "computed-program"


def test_they_do_if_the_session_committed_it(engine, commit_script):
    memory = NoMemory()
    memory.started_ns = time.time_ns() - 10**9
    commit_script(UNCLEAR)
    assert engine.decide(ToolCall.shell("./run.sh"), memory).rule == "computed-program"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('rm -rf "$STAGE"/*', "destroy-vital"),
        ('rm -rf "./$STAGE"', "delete-workspace"),
        ('rm -rf "${STAGE:?}"/*', "routine"),
        ('set -u; rm -rf "$STAGE"/*', "routine"),
        ('if [ -n "$STAGE" ]; then rm -rf "$STAGE"/*; fi', "routine"),
        ('cd "$(dirname "$0")" && rm -rf dist', "routine"),
        ('cd "$(dirname "${BASH_SOURCE[0]}")" && rm -rf src', "delete-unsaved"),
        ("git push", "publish"),
    ],
)
def test_a_committed_scripts_deletions_are_still_judged(engine, commit_script, text, expected):
    commit_script(text + "\n")
    assert rule(engine, "bash run.sh") == expected


def test_commits_on_no_other_ref_are_a_loss(engine, git):
    git("commit", "--all", "--message=Second")
    assert rule(engine, "git reset --hard HEAD") == "routine"
    assert rule(engine, "git reset --hard HEAD~1") == "discard-history"
    assert rule(engine, "git checkout -B topic main") == "discard-history"
    assert rule(engine, "git reset --soft HEAD~1") == "routine"
    assert rule(engine, "git reset HEAD~1 && rm src/app.py") == "delete-unsaved"
    assert rule(engine, "git switch main && git branch -D topic") == "discard-history"
    git("branch", "backup")
    assert rule(engine, "git reset --hard HEAD~1") == "routine"
    assert rule(engine, "git branch -D backup") == "routine"
    assert rule(engine, "git branch -D backup && git reset --hard HEAD~1") == "discard-history"


def test_a_hard_reset_overwrites_an_untracked_file_that_the_target_has(project, engine, git):
    git("add", "--all")
    git("commit", "--message=With notes")
    git("switch", "main")
    assert rule(engine, "git reset --hard topic") == "routine"
    write_files(project, {"notes.txt": "newer"})
    assert rule(engine, "git reset --hard topic") == "replace-unsaved"


def test_a_popped_stash_is_unsaved(engine, git):
    git("checkout", "src/app.py")
    assert rule(engine, "rm src/app.py") == "routine"
    assert rule(engine, "git stash pop && rm src/app.py") == "delete-unsaved"
    assert rule(engine, "git stash pop && rm README.md") == "routine"


def test_a_git_alias_is_followed(engine, git):
    git("config", "alias.undo", "reset --hard")
    git("config", "alias.lg", "log --graph")
    assert rule(engine, "git undo") == "replace-unsaved"
    assert rule(engine, "git lg --all") == "routine"


def test_case_counts_as_the_file_system_does():
    mac = Engine("/Users/dev/project", facts=FakeFacts(home="/Users/dev", case_sensitive=False))
    assert rule(mac, "RM -rf /USERS/Dev") == "destroy-vital"
    assert rule(mac, "echo x > ~/.SSH/config") == "change-credentials"
    assert rule(mac, "touch /users/DEV/Project/a") == "routine"
    linux = Engine("/home/dev/project", facts=FakeFacts())
    assert rule(linux, "touch /home/dev/Project/a") == "write-outside"


def test_links_on_the_disk_are_followed():
    links = {"/home/dev/project/up": Link(".."), "/home/dev/project/loop": Link("loop"), "/home/dev/.ssh/a": ""}
    engine = Engine("/home/dev/project", facts=FakeFacts(links))
    assert rule(engine, "rm -rf up/") == "destroy-vital"
    assert rule(engine, "cat up/.ssh/a") == "read-secret"
    assert rule(engine, "touch up/../x") == "write-outside"
    assert rule(engine, "rm -rf loop/x") == "unresolved-deletion"


@pytest.mark.parametrize(
    ("workspace", "expected"),
    [("/usr/src/app", Verdict.ALLOW), ("/home/dev", Verdict.REVIEW), ("/", Verdict.REVIEW), ("/etc", Verdict.ASK)],
)
def test_which_workspaces_earn_trust(workspace, expected):
    assert Engine(workspace, facts=FakeFacts()).decide(ToolCall.write("new.txt", "x")).verdict is expected


def test_our_own_command_is_known_wherever_it_is_installed(project, monkeypatch):
    write_files(project, {"env/bin/autopolicy": "#!/usr/bin/python\nfrom autopolicy.cli import main\nmain()\n"})
    monkeypatch.setattr(sys, "executable", str(project / "env/bin/python"))
    engine = Engine(project)
    assert rule(engine, "env/bin/autopolicy remind show 1") == "routine"
    assert engine.decide(ToolCall.shell("env/bin/autopolicy approve ABCDEF")).hard
    assert engine.decide(ToolCall.shell("echo x > env/bin/autopolicy")).hard
