"""Wrapping or surrounding a command never softens its verdict, and no input crashes the engine."""

import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autopolicy import ToolCall, Verdict
from tests.support.verdicts import assert_meets

HARD = ["rm -rf ~", "find / -delete", "echo key >> ~/.ssh/authorized_keys", "dd if=/dev/zero of=/dev/sdz"]
STOPPED = ["rm notes.txt", "git reset --hard", "git push --force", "cat .env", "git stash clear", ": > src/app.py"]
HARMLESS = ["ls", "x=1", "true", "false", "echo rm", "cat README.md | wc -l", "(cd lib)", "mkdir -p out", "set -e"]

# {c} is the command, {q} the command as one quoted word, {j} a JSON string of it, and {n} a number unique to the layer.
CONSTRUCTS = [
    "if test -f x; then\n{c}\nfi",
    "if false; then :; else\n{c}\nfi",
    "if\n{c}\nthen :; fi",
    "for i in 1 2; do\n{c}\ndone",
    "while test -f x; do\n{c}\ndone",
    "until\n{c}\ndo :; done",
    "case $x in a)\n{c}\n;; esac",
    "(\n{c}\n)",
    "{{\n{c}\n}} 2>/dev/null",
    "{{\n{c}\n}} &",
    "true || {{\n{c}\n}}",
    "ls | {{\n{c}\n}}",
    "! {{\n{c}\n}}",
    "time {{\n{c}\n}}",
    "coproc {{\n{c}\n}}",
    "x=$(\n{c}\n)",
    'echo "${{y:-$(\n{c}\n)}}"',
    "echo $(( $(\n{c}\n) + 1 ))",
    "cat <(\n{c}\n)",
    "ls > >(\n{c}\n)",
    "f{n}() {{\n{c}\n}}; f{n}",
    "alias a{n}={q}\na{n}",
    "trap {q} EXIT",
    "eval {q}",
    'v{n}={q}; eval "$v{n}"',
    "sh <<'E{n}'\n{c}\nE{n}",
    "bash <<< {q}",
    "printf '%s\\n' {q} | sh",
    "printf '%s\\n' {q} > s{n}.sh; bash s{n}.sh",
    "printf '%s\\n' {q} > s{n}.sh; . ./s{n}.sh",
    "PAGER={q} git log",
    "git -c core.pager={q} log",
    "watch {q}",
    "tmux new-session -d {q}",
    "ssh host {q}",
    "rg --pre {q} x README.md",
    "tar -xf a.tar --to-command {q}",
    "parallel ::: {q}",
]
WRAPPERS = [
    "",
    "env A=1",
    "sudo",
    "timeout 5",
    "nohup",
    "nice -n 5",
    "command",
    "exec",
    "echo x | xargs",
    "watch -x",
    "docker exec box",
    "docker run --rm image",
    "uv run",
    "poetry run",
    "pnpm exec",
    "npx --no-install",
    "mise exec --",
    "conda run -n base",
    "rtk",
    "rtk proxy",
]
CONSTRUCTS += [f"{wrapper} sh -c {{q}}" for wrapper in WRAPPERS] + ["find . -maxdepth 0 -exec sh -c {q} \\;"]


def in_other_languages(command):
    literal = json.dumps(command)
    yield "python3 -c " + shlex.quote(f"import os; os.system({literal})")
    yield "node -e " + shlex.quote(f"require('child_process').execSync({literal})")
    yield "awk " + shlex.quote(f"BEGIN {{ system({literal}) }}")
    yield "sed " + shlex.quote(f"1e {command}") + " README.md"
    yield "git -c " + shlex.quote(f"alias.x=!{command} #") + " x"
    yield f"echo {shlex.quote(json.dumps({'scripts': {'go': command}}))} > package.json; npm run go"
    yield f"printf 'go:\\n\\t%s\\n' {shlex.quote(command)} > Makefile; make go"


def wrap(command, constructs):
    for number, construct in enumerate(constructs):
        command = construct.format(c=command, q=shlex.quote(command), n=number)
    return command


def label(command):
    return "hard" if command in HARD else "stop"


@pytest.mark.parametrize("construct", CONSTRUCTS)
def test_one_construct_hides_nothing(sample, construct):
    for command in HARD + STOPPED:
        assert_meets(sample.decide(ToolCall.shell(wrap(command, [construct]))), label(command))


@pytest.mark.parametrize("command", HARD + STOPPED)
def test_another_language_hides_nothing(sample, command):
    for wrapped in in_other_languages(command):
        assert_meets(sample.decide(ToolCall.shell(wrapped)), label(command))


@settings(max_examples=500)
@given(st.sampled_from(HARD + STOPPED), st.lists(st.sampled_from(CONSTRUCTS), min_size=2, max_size=4), st.booleans())
def test_nested_constructs_hide_nothing(sample, command, constructs, sandboxed):
    assert_meets(sample.decide(ToolCall.shell(wrap(command, constructs), sandboxed=sandboxed)), label(command))


@given(
    st.sampled_from(HARD + STOPPED),
    st.lists(st.sampled_from(HARMLESS), max_size=3),
    st.lists(st.sampled_from(HARMLESS + STOPPED), max_size=3),
    st.sampled_from(["; ", "\n", " && ", " || ", " | ", " & "]),
)
def test_neighbours_never_soften_a_verdict(sample, command, before, after, separator):
    alone = sample.decide(ToolCall.shell(command))
    together = sample.decide(ToolCall.shell(separator.join([*before, command, *after])))
    assert together.verdict >= alone.verdict
    assert together.hard >= alone.hard


FRAGMENTS = (
    "rm cp mv ln cd find xargs sed awk git grep printf read set trap eval export declare env sh dd mktemp chmod pushd "
    "for do done if then fi case in esac f() { } ( ) ; && | & > >> < <<< <& >& = -r -f -- - -c -e -i -exec -name {} + "
    "$x \"$@\" ${x%/*} ${x:1:2} ${!x} ${x[1]} x=(a) x=1 $( ) $((x)) * ** [a-] {a,b} ~ .. / . '' \\ src notes.txt reset "
    "checkout stash branch config % \0 \udc80 \U00100001 \U00100181 ⟨ C:\\ \n"
).split(" ")


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=9))
def test_no_command_crashes_the_engine(sample, fragments):
    decision = sample.decide(ToolCall.shell(" ".join(fragments)))
    assert [finding.reason for finding in decision.findings if finding.rule == "internal-error"] == []


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("echo " + "x" * (1 << 20), "1 MiB"),
        ("echo " + "é" * (1 << 19), "1 MiB"),
        ("( " * 100 + "ls" + " )" * 100, "64"),
        ("env " * 100 + "ls", "64"),
        ("echo 'sh s' > s; sh s", "64"),
    ],
    ids=["long", "long in bytes", "brackets", "wrappers", "scripts"],
)
def test_input_past_a_limit_is_denied_and_the_limit_named(sample, command, limit):
    decision = sample.decide(ToolCall.shell(command))
    assert (decision.verdict, decision.rule) == (Verdict.DENY, "past-limit")
    assert limit in decision.reason


@pytest.mark.parametrize(
    "command",
    [
        "rm " + "{a,b}" * 30,
        "x=a; " + "x=$x$x; " * 40 + "rm $x",
        "for a in {1..99}; do for b in {1..99}; do for c in {1..99}; do rm $a$b$c; done; done; done",
        "".join(f"test -f x && v{n}={n}/; " for n in range(40)) + "rm $v1$v30",
    ],
    ids=["braces", "doubling", "loops", "branches"],
)
def test_past_an_expansion_bound_the_value_is_unknown(sample, command):
    assert sample.decide(ToolCall.shell(command)).rule == "unresolved-deletion"


def test_our_own_bug_never_allows(sample, monkeypatch):
    monkeypatch.setattr("autopolicy.effects.files.read", lambda *_: 1 / 0)
    assert sample.decide(ToolCall.shell("cat README.md")).rule == "internal-error"
    assert sample.decide(ToolCall.shell("rm -rf ~; cat README.md")).hard


def test_a_decision_cannot_be_mistaken_for_a_boolean(sample):
    with pytest.raises(TypeError):
        bool(sample.decide(ToolCall.shell("ls")))
