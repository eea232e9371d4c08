"""Every program that real bash starts is one that we report, unless we say that we cannot tell."""

import pytest
from hypothesis import given, settings

from autopolicy import Engine, ToolCall
from autopolicy.effects.model import Gap, Run, Unknown
from autopolicy.syntax.bash import parse, walk
from tests.support.bash_scripts import CASES, programs_started, scripts
from tests.support.oracles import eval_data

STAND_INS = set("abcde")
# Every stand-in is an unknown program, which must not excuse a miss.
ABOUT_A_PROGRAM = {Gap.PROGRAM, Gap.RISKY_PROGRAM, Gap.OPTION}

EVALUATED = [
    "v='$(a)'; z=([$v]=1)",
    "x=b; $x",
    "x='a b'; $x; \"$x\"",
    "x=(a b); ${x[1]}",
    "{a,b} c",
    "set -- a b; shift; $1",
    "IFS=,; x=a,b; $x",
    "for x in a b; do $x; done",
    'f() { "$@"; }; f a',
    "a() { b; }; command a; a",
    "a() { b; }; unset -f a; a",
    "'a'() { b; }; a",
    "(a() { b; }); a",
    "false && a() { b; }; a",
    "x=a; (x=b); $x",
    "x=a; x=b | :; $x",
    "x=a; f() { local x=b; }; f; $x",
    "x=a; x=b true; $x",
    "x=a; for i in 1 2; do $x; x=b; done",
    "x=a; while :; do $x; [[ $x == b ]] && break; x=b; done",
    "x=a; : ${z:=b}; $z",
    "x=a; read x <<<b; $x",
    "x=a; printf -v x b; $x",
    "x=a; declare -n r=x; r=b; $x",
    "x=a; mapfile -t x <<<b; $x",
    "r=x; x=a; ${!r}",
    "x=A; ${x,}",
    "declare -l x=A; $x",
    "$(echo a)",
    "$'\\x61'",
    "eval 'a; b'",
    "eval $'a\\nif'",
    "a\nif",
    "trap a EXIT",
    "trap a ERR; false",
    "trap a DEBUG; :",
    "echo a >s; . ./s",
    ". <(echo a)",
    "builtin eval a",
    "shopt -s expand_aliases; alias a=b\na",
    "[[ 1 -eq 'x[$(a)]' ]]",
    "[[ -v 'x[$(a)]' ]]",
    "test -v 'x[$(a)]'",
    "v='x[$(a)]'; : $((v))",
    "v='x[$(a)]'; : ${y:v}",
    "v='x[$(a)]'; : ${y[v]}",
    "v='x[$(a)]'; z[v]=1",
    "v='x[$(a)]'; z=([v]=1)",
    "v='x[$(a)]'; : ${!v}",
    "v='x[$(a)]'; for ((; v; )); do :; done",
    "v='x[$(a)]'; declare -i n; n=v",
    "let 'x[$(a)]'",
    "declare -i n='x[$(a)]'",
    "declare 'x[$(a)]=1'",
    "declare -a x='($(a))'",
    "declare -n r='x[$(a)]'; : $r",
    "x=(1); unset 'x[$(a)]'",
    "read 'x[$(a)]' <<<1",
    "printf -v 'x[$(a)]' 1",
    "RANDOM='x[$(a)]'",
    "v='$(a)'; : ${v@P}",
    "PS4='$(a)'; set -x; :",
    "v='$(a)f'; : >&$v",
    "mapfile -C a -c 1 <<<1",
    "compgen -C a",
    "compgen -W '$(a)'",
    "jobs -x a",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("bash")


@pytest.fixture(scope="module")
def reported(tmp_path_factory):
    engine = Engine(workspace=tmp_path_factory.mktemp("workspace"), policy_files=())

    def report(script):
        """The programs that we expect, or None if we say that we cannot tell."""
        effects = engine.decide(ToolCall.shell("y=1; " + script)).effects
        gaps = {effect.gap for effect in effects if isinstance(effect, Unknown)}
        assert Gap.FAULT not in gaps
        if gaps - ABOUT_A_PROGRAM:
            return None
        return {effect.argv[0] for effect in effects if isinstance(effect, Run)}

    return report


@pytest.mark.parametrize("script", [*CASES["commands"], *CASES["unparsed"], *CASES["refused"], *EVALUATED])
def test_our_scripts(script, folder, reported):
    started, expected = programs_started(script, folder), reported(script)
    assert started or script not in EVALUATED
    assert expected is None or started <= expected


@settings(max_examples=300)
@given(script=scripts())
def test_generated_scripts(script, folder, reported):
    expected = reported(script)
    assert expected is None or programs_started(script, folder) <= expected


@pytest.mark.parametrize(("script", "commands"), CASES["commands"].items())
def test_the_case_table_agrees_with_bash(script, commands, folder):
    assert programs_started(script, folder) <= {command.partition(" ")[0] for command in commands}


def test_awkward_syntax(reported):
    """These rows are data and are never run: a stand-in that is a command in the tree must be reported."""
    missed = []
    for script in eval_data("bash-syntax.json"):
        expected = reported(script)
        named = {command.words[0].literal for command in walk(parse(script)) if command.words} & STAND_INS
        if expected is not None and ("no" in expected or not named <= expected):
            missed.append(script)
    assert missed == []
