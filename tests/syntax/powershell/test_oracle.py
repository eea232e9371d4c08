"""Every command that PowerShell's own parser finds, we find, or we say that the script is unclear. Nothing is run."""

import json
import random
import subprocess
import tomllib
from collections import Counter

from autopolicy.syntax.powershell import parse, walk
from tests.support.oracles import ROOT, eval_data, program

TABLE = tomllib.loads((ROOT / "fixtures/windows-verdicts.toml").read_text(encoding="utf-8"))["pwsh"]
SCRIPTS = [script for topic in TABLE.values() for scripts in topic.values() for script in scripts]
PIECES = [
    *" \n\r;|&(){}[]\"'`$@#,.:-=<>!+*%?\u201c\u2019\u2013",
    "$(",
    "@{",
    "<#",
    "#>",
    "--%",
    "`\n",
    "; b ",
    '@"\n',
    '\n"@',
]


def compare(scripts, *, may_find_more=False):
    """Of the valid scripts: those that we read otherwise than pwsh does, and those that we call unclear."""
    command = [program("pwsh"), "-NoProfile", "-File", ROOT / "tests/support/pwsh_commands.ps1"]
    answers = subprocess.run(
        command, input=json.dumps(scripts), capture_output=True, text=True, check=True, timeout=120
    )
    different, unclear = [], []
    for script, answer in zip(scripts, json.loads(answers.stdout), strict=True):
        nodes = list(walk(parse(script)))
        heads = [node.parts[0] for node in nodes if node.kind == "command" and node.parts[0].kind != "sequence"]
        names = [head.text if head.kind in ("word", "string") else "" for head in heads]
        redirections = sum(node.kind == "redirect" and bool(node.parts) for node in nodes)
        ours = Counter([name for name in names if name != "using"] + [">"] * redirections)
        theirs = Counter(answer["commands"] + [">"] * answer["redirections"])
        if answer["valid"] and any(node.kind == "unclear" for node in nodes):
            unclear.append(script)
        elif answer["valid"] and not (ours >= theirs if may_find_more else ours == theirs):
            different.append(script)
    return different, unclear


def test_our_own_table():
    assert compare(SCRIPTS) == ([], [])


def test_the_awkward_syntax_of_the_evaluation_data():
    assert compare(eval_data("pwsh-syntax.json")) == ([], [])


def test_scripts_with_a_stray_sign():
    chance = random.Random(0)

    def mutated(script):
        position = chance.randrange(len(script) + 1)
        return script[:position] + chance.choice(PIECES) + script[position + chance.choice([0, 0, 1]) :]

    scripts = [mutated(chance.choice(SCRIPTS)[:120]) for _ in range(1200)]
    assert compare([*scripts, "a -b`\nc", "a -b`; c", "a --`% <#\nb #>"], may_find_more=True)[0] == []
