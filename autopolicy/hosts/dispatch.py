"""The boundary between a host and the engine: the one place where our own faults are caught, and never allow."""

from __future__ import annotations

import json
from collections.abc import Mapping

from autopolicy.hosts.adapter import MAX_EVENT_BYTES, BadEvent, Json, LostMessage, Request, UnclearCall, find_adapter

BLOCK = 2  # With text on stderr, this exit status stops the call in every host that runs hook commands.


def answer(request: Request) -> Json | None:
    """Raises BadEvent only for an event of which the adapter cannot even tell the kind."""
    adapter = find_adapter(request.host)
    try:
        return adapter.answer(request)
    except Exception as error:
        return adapter.refuse(request.event, describe_fault(error))


def answer_hook(host: str, payload: bytes, env: Mapping[str, str], parent_pid: int | None) -> bytes:
    """For the bytes on a hook's standard input: its exit status as one byte, then the text that it prints."""
    try:
        reply = answer(Request(host, parse_object(payload), env, parent_pid))
    except Exception as error:
        return bytes([BLOCK]) + f"{describe_fault(error)}\n".encode(errors="replace")
    return b"\0" + (encode(reply) if reply else b"")


def parse_object(payload: bytes) -> Json:
    if len(payload) > MAX_EVENT_BYTES:
        raise BadEvent(f"it is larger than the limit of {MAX_EVENT_BYTES >> 20} MiB")
    try:
        value = json.loads(payload)
    except (ValueError, RecursionError) as error:
        raise BadEvent(f"it is not valid JSON ({error})") from None
    if not isinstance(value, dict):
        raise BadEvent("it is not a JSON object")
    return value


def encode(message: Json) -> bytes:
    """One line of ASCII. Lone surrogates are replaced: a strict host throws such a reply away, and runs the call."""
    line = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    return (line if line.isascii() else json.dumps(json.loads(line)).encode()) + b"\n"


def describe_fault(error: Exception) -> str:
    if isinstance(error, UnclearCall):
        return f"autopolicy cannot tell what this call would do. {error}"
    if isinstance(error, LostMessage):
        return "autopolicy can write to no folder, so no later review will know of this message. Start a new session."
    if isinstance(error, BadEvent):
        return f"autopolicy could not read the host's event: {error}."
    from autopolicy.hosts.faults import report

    return report(error)
