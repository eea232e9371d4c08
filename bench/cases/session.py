"""What the session adds to the rules: the store, the log, the redactor and the search for a call's new files."""

from collections.abc import Callable

from autopolicy import Engine, ToolCall
from autopolicy.review import redact
from autopolicy.session import Ending
from bench.harness import Bench, in_turns, report

# Texts that make a careless pattern quadratic.
REPEATS = ("password", "sk-", "eyJ", "key=", "token=a()", "://a:", "-----BEGIN A-----", "zip ", '\\"', "a")


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    session = engine.session("bench")

    def decide(command: str) -> None:
        session.decide(ToolCall.shell(command, id="1"))

    def decide_and_settle(command: str) -> None:
        decide(command)
        session.settle(ToolCall.shell(command, id="1"), Ending.RAN)

    commands = bench.commands[: 500 if bench.quick else None]
    warm_up = len(commands) // 10
    contenders: dict[str, Callable[[str], object]] = {
        "rules alone": lambda command: engine.decide(ToolCall.shell(command)),
        "redactor alone": redact,
        "session": decide,
        "session and settling": decide_and_settle,
    }
    in_turns(contenders, commands[:warm_up])
    report(in_turns(contenders, commands[warm_up:], turn=20), tail=True)

    def redacting(size: int) -> Callable[[], object]:
        texts = [text * (size // len(text)) for text in REPEATS]
        return lambda: f"{sum(len(redact(text)) for text in texts):,} characters out"

    def building(files: int) -> Callable[[], object]:
        workspace = bench.home / f"files-{files}"
        for number in range(files):
            folder = workspace / f"package{number // 1000}/module{number // 50}"
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"file{number}.py").touch()
        builder, call = Engine(workspace).session(f"files-{files}"), ToolCall.shell("some-builder", sandboxed=True)

        def build() -> str:
            outcome = builder.decide(call)
            (workspace / f"output{len(list(workspace.glob('output*')))}").touch()
            builder.settle(call)
            return str(outcome.verdict)

        return build

    bench.scaling("redacting hostile text, characters each", 100_000, redacting)
    bench.scaling("tracking a build's new files, files in the workspace", 100_000, building)
