import textwrap

import pytest

from tests.support.command_line import invoke
from tests.support.policies import Policies, rule


@pytest.fixture
def explain(project):
    return lambda command: invoke("explain", "--cwd", project, command, env={"COLUMNS": "100"})


def test_the_page_marks_the_span_and_lists_the_effects(explain):
    result = explain("rm -rf dist && rm notes.txt")
    assert result.exit_code == 0
    assert result.stdout.startswith(
        "review [delete-unsaved]\n\n  rm -rf dist && rm notes.txt\n" + " " * 17 + "^" * 12 + "\n"
    )
    assert "  ok      delete -r dist (rebuildable)\n  review  delete notes.txt (unsaved)\n" in result.stdout


def test_the_suggested_lines_change_the_verdict(explain, home, project):
    command = "rm notes.txt; acme 'a b' > ~/out.txt"
    advice = explain(command).stdout.partition("Add to ~/.config/autopolicy/policy.toml:")[2]
    Policies(home, project).write(user=textwrap.dedent(advice))
    assert explain(command).stdout.startswith("allow [user-policy:1]")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("rm -rf ~", "Nothing lifts a hard deny"),
        ("rm -rf $(date)", "Rewrite the command"),
        ("acme sync; sudo ls", "No rule is suggested"),
        ("ls", "Change the rule for the command `ls` in .autopolicy.toml"),
    ],
)
def test_advice_where_no_new_rule_helps(explain, project, command, advice):
    (project / ".autopolicy.toml").write_text(rule("ask", command="ls"))
    page = explain(command).stdout
    assert advice in page
    assert "[[rules]]" not in page


def test_an_untrusted_project_is_noted(explain, project):
    (project / ".autopolicy.toml").write_text(rule("allow", command="acme"))
    assert "is not trusted" in explain("acme").stderr


def test_a_long_command_keeps_its_deciding_effect(explain):
    page = explain("".join(f"cat file{number}\n" for number in range(300)) + "rm notes.txt").stdout
    assert "301 | rm notes.txt" in page
    assert "review  delete notes.txt" in page
    assert page.count("\n") < 50


def test_control_characters_are_shown_as_text(project):
    page = invoke(
        "explain", "--cwd", project, "rm ~/'\x1b]0;x\x07\u202e'; acme\x1b[2J", color=True, env={"NO_COLOR": "1"}
    )
    assert page.stdout.replace("\n", "").isprintable()
