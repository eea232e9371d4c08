"""`autopolicy remind`"""

import json
import os
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import click

from autopolicy.cli.guidance import errors_shown, what, when
from autopolicy.cli.options import start_of_age
from autopolicy.cli.reminder_options import changed, given_fields, reminder_options, session_id
from autopolicy.cli.terminal import paint, visible, warn
from autopolicy.facts.disk import DiskFacts
from autopolicy.facts.workspace import find_workspace
from autopolicy.guidance import state
from autopolicy.guidance.firing import fire
from autopolicy.guidance.matching import matched_form
from autopolicy.guidance.message import Message, cleaned
from autopolicy.guidance.reminder import Reminder, check
from autopolicy.guidance.reminders import Reminders
from autopolicy.guidance.steps import Step, imagined_call
from autopolicy.guidance.triggers import Progress

_JSON = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
_NONE = "There are no reminders. `autopolicy remind add --help` shows how to add one."


@click.group("remind")
@click.pass_context
def command(context: click.Context) -> None:
    """Tell agents something at the moment that it matters. A reminder is advice: it changes no permission."""
    context.with_resource(errors_shown())
    context.obj = Reminders(DiskFacts().home)


@command.command()
@reminder_options
@click.pass_obj
def add(reminders: Reminders, /, **options: Any) -> None:
    """Add a reminder. Any one of its matches fires it; a guard needs all of its conditions.

    Options for matches and tools may be repeated. A TOOL is the host's name for it, a pattern such as `mcp__*`, or one
    of shell, read, write, edit, search, fetch and todo.

    \b
    Examples:
      autopolicy remind add --keyword deploy --text 'Deploy from main only.'
      autopolicy remind add --keyword release --note-file docs/releasing.md --project
      autopolicy remind add --tool edit --contains migrations/ --skill migrations
      autopolicy remind add --any-of edit --none-of shell --last 15 --text 'Run the tests.'
    """
    reminder = _checked(changed(Reminder(), given_fields(options, reminders.home)))
    [id] = reminders.add(reminder)
    click.echo(f"Added reminder {id}: {when(reminder)}")


@command.command()
@click.argument("id", type=int)
@reminder_options
@click.option("--everywhere", is_flag=True, help="Drop its project and session.")
@click.option("--enable/--disable", "enabled", default=None, help="Switch it on or off.")
@click.pass_obj
def update(reminders: Reminders, /, id: int, everywhere: bool, **options: Any) -> None:
    """Change a reminder. Each option replaces its old value; another kind of trigger replaces the whole trigger."""
    fields = ({"project": "", "session": ""} if everywhere else {}) | given_fields(options, reminders.home)
    if not fields:
        raise click.UsageError("Give something to change, such as --text.")
    click.echo(f"Updated reminder {id}: {when(reminders.update(id, lambda old: _checked(changed(old, fields))))}")


def _checked(reminder: Reminder) -> Reminder:
    for warning in check(reminder):
        warn(warning)
    return reminder


@command.command("list")
@_JSON
@click.pass_obj
def list_all(reminders: Reminders, as_json: bool) -> None:
    """Show each reminder, and what it really matches on."""
    found = reminders.all()
    if found:
        click.echo("\n".join(map(_json if as_json else _summary, found)))
    elif not as_json:
        click.echo(_NONE, err=True)


@command.command()
@click.argument("id", type=int)
@_JSON
@click.pass_obj
def show(reminders: Reminders, id: int, as_json: bool) -> None:
    """Show one reminder in full. This is how an agent fetches a door's note."""
    reminder = reminders.get(id)
    if as_json:
        return click.echo(_json(reminder))
    body = reminder.note or (reminder.text if cleaned(reminder.text) != reminder.fragment else "")
    return click.echo(f"{_summary(reminder)}\n\n{cleaned(body)}".rstrip())


def _summary(reminder: Reminder) -> str:
    return f"{paint(f'{reminder.id:<4}', bold=True)} {when(reminder)}\n     {what(reminder)}"


def _json(reminder: Reminder) -> str:
    fields = {name: value for name, value in reminder._asdict().items() if name != "epoch"}
    return json.dumps({**fields, "keywords_match": list(map(matched_form, reminder.keywords))})


@command.command()
@click.argument("ids", nargs=-1, required=True, type=int, metavar="ID...")
@click.pass_obj
def remove(reminders: Reminders, ids: tuple[int, ...]) -> None:
    """Delete reminders. If one of them does not exist, none is deleted."""
    reminders.remove(ids)
    click.echo(f"Removed {_count(len(set(ids)))}.")


@command.command()
@click.argument("ids", nargs=-1, type=int, metavar="[ID...]")
@click.option("--stats", is_flag=True, help="Also forget how often they have fired.")
@click.pass_obj
def reset(reminders: Reminders, ids: tuple[int, ...], stats: bool) -> None:
    """Clear the cooldowns of these reminders, or of all, and let those for a session's start fire again."""
    click.echo(f"Reset {_count(reminders.reset(ids, counts=stats))}.")


def _count(number: int) -> str:
    return f"{number} reminder{'s' * (number != 1)}"


@command.command()
@click.option("--since", metavar="AGE", callback=start_of_age, help="Count only firings newer than AGE, such as 7d.")
@_JSON
@click.pass_obj
def stats(reminders: Reminders, since: float, as_json: bool) -> None:
    """Show how often each reminder has fired. "never fired" is judged over all time, whatever --since is."""
    tallies, found = state.tallies(reminders.home, since), reminders.all()
    if not as_json:
        click.echo(f"{'id':<4} {'fired':>6}  {'last':16}  reminder" if found else _NONE, err=not found)
    for reminder in found:
        count, last = tallies.get(reminder.id, (0, None))
        if as_json:
            moment = last and datetime.fromtimestamp(last).astimezone().isoformat(timespec="seconds")
            click.echo(json.dumps({"id": reminder.id, "count": count, "last": moment, "never_fired": not last}))
        else:
            day = time.strftime("%Y-%m-%d %H:%M", time.localtime(last)) if last else "never fired"
            click.echo(f"{reminder.id:<4} {count:>6}  {day:16}  {what(reminder)}")


@command.command()
@click.argument("prompt", required=False)
@click.option("--call", "calls", nargs=2, multiple=True, metavar="TOOL TEXT", help="Then this call. May be repeated.")
@click.option("--repeat", type=click.IntRange(1, 100_000), default=1, metavar="N", help="Make those calls N times.")
@click.option("--session-start", is_flag=True, help="Also show what fires as the session starts.")
@click.option("--session", metavar="ID", help="Include the reminders of this session.")
@_JSON
@click.pass_obj
def test(
    reminders: Reminders,
    prompt: str | None,
    calls: Sequence[tuple[str, str]],
    repeat: int,
    session_start: bool,
    session: str | None,
    as_json: bool,
) -> None:
    """Show what an agent would be told in a new session in this folder. Nothing is run, sent or counted.

    \b
    Examples:
      autopolicy remind test 'Please deploy it'
      autopolicy remind test --call shell 'git push'
      autopolicy remind test --call edit app.py --repeat 100
    """
    if prompt is None and not (calls or session_start):
        raise click.UsageError("Give a PROMPT, --call or --session-start.")
    scope = find_workspace(os.curdir, reminders.home), session_id(session, reminders.home) if session else ""
    triggers, progress, is_quiet = reminders.triggers(), Progress(), True
    for label, step in _steps(prompt, calls, repeat):
        message = Message()
        ids = fire(message, progress, step, triggers.sight(step, *scope), os.environ)
        if ids and (session_start or step.kind != "session-start"):
            is_quiet = False
            heading = paint(f"{visible(label)} fires {', '.join(map(str, ids))}", bold=True)
            fields = {"step": label, "reminders": ids, "message": str(message)}
            click.echo(json.dumps(fields) if as_json else f"{heading}\n{message}")
    if is_quiet and not as_json:
        click.echo("Nothing fires.")


def _steps(prompt: str | None, calls: Sequence[tuple[str, str]], repeat: int) -> Iterator[tuple[str, Step]]:
    yield "session start", Step("session-start")
    if prompt is not None:
        yield "prompt", Step("prompt", prompt)
    for number, (tool, step) in enumerate([(tool, imagined_call(tool, text)) for tool, text in calls] * repeat, 1):
        yield f"call {number} ({tool})", step
