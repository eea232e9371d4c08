"""The `--html FILE` option."""

from __future__ import annotations

import os
from pathlib import Path

import click

from autopolicy.atomic import replace_file
from autopolicy.cli.terminal import visible

_MARK = b'<meta name="generator" content="autopolicy">'


def _checked(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    """In `replay --html session.jsonl` the name of the page was forgotten, and a transcript is at stake."""
    if name is None or name == "-":
        return name
    path = Path(os.path.realpath(name))
    try:
        if not path.parent.is_dir():
            raise click.BadParameter(f"the folder {visible(str(path.parent))} does not exist.")
        if path.exists() and not (path.is_file() and _is_replaceable(path)):
            raise click.BadParameter(f"{visible(name)} exists, and is not a page of autopolicy's. Give a new name.")
    except OSError as error:
        raise click.BadParameter(f"{visible(name)} cannot be used ({error.strerror}).") from None
    return name


def _is_replaceable(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(256)
    return not start or _MARK in start


html_option = click.option(
    "--html",
    "page",
    metavar="FILE",
    callback=_checked,
    help="Write one self-contained page to FILE, or to standard output for -.",
)


def write_page(name: str, html: str) -> None:
    if name == "-":
        click.echo(html.encode())
        return
    path = Path(os.path.realpath(name))
    try:
        if path.exists():
            path.chmod(0o600)  # The new file takes the old one's mode.
        replace_file(path, html.encode())
    except OSError as error:
        raise click.ClickException(f"{visible(name)} cannot be written ({error.strerror}).") from None
    click.echo(f"Wrote {visible(name)}", err=True)
