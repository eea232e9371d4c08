"""`autopolicy encoding`"""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from autopolicy.cli.terminal import visible, warn
from autopolicy.guidance import GuidanceError, encoding

_FILES = click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path))


@click.group("encoding")
def command() -> None:
    """Find a file's encoding, or convert it to UTF-8."""


@command.command()
@_FILES
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a file.")
def detect(files: tuple[Path, ...], as_json: bool) -> None:
    """Show each FILE's encoding, whether it has a byte order mark (BOM), and the confidence."""

    def show(path: Path) -> None:
        found = encoding.detect(encoding.read(path))
        if as_json:
            fields = {**found._asdict(), "confidence": round(found.confidence, 2), "doubt": found.doubt or None}
            click.echo(json.dumps({"file": str(path), **fields}))
        elif found.encoding is None:
            click.echo(visible(f"{path}: not text"))
        else:
            facts = f"{found.encoding}, {'with a' if found.bom else 'no'} BOM, confidence {found.confidence:.2f}"
            click.echo(visible(f"{path}: {facts}" + f" (unsure: {found.doubt})" * bool(found.doubt)))

    _for_each(files, show)


def _known_encoding(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    try:
        "a".encode(name or "ascii")
    except (LookupError, ValueError):
        raise click.BadParameter("name an encoding, such as gbk, cp1252, cp932 or utf-16-le.") from None
    return name


@command.command()
@_FILES
@click.option("--from", "source", metavar="ENCODING", callback=_known_encoding, help="Its encoding, if you know it.")
@click.option("--dry-run", is_flag=True, help="Say what would be done, with a sample of the text, and write nothing.")
def fix(files: tuple[Path, ...], source: str | None, dry_run: bool) -> None:
    """Convert each FILE to UTF-8 with no BOM, and keep the original as FILE.bak.

    Line ends stay as they are. A file is left alone if its encoding is unsure, or its text does not survive the round
    trip.
    """
    _for_each(files, lambda path: _fix(path, source, dry_run))


def _fix(path: Path, source: str | None, dry_run: bool) -> None:
    data = encoding.read(path)
    found = encoding.detect(data)
    if source is None or (found.encoding in ("ascii", "utf-8") and not found.bom and not found.doubt):
        # Converting valid UTF-8 from another encoding, as a second run with --from would, only garbles it.
        if found.encoding is None:
            raise GuidanceError("It is not text. If it is, name its encoding with --from.")
        if found.doubt:
            raise GuidanceError(f"It may be {found.encoding}, but {found.doubt}. Name its encoding with --from.")
        source = found.encoding
    text = encoding.text_of(data, source)
    converted = text.encode()
    if converted == data:
        return click.echo(visible(f"{path}: already UTF-8 with no BOM"))
    change = f"from {source}{' with a BOM' * found.bom} to UTF-8"
    if dry_run:
        click.echo(visible(f"{path}: would be converted {change}"))
        if sample := next((line.strip() for line in text.splitlines() if not line.isascii()), ""):
            start = max(next((at for at, letter in enumerate(sample) if not letter.isascii()), 0) - 20, 0)
            click.echo(f"  {visible(sample[start : start + 80])}")
    else:
        backup = encoding.rewrite(path, data, converted)
        click.echo(visible(f"{path}: converted {change}. The original is {backup}"))
    for note in encoding.consequences(path, text):
        warn(note)
    return None


def _for_each(files: Iterable[Path], handle: Callable[[Path], None]) -> None:
    failed = False
    for path in files:
        try:
            handle(path)
        except (GuidanceError, OSError) as error:
            cause = f"{error.strerror}." if isinstance(error, OSError) else error
            click.echo(visible(f"Error: {path}: {cause}"), err=True)
            failed = True
    if failed:
        sys.exit(1)
