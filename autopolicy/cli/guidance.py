"""Showing reminders, and what goes wrong with guidance."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import click

from autopolicy.cli.terminal import visible
from autopolicy.guidance import GuidanceError
from autopolicy.guidance.matching import matched_form
from autopolicy.guidance.reminder import Reminder
from autopolicy.session.store import StoreError


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except (GuidanceError, StoreError) as error:
        raise click.ClickException(visible(str(error).removesuffix(".")) + ".") from None


def when(reminder: Reminder) -> str:
    """Its trigger, pace and scope."""
    parts = [_trigger(reminder)]
    if reminder.cooldown and reminder.kind != "session-start":
        doubles = reminder.kind == "guard" and reminder.backoff > 1
        cap = f", doubling to {reminder.cooldown * reminder.backoff}" * doubles
        parts.append(f"cooldown {reminder.cooldown} calls{cap}")
    parts += [f"in {reminder.project}"] * bool(reminder.project)
    parts += [f"in session {reminder.session}"] * bool(reminder.session)
    return visible("; ".join(parts + ["disabled"] * (not reminder.enabled)))


def what(reminder: Reminder) -> str:
    """The first line of what it says."""
    parts = ["door:" * bool(reminder.note), reminder.fragment, f"(skill {reminder.skill})" * bool(reminder.skill)]
    return visible(" ".join(filter(None, parts)))


def _trigger(reminder: Reminder) -> str:
    if reminder.kind == "session-start":
        return "session start"
    if reminder.kind == "guard":
        return "guard: " + " and ".join(_conditions(reminder))
    matchers = [f"keyword {_keyword(phrase)}" for phrase in reminder.keywords]
    matchers += [f"{name} `{text}`" for name in ("exact", "contains", "regex") for text in getattr(reminder, name)]
    subject = f"call to {_either(reminder.tools)}" if reminder.tools else reminder.kind
    return f"{subject}: {_either(matchers)}" if matchers else subject


def _keyword(phrase: str) -> str:
    form = matched_form(phrase)
    return f"`{phrase}`" if form == phrase else f"`{phrase}` (matches `{form}`)"


def _conditions(guard: Reminder) -> list[str]:
    window = f"in the last {guard.last} calls"
    return [
        text
        for is_given, text in (
            (guard.none_of, f"no {_either(guard.none_of)} {window}"),
            (guard.any_of, f"any {_either(guard.any_of)} {window}"),
            (guard.arguments, f"arguments matching `{guard.arguments}` {window}"),
            (guard.no_todo, f"{guard.no_todo} work calls with no todo list"),
            (guard.unwatched_job, f"a background job unwatched for {guard.unwatched_job} calls"),
        )
        if is_given
    ]


def _either(names: Sequence[str]) -> str:
    return " or ".join(names)
