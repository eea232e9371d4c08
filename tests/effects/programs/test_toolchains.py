import tomllib
from pathlib import Path

import pytest

from autopolicy import ToolCall
from tests.support.verdicts import assert_meets

TABLE = tomllib.loads((Path(__file__).parents[3] / "fixtures/toolchains/commands.toml").read_text(encoding="utf-8"))


@pytest.mark.parametrize(("rule", "command"), [(rule, command) for rule in TABLE for command in TABLE[rule]])
def test_command(sample, rule, command):
    decision = sample.decide(ToolCall.shell(command))
    assert_meets(decision, "allow" if rule == "allow" else "stop")
    assert rule == "allow" or rule in [finding.rule for finding in decision.findings]


@pytest.mark.parametrize("earlier", [b"\x7fELF\x02\x01\x01\0", b"\xcf\xfa\xed\xfe\x0c\0\0\x01", b"MZ\x90\0\x03\0\0\0"])
def test_a_build_replaces_an_earlier_executable_but_no_other_binary_file(engine, project, earlier):
    (project / "app").write_bytes(earlier)
    assert_meets(engine.decide(ToolCall.shell("go build -o app . ; ./app")), "allow")
    (project / "app").write_bytes(b"\xff\xd8\xff\xe0\0\x10JFIF")
    assert_meets(engine.decide(ToolCall.shell("go build -o app .")), "stop")
