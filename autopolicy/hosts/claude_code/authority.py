"""What the human typed, from the transcript. The prompt event cannot say: it also fires for text that a model wrote."""

from __future__ import annotations

import re
import time
from itertools import islice

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.transcripts import dig, rows_backwards

RECENT = 20
WAIT_SECONDS = 2.0
_MARKERS = (b'"turnOrigin"', b'"origin"')
# The host wraps what it adds to a message in a tag: an editor's selection, a command's output, a reminder.
_ADDED_BY_THE_HOST = re.compile(r"\s*<(?!command-(?:name|message)>)[a-z]+[-_][a-z_-]+[ >]")


def user_messages(transcript: str | None, prompt_id: str | None) -> list[tuple[str, str]]:
    """(id, text), oldest first. The host writes late, so this waits a moment for the current turn's prompt."""
    give_up = time.monotonic() + WAIT_SECONDS
    while transcript and prompt_id and time.monotonic() < give_up:
        if any(row.get("type") == "user" for row in rows_backwards(transcript, prompt_id.encode(errors="replace"))):
            break
        time.sleep(0.03)
    rows = rows_backwards(transcript, *_MARKERS)
    newest = islice(((str(row.get("uuid")), text) for row in rows if (text := _typed_text(row))), RECENT)
    return list(newest)[::-1]


def _typed_text(row: Json) -> str:
    if any(row.get(mark) for mark in ("isSidechain", "isMeta", "isCompactSummary")):
        return ""
    attachment = row.get("attachment")
    if row.get("type") == "attachment" and dig(attachment, "type") == "queued_command":  # typed during a turn
        is_human = dig(attachment, "origin", "kind") == "human" and not dig(attachment, "isMeta")
        return _text_of(dig(attachment, "prompt")) if is_human else ""
    if row.get("type") != "user" or row.get("promptSource") == "system":
        return ""
    # Whoever runs `claude -p` or drives the SDK is that session's user. Such a prompt has no `origin`.
    # Nor has the output of a `!` command, although its `turnOrigin` is "human".
    is_human = dig(row, "origin", "kind") == "human" if "origin" in row else row.get("turnOrigin") == "sdk"
    return _text_of(dig(row, "message", "content")) if is_human else ""


def _text_of(content: object) -> str:
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    texts = [dig(block, "text") for block in blocks if dig(block, "type") == "text"]
    return "\n".join(text for text in texts if isinstance(text, str) and not _ADDED_BY_THE_HOST.match(text))
