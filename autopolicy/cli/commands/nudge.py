"""`autopolicy nudge`"""

import os
import sys
import time

import click

from autopolicy.cli.guidance import errors_shown
from autopolicy.cli.terminal import visible
from autopolicy.facts.disk import DiskFacts, real_path
from autopolicy.guidance import nudges

_RECEIPT_SECONDS = 1.5


@click.command("nudge")
@click.argument("words", nargs=-1, metavar="TEXT")
@click.option("--session", default="", metavar="ID", help="Send it to the session whose id starts with ID.")
@click.option("--list", "only_list", is_flag=True, help="Show the last day's sessions, the likeliest first.")
def command(words: tuple[str, ...], session: str, only_list: bool) -> None:
    """Put TEXT into a live session, without waiting for the turn to end. `-` reads it from standard input.

    It prefers a running session in this folder, and says which it chose. A nudge is advice: it grants no permission.

    \b
    Bound to a key in tmux:
      bind N run-shell 'cd #{q:pane_current_path} && autopolicy nudge "Stop and sum up."'
    """
    if only_list == bool(words):
        raise click.UsageError("Give either TEXT or --list.")
    home, folder = DiskFacts().home, real_path(os.curdir)
    with errors_shown():
        text = "" if only_list else nudges.checked(_text(words))
        found = nudges.listeners(home, folder, only_best=not (only_list or session))
        found = [one for one in found if one.session.name.startswith(session)]
        if not found:
            whose = f" whose id starts with {visible(session)}" if session else ""
            raise click.ClickException(f"autopolicy has heard from no session{whose} in the last day.")
        if only_list:
            return click.echo("\n".join(f"{_named(one)}: {_state(one)}" for one in found))
        if session and len(found) > 1:
            raise click.ClickException(f"{len(found)} sessions' ids start with {visible(session)}. Give more of it.")
        chosen = found[0]
        number = nudges.send(home, chosen.session.key, text)
        watches = chosen.session.host in nudges.WATCHES_THE_BELL
        if watches and nudges.is_taken_within(home, number, _RECEIPT_SECONDS):
            return click.echo(f"Delivered to {_named(chosen)}.")
    minutes = nudges.LIFETIME_SECONDS // 60
    return click.echo(
        f"Queued for {_named(chosen)} ({_state(chosen)}). "
        f"It arrives with the next tool result or prompt, or lapses in {minutes} minutes."
    )


def _text(words: tuple[str, ...]) -> str:
    return sys.stdin.buffer.read().decode("utf-8-sig", "replace") if words == ("-",) else " ".join(words)


def _named(listener: nudges.Listener) -> str:
    session = listener.session
    return visible(f"{session.host} session {session.name} in {session.workspace}")


def _state(listener: nudges.Listener) -> str:
    if listener.running:
        return "running"
    seconds = max(round(time.time() - listener.session.touched), 0)
    age = f"{seconds} s" if seconds < 120 else f"{seconds // 60} min" if seconds < 7200 else f"{seconds // 3600} h"
    return f"last heard from {age} ago" + ", not answering" * (not listener.alive)
