"""Turning the reminders that are due into a step's message."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache

from autopolicy.guidance import state
from autopolicy.guidance.message import Message
from autopolicy.guidance.reminder import Reminder
from autopolicy.guidance.reminders import reminders_of
from autopolicy.guidance.steps import Step
from autopolicy.guidance.triggers import Progress, Sighting
from autopolicy.session import Session
from autopolicy.session.store import BRIEF_WAIT, StoreError, digest


def remind(message: Message, session: Session, subagent: str | None, step: Step, env: Mapping[str, str]) -> None:
    """Each subagent has a progress of its own, so that its calls neither trip nor calm another's guards."""
    home, scope = session.engine.facts.home, (session.engine.workspace, session.id)
    triggers = reminders_of(home).triggers()
    sighted = triggers.sight(step, *scope)
    if not (sighted or (step.kind == "call" and triggers.count_calls_in(*scope))):
        return
    agent = digest(session.host, session.id, subagent)
    try:
        with state.state_of(home).transaction(wait=BRIEF_WAIT) as database:
            progress = state.load_progress(database, agent)
            state.count_firings(database, fire(message, progress, step, sighted, env))
            progress.marks = {key: marks for key, marks in progress.marks.items() if key in triggers.keys}
            state.save_progress(database, agent, progress)
    except StoreError:  # Those that need no memory can still go out.
        fire(message, Progress(), step, [sighting for sighting in sighted if not sighting[0].has_marks], env)


def fire(
    message: Message, progress: Progress, step: Step, sighted: Sequence[Sighting], env: Mapping[str, str]
) -> list[int]:
    """Gives the ids of those that went into the message. One that does not fit has not fired."""
    fired = []
    for trigger in progress.advance(step, sighted):
        if message.add(wording(trigger.reminder, env)):
            progress.fired(trigger)
            fired.append(trigger.reminder.id)
    return fired


def wording(reminder: Reminder, env: Mapping[str, str]) -> str:
    """What the agent is told."""
    parts = [reminder.fragment if reminder.note else reminder.text]
    if reminder.skill:
        parts.append(f"(Load the skill `{reminder.skill}`.)")
    if reminder.note:
        parts.append(f"(For the whole note, run `{_program(env.get('PATH', ''))} remind show {reminder.id}`.)")
    return " ".join(filter(None, parts))


@lru_cache(maxsize=8)
def _program(path: str) -> str:
    """Our command as the agent's shell can find it: an installation's folder need not be on the host's PATH."""
    import shlex
    import shutil

    if shutil.which("autopolicy", path=path):
        return "autopolicy"
    folder = os.path.dirname(sys.executable)
    found = shutil.which("autopolicy", path=f"{folder}{os.pathsep}{folder}/Scripts")
    return shlex.quote(found.replace(os.sep, "/")) if found else "autopolicy"
