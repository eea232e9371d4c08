"""The other tools, called through their own interfaces with their default settings."""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.harness import BIN

NAH = "nah 0.11.0"
SAFETY_NET = "cc-safety-net 2.4.5"
_NODE_FOLDER = Path(__file__).resolve().parents[1] / ".cache/bench/node"

# Node times each call itself, so that the pipe does not count against it.
_SAFETY_NET_LOOP = """
import { checkCommand } from "cc-safety-net/api";
import { createInterface } from "node:readline";
for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line), started = process.hrtime.bigint();
  checkCommand(call);
  console.log(Number(process.hrtime.bigint() - started) / 1e9);
}
"""


def nah_library() -> Callable[[str], object]:
    from nah.hook import handle_bash

    return lambda command: handle_bash({"command": command})


@contextmanager
def libraries(project: Path) -> Iterator[dict[str, Callable[[str], object]]]:
    if not _has_safety_net():
        yield {NAH: nah_library()}
        return
    argv = ["node", "--input-type=module", "--eval", _SAFETY_NET_LOOP]
    with subprocess.Popen(argv, cwd=_NODE_FOLDER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as node:

        def safety_net(command: str) -> float:
            assert node.stdin and node.stdout
            print(json.dumps({"command": command, "cwd": str(project)}), file=node.stdin, flush=True)
            return float(node.stdout.readline())

        yield {NAH: nah_library(), SAFETY_NET: safety_net}


def hooks() -> dict[str, list[str]]:
    """Each one's PreToolUse hook for Claude Code."""
    found = {NAH: [str(BIN / "nah"), "_claude-hook"]}
    if _has_safety_net():
        found[SAFETY_NET] = [str(_NODE_FOLDER / "node_modules/.bin/cc-safety-net"), "hook", "--coding-cli"]
    return found


def _has_safety_net() -> bool:
    if shutil.which("node") and (_NODE_FOLDER / "node_modules/cc-safety-net").is_dir():
        return True
    print(f"  {SAFETY_NET} is skipped: it needs node and npm")
    return False
