"""Importing a module adds its scenarios. They share a host and a home, but each has its own session and files."""

from compat.scenario import SCENARIOS
from compat.scenarios import (
    doctor,
    everyday,
    guidance,
    hard_denies,
    live_nudges,
    outages,
    plugins,
    replay,
    review,
    sandbox,
    undo,
)

__all__ = [
    "SCENARIOS",
    "doctor",
    "everyday",
    "guidance",
    "hard_denies",
    "live_nudges",
    "outages",
    "plugins",
    "replay",
    "review",
    "sandbox",
    "undo",
]
