"""A reminder: when it fires, where, and what it says."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from autopolicy.facts import paths
from autopolicy.guidance import GuidanceError
from autopolicy.guidance.matching import folded, matched_form, searcher
from autopolicy.guidance.message import cleaned

MAX_TEXT = 2_000
MAX_NOTE = 100_000
MAX_FRAGMENT = 160
GUARD_WINDOW = 20
GUARD_COOLDOWN = 24

Kind: TypeAlias = Literal["prompt", "call", "session-start", "guard"]

MATCHERS = ("keywords", "exact", "contains", "regex")
CONDITIONS = ("none_of", "any_of", "arguments", "no_todo", "unwatched_job")


class Reminder(NamedTuple):
    id: int = 0
    epoch: int = 0  # Sessions forget what they knew of a reminder when this changes.
    kind: Kind = "prompt"
    enabled: bool = True

    text: str = ""
    skill: str = ""
    note: str = ""  # makes it a door, whose fragment is `text`, or else the note's first line

    project: str = ""
    session: str = ""

    # For a prompt or a call: any one of the matchers, in a call to any one of `tools`.
    keywords: Sequence[str] = ()
    exact: Sequence[str] = ()
    contains: Sequence[str] = ()
    regex: Sequence[str] = ()
    tools: Sequence[str] = ()

    # For a guard: every condition that is given. The first three are about the `last` calls.
    none_of: Sequence[str] = ()
    any_of: Sequence[str] = ()
    arguments: str = ""
    no_todo: int = 0
    unwatched_job: int = 0
    last: int = GUARD_WINDOW
    backoff: int = 16

    cooldown: int = 0  # in tool calls

    def applies_in(self, workspace: str, session: str) -> bool:
        return (
            self.enabled
            and (not self.session or self.session == session)
            and (not self.project or paths.is_within(workspace, self.project))
        )

    @property
    def fragment(self) -> str:
        line = cleaned(self.text or self.note).partition("\n")[0].lstrip("# ")
        return line if len(line) <= MAX_FRAGMENT else line[: MAX_FRAGMENT - 1] + "…"


def check(reminder: Reminder) -> list[str]:
    """Raises for a reminder that could never fire or says nothing. Returns warnings."""
    _check_content(reminder)
    if reminder.kind == "prompt" and not any(getattr(reminder, field) for field in MATCHERS):
        raise GuidanceError("It has no trigger. Give one, such as --keyword WORD or --session-start.")
    if reminder.kind == "call" and not any(getattr(reminder, field) for field in (*MATCHERS, "tools")):
        raise GuidanceError("It has no trigger. Give --tool, or a match such as --contains TEXT.")
    if reminder.kind == "guard" and not any(getattr(reminder, field) for field in CONDITIONS):
        raise GuidanceError("The guard has no condition. Give one, such as --none-of TOOL.")
    if reminder.any_of and {*map(str.lower, reminder.any_of)} <= {*map(str.lower, reminder.none_of)}:
        raise GuidanceError("--any-of and --none-of name the same tools, so the guard could never fire.")
    if not all(text.strip() for text in (*reminder.exact, *reminder.contains, *reminder.regex)):
        raise GuidanceError("One of the triggers is empty.")
    if not all(tool.strip() for tool in (*reminder.tools, *reminder.none_of, *reminder.any_of)):
        raise GuidanceError("One of the tools' names is empty.")
    for pattern in filter(None, (*reminder.regex, reminder.arguments)):
        searcher(pattern)
    return list(filter(None, map(_check_phrase, reminder.keywords)))


def _check_content(reminder: Reminder) -> None:
    if not any(map(cleaned, (reminder.text, reminder.skill, reminder.note))):
        raise GuidanceError("It says nothing. Give --text, --skill or --note.")
    if len(reminder.text) > MAX_TEXT:
        raise GuidanceError(f"The text is longer than {MAX_TEXT:,} characters. Give it as a --note instead.")
    if len(reminder.note) > MAX_NOTE:
        raise GuidanceError(f"The note is longer than {MAX_NOTE:,} characters.")
    if reminder.note and reminder.text and reminder.fragment != cleaned(reminder.text).lstrip("# "):
        raise GuidanceError(f"A door's text is its fragment: one line of at most {MAX_FRAGMENT} characters.")
    if reminder.skill and not re.fullmatch(r"[\w.:/@-]{1,128}", reminder.skill):
        raise GuidanceError(f"`{reminder.skill}` is no skill's name. Write it like `release-notes`.")


def _check_phrase(phrase: str) -> str | None:
    form = matched_form(phrase)
    kept = form.replace(" ", "")
    if not any(map(str.isalnum, kept)):
        raise GuidanceError(f"The keyword `{phrase}` has no letter or digit, so it could never fire. Use --contains.")
    if len(kept) <= 2 and kept != "".join(folded(phrase).split()):
        return f"`{phrase}` matches as `{form}`, so it will fire often. --contains keeps the symbols."
    return None
