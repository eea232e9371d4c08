"""The options that `remind add` and `remind update` share, and the reminder that they describe."""

import os
from collections.abc import Callable, Mapping
from typing import IO, Any, TypeVar

import click

from autopolicy.cli.terminal import warn
from autopolicy.facts.workspace import find_workspace
from autopolicy.guidance import GuidanceError
from autopolicy.guidance.reminder import CONDITIONS, GUARD_COOLDOWN, GUARD_WINDOW, MATCHERS, MAX_NOTE, Kind, Reminder
from autopolicy.session.sessions import recent_sessions, session_key

F = TypeVar("F", bound=Callable[..., object])

_BLANK = Reminder()
_CALLS = click.IntRange(1, 1_000_000)
_SESSION_SECONDS = 30 * 24 * 60 * 60
_MATCHING = (*MATCHERS, "tools")
_GUARDING = (*CONDITIONS, "last", "backoff")
_OPTIONS = (
    click.option("--text", metavar="TEXT", help="What the agent is told. With a note, its one-line fragment."),
    click.option("--skill", metavar="NAME", help="Tell the agent to load this skill."),
    click.option("--note", metavar="TEXT", help="Make it a door: the agent gets a fragment, and can fetch this."),
    click.option("--note-file", type=click.File(encoding="utf-8-sig"), metavar="FILE", help="Copy the note from FILE."),
    click.option("--keyword", "keywords", multiple=True, metavar="PHRASE", help="Match whole words, in any case."),
    click.option("--exact", multiple=True, metavar="TEXT", help="Match the whole prompt, command or argument."),
    click.option("--contains", multiple=True, metavar="TEXT", help="Match anywhere, symbols included."),
    click.option("--regex", multiple=True, metavar="PATTERN", help="Match a pattern. No look-around or backreference."),
    click.option("--on", type=click.Choice(["prompt", "call"]), help="Match in prompts (the default) or tool calls."),
    click.option("--tool", "tools", multiple=True, metavar="TOOL", help="Match only calls to TOOL."),
    click.option("--session-start", is_flag=True, default=None, help="Fire once a session."),
    click.option("--none-of", multiple=True, metavar="TOOL", help="Guard: none of the last calls is to TOOL."),
    click.option("--any-of", multiple=True, metavar="TOOL", help="Guard: one of the last calls is to TOOL."),
    click.option("--arguments", metavar="PATTERN", help="Guard: one of the last calls has arguments that match."),
    click.option("--last", type=_CALLS, metavar="N", help=f"How many calls those look at. [default: {GUARD_WINDOW}]"),
    click.option("--no-todo", type=_CALLS, metavar="N", help="Guard: N work calls since the prompt, and no todo list."),
    click.option("--unwatched-job", type=_CALLS, metavar="N", help="Guard: a background job is ignored for N calls."),
    click.option(
        "--cooldown",
        type=click.IntRange(0, _CALLS.max),
        metavar="N",
        help=f"Stay quiet for N calls after firing. [default: {GUARD_COOLDOWN} for a guard, or else 0]",
    ),
    click.option(
        "--backoff",
        type=_CALLS,
        metavar="N",
        help=f"A guard that stays true doubles its cooldown up to N times the first. [default: {_BLANK.backoff}]",
    ),
    click.option(
        "--project",
        is_flag=False,
        flag_value=os.curdir,
        type=click.Path(exists=True, file_okay=False),
        metavar="[DIR]",
        help="Only in the project around DIR, or this folder.",
    ),
    click.option("--session", metavar="ID", help="Only in the session whose id starts with ID."),
)


def reminder_options(function: F) -> F:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def given_fields(options: Mapping[str, Any], home: str) -> dict[str, Any]:
    """The reminder's fields that the options set. `kind` is among them if any option implies one."""
    given = {name: value for name, value in options.items() if value not in (None, ())}
    if file := given.pop("note_file", None):
        if "note" in given:
            raise click.UsageError("Give either --note or --note-file.")
        given["note"] = _read_note(file)
    if kind := _implied_kind(given):
        given["kind"] = kind
    if "project" in given:
        given["project"] = find_workspace(given["project"], home)
    if "session" in given:
        given["session"] = session_id(given["session"], home)
    return {name: value for name, value in given.items() if name in Reminder._fields}


def changed(old: Reminder, fields: Mapping[str, Any]) -> Reminder:
    """A new kind of trigger replaces the old one. Within a kind, what is not given stays."""
    matches_anew = any(name in fields for name in MATCHERS)
    kind = fields.get("kind") or ("prompt" if matches_anew and old.kind != "call" else old.kind)
    if kind != "guard" and any(name in fields for name in _GUARDING):
        raise click.UsageError("--last and --backoff are for a guard. Give its condition, such as --none-of TOOL.")
    if kind == "session-start" and fields.get("cooldown"):
        raise click.UsageError("A session-start reminder fires once, so it takes no --cooldown.")
    if kind != old.kind:
        dropped = (*_GUARDING, "tools") if {kind, old.kind} == {"prompt", "call"} else (*_GUARDING, *_MATCHING)
        cooldown = GUARD_COOLDOWN if kind == "guard" else 0
        old = old._replace(kind=kind, cooldown=cooldown, **{name: getattr(_BLANK, name) for name in dropped})
    return old._replace(**fields)


def session_id(start: str, home: str) -> str:
    if not start:
        raise click.UsageError("The session's id is empty.")
    sessions = recent_sessions(home, _SESSION_SECONDS)
    # A name in which something was masked is not the id.
    ids = {one.name for one in sessions if one.name.startswith(start) and one.key == session_key(one.host, one.name)}
    if len(ids) > 1 and start not in ids:
        raise GuidanceError(f"{len(ids)} sessions' ids start with {start}. Give more of it.")
    if not ids:
        warn(f"No known session's id starts with {start}, so that is taken as the whole id.")
    return ids.pop() if len(ids) == 1 else start


def _implied_kind(given: Mapping[str, Any]) -> Kind | None:
    is_guard = any(name in given for name in CONDITIONS)
    matches = any(name in given for name in (*_MATCHING, "on"))
    if is_guard + matches + ("session_start" in given) > 1:
        raise click.UsageError("Give one kind of trigger: a match, --session-start, or a guard's conditions.")
    if "tools" in given and given.get("on") == "prompt":
        raise click.UsageError("--tool is for calls, so it cannot go with --on prompt.")
    if is_guard or "session_start" in given:
        return "guard" if is_guard else "session-start"
    return "call" if "tools" in given else given.get("on")


def _read_note(file: IO[str]) -> str:
    try:
        note = file.read(MAX_NOTE + 1)
    except UnicodeDecodeError:
        raise GuidanceError(f"{file.name} is not UTF-8. `autopolicy encoding fix` converts it.") from None
    if not note.strip():
        raise GuidanceError(f"{file.name} is empty.")
    return note
