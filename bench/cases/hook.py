"""The installed Claude Code hook, with the store and the log on: warm, then with no server."""

import json
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path

from autopolicy.facts.locations import state_folder
from autopolicy.hosts.wiring.plan import Site, apply, find_installer
from bench import rivals
from bench.harness import Bench, in_turns, report


def run(bench: Bench) -> None:
    ours = _hook(bench, _install(bench), must_answer=True)
    others = {name: _hook(bench, argv) for name, argv in rivals.hooks().items()}
    count = min(12 if bench.quick else 60, len(bench.commands) // 2)

    in_turns({"autopolicy": ours, **others}, ["true"])
    _wait_for_server(bench)
    ours("true | cat")
    report(in_turns({"autopolicy, warm": ours, **others}, bench.commands[:count]))

    def without_server(command: str) -> float:
        seconds = ours(command)
        bench.stop_server()  # Each such hook starts one, which would compete with the next contender.
        return seconds

    bench.stop_server()
    report(in_turns({"autopolicy, no server": without_server, **others}, bench.commands[count : 2 * count]))


def _install(bench: Bench) -> list[str]:
    """The hook as Claude Code would start it."""
    apply(find_installer("claude-code").install(Site.current()))  # The command would start the machine's own host.
    settings = json.loads((bench.home / ".claude/settings.json").read_bytes())
    hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]
    return [hook["command"], *hook["args"]] if "args" in hook else ["/bin/sh", "-c", hook["command"]]


def _hook(bench: Bench, argv: list[str], *, must_answer: bool = False) -> Callable[[str], float]:
    def call(command: str) -> float:
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "transcript_path": str(bench.home / ".claude/projects/bench.jsonl"),
            "cwd": str(bench.project),
            "permission_mode": "default",
            "tool_name": "Bash",
            "tool_input": {"command": command},
            "tool_use_id": f"toolu_{uuid.uuid4().hex}",
        }
        started = time.perf_counter()
        done = subprocess.run(argv, input=json.dumps(event).encode(), capture_output=True)
        seconds = time.perf_counter() - started
        if done.returncode or (must_answer and b"permissionDecision" not in done.stdout):
            raise RuntimeError(f"{argv} gave no verdict (exit {done.returncode}): {done.stderr.decode()}")
        return seconds

    return call


def _wait_for_server(bench: Bench) -> None:
    deadline = time.monotonic() + 20
    while not any(path.is_socket() for path in Path(state_folder(str(bench.home))).glob("run/*")):
        if time.monotonic() > deadline:
            raise RuntimeError("the server did not start")
        time.sleep(0.05)
