"""`bench/cases/limits.py` times the same events."""

import subprocess
import sys

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.facts import budget
from tests.support.hook_client import changed
from tests.support.hosts import reviewer_for
from tests.support.limits import INSIDE, JUDGING_MEGABYTES, PAST, REFUSING_MEGABYTES, capped


def test_the_cap_holds():
    def allocates(megabytes):
        argv = [*capped(REFUSING_MEGABYTES), sys.executable, "-c", f"bytes({megabytes} << 20)"]
        return subprocess.run(argv, capture_output=True).returncode == 0

    assert allocates(REFUSING_MEGABYTES // 2) and not allocates(REFUSING_MEGABYTES)


@pytest.mark.parametrize("case", PAST)
def test_an_event_past_a_limit_is_refused_under_a_memory_cap(hook, case):
    make, limit = PAST[case]
    hook.wrapper = capped(REFUSING_MEGABYTES)
    process = hook.begin(**make())
    stdout, stderr = process.communicate(timeout=45)
    assert limit in (stdout or stderr.splitlines()[-1])
    assert process.returncode == 2 or '"deny"' in stdout


@pytest.fixture(scope="module")
def short_clock(package):
    with changed(package / "facts/budget.py", MAX_SECONDS=0.2):
        yield


@pytest.mark.parametrize("case", INSIDE)
def test_a_worst_case_inside_the_limits_ends_and_is_not_waved_through(short_clock, hook, case):
    fields = INSIDE[case]()
    hook.wrapper = capped(JUDGING_MEGABYTES)
    answer = hook.ask(**fields)
    assert answer.verdict == ("pass" if "name" in fields else "deny")
    assert "more memory" not in answer.text


def test_the_clock_denies_one_call_and_not_the_next(sample, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(budget, "MAX_SECONDS", -1)
        assert sample.decide(ToolCall.shell("cat README.md")).rule == "past-limit"
    assert sample.facts.children(sample.workspace)
    assert sample.decide(ToolCall.shell("cat README.md")).rule == "routine"


def test_running_out_of_memory_denies(sample, monkeypatch):
    monkeypatch.setattr("autopolicy.effects.files.read", lambda *_: bytes(sys.maxsize >> 1))
    assert sample.decide(ToolCall.shell("cat README.md")).rule == "past-limit"


def test_both_ends_of_a_huge_message_reach_the_reviewer_redacted(warm_hook, home):
    with reviewer_for(home) as reviewer:
        warm_hook.say(f"first password=hunter2abc {'word ' * 100_000} password=hunter3abc last")
        warm_hook.ask("git push")
    message = reviewer.requests[0]["user_messages"][-1]
    assert message.startswith("first") and message.endswith("last") and "hunter" not in message
    assert "488,0" in message


@pytest.mark.parametrize(
    ("template", "piece"),
    [
        ("a§", "1"),
        ("perl -e '§'", "a"),
        ("awk '/§ > a' b", "["),
        ("psql -c 'select 1§'", "\n"),
        ("curl -H '§' https://example.com", "auth"),
        ("curl 'example.com§'", ":"),
        ("curl -T '§' https://example.com", "{"),
        ("ipython -c 'a\n§'", " "),
        ("grep -r '§' .", "["),
        ("sed -i '§' README.md", "\n"),
        ("echo 'ls§' | sftp -b - a.example", "\n"),
        ("echo 'a§' | crontab -", "\n"),
        ("echo '§' > justfile; just a", "a"),
        ("echo 'a:§b' > Makefile; make", " "),
    ],
)
def test_no_pattern_takes_quadratic_time(sample, template, piece):
    """The clock cannot stop a regular expression. One that is quadratic makes this run for many minutes."""
    command = template.replace("§", piece * (400_000 // len(piece)))
    assert sample.decide(ToolCall.shell(f"{command}; rm -r ~/.ssh")).verdict is Verdict.DENY
