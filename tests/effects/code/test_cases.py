from pathlib import Path

import pytest

from autopolicy import Engine, ToolCall, Verdict
from tests.support.project import build_project

FIXTURES = Path(__file__).parents[3] / "fixtures/code"
WRAPPERS = {"python": "python3 - <<'END'\n{}END", "javascript": "node - <<'END'\n{}END", "commands": "{}"}


def cases():
    for name, wrapper in WRAPPERS.items():
        for index, case in enumerate((FIXTURES / f"{name}.txt").read_text(encoding="utf-8").split("\n=== ")[1:]):
            rule, _, code = case.partition("\n")
            yield pytest.param(wrapper.replace("{}", code + "\n"), rule, id=f"{name}-{index}-{rule}")


@pytest.fixture(scope="module")
def shared_engine(tmp_path_factory):
    home = tmp_path_factory.mktemp("code").resolve() / "home/dev"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("USERPROFILE", str(home))
        yield Engine(workspace=build_project(home))


@pytest.mark.parametrize(("command", "rule"), list(cases()))
def test_case(shared_engine, command, rule):
    decision = shared_engine.decide(ToolCall.shell(command))
    found = "allow" if decision.verdict is Verdict.ALLOW else decision.rule
    assert found == rule, (command, [str(effect) for effect in decision.effects])
    assert not any("unknown fault" in str(effect) for effect in decision.effects)
