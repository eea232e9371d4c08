"""Verdicts, and the one place where they are combined."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, NoReturn

from autopolicy.effects.model import Effect


class Verdict(IntEnum):
    """Ordered from the most lenient to the strictest."""

    ALLOW = 1
    REVIEW = 2
    ASK = 3
    DENY = 4

    def __str__(self) -> str:
        return self.name.lower()


class Finding(NamedTuple):
    """What one rule says of one effect, or of the whole call if `effect` is None."""

    verdict: Verdict
    rule: str
    reason: str
    effect: Effect | None = None
    hard: bool = False  # a denial that nothing lifts


class Decision(NamedTuple):
    """The answer to one call, with its evidence. `findings` holds the strictest first."""

    verdict: Verdict
    rule: str
    reason: str
    effects: tuple[Effect, ...] = ()
    findings: tuple[Finding, ...] = ()
    hard: bool = False

    def __bool__(self) -> NoReturn:  # `if engine.decide(call):` would pass a denial.
        raise TypeError("compare decision.verdict with a Verdict instead")


def strictest(findings: Sequence[Finding], effects: Sequence[Effect]) -> Decision:
    """Among equally strict findings, the earliest decides."""
    if not findings:
        return Decision(Verdict.ALLOW, "routine", "Routine work that loses nothing.", tuple(effects))
    ranked = tuple(sorted(findings, key=lambda finding: (-finding.verdict, not finding.hard)))
    first = ranked[0]
    return Decision(first.verdict, first.rule, first.reason, tuple(effects), ranked, first.hard)
