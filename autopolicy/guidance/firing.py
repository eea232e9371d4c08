"""Turning the reminders that are due into a step's message."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence

from autopolicy.guidance import state
from autopolicy.guidance.message import Message
from autopolicy.guidance.reminder import Reminder
from autopolicy.guidance.reminders import reminders_of
from autopolicy.guidance.steps import Step
from autopolicy.guidance.triggers import Progress, Sighting, sightings
from autopolicy.session import Session
from autopolicy.session.store import BRIEF_WAIT, digest


def remind(message: Message, session: Session, subagent: str | None, step: Step, env: Mapping[str, str]) -> None:
    """Each subagent has a progress of its own, so that its calls neither trip nor calm another's guards."""
    home = session.engine.facts.home
    sighted = sightings(reminders_of(home).triggers(), step, session.engine.workspace, session.id)
    if not sighted:
        return
    agent = digest(session.host, session.id, subagent)
    with state.state_of(home).transaction(wait=BRIEF_WAIT) as database:
        progress = state.load_progress(database, agent)
        state.count_firings(database, fire(message, progress, step, sighted, env))
        state.save_progress(database, agent, progress)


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
        parts.append(f"(For the whole note, run `{_program(env)} remind show {reminder.id}`.)")
    return " ".join(filter(None, parts))


def _program(env: Mapping[str, str]) -> str:
    """Our command as the agent's shell can find it: an installation's folder need not be on the host's PATH."""
    import shlex
    import shutil

    if shutil.which("autopolicy", path=env.get("PATH", "")):
        return "autopolicy"
    folder = os.path.dirname(sys.executable)
    found = shutil.which("autopolicy", path=f"{folder}{os.pathsep}{folder}/Scripts")
    return shlex.quote(found.replace(os.sep, "/")) if found else "autopolicy"
