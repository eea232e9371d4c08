"""Large inputs from a host's event to its reply and on to the call's end, with the store, the log and undo on."""

import json
import uuid
from collections.abc import Callable
from pathlib import Path

from bench.cases.scaling import build_repository
from bench.harness import Bench
from tests.support.hosts import Host, captured
from tests.support.project import write_files


def run(bench: Bench) -> None:
    host = Host("codex", bench.home)

    def calling(command: str, tool: str = "Bash", **fields: str) -> Callable[[], str]:
        fields |= {"tool_name": tool, "session_id": uuid.uuid4().hex}

        def call() -> str:
            reply = host.send("PreToolUse", tool_input={"command": command}, **fields)
            host.send("PostToolUse", tool_input={"command": command}, **fields)
            return "stopped" if reply else "allowed"

        return call

    def heredoc(size: int) -> Callable[[], str]:
        return calling("cat > out.txt <<'EOF'\n" + "a line of some text\n" * (size // 20) + "EOF\n")

    def expanding_heredoc(size: int) -> Callable[[], str]:
        return calling("cat > out.txt <<EOF\n" + "a line in $PWD here\n" * (size // 20) + "EOF\n")

    def patch(count: int) -> Callable[[], str]:
        write_files(bench.project, {f"old{count}/{number}.txt": "old\n" for number in range(count // 2)})
        pairs = (
            f"*** Add File: new/{number}.txt\n+text\n*** Update File: old{count}/{number}.txt\n@@\n-old\n+new\n"
            for number in range(count // 2)
        )
        return calling(f"*** Begin Patch\n{''.join(pairs)}*** End Patch\n", "apply_patch")

    def in_repository(command: str) -> Callable[[int], Callable[[], str]]:
        def prepare(count: int) -> Callable[[], str]:
            if not (workspace := bench.home / f"files{count}").exists():
                build_repository(workspace, count)
            return calling(command, cwd=str(workspace))

        return prepare

    def long_turn(megabytes: int) -> Callable[[], str]:
        path = _transcript(bench.home, megabytes)
        call = calling("ls", transcript_path=str(path), tool_use_id="latest")
        item = {"type": "function_call", "name": "exec_command", "call_id": "latest", "arguments": '{"cmd": "ls"}'}

        def record_and_call() -> str:
            with path.open("a") as file:
                print(json.dumps({"type": "response_item", "payload": item}), file=file)
            return call()

        return record_and_call

    bench.scaling("a quoted heredoc of {:,} bytes", 1_040_000, heredoc)
    bench.scaling("an unquoted heredoc of {:,} bytes", 1_040_000, expanding_heredoc)
    bench.scaling("a patch of {:,} files", 1000, patch)
    bench.scaling("a call {} MB into a Codex turn", 50, long_turn)
    for command in ("rm -r src", "rm src/1/100.txt", "git reset --hard", "make", "grep -r a ."):
        bench.scaling(f"{command}, among {{:,}} files", 100_000, in_repository(command))


def _transcript(home: Path, megabytes: int) -> Path:
    """The settings of a turn stand at its start, and each hook needs them."""
    start = "".join(json.dumps(row) + "\n" for row in captured("codex", "transcript", home))
    output = {"type": "response_item", "payload": {"type": "function_call_output", "output": "x" * 900}}
    path = home / f"transcript-{megabytes}.jsonl"
    path.write_text(start + (json.dumps(output) + "\n") * (1000 * megabytes))
    return path
