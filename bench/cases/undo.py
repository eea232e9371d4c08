"""Undo: what a copy adds to a losing call, and how copying and restoring grow, beside `cp -a`."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from autopolicy import Engine, ToolCall
from autopolicy.session.undo.restoring import Restoration
from autopolicy.session.undo.vault import MEGABYTE, vault_of
from bench.harness import Bench, in_turns, report


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    session = engine.session("bench")

    def decide(command: str) -> None:
        outcome = session.decide(ToolCall.shell(command, id="1"))
        assert "cannot be undone" not in outcome.reason, outcome.reason

    for command in ("rm README.md", "rm notes.txt", "git reset --hard", "git stash drop"):
        print(f" {command}")
        contenders = {"rules alone": lambda command: engine.decide(ToolCall.shell(command)), "session": decide}
        report(in_turns(contenders, [command] * (10 if bench.quick else 40)))

    def compare(folder: Path, files: int, size: int) -> None:
        def fill() -> None:  # New content each time, which nothing stored before can stand for.
            for number in range(files):
                path = folder / str(number // 100) / str(number)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(os.urandom(size))

        def plain(_: object) -> float:
            fill()
            shutil.rmtree(bench.home / "plain", ignore_errors=True)
            return _timed(lambda: subprocess.run(["cp", "-a", folder, bench.home / "plain"], check=True))

        def keep(_: object) -> float:
            fill()
            return _timed(lambda: decide(f"rm -r {folder}"))

        def restore(_: object) -> float:
            keep(None)
            shutil.rmtree(folder)
            copy = vault_of(engine.facts.home).copies()[0]
            return _timed(lambda: Restoration(copy, engine.facts).restore(engine.policy().undo))

        print(f" {files:,} files of {size:,} bytes")
        report(in_turns({"cp -a": plain, "decide and copy": keep, "restore": restore}, range(3)))

    scale = 10 if bench.quick else 1
    compare(bench.project / "many", 10_000 // scale, 2_000)
    compare(bench.project / "large", 1, 200 // scale * MEGABYTE)


def _timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
