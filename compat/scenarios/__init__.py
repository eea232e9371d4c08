"""Importing a module adds its scenarios. They share a host and a home, but each has its own session and files."""

from compat.scenario import SCENARIOS
from compat.scenarios import everyday, hard_denies, outages, review, sandbox

__all__ = ["SCENARIOS", "everyday", "hard_denies", "outages", "review", "sandbox"]
