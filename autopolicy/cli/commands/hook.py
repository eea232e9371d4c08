"""`autopolicy hook`. The usual form never gets here: `cli.main` answers it without importing click."""

import os

import click

from autopolicy.hosts import HOSTS, relay


@click.command("hook")
@click.argument("host", type=click.Choice(HOSTS))
def command(host: str) -> None:
    """Answer one of the host's events, read as JSON from standard input.

    Prints the reply in the host's own format. An event that cannot be read exits with 2, which blocks the call.
    `autopolicy install` wires up a quicker form of this command.
    """
    relay.main(os.path.expanduser("~"), host)
