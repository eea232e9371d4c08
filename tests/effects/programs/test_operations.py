"""Forges, containers, clouds, databases, other machines and the system, by the rule that decides each command.

In a table, `[rule]` heads the commands that meet it, and `[allow]` those that are allowed. `⏎` is a line break.
"""

from pathlib import Path

import pytest

from autopolicy import ToolCall, Verdict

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
