"""Finding what the human typed in a Claude Code transcript whose only prompt is its first row."""

import json
from collections.abc import Callable

from autopolicy.hosts.claude_code.authority import user_messages
from bench.harness import Bench


def run(bench: Bench) -> None:
    def prepare(megabytes: int) -> Callable[[], object]:
        prompt = {"type": "user", "origin": {"kind": "human"}, "message": {"content": "tidy up"}}
        result = {"type": "user", "message": {"content": [{"type": "tool_result", "content": "x" * 900}]}}
        path = bench.home / f"transcript-{megabytes}.jsonl"
        path.write_text(json.dumps(prompt) + "\n" + (json.dumps(result) + "\n") * (1000 * megabytes))
        return lambda: f"{len(user_messages(str(path), None))} found"

    bench.scaling("a transcript of {} MB", 50, prepare)
