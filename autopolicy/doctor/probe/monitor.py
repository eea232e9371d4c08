"""Waiting on what the host and the fixture model do, without polling."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

PATIENCE = 120.0  # seconds; only a fault waits this long


class ProbeError(Exception):
    """The host did not do what any working host does."""


class Monitor:
    """One lock over the state that the host's reader and the model's server change."""

    def __init__(self) -> None:
        self._condition = threading.Condition()

    @contextmanager
    def change(self) -> Iterator[None]:
        with self._condition:
            yield
            self._condition.notify_all()

    def holds(self, probe: Callable[[], object], seconds: float) -> bool:
        with self._condition:
            return bool(self._condition.wait_for(probe, seconds))

    def wait(self, probe: Callable[[], T | None], what: str, seconds: float = PATIENCE) -> T:
        with self._condition:
            found = self._condition.wait_for(probe, seconds)
        if not found:
            raise ProbeError(f"Waited {seconds:.0f} s for {what}.")
        return found
