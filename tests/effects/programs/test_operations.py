"""Forges, containers, clouds, databases, other machines and the system, by the rule that decides each command.

In a table, `[rule]` heads the commands that meet it, and `[allow]` those that are allowed. `⏎` is a line break.
"""

import shlex
import tomllib
from pathlib import Path
from random import Random

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.effects.catalog.entry import names_in
from autopolicy.effects.catalog.index import family_files

TABLES = Path(__file__).parents[3] / "fixtures/operations"


def cases():
    for table in sorted(TABLES.glob("*.txt")):
        for line in filter(None, table.read_text(encoding="utf-8").splitlines()):
            if line.startswith("["):
                rule = line.strip("[]")
            else:
                yield pytest.param(line.replace("⏎", "\n"), rule, id=f"{table.stem}: {line}")


@pytest.mark.parametrize(("command", "rule"), list(cases()))
def test_the_rule_that_decides(sample, command, rule):
    decision = sample.decide(ToolCall.shell(command))
    assert ("allow" if decision.verdict is Verdict.ALLOW else decision.rule) == rule, decision.reason
    confined = sample.decide(ToolCall.shell(command, sandboxed=True))
    assert confined.verdict is decision.verdict, "no file sandbox confines this"


FAMILIES = "agents clouds containers databases disks forges kubernetes processes remote system".split()
ODD_WORDS = [
    "",
    "-",
    "--",
    "a",
    "a:b",
    "a=b",
    "/",
    ";",
    "\\",
    "$X",
    "-c",
    "-e",
    "-f",
    "-o",
    "-v",
    "--novel",
    "run",
    "cp",
]


def subcommands():
    for path in family_files():
        if Path(path).stem in FAMILIES:
            for header, table in tomllib.loads(Path(path).read_text(encoding="utf-8")).items():
                words = [word for names in table.get("commands", {}) for word in names.split()]
                yield from (f"{name} {word}" for name in names_in(header)[:3] for word in ("", *words))


def test_no_arguments_make_a_handler_fail(sample):
    chance = Random(1)
    for name in subcommands():
        for count in (0, 1, 3):
            words = chance.choices(ODD_WORDS, k=count)
            command = " ".join([name, *(word if word == "$X" else shlex.quote(word) for word in words)])
            faults = [one for one in sample.decide(ToolCall.shell(command)).findings if one.rule == "internal-error"]
            assert faults == [], command
