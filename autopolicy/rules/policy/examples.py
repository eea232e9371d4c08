"""The examples that rules carry. Hooks never run them: `trust` and the doctor do."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from autopolicy.call import ToolCall
from autopolicy.decision import Decision, Verdict
from autopolicy.rules.policy.rule import Rule
from autopolicy.rules.policy.scene import Scene

if TYPE_CHECKING:
    from autopolicy.facts.places import Places


def run_examples(rules: Iterable[Rule], decide: Callable[[ToolCall], Decision], places: Places) -> list[str]:
    """A sentence for each example that fails. `decide` supplies the effects: no command is run."""
    failures = []
    for rule in rules:
        for key, expected in (("matches", True), ("misses", False)):
            for example in rule.table.get(key, ()):
                if _matches(rule, example, decide, places) != expected:
                    outcome = "does not match" if expected else "matches"
                    failures.append(
                        f"{rule.source.path}: {rule.id}: {key}: the rule {outcome} `{example}`. "
                        f"Change its {rule.subject}, or the example."
                    )
    return failures


def _matches(rule: Rule, example: str, decide: Callable[[ToolCall], Decision], places: Places) -> bool:
    if rule.subject == "tool":
        return rule.find(Scene(ToolCall.third_party(example, {}), (), places)) is not None
    call = ToolCall.shell(example)
    scene = Scene(call, decide(call).effects, places)
    if rule.verdict is Verdict.ALLOW:
        return any(rule.covers(effect, scene) for effect in scene.effects)
    return rule.find(scene) is not None
