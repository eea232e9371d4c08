"""One decision in process. Each command is seen once, after a warm-up on others."""

from autopolicy import Engine, ToolCall
from bench import rivals
from bench.harness import Bench, in_turns, report


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    commands = bench.commands[: 500 if bench.quick else None]
    warm_up = len(commands) // 10
    faults = []

    def ours(command: str) -> None:
        if engine.decide(ToolCall.shell(command)).rule == "internal-error":
            faults.append(command)

    with rivals.libraries(bench.project) as others:
        contenders = {"autopolicy": ours, **others}
        in_turns(contenders, commands[:warm_up])
        report(in_turns(contenders, commands[warm_up:], turn=20), tail=True)
    if faults:
        raise RuntimeError(f"{len(faults)} decisions ended early in an internal error, such as for {faults[0]!r}")
