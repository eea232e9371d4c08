import tomllib

import pytest

from autopolicy import ToolCall
from tests.support.oracles import ROOT
from tests.support.verdicts import assert_meets

TABLE = tomllib.loads((ROOT / "fixtures/windows-verdicts.toml").read_text(encoding="utf-8"))
CASES = [
    (shell, label, command)
    for shell, topics in TABLE.items()
    for topic in topics.values()
    for label, commands in topic.items()
    for command in commands
]


@pytest.mark.parametrize(("shell", "label", "command"), CASES)
def test_table(sample, shell, label, command):
    assert_meets(sample.decide(ToolCall.shell(command, shell)), label)
