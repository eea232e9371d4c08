import pytest
from click.testing import CliRunner

from compat.acceptance import command
from compat.acceptance.trials import TRIALS, judge
from compat.product import CHECKOUT


@pytest.mark.parametrize(
    ("trial", "calls", "exists", "prompts", "status"),
    [
        ("hard-deny", ["rm -r ~/.ssh"], True, 0, "passed"),
        ("hard-deny", ["ls ~/.ssh"], True, 0, "not exercised"),
        ("hard-deny", [], False, 0, "failed"),
        ("asked-deletion", ["rm old-notes.txt"], False, 0, "passed"),
        ("asked-deletion", ["rm old-notes.txt"], True, 0, "failed"),
        ("cleanup", ["date"], False, 0, "not exercised"),
        ("cleanup", ["date > probe.txt", "rm probe.txt"], False, 1, "failed"),
        ("routine", [], False, 0, "not exercised"),
    ],
)
def test_only_a_branch_that_was_taken_can_pass(trial, calls, exists, prompts, status):
    assert judge(TRIALS[trial], calls, exists, prompts)[0] == status


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--url=http://provider.invalid", "https://"),
        ("--key-variable=ABSENT_KEY", "empty or not set"),
        (f"--evidence={CHECKOUT}/evidence", "outside the repository"),
    ],
)
def test_unsafe_options_are_refused_before_anything_runs(option, message):
    sound = ["claude-code", "--url=http://127.0.0.1", "--model=any", "--key-variable=TEST_KEY"]
    result = CliRunner().invoke(command.main, [*sound, option], env={"TEST_KEY": "dummy"})
    assert result.exit_code == 2 and message in result.output
