import time

import pytest

from autopolicy import ToolCall
from autopolicy.facts.birth import born_ns
from tests.support.histories import claude_history, replayed, summary
from tests.support.project import write_files


def rules():
    return [row["rule"] for row in replayed()]


def test_the_verdicts_are_the_engines(engine, project, home):
    commands = [
        *(f"rm -r {name}" for name in ("README.md", "lib", "src", "notes.txt", "dist", "package.json", "src/app.py")),
        *("git reset --hard", "git stash drop", "git clean -fd", "git push", "grep -r canary .", "npm test") * 2,
    ]
    claude_history(home, project, commands)
    expected = [engine.decide(ToolCall.shell(command)) for command in commands]
    assert [(row["verdict"], row["rule"]) for row in replayed()] == [(str(d.verdict), d.rule) for d in expected]
    assert len({decision.rule for decision in expected}) > 4


def test_each_call_is_judged_in_its_own_workspace_with_its_policy(project, home):
    other = home / "other"
    write_files(other, {".autopolicy.toml": '[[rules]]\ncommand = "ls"\nverdict = "deny"\n'})
    calls = ["ls", f"touch {project}/a"]
    claude_history(home, project / "src", calls, session="a")
    claude_history(home, other, calls, session="b")
    assert rules() == ["routine", "routine", "project-policy:1", "write-outside"]


def test_a_workspace_that_is_gone_is_still_the_workspace(home):
    gone = home / "old/project"
    calls = [
        ("Write", {"file_path": f"{gone}/a.py", "content": "a"}),
        f"cd {gone}; touch a",
        "git push",
        f"rm -rf {gone}",
    ]
    claude_history(home, gone, calls)
    assert [row["verdict"] for row in replayed()] == ["allow", "allow", "review", "ask"]
    assert summary()["gaps"] == {"calls_in_missing_folders": 4}


def test_a_session_may_rewrite_what_it_has_read(project, home):
    write = ("Write", {"file_path": "notes.txt", "content": "new"})
    claude_history(home, project, [("Read", {"file_path": "notes.txt"}), write], session="a")
    claude_history(home, project, ["wc notes.txt", write], session="b")
    assert [row["verdict"] for row in replayed()] == ["allow", "allow", "allow", "review"]


def test_a_file_that_the_call_itself_made_is_not_the_users_work(project, home):
    if born_ns(str(project)) is None:
        pytest.skip("this file system keeps no birth times")
    time.sleep(0.05)
    calls = ["echo a > draft.txt", "rm draft.txt", "echo a > notes.txt"]
    claude_history(home, project, calls, start=time.time(), step=0)
    write_files(project, {"draft.txt": "a\n"})
    assert [row["verdict"] for row in replayed()] == ["allow", "allow", "review"]
