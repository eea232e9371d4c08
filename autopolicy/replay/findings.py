"""What a replay found, beyond the tally that it shares with the log."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from autopolicy.call import Shell
from autopolicy.decision import Verdict
from autopolicy.effects.model import Act, Deed, Effect, Read, Use
from autopolicy.replay.history import History
from autopolicy.replay.judge import Judged
from autopolicy.replay.past import Gap
from autopolicy.replay.tally import Commonest, Group, Tally, shortened
from autopolicy.rules.policy.suggestions import suggest

_MOST_TABLES = 3  # A call that needs more is no habit.
_MOST_ADVICE = 5


class Change(NamedTuple):
    before: Verdict
    after: Verdict
    call: str


class Findings:
    """`trial` names the policy file that is being compared with the user's own."""

    def __init__(self, history: History, trial: str | None = None) -> None:
        self.history, self.trial = history, trial
        self.tally = Tally()
        self.commands: Counter[Verdict] = Counter()  # shell commands alone
        self.prompts: Commonest[tuple[str, str]] = Commonest()  # by rule and program
        self.verdicts_before: Counter[Verdict] = Counter()
        self.moves: Counter[tuple[Verdict, Verdict]] = Counter()
        self.loosened: Commonest[Change] = Commonest()
        self.tightened: Commonest[Change] = Commonest()
        self._tables: Commonest[tuple[str, ...]] = Commonest()

    def add(self, judged: Judged, before: Judged | None = None) -> None:
        verdict, past = judged.verdict, judged.past
        self.tally.count(verdict, past.origin.host, past.time)
        self.commands[verdict] += isinstance(past.call.action, Shell)
        self.history.gaps[Gap.GONE] += judged.is_gone
        if before is not None:
            self._compare(before.verdict, judged)
        if verdict is Verdict.ALLOW:
            return
        entry = shortened(judged.entry)
        self.tally.add_stop(verdict, entry)
        if verdict is not Verdict.DENY:
            self.prompts.add((entry.rule, entry.program or entry.tool), entry)
            if tables := _tables_that_allow(judged):
                self._tables.add(tables, entry)

    def advice(self) -> list[Group[tuple[str, ...]]]:
        """Policy tables for the calls that prompt again and again. Each is given once."""
        given: set[str] = set()
        advice = []
        for group in self._tables.top(_MOST_ADVICE):
            if group.count > 1:
                advice.append(
                    Group(tuple(table for table in group.key if table not in given), group.count, group.latest)
                )
                given.update(group.key)
        return advice

    def _compare(self, before: Verdict, judged: Judged) -> None:
        self.verdicts_before[before] += 1
        if before is not judged.verdict:
            self.moves[before, judged.verdict] += 1
            entry = shortened(judged.entry)
            changes = self.loosened if judged.verdict < before else self.tightened
            changes.add(Change(before, judged.verdict, entry.call), entry)


def _tables_that_allow(judged: Judged) -> tuple[str, ...]:
    """None at all unless they would end the prompt, and hold no secret."""
    decision = judged.decision
    if judged.past.call.escalation is not None:  # No rule lifts a request to leave the sandbox.
        return ()
    tables: dict[str, None] = {}
    for finding in decision.findings:
        if finding.verdict is not Verdict.ALLOW:
            table = None if _shows_a_secret(finding.effect) else suggest(finding, decision.effects)
            if table is None or len(tables := {**tables, table: None}) > _MOST_TABLES:
                return ()
    text = "\n".join(tables)
    return tuple(sorted(tables)) if judged.view.clean(text) == text else ()


def _shows_a_secret(effect: Effect | None) -> bool:
    """That an agent often reads one is no reason to let it."""
    if isinstance(effect, Read):
        return effect.secret and effect.use is not Use.AUTHENTICATE
    return isinstance(effect, Act) and effect.deed in (Deed.PRINT_SECRET, Deed.DUMP_ENVIRONMENT)
