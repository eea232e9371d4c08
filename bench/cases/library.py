"""One decision in process. Each command is seen once, after a warm-up on the tests' own commands.

The warm-up takes one-off loading out of every contender's figures. The hook with no server pays for all of ours.
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from autopolicy import Engine, ToolCall
from autopolicy.effects.catalog.index import family_files
from bench import rivals
from bench.harness import Bench, in_turns, report

_FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    commands = bench.commands[: 500 if bench.quick else None]
    warm_up = set(_own_commands()) - set(commands)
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


def _own_commands() -> Iterator[str]:
    for path in family_files():
        for table in tomllib.loads(Path(path).read_text(encoding="utf-8")).values():
            yield from table.get("examples", ())
    for topic in tomllib.loads((_FIXTURES / "bash-verdicts.toml").read_text(encoding="utf-8")).values():
        for table in topic.values():
            yield from table
    for case in (_FIXTURES / "code/python.txt").read_text(encoding="utf-8").split("\n=== ")[1:]:
        yield "python3 - <<'END'\n" + case.partition("\n")[2] + "\nEND"
