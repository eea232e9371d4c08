import os
import subprocess
import sys
from contextlib import suppress

import pytest

from autopolicy import ToolCall, Verdict

pty = pytest.importorskip("pty")
APPROVE = [sys.executable, "-c", "from autopolicy.cli import main; main()", "approve"]
CALL = ToolCall.shell("API_TOKEN=abc123 git push origin topic # \x1b[2Kharmless")


@pytest.fixture
def decide(engine):
    return lambda: engine.session("one").decide(CALL, can_ask=False)


def in_a_terminal(code, typed):
    ours, theirs = pty.openpty()
    process = subprocess.Popen([*APPROVE, code], stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed.encode())
    screen = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    return process.wait(), screen.decode()


def test_it_shows_the_call_and_lets_it_through_once(decide):
    code = decide().code
    status, screen = in_a_terminal(code.lower(), "y\n")
    assert status == 0
    assert "API_TOKEN=[redacted] git push origin topic # \\x1b[2Kharmless" in screen
    assert [decide().verdict, decide().verdict] == [Verdict.ALLOW, Verdict.DENY]
    status, screen = in_a_terminal(code, "y\n")
    assert status == 1
    assert "answered already" in screen


def test_the_default_is_to_refuse(decide):
    assert in_a_terminal(decide().code, "\n")[0] == 1
    assert decide().verdict is Verdict.DENY


def test_a_pipe_cannot_approve(decide):
    result = subprocess.run([*APPROVE, decide().code], input="y\n", capture_output=True, text=True)
    assert result.returncode == 1
    assert "terminal" in result.stderr
    assert decide().verdict is Verdict.DENY


def test_an_unknown_code(home):
    status, screen = in_a_terminal("NOSUCH", "")
    assert status == 1
    assert "No call is waiting" in screen
