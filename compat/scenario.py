"""A scenario is a function that plays one story on any host, and checks files and what the model received."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from autopolicy.doctor.compatibility import Capability, Target
from autopolicy.doctor.probe import Outcome
from compat.machine import Machine

Story: TypeAlias = Callable[[Machine], None]


class Failure(Exception):
    """The product did not do what the scenario expects."""


class Scenario(NamedTuple):
    name: str
    claim: str
    needs: tuple[Capability, ...]
    play: Story
    stops_host: bool  # Such a scenario runs last, which saves starting the host again.

    def why_not(self, target: Target) -> str | None:
        return next(filter(None, map(target.why_not, self.needs)), None)


SCENARIOS: dict[str, Scenario] = {}


def scenario(*needs: Capability, stops_host: bool = False) -> Callable[[Story], Story]:
    """Add a function to the matrix. Its docstring is what a pass shows."""

    def add(story: Story) -> Story:
        name = story.__name__.replace("_", "-")
        assert story.__doc__
        SCENARIOS[name] = Scenario(name, story.__doc__, needs, story, stops_host)
        return story

    return add


def expect(condition: object, claim: str, outcome: Outcome | None = None) -> None:
    if not condition:
        seen = f" Prompts: {outcome.prompts}. The model was told: {outcome.result!r:.600}" if outcome else ""
        raise Failure(f"Expected that {claim}.{seen}")


def told(outcome: Outcome, text: str) -> bool:
    return text in (outcome.result or "")
