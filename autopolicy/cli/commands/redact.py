"""`autopolicy redact`"""

import sys

import click

from autopolicy.review import redact


@click.command("redact")
def command() -> None:
    """Copy stdin to stdout with secrets masked.

    Tokens, keys, passwords, auth headers and URL credentials become [redacted]. Every other byte stays as it is.

    \b
    Example:
      kubectl describe pod api | autopolicy redact
    """
    text = sys.stdin.buffer.read().decode("utf-8", "surrogateescape")
    if text.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        raise click.ClickException("The input is UTF-16, in which secrets would be missed. Convert it to UTF-8 first.")
    sys.stdout.buffer.write(redact(text).encode("utf-8", "surrogateescape"))
