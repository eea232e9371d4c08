"""Whether a human is there, and what they typed. The payloads say neither.

A prompt event carries expanded slash commands, attached files and piped input. The host's prompt history, which only
its interactive screen writes, and its command line hold the human's own words.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from autopolicy.hosts.adapter import Request, optional_text
from autopolicy.hosts.gemini.settings import option
from autopolicy.hosts.host_files import files_in, read_text
from autopolicy.hosts.transcripts import dig, rows_backwards

_RECENT = 5  # The history is shared by all sessions in a project.
_WRAPPERS = re.compile(r"(ba|da|z)?sh|pwsh|powershell|cmd|python[\d.]*|autopolicy")
_ATTACHED = "--- Content from referenced files ---"


def command_line(request: Request) -> list[str] | None:
    """The argv of the host that ran the hook, or None if it cannot be found."""
    import psutil

    with suppress(psutil.Error):
        process = psutil.Process(request.parent_pid) if request.parent_pid else None
        while process and _WRAPPERS.fullmatch(process.name().lower().removesuffix(".exe")):
            process = process.parent()
        if process:
            return process.cmdline()
    return None


def typed_part(request: Request, prompt: str) -> str | None:
    """The part of a prompt that the human is known to have typed."""
    spoken = _comparable(prompt.partition(_ATTACHED)[0])
    for _, typed in _history(request):
        if _comparable(typed) == spoken:
            return typed
    for typed in option(command_line(request) or (), "-p", "--prompt"):
        # Piped input and our own guidance come first, with a blank line after them.
        if f"\n\n{spoken}".endswith(f"\n\n{_comparable(typed)}"):
            return typed
    return None


def is_present(request: Request, arguments: list[str]) -> bool:
    """Without the interactive screen, a hook's ask hangs the host."""
    if option(arguments, "-p", "--prompt"):
        return False
    transcript = optional_text(request.event, "transcript_path")
    # After `/clear`, the history goes on under the old session's id.
    return any(
        session == request.event.get("session_id")
        or any(rows_backwards(transcript, json.dumps(typed, ensure_ascii=False).encode(errors="replace")))
        for session, typed in _history(request)
    )


def subagent(request: Request) -> str | None:
    """A subagent's call looks like any other, but its transcript is then newer than the main agent's."""
    transcript = optional_text(request.event, "transcript_path") or ""
    others = files_in(os.path.join(os.path.dirname(transcript), str(request.event.get("session_id"))), ".jsonl")
    with suppress(OSError):
        if others and (newest := max(transcript, *others, key=os.path.getmtime)) != transcript:
            return os.path.basename(newest).removesuffix(".jsonl")
    return None


def _history(request: Request) -> list[tuple[object, str]]:
    """(session id, text), newest first."""
    transcript = optional_text(request.event, "transcript_path")
    with suppress(ValueError):
        entries = transcript and json.loads(read_text(f"{os.path.dirname(os.path.dirname(transcript))}/logs.json"))
        if isinstance(entries, list):
            pairs = [(dig(entry, "sessionId"), dig(entry, "message")) for entry in entries[-_RECENT:]]
            return [(session, typed) for session, typed in reversed(pairs) if isinstance(typed, str)]
    return []


def _comparable(text: str) -> str:
    """The host rewrites the path after an `@`."""
    return re.sub(r"@\S+", "@", text).strip()
