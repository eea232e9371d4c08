"""The text that joins a reply for the agent to read. It is advice: it never changes a verdict or blocks an event.

A tool call is one step, and its advice goes out once: with its result, or with our denial. Context that is given before
a call reaches no model sooner, and some hosts drop it.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from autopolicy.call import Shell, ToolCall
from autopolicy.facts.locations import nudge_bell, reminders_file
from autopolicy.hosts.adapter import Request
from autopolicy.session import Session

if TYPE_CHECKING:
    from autopolicy.guidance.message import Message
    from autopolicy.guidance.nudges import Delivery


class Moment(NamedTuple):
    kind: Literal["session-start", "prompt", "call"]
    session: Session
    request: Request
    text: str = ""  # the prompt, or the tool's output
    call: ToolCall | None = None
    is_heard: bool = True  # False where the host would drop the reply's context

    @property
    def subagent(self) -> str | None:
        """Codex also reports the prompt that a model wrote for its subagent."""
        subagent = self.call.subagent if self.call else self.request.event.get("agent_id")
        return subagent if subagent and isinstance(subagent, str) else None


def context_for(moment: Moment) -> str:
    """While nothing is set up, this costs two look-ups of a file, and no import."""
    texts = []
    if moment.kind == "session-start":
        texts.append(moment.session.start())
    with suppress(Exception):
        if sources := _sources(moment):
            from autopolicy.guidance.message import Message

            message = Message()
            for source in sources:
                with suppress(Exception):
                    source(message, moment)
            if moment.is_heard:
                texts.append(str(message))
            elif message.texts:
                from autopolicy.guidance import nudges

                nudges.postpone(message, moment.session)
    return "\n\n".join(filter(None, texts))


def nudge_for(session: Session, activity: str) -> Delivery | None:
    """For a plugin that has seen the bell change. It asks once for each of its live root sessions."""
    with suppress(Exception):
        if _exists(nudge_bell(session.engine.facts.home)):
            from autopolicy.guidance import nudges

            return nudges.answer_bell(session, activity, session.engine.policy().guidance.nudge_interrupts)
    return None


def _sources(moment: Moment) -> list[Callable[[Message, Moment], None]]:
    """In the order of their claim to the message's room."""
    home, call = moment.session.engine.facts.home, moment.call
    sources: list[Callable[[Message, Moment], None]] = []
    if moment.is_heard and not moment.subagent and _exists(nudge_bell(home)):
        sources.append(_nudges)
    if call and _is_powershell(call) and (not moment.text.isascii() or "????" in moment.text):
        sources.append(_encoding_hint)
    if _exists(reminders_file(home)):
        sources.append(_reminders)
    return sources


def _exists(path: str) -> bool:
    return os.access(path, os.F_OK)  # Unlike `os.path.exists`, it raises and catches nothing.


def _is_powershell(call: ToolCall) -> bool:
    shell = call.action
    return isinstance(shell, Shell) and (
        shell.dialect == "pwsh" or "powershell" in shell.command or "pwsh" in shell.command
    )


def _nudges(message: Message, moment: Moment) -> None:
    from autopolicy.guidance import nudges

    nudges.take(message, moment.session)


def _encoding_hint(message: Message, moment: Moment) -> None:
    from autopolicy.guidance import garbled

    if moment.session.engine.policy().guidance.encoding_hints and (hint := garbled.hint_for(moment.text)):
        message.add(hint)


def _reminders(message: Message, moment: Moment) -> None:
    from autopolicy.guidance import firing, steps

    call, event = moment.call, moment.request.event
    arguments = event.get("tool_input") or event.get("arguments")  # a hook's name for them, and a plugin's
    step = steps.Step(moment.kind, "" if call else moment.text, call, arguments)
    firing.remind(message, moment.session, moment.subagent, step, moment.request.env)
