import json
import select
import subprocess
import sys

import pytest

from autopolicy import Engine
from tests.support.command_line import invoke
from tests.support.policies import rule


@pytest.fixture(autouse=True)
def in_home(home, monkeypatch):
    (home / "app").mkdir()
    monkeypatch.chdir(home / "app")


@pytest.mark.parametrize(
    ("arguments", "verdict", "status"),
    [
        (["ls"], "allow", 0),
        ([""], "allow", 0),
        (["acme"], "review", 1),
        (["--sandboxed", "acme"], "allow", 0),
        (["if"], "ask", 1),
        (["rm -rf ~"], "deny", 1),
    ],
)
def test_the_verdict_and_the_exit_status(arguments, verdict, status):
    result = invoke("check", *arguments)
    assert (result.stdout.split()[0], result.exit_code) == (verdict, status)


@pytest.mark.parametrize(
    "arguments", [[], ["git", "push"], ["--shell", "fish", "ls"], ["--cwd", "absent", "ls"], ["--batch", "ls"]]
)
def test_usage_errors(arguments):
    result = invoke("check", *arguments)
    assert (result.stdout, result.exit_code) == ("", 2)


def test_the_shell_reaches_the_engine(monkeypatch):
    shells, decide = [], Engine.decide
    monkeypatch.setattr(Engine, "decide", lambda self, call: shells.append(call.action.dialect) or decide(self, call))
    invoke("check", "--shell", "pwsh", "dir")
    invoke("check", "--shell", "cmd", "--batch", input='{"command": "dir"}\n{"command": "dir", "shell": "bash"}\n')
    assert shells == ["pwsh", "cmd", "bash"]


def test_a_deleted_folder_is_a_usage_error(home):
    (home / "app").rmdir()
    assert "no longer exists" in invoke("check", "ls").stderr


def test_json_holds_the_effects_from_the_given_folder(project):
    answer = json.loads(invoke("check", "--json", "--cwd", project / "src", "touch ../new").stdout)
    assert (answer["verdict"], answer["hard"], answer["effects"][0]) == ("allow", False, "run touch")
    assert answer["effects"][1].endswith(f" {project}/new")


def test_an_untrusted_project_is_noted_apart_from_the_answer(home):
    (home / "app/.autopolicy.toml").write_text(rule("allow", command="acme"))
    result = invoke("check", "--json", "acme")
    assert json.loads(result.stdout)["verdict"] == "review"
    assert "autopolicy trust" in result.stderr


def test_a_command_cannot_steer_the_terminal():
    assert "\x1b[2J" not in invoke("check", "$'acme\\e[2J'", color=True).stdout


def test_batch_answers_every_line():
    lines = {
        b'\xef\xbb\xbf{"command": "ls"}\r': "allow",
        b"": "deny",
        b"\xff": "deny",
        b"{": "deny",
        b"[" * 100_000: "deny",
        b'"ls"': "deny",
        b'{"command": ["ls"]}': "deny",
        b'{"command": "ls", "shell": ["bash"]}': "deny",
        b'{"command": "ls", "pad": "%b"}' % (b"a" * (33 << 20)): "deny",
        b'{"command": "acme\\ud800 \xe2\x80\xa8", "shell": "bash", "extra": 1}': "review",
    }
    result = invoke("check", "--batch", input=b"\n".join(lines))
    answers = [json.loads(line) for line in result.stdout.splitlines()]
    assert [answer["verdict"] for answer in answers] == list(lines.values())
    assert {tuple(answer) for answer in answers} == {("verdict", "rule", "reason", "micros")}
    assert result.exit_code == 0


def test_batch_answers_a_line_before_the_next_one_comes():
    argv = [sys.executable, "-c", "from autopolicy.cli import main; main()", "check", "--batch", "--sandboxed"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"command": "acme"}\n')
        assert select.select([process.stdout], [], [], 30)[0]
        assert json.loads(process.stdout.readline())["verdict"] == "allow"
