import json
import tomllib

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.rules.reference import default_rules
from tests.support.oracles import ROOT
from tests.support.verdicts import assert_meets

TABLE = tomllib.loads((ROOT / "fixtures/bash-verdicts.toml").read_text(encoding="utf-8"))
CASES = [(label, command) for topic in TABLE.values() for label, commands in topic.items() for command in commands]
FIELD_CASES = [json.loads(line) for line in (ROOT / "fixtures/field-cases.jsonl").read_text().splitlines()]


def examples(kind):
    return [(rule, command) for rule, table in default_rules().items() for command in table.get(kind, ())]


@pytest.mark.parametrize(("label", "command"), CASES)
def test_bash_table(sample, label, command):
    assert_meets(sample.decide(ToolCall.shell(command)), label)


@pytest.mark.parametrize("case", FIELD_CASES, ids=lambda case: case["kind"])
def test_field_case(sample, case):
    command = case["command"].replace("/home/dev/project", sample.workspace)
    assert_meets(sample.decide(ToolCall.shell(command, case["shell"])), case["expect"])


@pytest.mark.parametrize(("rule", "command"), examples("stops"))
def test_a_rules_example_meets_it(sample, rule, command):
    assert sample.decide(ToolCall.shell(command)).rule == rule


@pytest.mark.parametrize(("rule", "command"), examples("passes"))
def test_a_rules_near_miss_is_allowed(sample, rule, command):
    decision = sample.decide(ToolCall.shell(command))
    assert decision.verdict is Verdict.ALLOW, decision.reason
