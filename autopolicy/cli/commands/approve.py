"""`autopolicy approve`"""

import sys

import click

from autopolicy.cli.terminal import paint, visible
from autopolicy.facts.disk import DiskFacts
from autopolicy.session import approvals
from autopolicy.session.states import LIFETIME_SECONDS, Move, Permit
from autopolicy.session.store import StoreError, store_of


@click.command("approve")
@click.argument("code")
def command(code: str) -> None:
    """Let one stopped call through, once.

    Where a host cannot ask you, the agent is given a CODE. This shows the call behind it and asks you to confirm.
    It works only in a terminal, and there is no option to skip the question.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise click.ClickException("Only a human can approve a call. Run this in your own terminal, with no pipe.")
    code, store = visible(code.strip().upper()), store_of(DiskFacts().home)
    try:
        with store.transaction(write=False) as database:
            shown = approvals.pending(database, code)
        _show(shown)
        approved = click.confirm("Let this call through once?", default=False)
        with store.transaction() as database:
            approvals.answer(database, code, Move.GRANT if approved else Move.REFUSE)
    except (approvals.ApprovalError, StoreError) as error:
        raise click.ClickException(str(error)) from None
    if not approved:
        click.echo("Refused.")
        sys.exit(1)
    click.echo(
        f"Approved. Tell the agent to send the same call within {LIFETIME_SECONDS[Permit.GRANTED] // 60} minutes."
    )


def _show(shown: approvals.Shown) -> None:
    """The effects and reasons come last, where a long command cannot push them off the screen."""
    rows = {"host": [shown.host], "workspace": [shown.workspace]}
    rows |= {name.replace("_", " "): text.split("\n") for name, text in shown.call.items()}
    rows |= {"effects": shown.effects, "stopped because": shown.reasons}
    for name, lines in rows.items():
        for index, line in enumerate(lines if any(lines) else ()):
            click.echo(f"{'' if index else name:>17} | {visible(line)}")
    if shown.is_partial:
        click.echo(paint("Part of this call is not shown: it was too long, or looked like a secret.", "yellow"))
