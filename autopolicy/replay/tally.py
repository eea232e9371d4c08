"""Counting decisions, from a replay or from the log, in memory that does not grow with their number."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from autopolicy.decision import Verdict
from autopolicy.session.log import Entry

Key = TypeVar("Key", bound=Hashable)

SLOT_SECONDS = 1800  # Nearly every time zone's hours begin on such a slot.
_KEPT_CHARACTERS = 600


@dataclass(slots=True)
class Group(Generic[Key]):
    key: Key
    count: int
    latest: Entry


class Commonest(Generic[Key]):
    """Counts keys, and keeps the latest entry of each. Past twice `room` keys it forgets the rarest and oldest.

    A key that comes back starts again, so a rare key's count may be too low, but is never too high.
    """

    def __init__(self, room: int = 1000) -> None:
        self._room = room
        self._groups: dict[Key, Group[Key]] = {}

    def add(self, key: Key, entry: Entry) -> None:
        group = self._groups.get(key)
        if group is None:
            if len(self._groups) >= 2 * self._room:
                self._groups = {kept.key: kept for kept in self.top(self._room)}
            self._groups[key] = Group(key, 1, entry)
        else:
            group.count += 1
            if entry.time >= group.latest.time:
                group.latest = entry

    def top(self, number: int) -> list[Group[Key]]:
        return heapq.nlargest(number, self._groups.values(), key=lambda group: (group.count, group.latest.time))

    def __len__(self) -> int:
        return len(self._groups)


class Tally:
    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.hosts: Counter[str] = Counter()
        self.slots: dict[int, list[int]] = {}  # for each stretch of time, a count for each verdict
        self.first, self.last = float("inf"), 0.0
        self.rules: Commonest[str] = Commonest()
        self.programs: Commonest[str] = Commonest()
        self.calls: dict[Verdict, Commonest[tuple[str, ...]]] = {verdict: Commonest() for verdict in Verdict}

    @property
    def total(self) -> int:
        return self.verdicts.total()

    def count(self, verdict: Verdict, host: str, time: float) -> None:
        self.verdicts[verdict] += 1
        self.hosts[host] += 1
        if time:
            self.slots.setdefault(int(time // SLOT_SECONDS), [0] * len(Verdict))[verdict - 1] += 1
            if time < self.first:
                self.first = time
            if time > self.last:
                self.last = time

    def add_stop(self, verdict: Verdict, entry: Entry) -> None:
        """The details of a call that was counted with a verdict other than allow."""
        entry = shortened(entry)
        self.rules.add(entry.rule, entry)
        self.programs.add(entry.program or entry.tool, entry)
        self.calls[verdict].add((entry.call, entry.rule, entry.workspace), entry)


def shortened(entry: Entry) -> Entry:
    if max(len(entry.call), len(entry.reason), len(entry.session), len(entry.program)) <= _KEPT_CHARACTERS:
        return entry
    return Entry._make(clipped(value, _KEPT_CHARACTERS) if isinstance(value, str) else value for value in entry)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
