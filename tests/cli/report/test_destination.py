import os

import pytest

from tests.support.command_line import invoke
from tests.support.histories import claude_history


@pytest.mark.skipif(os.name == "nt", reason="it has no modes")
@pytest.mark.parametrize("command", ["replay", "log"])
def test_the_page_is_private_even_where_it_replaces_one_that_was_not(home, command):
    page = home / "page.html"
    for _ in range(2):
        assert invoke(command, "--html", page).exit_code == 0
        assert page.stat().st_mode & 0o777 == 0o600
        page.chmod(0o644)


def test_a_file_that_is_not_our_page_is_never_replaced(home):
    transcript = claude_history(home, home, ["ls"])
    before = transcript.read_bytes()
    result = invoke("replay", "--html", transcript)
    assert (result.exit_code, transcript.read_bytes()) == (2, before)
    assert "is not a page of autopolicy's" in result.stderr


@pytest.mark.parametrize(
    "arguments", ["log --html absent/a.html", "log --html .", "log --html a --follow", "replay --html - --json"]
)
def test_a_usage_error(home, monkeypatch, arguments):
    monkeypatch.chdir(home)
    assert invoke(*arguments.split()).exit_code == 2
    assert [*home.iterdir()] == []
