import json
import time

import pytest
from click.testing import CliRunner

from autopolicy import Engine, ToolCall
from autopolicy.cli.group import autopolicy
from autopolicy.session import log as log_module
from tests.support.project import write_files
from tests.support.sessions import PUSH, ScriptedReviewer

OLD, HOME, ODD = "ls old", "rm -rf ~", "echo '\x1b[2J\nhidden'"


def log(*arguments):
    return CliRunner().invoke(autopolicy, ["log", *arguments])


@pytest.fixture
def history(home, monkeypatch):
    monkeypatch.setattr(log_module, "_PAGE", 2)
    (home / "project").mkdir()
    engine = Engine(home / "project")
    first, second = engine.session("alpha", host="test"), engine.session("beta")
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda now=time.time(): now - 7200)  # noqa: B008
        first.decide(ToolCall.shell(OLD))
    first.add_user_message("Push.")
    first.decide(PUSH, reviewer=ScriptedReviewer("ask"))
    second.decide(ToolCall.shell(HOME))
    second.decide(ToolCall.shell(ODD))
    return second


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", [OLD, PUSH.action.command, HOME, ODD]),
        ("--session be", [HOME, ODD]),
        ("--session %", []),
        ("--verdict deny --verdict ask", [PUSH.action.command, HOME]),
        ("--since 1h --verdict allow", [ODD]),
        ("--last 1 --session alpha", [PUSH.action.command]),
        ("--last 0", []),
    ],
)
def test_filters(history, arguments, expected):
    assert [json.loads(line)["call"] for line in log("--json", *arguments.split()).stdout.splitlines()] == expected


def test_an_entry_has_the_rule_the_review_and_the_time_taken(history):
    entry = json.loads(log("--json", "--verdict", "ask").stdout)
    assert (entry["host"], entry["session"], entry["review"]) == ("test", "alpha", "unsure")
    assert entry["rule"] == history.engine.decide(PUSH).rule
    assert entry["micros"] > 0


def test_a_command_cannot_steer_the_terminal(history):
    assert "echo '\\x1b[2J\\nhidden'" in log().stdout


def test_follow_prints_each_new_entry_once(history, monkeypatch):
    commands = ["ls a", "ls b"]

    def sleep(_):
        if not commands:
            raise KeyboardInterrupt
        history.decide(ToolCall.shell(commands.pop(0)))

    monkeypatch.setattr(time, "sleep", sleep)
    result = log("--follow", "--json", "--session", "beta")
    assert [json.loads(line)["call"] for line in result.stdout.splitlines()] == [HOME, ODD, "ls a", "ls b"]
    assert result.exit_code == 0


@pytest.mark.parametrize("arguments", [["--since", "soon"], ["--verdict", "maybe"], ["--last", "-1"]])
def test_a_usage_error(home, arguments):
    assert log(*arguments).exit_code == 2


def test_a_damaged_store_is_named(home):
    write_files(home, {".local/state/autopolicy/store/sessions.db": "not a database" * 100})
    result = log()
    assert result.exit_code == 1
    assert "is damaged" in result.stderr
