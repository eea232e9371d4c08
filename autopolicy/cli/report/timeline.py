"""The bars of the chart of verdicts over time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from autopolicy.decision import Verdict
from autopolicy.replay.tally import SLOT_SECONDS, Tally

_MOST_BARS = 62
_FEWEST_BARS = 12  # Fewer would each be too wide.


class Unit(NamedTuple):
    name: str
    longest: timedelta
    start: Callable[[datetime], datetime]
    form: str


def _day(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0)


_UNITS = (
    Unit("hour", timedelta(hours=1), lambda moment: moment.replace(minute=0), "%b %d, %H:00"),
    Unit("day", timedelta(days=1), _day, "%b %d"),
    Unit("week", timedelta(weeks=1), lambda moment: _day(moment) - timedelta(moment.weekday()), "%b %d, %Y"),
    Unit("month", timedelta(days=31), lambda moment: _day(moment).replace(day=1), "%b %Y"),
    Unit("year", timedelta(days=366), lambda moment: _day(moment).replace(month=1, day=1), "%Y"),
)


class Bar(NamedTuple):
    label: str
    counts: Counter[Verdict]


class Timeline(NamedTuple):
    unit: str
    bars: list[Bar]
    top: int  # a round, even number that no bar passes


def timeline(tally: Tally) -> Timeline | None:
    """In local time. None if no call has a time."""
    if not tally.slots:
        return None
    span = timedelta(seconds=tally.last - tally.first)
    unit = next((unit for unit in _UNITS if span < unit.longest * (_MOST_BARS - 1)), _UNITS[-1])
    bars: dict[datetime, Counter[Verdict]] = {}
    for slot, counts in tally.slots.items():
        start = unit.start(datetime.fromtimestamp(slot * SLOT_SECONDS)).replace(fold=0)
        bars.setdefault(start, Counter()).update(dict(zip(Verdict, counts, strict=True)))
    starts, first = [max(bars)], min(bars)
    while starts[-1] > first or len(starts) < _FEWEST_BARS:
        starts.append(unit.start(starts[-1] - timedelta(minutes=1)))
    tallest = max(counts.total() for counts in bars.values())
    steps = (step * 10**power for power in range(12) for step in (2, 4, 6, 8, 10, 12, 16))
    top = next(step for step in steps if step >= tallest)
    return Timeline(unit.name, [Bar(at.strftime(unit.form), bars.get(at, Counter())) for at in reversed(starts)], top)
