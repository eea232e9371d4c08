"""One decision in process. Each command is seen once, after a warm-up on the tests' own commands.

The warm-up takes one-off loading out of every contender's figures. The hook with no server pays for all of ours.
"""

import tomllib
from pathlib import Path

from autopolicy import Engine, ToolCall
from bench import rivals
from bench.harness import Bench, in_turns, report

_TABLES = Path(__file__).resolve().parents[2] / "fixtures/bash-verdicts.toml"


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    commands = bench.commands[: 500 if bench.quick else None]
    topics = tomllib.loads(_TABLES.read_text(encoding="utf-8")).values()
    warm_up = {command for topic in topics for table in topic.values() for command in table} - set(commands)
    faults = []

    def ours(command: str) -> None:
        if engine.decide(ToolCall.shell(command)).rule == "internal-error":
            faults.append(command)

    with rivals.libraries(bench.project) as others:
        contenders = {"autopolicy": ours, **others}
        first = len(commands) // 10
        in_turns(contenders, [*sorted(warm_up), *commands[:first]], turn=200)
        report(in_turns(contenders, commands[first:], turn=200), tail=True)
    if faults:
        raise RuntimeError(f"{len(faults)} decisions ended early in an internal error, such as for {faults[0]!r}")
