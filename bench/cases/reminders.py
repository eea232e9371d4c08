"""What reminders add to a prompt and to a tool call's result, in a running server and in a hook with no server."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable

from autopolicy.guidance.reminder import Reminder
from autopolicy.guidance.reminders import Reminders
from autopolicy.hosts.dispatch import answer_hook
from bench.harness import Bench, in_turns, report

SIZES = (0, 10, 100, 1000)
PROMPT = "Please look at why the build fails on the main branch, fix it, and tell me what you changed. " * 3
COLD = """import sys
from autopolicy.hosts.dispatch import answer_hook
sys.exit(answer_hook("claude-code", sys.stdin.buffer.read(), {}, None)[0])"""


def run(bench: Bench) -> None:
    homes = {f"{size:,} reminders": _home_with(bench, size) for size in SIZES}
    time.sleep(2)  # A file that has only just changed is read again each time.
    common = {"session_id": "bench", "cwd": str(bench.project)}
    commands = bench.commands[: 100 if bench.quick else 500]
    prompts = [{"hook_event_name": "UserPromptSubmit", "prompt": PROMPT} for _ in commands]
    results = [
        {"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
        for command in commands
    ]
    try:
        for title, events, hook in (
            ("a prompt, warm", prompts, _warm),
            ("a call's result, warm", results, _warm),
            ("a call's result, no server", results[: 4 if bench.quick else 12], _cold),
        ):
            payloads = [json.dumps(common | event).encode() for event in events]
            contenders = {name: hook(home) for name, home in homes.items()}
            in_turns(contenders, payloads[:1])
            print(f"  {title}")
            report(in_turns(contenders, payloads, turn=max(len(payloads) // 10, 1)))
    finally:
        os.environ["HOME"] = str(bench.home)


def _home_with(bench: Bench, size: int) -> str:
    """Of each ten: six keywords and a pattern for prompts, a text and a pattern for calls, and a guard."""
    home = bench.home / f"with-{size}"
    home.mkdir()
    reminders = []
    for number in range(0, size, 10):
        reminders += [Reminder(keywords=[f"topic{number + step}"]) for step in range(6)]
        reminders += [
            Reminder(regex=[rf"ticket-{number}\b"]),
            Reminder(kind="call", tools=["shell"], contains=[f"--flag-{number}"]),
            Reminder(kind="call", regex=[rf"host{number}\.[a-z]+"]),
            Reminder(kind="guard", any_of=["edit"], none_of=[f"tool{number}"], cooldown=24),
        ]
    if reminders:
        Reminders(str(home)).add(*(reminder._replace(text="Some advice.") for reminder in reminders))
    return str(home)


def _warm(home: str) -> Callable[[bytes], float]:
    def call(payload: bytes) -> float:
        os.environ["HOME"] = home
        started = time.perf_counter()
        reply = answer_hook("claude-code", payload, {}, None)
        seconds = time.perf_counter() - started
        if reply != b"\0":
            raise RuntimeError(f"nothing should fire or fail: {reply!r}")
        return seconds

    return call


def _cold(home: str) -> Callable[[bytes], object]:
    environment = {**os.environ, "HOME": home}
    return lambda payload: subprocess.run([sys.executable, "-c", COLD], input=payload, env=environment, check=True)
