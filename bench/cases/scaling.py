"""Large inputs to one decision, each beside a tenth of itself."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from autopolicy import Engine, ToolCall
from autopolicy.review.redaction import redact
from bench.harness import Bench
from tests.support.project import write_files

CALLS: dict[str, tuple[int, Callable[[int], ToolCall]]] = {
    "bash, {:,} commands": (
        10_000,
        lambda n: ToolCall.shell("".join(f"grep -n x{i} a.txt | head\n" for i in range(n // 2))),
    ),
    "bash, {:,} files written": (1000, lambda n: ToolCall.shell("".join(f"echo {i} > out{i}.txt\n" for i in range(n)))),
    "a heredoc of {:,} bytes": (
        1_040_000,
        lambda n: ToolCall.shell("cat > out.txt <<'EOF'\n" + "a line of some text\n" * (n // 20) + "EOF\n"),
    ),
    "PowerShell, {:,} commands": (
        2000,
        lambda n: ToolCall.shell(
            "".join(f"Get-Content a{i}.txt | Select-Object -First 5\n" for i in range(n // 2)), "pwsh"
        ),
    ),
    "a patch of {:,} files": (
        1000,
        lambda n: ToolCall.patch(
            "*** Begin Patch\n" + "".join(f"*** Add File: new/{i}.txt\n+text\n" for i in range(n)) + "*** End Patch\n"
        ),
    ),
}


def run(bench: Bench) -> None:
    engine = Engine(bench.project)
    for label, (size, make_call) in CALLS.items():
        bench.scaling(label, size, lambda n, make_call=make_call: _deciding(engine, make_call(n)))
    bench.scaling("a policy of {:,} rules", 1000, lambda n: _with_rules(bench.home / f"rules{n}", n))
    bench.scaling("redacting {:,} bytes", 1_000_000, _redacting)
    bench.scaling("rm -r in a repository of {:,} files", 100_000, lambda n: _deleting(bench.home / f"files{n}", n))


def _deciding(engine: Engine, call: ToolCall) -> Callable[[], str]:
    def decide() -> str:
        decision = engine.decide(call)
        return f"{decision.verdict} [{decision.rule}]"

    return decide


def _with_rules(workspace: Path, count: int) -> Callable[[], str]:
    subjects = ['command = "tool{} deploy"', 'path = "private{}/**"', 'host = "*.site{}.example"']
    rules = [f'[[rules]]\n{subjects[number % 3].format(number)}\nverdict = "deny"\n' for number in range(count)]
    write_files(workspace, {".autopolicy.toml": "".join(rules)})
    return _deciding(Engine(workspace), ToolCall.shell("cat a.txt | sort > b.txt"))


def _redacting(size: int) -> Callable[[], None]:
    line = "curl -H 'Authorization: Bearer abcdef0123456789' https://example.com/a/b && git status --short\n"
    text = line * (size // len(line))

    def redact_text() -> None:
        redact(text)

    return redact_text


def build_repository(workspace: Path, count: int) -> None:
    write_files(workspace, {f"src/{number // 100}/{number}.txt": "text\n" for number in range(count)})
    for arguments in (["init"], ["add", "."], ["-c", "gc.auto=0", "commit", "--message=All"]):
        subprocess.run(["git", *arguments], cwd=workspace, check=True, capture_output=True)


def _deleting(workspace: Path, count: int) -> Callable[[], str]:
    build_repository(workspace, count)
    return _deciding(Engine(workspace), ToolCall.shell("rm -r src"))
