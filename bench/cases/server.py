"""The resident server's memory over 100,000 calls in 1,000 sessions, each call decided and settled."""

import json
import time
from pathlib import Path

import psutil

import autopolicy
from autopolicy.hosts import relay
from bench.harness import Bench
from tests.support.hook_client import Hook


def run(bench: Bench) -> None:
    hook = Hook(Path(autopolicy.__file__).parent, bench.home)
    server = psutil.Process(hook.start_server())
    total, started = 5_000 if bench.quick else 100_000, time.perf_counter()
    for number in range(1, total + 1):
        command = f"{bench.commands[number % len(bench.commands)]}\n# {number}"  # No two are alike.
        fields = {"session_id": f"session-{number // 100}", "tool_use_id": str(number)}
        for name in ("PreToolUse", "PostToolUse"):
            event = hook.host.event(name, tool_input={"command": command}, **fields)
            if not relay.ask_server(str(bench.home), "codex", json.dumps(event).encode()):
                raise RuntimeError(f"the server left after {number:,} calls")
        if number in (1, total // 100, total // 10, total // 2, total):
            held = f"{server.memory_info().rss / 1e6:.0f} MB, {server.num_threads()} threads, {server.num_fds()} files"
            print(f"  after {number:>7,} calls   {held}   {time.perf_counter() - started:.0f} s", flush=True)
