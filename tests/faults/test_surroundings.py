import os
import shutil

import pytest

from autopolicy import Engine, ToolCall, Verdict
from autopolicy.facts.disk import DiskFacts
from tests.support.hook_client import changed
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE
from tests.support.project import write_files
from tests.support.reviewer_server import reviewer_server

LOSSES = [REVIEWED, "git reset --hard", "git branch -D lone", "git stash drop", "git clean -fd", "git add -f ."]


@pytest.fixture
def lone_branch(git):
    git("branch", "lone", git("commit-tree", "HEAD^{tree}", "-m", "On no other ref").strip())


def verdicts(hook, commands, **fields):
    return {command: hook.ask(command, **fields).verdict for command in commands}


def assert_stops(hook, commands, **fields):
    assert verdicts(hook, commands, **fields) == dict.fromkeys(commands, "deny")


@pytest.mark.parametrize("cause", ["not on the PATH", "was killed"])
def test_git_is_missing_or_dies(hook, lone_branch, tmp_path, cause):
    if cause == "was killed":
        (tmp_path / "git").write_text("#!/bin/sh\nkill -9 $$\n")
        (tmp_path / "git").chmod(0o755)
    hook.env["PATH"] = str(tmp_path)
    hook.start_server()
    assert hook.ask(ROUTINE).verdict == "pass"
    assert_stops(hook, [*LOSSES, "rm README.md"])
    assert cause in hook.ask("git reset --hard").text


@pytest.mark.parametrize("file", ["index", "packed-refs"])
def test_git_is_stuck(hook, package, project, lone_branch, file):
    """The real git waits for a writer to this FIFO. Other questions it still answers."""
    (project / ".git" / file).unlink(missing_ok=True)
    os.mkfifo(project / ".git" / file)
    many = "".join(f"git reset --hard HEAD~{number}; git branch -D b{number}; " for number in range(200))
    with (
        changed(package / "facts/git_process.py", _TIMEOUT_SECONDS=0.3),
        changed(package / "session/undo/keeping.py", MAX_SECONDS=0.3),
    ):
        hook.start_server()
        assert hook.ask(ROUTINE).verdict == "pass"
        stopped = hook.ask(many)
    assert stopped.verdict == "deny" and "did not answer within" in stopped.text


def test_a_git_that_refuses_every_question_clears_no_loss(project, lone_branch):
    """As it does in a damaged repository, or one that belongs to another user."""
    facts = DiskFacts()
    facts.git = lambda *arguments: None
    engine = Engine(project, facts=facts)
    assert [each for each in LOSSES if engine.decide(ToolCall.shell(each)).verdict is Verdict.ALLOW] == []


def test_the_working_folder_is_deleted(any_hook, project, home):
    gone = project / "gone"
    any_hook.wrapper = ["sh", "-c", 'mkdir "$0" && cd "$0" && rmdir "$0" && exec "$@"', gone]
    assert any_hook.ask("ls", cwd=str(gone)).verdict == "pass"
    assert_stops(any_hook, [FORBIDDEN, "rm ../notes.txt", "git reset --hard"], cwd=str(gone))
    any_hook.wrapper = []
    shutil.rmtree(project)
    assert verdicts(any_hook, ["ls", "rm ../.bashrc"]) == {"ls": "pass", "rm ../.bashrc": "deny"}


def fifo(path):
    os.mkfifo(path)


def link_loop(path):
    path.symlink_to(f"{path.name}.other")
    path.with_name(f"{path.name}.other").symlink_to(path.name)


def endless_device(path):
    path.symlink_to("/dev/zero")


ODD_FILES = pytest.mark.parametrize("make", [fifo, link_loop, endless_device])


@ODD_FILES
def test_an_odd_file_as_a_script_is_not_taken_for_an_empty_one(warm_hook, project, make):
    make(project / "odd")
    assert_stops(warm_hook, ["sh odd", "./odd", ". ./odd", "python3 odd", "node odd", "sh < odd", "git apply odd"])


@ODD_FILES
def test_an_odd_file_as_a_target_hangs_nothing_and_hides_nothing(warm_hook, project, make):
    for name in ("odd", "src/odd", "Makefile", "src/.gitignore"):
        make(project / name)
    uses = "cat odd; echo a > odd; cp odd a; tar xf odd; unzip odd; grep -R a .; make; cd odd; find -L . -name a"
    for command in (f"{uses}; {REVIEWED}", "rm -r src", "mv odd notes.txt"):
        assert warm_hook.ask(command).verdict == "deny"
        warm_hook.ask(command, "PostToolUse")


@ODD_FILES
@pytest.mark.parametrize("name", ["project/.autopolicy.toml", ".config/autopolicy/policy.toml"])
def test_an_odd_file_as_a_policy_is_a_broken_one(lone_hook, home, make, name):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    make(home / name)
    stopped = lone_hook.ask(ROUTINE)
    assert stopped.verdict == "deny" and "policy file is broken" in stopped.text


@ODD_FILES
def test_odd_files_of_the_host_and_of_our_own_hang_nothing(warm_hook, home, make):
    for name in ("transcript", ".codex/config.toml", ".codex/rules/a.rules", ".codex/hooks.json"):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        make(home / name)
    (guidance := home / ".local/state/autopolicy/guidance").mkdir()
    make(guidance / "reminders.json")
    found = verdicts(warm_hook, [ROUTINE, REVIEWED], transcript_path=str(home / "transcript"))
    assert found == {ROUTINE: "pass", REVIEWED: "deny"}


def test_a_reviewer_that_drips_its_allow_is_cut_off(any_hook, home):
    with reviewer_server() as server:
        server.drip = 0.5
        settings = f'protocol = "openai"\nurl = "{server.url}"\nmodel = "fixture"\ntimeout_seconds = 1'
        write_files(home, {".config/autopolicy/policy.toml": f"version = 1\n[reviewer]\n{settings}\n"})
        stopped = any_hook.ask(REVIEWED)
    assert stopped.verdict == "deny" and "did not answer within 1 seconds" in stopped.text
