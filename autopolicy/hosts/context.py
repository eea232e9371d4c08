"""The text that joins a reply for the agent to read. It is advice: it never changes a verdict or blocks an event."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from autopolicy.call import ToolCall
from autopolicy.session import Session


class Moment(NamedTuple):
    kind: Literal["session-start", "prompt", "before-tool", "after-tool"]
    session: Session
    text: str = ""  # the prompt, or the tool's output
    call: ToolCall | None = None


def standing_guidance(moment: Moment) -> str:
    return moment.session.start() if moment.kind == "session-start" else ""


SOURCES: tuple[Callable[[Moment], str], ...] = (standing_guidance,)


def context_for(moment: Moment) -> str:
    texts = []
    for source in SOURCES:
        with suppress(Exception):
            texts.append(source(moment))
    return "\n\n".join(filter(None, texts))
