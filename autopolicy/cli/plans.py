"""Showing the changes that `install` and `uninstall` make."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from autopolicy.cli.terminal import paint, visible, warn
from autopolicy.hosts.wiring.plan import Plan, WiringError

_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@contextmanager
def errors_shown() -> Iterator[None]:
    try:
        yield
    except WiringError as error:
        raise click.ClickException(visible(str(error))) from None


def show_diff(plan: Plan) -> None:
    for change in plan.changes:
        for line in change.diff().split("\n"):
            click.echo(paint(visible(line, keep="\t"), _DIFF_COLOURS.get(line[:1])))
    if not plan.changes:
        click.echo("Nothing to change.")
    for note in plan.notes:
        warn(note)


def report(plan: Plan, summary: str, notes: Iterable[str]) -> None:
    for change in plan.changes:
        verb = "Created" if change.before is None else "Removed" if change.after is None else "Updated"
        click.echo(f"{verb} {visible(str(change.path))}")
    click.echo(paint(summary, bold=True))
    for note in notes:
        warn(note)
