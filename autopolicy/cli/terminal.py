"""Printing for people. `click.echo` drops colour in a pipe; text that is not ours goes through `visible` first."""

import os
import unicodedata

import click

from autopolicy.decision import Verdict

_VERDICT_COLOURS = {Verdict.ALLOW: "green", Verdict.REVIEW: "yellow", Verdict.ASK: "magenta", Verdict.DENY: "red"}


def visible(text: str, *, keep: str = "") -> str:
    """`text` with an escape for each character, outside `keep`, that could steer a terminal or hide from a reader."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in keep else ascii(character)[1:-1] for character in text
    )


def width(text: str) -> int:
    """The columns that printable `text` takes."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me")
    )


def paint(text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return click.style(text, fg=colour, bold=bold or None, dim=dim or None)


def paint_verdict(verdict: Verdict, text: str | None = None) -> str:
    """`text`, or else the verdict's name, in the verdict's colour."""
    return paint(str(verdict) if text is None else text, _VERDICT_COLOURS[verdict], bold=True)


def warn(message: str) -> None:
    click.echo(f"{paint('note:', 'yellow', bold=True)} {visible(message)}", err=True)
