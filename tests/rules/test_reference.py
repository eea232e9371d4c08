import subprocess
import sys

from autopolicy.effects.model import Deed
from autopolicy.rules.reference import default_rules
from tests.support.oracles import ROOT


def test_the_page_of_rules_is_current():
    generated = subprocess.run(
        [sys.executable, "-X", "utf8", ROOT / "scripts/rule-docs"], capture_output=True, check=True
    )
    assert generated.stdout.splitlines() == (ROOT / "docs/rules.md").read_bytes().splitlines()


def test_every_rule_has_an_example():
    assert [name for name, rule in default_rules().items() if not rule.keys() & {"stops", "case"}] == []


def test_every_deed_but_the_routine_ones_has_a_rule():
    assert {deed.value for deed in Deed} - default_rules().keys() == {"run-project", "install-project", "query"}
