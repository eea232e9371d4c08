"""Which reminders are due at a step. There is no I/O here, so `remind test` runs the very same code.

It has two phases. `Triggers.sight` reads the step's text, and needs no lock. `Progress` then weighs what was sighted
against a few numbers for each reminder, its marks, which say at which call each thing last happened.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TypeAlias

from autopolicy.guidance.matching import folded, searcher, words_of
from autopolicy.guidance.reminder import Reminder
from autopolicy.guidance.steps import Step

Marks: TypeAlias = dict[str, int]
Sighting: TypeAlias = tuple["Trigger", Collection[str]]

_MATCH = ("match",)
# The steps at which each kind is looked at. A prompt starts a session that was running before the reminder was added.
_STEPS = {
    "prompt": ("prompt",),
    "call": ("call",),
    "session-start": ("session-start", "prompt"),
    "guard": ("prompt", "call"),
}


class Trigger:
    __slots__ = ("_contains", "_exact", "has_marks", "key", "phrases", "reminder")

    def __init__(self, reminder: Reminder) -> None:
        self.reminder = reminder
        self.key = f"{reminder.id}.{reminder.epoch}"
        self.has_marks = reminder.kind in ("guard", "session-start") or reminder.cooldown > 0
        self.phrases = [(words[0], f" {' '.join(words)} ") for words in map(words_of, reminder.keywords) if words]
        self._exact = [folded(text).strip() for text in reminder.exact]
        self._contains = [folded(text) for text in reminder.contains]

    def sight(self, step: Step) -> Collection[str]:
        """The names of what this reminder looks for, and the step has."""
        reminder = self.reminder
        if reminder.kind == "guard":
            return _guard_sights(reminder, step)
        return _MATCH if reminder.kind == "session-start" or (not step.is_notice and self._matches(step)) else ()

    def _matches(self, step: Step) -> bool:
        reminder = self.reminder
        if reminder.tools and not _is_among(step, reminder.tools):
            return False
        for first_word, phrase in self.phrases:
            if first_word in step.words and phrase in step.spaced_words:
                return True
        for text in self._contains:
            if text in step.folded_text:
                return True
        for pattern in reminder.regex:
            if searcher(pattern)(step.text):
                return True
        if self._exact:
            return not step.folded_values.isdisjoint(self._exact)
        return not (self.phrases or self._contains or reminder.regex)


def _is_among(step: Step, tools: Sequence[str]) -> bool:
    return any(
        fnmatchcase(step.tool, tool) if "*" in tool else tool in step.tool_names for tool in map(str.lower, tools)
    )


def _guard_sights(guard: Reminder, step: Step) -> list[str]:
    sights = [f"job {step.job}"] if guard.unwatched_job and step.job else []
    if step.kind == "prompt" and not step.is_notice:
        sights.append("new task")
    if step.kind != "call":
        return sights
    if guard.none_of and _is_among(step, guard.none_of):
        sights.append("none_of")
    if guard.any_of and _is_among(step, guard.any_of):
        sights.append("any_of")
    if guard.arguments and searcher(guard.arguments)(step.text):
        sights.append("arguments")
    if guard.no_todo and "todo" in step.tool_names:
        sights.append("todo")
    elif guard.no_todo and step.is_work:
        sights.append("work")
    return sights


class Triggers:
    """Those with nothing but keywords are found by the step's words, so their number costs nothing."""

    def __init__(self, reminders: Iterable[Reminder] = ()) -> None:
        triggers = [Trigger(reminder) for reminder in reminders]
        self.keys = {trigger.key for trigger in triggers}
        self._paced = [one.reminder for one in triggers if one.reminder.kind == "guard" or one.reminder.cooldown]
        self._scanned: dict[str, list[Trigger]] = {}
        self._by_word: dict[str, dict[str, list[Trigger]]] = {}
        for trigger in triggers:
            reminder = trigger.reminder
            if trigger.phrases and not (reminder.exact or reminder.contains or reminder.regex):
                for first_word, _ in trigger.phrases:
                    self._by_word.setdefault(reminder.kind, {}).setdefault(first_word, []).append(trigger)
            else:
                for kind in _STEPS[reminder.kind]:
                    self._scanned.setdefault(kind, []).append(trigger)

    def sight(self, step: Step, workspace: str, session: str) -> list[Sighting]:
        """Those that match, and the guards, oldest first."""
        candidates = self._scanned.get(step.kind, [])
        if index := self._by_word.get(step.kind):
            candidates = [*candidates, *{trigger for word in index.keys() & step.words for trigger in index[word]}]
        sighted = [
            (trigger, sights)
            for trigger in candidates
            if ((sights := trigger.sight(step)) or trigger.reminder.kind == "guard")
            and trigger.reminder.applies_in(workspace, session)
        ]
        return sorted(sighted, key=lambda sighting: sighting[0].reminder.id)

    def count_calls_in(self, workspace: str, session: str) -> bool:
        return any(reminder.applies_in(workspace, session) for reminder in self._paced)


class Progress:
    """How far one agent has come."""

    def __init__(self, calls: int = 0, marks: dict[str, Marks] | None = None) -> None:
        self.calls = calls
        self.marks = marks or {}

    def advance(self, step: Step, sighted: Sequence[Sighting]) -> list[Trigger]:
        """Take the step, and give what is due. Call `fired` for each of those that is then sent."""
        before = self.calls
        self.calls += step.kind == "call"
        due = []
        for trigger, sights in sighted:
            reminder = trigger.reminder
            marks = self.marks.setdefault(trigger.key, {}) if trigger.has_marks else {}
            if reminder.kind == "guard":
                marks.setdefault("none_of", before)  # Nothing is known of the calls before the guard was added.
                self._mark(marks, sights)
                if step.kind != "call":
                    continue
                if not self._holds(reminder, marks):
                    marks.pop("factor", None)
                    continue
            elif reminder.kind == "session-start" and marks:
                continue
            if "fired" not in marks or self.calls - marks["fired"] >= reminder.cooldown * marks.get("factor", 1):
                due.append(trigger)
        return due

    def fired(self, trigger: Trigger) -> None:
        if trigger.has_marks:
            marks = self.marks[trigger.key]
            marks["fired"] = self.calls
            if trigger.reminder.kind == "guard":
                marks["factor"] = min(marks.get("factor", 0) * 2 or 1, trigger.reminder.backoff)

    def _mark(self, marks: Marks, sights: Collection[str]) -> None:
        for sight in sights:
            if sight == "work":
                marks["work"] = marks.get("work", 0) + 1
            elif sight == "new task":
                marks.pop("work", None)
                marks.pop("todo", None)
            elif sight == "job started":
                marks.setdefault("job", self.calls)
            elif sight == "job watched":
                marks.pop("job", None)
            else:
                marks[sight] = self.calls

    def _holds(self, guard: Reminder, marks: Marks) -> bool:
        def is_recent(sight: str) -> bool:
            return sight in marks and self.calls - marks[sight] < guard.last

        return (
            not (guard.none_of and is_recent("none_of"))
            and (not guard.any_of or is_recent("any_of"))
            and (not guard.arguments or is_recent("arguments"))
            and (not guard.no_todo or ("todo" not in marks and marks.get("work", 0) >= guard.no_todo))
            and (not guard.unwatched_job or self.calls - marks.get("job", self.calls) >= guard.unwatched_job)
        )
