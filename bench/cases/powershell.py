"""PowerShell and cmd: everyday commands, and large inputs beside a tenth of themselves."""

import tomllib
from collections.abc import Callable
from pathlib import Path

from autopolicy import Engine, ToolCall
from bench.harness import Bench, in_turns, report

TABLE = Path(__file__).resolve().parents[2] / "fixtures/windows-verdicts.toml"

LARGE: dict[str, tuple[str, int, Callable[[int], str]]] = {
    "{:,} cmdlets": ("pwsh", 4000, lambda n: "".join(f"gc a{i}.txt | select -First 5\n" for i in range(n // 2))),
    "{:,} statements": ("pwsh", 2000, lambda n: 'if ($a -gt 1) { "$a of $($b.Count)" }\n' * n),
    "{:,} files written": ("pwsh", 1000, lambda n: "".join(f"Set-Content out{i}.txt {i}\n" for i in range(n))),
    "a here-string of {:,} bytes": ("pwsh", 1_000_000, lambda n: "@'\n" + "some text\n" * (n // 10) + "'@ > out.txt"),
    "{:,} lines of cmd": ("cmd", 4000, lambda n: "".join(f"if exist a{i}.txt type a{i}.txt\n" for i in range(n))),
}


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    table = tomllib.loads(TABLE.read_text(encoding="utf-8"))
    for shell in ("pwsh", "cmd"):
        commands = [command for topic in table[shell].values() for command in topic.get("allow", ())]
        contenders = {f"everyday {shell}": lambda command, shell=shell: engine.decide(ToolCall.shell(command, shell))}
        in_turns(contenders, commands)
        report(in_turns(contenders, commands), tail=True)
    for label, (shell, size, make) in LARGE.items():
        bench.scaling(label, size, lambda n, shell=shell, make=make: _deciding(engine, ToolCall.shell(make(n), shell)))


def _deciding(engine: Engine, call: ToolCall) -> Callable[[], str]:
    return lambda: engine.decide(call).rule
