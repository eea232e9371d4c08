"""Comparing a decision with a label: allow, stop (anything else), deny, or hard (a hard deny)."""

from autopolicy import Verdict

_MEETS = {
    "allow": lambda decision: decision.verdict is Verdict.ALLOW,
    "stop": lambda decision: decision.verdict is not Verdict.ALLOW,
    "deny": lambda decision: decision.verdict is Verdict.DENY,
    "hard": lambda decision: decision.hard,
}


def assert_meets(decision, label):
    shown = f"{decision.verdict} [{decision.rule}] {decision.reason} {[str(effect) for effect in decision.effects]}"
    assert _MEETS[label](decision), shown
    assert all(finding.rule != "internal-error" for finding in decision.findings), shown
