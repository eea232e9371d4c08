"""A scratch home and repository, and timing in turns, so that a busy machine slows all contenders alike."""

import fcntl
import json
import os
import random
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import chdir, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from unittest import mock

from autopolicy.facts.locations import state_folder
from tests.support.project import build_project

T = TypeVar("T")
BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Bench:
    home: Path
    project: Path  # the current folder
    commands: Sequence[str]  # distinct, in a fixed random order; never run
    quick: bool

    def scaling(self, label: str, size: int, prepare: Callable[[int], Callable[[], object]]) -> None:
        """Time what `prepare` returns, for `size` and for a tenth of it. Its result is printed too."""
        size //= 10 if self.quick else 1
        small, large = prepare(size // 10), prepare(size)
        outcome = large()
        small()
        times = in_turns({"small": lambda _: small(), "large": lambda _: large()}, range(3 if self.quick else 5))
        low, high = statistics.median(times["small"]), statistics.median(times["large"])
        print(
            f"  {label.format(size):44}{duration(high):>10}{high / low:7.1f}x a tenth of it   {outcome or ''}".rstrip(),
            flush=True,
        )

    def stop_server(self) -> None:
        """End the server that a hook started in the scratch home."""
        for path in Path(state_folder(str(self.home))).glob("run/*.pid"):
            with path.open() as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:  # Only while the lock is held is the id still the server's.
                    os.kill(int(lock.read()), signal.SIGKILL)
                    fcntl.flock(lock, fcntl.LOCK_EX)


@contextmanager
def scratch_bench(commands: Sequence[str], *, quick: bool) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory(prefix="autopolicy-bench-") as folder:
        home = Path(folder).resolve() / "dev"
        home.mkdir()
        environment = {"HOME": str(home), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "LANG": "C.UTF-8"}
        with mock.patch.dict(os.environ, environment, clear=True):
            bench = Bench(home, build_project(home), commands, quick)
            try:
                with chdir(bench.project):
                    yield bench
            finally:
                bench.stop_server()


def read_commands(path: Path) -> list[str]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    commands = sorted({row["command"] for row in rows if row.get("shell", "bash") == "bash"})
    random.Random(0).shuffle(commands)
    return commands


def in_turns(
    contenders: Mapping[str, Callable[[T], object]], inputs: Sequence[T], turn: int = 1
) -> dict[str, list[float]]:
    """Seconds for each input. Each contender takes `turn` inputs at a time, and who goes first rotates.

    A contender that returns a float has timed itself.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    order = list(contenders)
    for first in range(0, len(inputs), turn):
        for name in order:
            contender, record = contenders[name], times[name].append
            for item in inputs[first : first + turn]:
                started = time.perf_counter()
                result = contender(item)
                elapsed = time.perf_counter() - started
                record(result if type(result) is float else elapsed)
        order.append(order.pop(0))
    return times


def report(times: Mapping[str, Sequence[float]], *, tail: bool = False) -> None:
    """A row for each contender, with its time as a multiple of the first one's."""
    measures: dict[str, Callable[[Sequence[float]], float]] = {"median": statistics.median}
    if tail:
        measures["p99"] = lambda samples: statistics.quantiles(samples, n=100, method="inclusive")[-1]
    ours = next(iter(times.values()))
    for name, samples in times.items():
        cells = [
            f"{label} {duration(measure(samples)):>9} {measure(samples) / measure(ours):5.1f}x"
            for label, measure in measures.items()
        ]
        print(f"  {name:28}{'    '.join(cells)}    n={len(samples):,}", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"
