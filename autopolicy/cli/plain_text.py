"""Showing an agent's text in a terminal."""

import os

import click


def plain(text: str) -> str:
    """Escapes each character that could move the cursor, hide text or reorder it."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def tinted(text: str, colour: str) -> str:
    """`click.echo` drops the colour in a pipe."""
    return text if os.environ.get("NO_COLOR") else click.style(text, fg=colour)
