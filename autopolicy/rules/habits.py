"""Rules against habits that waste time or garble files. A policy file's `[guidance]` table switches each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from autopolicy.decision import Finding
from autopolicy.effects.model import Effect, Origin, Run
from autopolicy.rules.policy.settings import Guidance
from autopolicy.rules.reference import finding

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# These wait for all of a sleep that they start. `timeout`, `docker run -d` and `tmux` do not.
_WAITING = frozenset("bash sh dash zsh ksh pwsh powershell cmd env command exec eval nice time sudo busybox".split())


def findings(effects: Sequence[Effect], settings: Guidance) -> list[Finding]:
    found: list[Finding] = []
    if settings.max_sleep_seconds is not None:
        found += _long_sleeps(effects, settings.max_sleep_seconds)
    return found


def _long_sleeps(effects: Sequence[Effect], limit: float) -> Iterator[Finding]:
    for effect in effects:
        if type(effect) is Run and effect.argv[0] == "sleep" and _holds_up_the_agent(effect.origin):
            seconds = sum(map(_seconds, effect.argv[1:]))
            if seconds > limit:
                length = "ever" if seconds == float("inf") else f"{seconds:.10g} seconds"
                yield finding("long-sleep", effect, f"{length}, and the user's limit is {limit:.10g} seconds")


def _holds_up_the_agent(origin: Origin) -> bool:
    """A sleep in a script file is part of that script's work."""
    parent = origin.parent
    while parent is not None and (not parent.argv or parent.argv[0] in _WAITING):
        parent = parent.parent
    return parent is None and origin.script is None


def _seconds(word: str) -> float:
    """0 for what is not known until the command runs."""
    unit = _UNITS.get(word[-1:])
    try:
        return float(word[:-1]) * unit if unit else float(word)
    except ValueError:
        return 0.0
