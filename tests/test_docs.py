"""The manual against the product. Commands in it are judged, and only autopolicy's own are run, in a scratch home."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from autopolicy import ToolCall
from autopolicy.cli.group import autopolicy
from tests.support.command_line import invoke
from tests.support.oracles import ROOT
from tests.support.project import write_files

PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def prose(text):
    return re.sub(r"(?ms)^```.*?^```", "", text)


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.*)", prose(text))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def all_commands(command=autopolicy, words=()):
    yield words, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from all_commands(command.get_command(context, name), (*words, name))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`[^`\n]*`", "", prose(PAGES[page]))):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text(encoding="utf-8")), link


def test_the_readme_lists_every_page():
    pages = [page for page in PAGES if re.fullmatch(r"docs/[^/]+", page)]
    assert [page for page in pages if f"]({page})" not in PAGES["README.md"]] == []


@pytest.mark.parametrize("page", PAGES)
def test_the_files_that_a_page_names_exist(page):
    named = re.findall(
        r"`(scripts/[\w-]+|(?:fixtures|compat|bench|effects|rules|facts|session|hosts)/[\w/-]*(?:\.\w+|/))`",
        PAGES[page],
    )
    assert [name for name in named if not (ROOT / name).exists() and not (ROOT / "autopolicy" / name).exists()] == []


SHOWN_RUNS = [
    pytest.param(shlex.split(command), output, id=f"{page}: {command}")
    for page, text in PAGES.items()
    for block in blocks(text, "console")
    for command, output in re.findall(r"(?m)^\$ autopolicy ((?:check|explain) .*)\n((?:(?!\$ ).*\n)*)", block)
]


@pytest.mark.parametrize(("arguments", "shown"), SHOWN_RUNS)
def test_shown_output_is_real(project, home, monkeypatch, arguments, shown):
    monkeypatch.chdir(project)
    real = invoke(*arguments, env={"COLUMNS": "80"}).stdout.replace(home.as_posix(), "/home/dev").split()
    expected = shown.split()
    assert real[: len(expected) - 1] == expected[:-1] if expected[-1] == "..." else real == expected


@pytest.mark.parametrize(
    ("command", "verdict"),
    re.findall(r"(?m)^\| `(.*)` \| (allow|review|ask|deny|hard deny) \|", PAGES["docs/shell.md"]),
)
def test_the_verdicts_on_the_page_about_shell_scripts(sample, command, verdict):
    decision = sample.decide(ToolCall.shell(command))
    assert "hard " * decision.hard + str(decision.verdict) == verdict


def test_the_reminder_examples(project, monkeypatch):
    monkeypatch.chdir(project)
    page = "".join(blocks(PAGES["docs/guidance.md"], "console"))
    runs = re.findall(r"(?m)^\$ autopolicy (remind .*)\n((?:(?!\$ ).*\n)*)", page)
    assert runs
    for command, shown in runs:
        assert invoke(*shlex.split(command)).stdout == shown


@pytest.mark.parametrize("page", ["docs/review.md", "docs/undo.md"])
def test_shown_settings_make_a_sound_policy(engine, home, page):
    write_files(home, {".config/autopolicy/policy.toml": "".join(blocks(PAGES[page], "toml"))})
    assert engine.policy().sources[0].document
    assert engine.policy().broken is None


@pytest.mark.parametrize("page", PAGES)
def test_shown_commands_and_options_exist(page):
    commands = dict(all_commands())
    code = [*blocks(PAGES[page], "(?:sh|console)"), *re.findall(r"`(autopolicy [a-z][^`]*)`", prose(PAGES[page]))]
    for line in re.findall(r"(?m)^(?:\$ )?autopolicy ([a-z][^#|'\"\n]*)", "\n".join(code)):
        words = tuple(line.split())
        command = commands.get(words[:2]) or commands[words[:1]]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)} | {"--help"}
        passes_options_on = command.context_settings.get("ignore_unknown_options")
        assert passes_options_on or {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize(
    ("words", "command"),
    list(all_commands()),
    ids=lambda value: " ".join(value) or "autopolicy" if isinstance(value, tuple) else "",
)
def test_every_command_has_help(words, command):
    assert (command.help or "").strip().splitlines()[0].endswith(".")
    for option in command.params:
        assert not isinstance(option, click.Option) or option.hidden or option.help, option.name
    assert invoke(*words, "--help").exit_code == 0
    assert not words or re.search(rf"`{words[0]}\b", PAGES["docs/cli.md"])


@pytest.mark.skipif(sys.platform == "win32", reason="it completes for bash")
@pytest.mark.parametrize(
    ("line", "offered"),
    [("autopolicy ex", "explain"), ("autopolicy install cl", "claude-code"), ("harness-doctor --li", "--live")],
)
def test_shell_completion(home, line, offered):
    program, *words = line.split()
    variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
    environment = {"HOME": str(home), variable: "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(len(words))}
    done = subprocess.run([Path(sys.executable).with_name(program)], env=environment, capture_output=True, text=True)
    assert done.stdout.split() == [f"plain,{offered}"]
