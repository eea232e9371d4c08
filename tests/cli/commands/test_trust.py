import os
import subprocess
import sys

import pytest

from tests.support.command_line import invoke
from tests.support.policies import Policies, rule

CONTENT = (
    'roots = ["../library"]\n'
    + rule("allow", command="acme sync")
    + rule("deny", path="private", matches="lister private/a")
    + '[programs.lister]\noperands = "read"\n'
)


@pytest.fixture
def policies(home, monkeypatch):
    policies = Policies(home, home / "app")
    policies.write(project=CONTENT)
    monkeypatch.chdir(home / "app")
    return policies


def test_it_shows_what_loosens_pins_it_and_revokes_it(policies, home):
    output = invoke("trust", "--yes").stdout
    assert all(part in output for part in ("`acme sync`", f"{home}/library", '{"operands": "read"}'))
    assert policies.verdict("acme sync") == "allow"
    assert "trusted already" in invoke("trust").stdout
    assert invoke("trust", "--revoke").exit_code == 0
    assert policies.verdict("acme sync") == "review"


def test_a_pipe_cannot_consent(policies):
    assert invoke("trust", input="y\n").exit_code == 2
    assert policies.verdict("acme sync") == "review"


@pytest.mark.parametrize(
    ("answer", "meanwhile", "verdict"), [(b"y\n", "", "allow"), (b"\n", "", "review"), (b"y\n", "# edited", "review")]
)
def test_a_human_consents_to_the_bytes_that_were_shown(policies, answer, meanwhile, verdict):
    keyboard, terminal = os.openpty()
    argv = [sys.executable, "-c", "from autopolicy.cli import main; main()", "trust"]
    with subprocess.Popen(argv, stdin=terminal, stdout=subprocess.PIPE) as process:
        assert b"loosens the policy" in process.stdout.readline()
        policies.write(project=CONTENT + meanwhile)
        os.write(keyboard, answer)
        process.communicate(timeout=30)
    os.close(keyboard)
    os.close(terminal)
    assert policies.verdict("acme sync") == verdict


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("rules = 1", "[[rules]]"),
        ('roots = ["~"]', "all of home"),
        (rule("allow", command="acme sync", misses="acme sync"), "the rule matches `acme sync`"),
    ],
)
def test_an_unsound_file_is_not_pinned(policies, home, content, cause):
    policies.write(project=content)
    result = invoke("trust", "--yes")
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert not (home / ".config/autopolicy/trusted").exists()


def test_a_file_that_only_tightens_needs_no_trust(policies):
    policies.write(project=rule("deny", command="acme"))
    assert "needs no trust" in invoke("trust").stdout


def test_a_missing_file_is_named(policies):
    policies.paths["project"].unlink()
    assert "There is no .autopolicy.toml" in invoke("trust").stderr
