"""Transcripts in the shape that the hosts write, with calls of a test's choosing. None of them is ever run."""

import json
import uuid
from datetime import UTC, datetime

from tests.support.command_line import invoke

START = datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp()


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def claude_rows(cwd, calls, *, session="session", start=START, step=1, output="ok"):
    """A call is a shell command, or a tool's name and input."""
    for number, call in enumerate(calls):
        name, arguments = ("Bash", {"command": call}) if isinstance(call, str) else call
        id = f"toolu_{number}"
        common = {"cwd": str(cwd), "sessionId": session, "timestamp": stamp(start + number * step)}
        blocks = {
            "assistant": {"type": "tool_use", "id": id, "name": name, "input": arguments},
            "user": {"type": "tool_result", "tool_use_id": id, "content": output},
        }
        for role, block in blocks.items():
            yield {"type": role, "uuid": str(uuid.uuid4()), "message": {"role": role, "content": [block]}, **common}


def claude_history(home, cwd, calls, *, session="session", **options):
    rows = claude_rows(cwd, calls, session=session, **options)
    return write_rows(home / f".claude/projects/project/{session}.jsonl", rows)


def codex_rows(cwd, items, *, session="thread", turn=None):
    """An item is a `response_item`'s payload, or a whole row."""
    yield {"type": "session_meta", "timestamp": stamp(START), "payload": {"id": session, "cwd": str(cwd)}}
    yield {"type": "turn_context", "payload": {"turn_id": session, "cwd": str(cwd), **(turn or {})}}
    for number, item in enumerate(items):
        row = item if "payload" in item else {"type": "response_item", "payload": {"call_id": f"c{number}", **item}}
        yield {"timestamp": stamp(START + number), **row}


def codex_call(name, **arguments):
    return {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}


def codex_script(source):
    return {"type": "custom_tool_call", "name": "exec", "input": source}


def replayed(*arguments):
    """Each call, as `replay --list --json` gives it."""
    result = invoke("replay", "--list", "--json", *arguments)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def summary(*arguments):
    result = invoke("replay", "--json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)
