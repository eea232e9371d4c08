"""`autopolicy log`"""

import json
import time
from collections.abc import Iterable
from datetime import datetime

import click

from autopolicy.cli.options import start_of_age
from autopolicy.cli.terminal import paint_verdict, visible
from autopolicy.decision import Verdict
from autopolicy.facts.disk import DiskFacts
from autopolicy.session.log import Entry, Filter, Reader
from autopolicy.session.store import StoreError, store_of

_VERDICTS = ("allow", "ask", "deny")
_POLL_SECONDS = 0.25


@click.command("log")
@click.option("--session", default="", metavar="ID", help="Only the session whose id starts with ID.")
@click.option("--verdict", "verdicts", multiple=True, type=click.Choice(_VERDICTS), help="May be repeated.")
@click.option("--since", metavar="AGE", callback=start_of_age, help="Only entries newer than AGE, such as 30m or 7d.")
@click.option("-n", "--last", type=click.IntRange(0, 2**62), metavar="N", help="Only the last N that match.")
@click.option("-f", "--follow", is_flag=True, help="Keep printing new entries, after the last 10.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def command(
    session: str, verdicts: tuple[str, ...], since: float, last: int | None, follow: bool, as_json: bool
) -> None:
    """Show past decisions, oldest first. Secrets were masked before they were stored.

    \b
    Examples:
      autopolicy log --verdict deny --since 2h
      autopolicy log --follow
    """
    if follow and last is None and not since:
        last = 10
    entries = Reader(store_of(DiskFacts().home), Filter(session, verdicts, since), last=last)
    try:
        if not _print(entries, as_json) and not (follow or as_json):
            click.echo("No decisions match.", err=True)
        while follow:
            time.sleep(_POLL_SECONDS)
            _print(entries, as_json)
    except StoreError as error:
        raise click.ClickException(f"{error}.") from None
    except KeyboardInterrupt:
        if not follow:
            raise


def _print(entries: Iterable[Entry], as_json: bool) -> int:
    count = 0
    for entry in entries:
        click.echo(_json(entry) if as_json else _text(entry))
        count += 1
    return count


def _json(entry: Entry) -> str:
    moment = datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="milliseconds")
    return json.dumps({**entry._asdict(), "time": moment})


def _text(entry: Entry) -> str:
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time))
    verdict = paint_verdict(Verdict[entry.verdict.upper()], f"{entry.verdict:5}")
    call = entry.call if len(entry.call) <= 160 else entry.call[:159] + "…"
    notes = ", ".join(filter(None, [entry.rule, entry.review, f"{entry.micros / 1000:.1f} ms"]))
    line = f"{moment}  {verdict}  {visible(f'{entry.session[:13]}  {entry.tool}  {call}  ({notes})')}"
    return line if entry.verdict == "allow" and not entry.review else f"{line}\n    {visible(entry.reason)}"
