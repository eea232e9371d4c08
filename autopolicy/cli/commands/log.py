"""`autopolicy log`"""

import time
from collections.abc import Iterable

import click

from autopolicy.cli.options import start_of_age
from autopolicy.cli.report.destination import html_option, write_page
from autopolicy.cli.report.entries import print_entries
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
@html_option
def command(
    session: str,
    verdicts: tuple[str, ...],
    since: float,
    last: int | None,
    follow: bool,
    as_json: bool,
    page: str | None,
) -> None:
    """Show past decisions, oldest first. Secrets were masked before they were stored.

    \b
    Examples:
      autopolicy log --verdict deny --since 2h
      autopolicy log --follow
      autopolicy log --since 7d --html week.html
    """
    if page is not None and (follow or as_json):
        raise click.UsageError("--html does not go with --follow or --json.")
    if follow and last is None and not since:
        last = 10
    entries = Reader(store_of(DiskFacts().home), Filter(session, verdicts, since), last=last)
    try:
        if page is not None:
            write_page(page, _page(entries))
        elif not print_entries(entries, as_json) and not (follow or as_json):
            click.echo("No decisions match.", err=True)
        while follow:
            time.sleep(_POLL_SECONDS)
            print_entries(entries, as_json)
    except StoreError as error:
        raise click.ClickException(f"{error}.") from None
    except KeyboardInterrupt:
        if not follow:
            raise


def _page(entries: Iterable[Entry]) -> str:
    from autopolicy.cli.report.page import render
    from autopolicy.replay.tally import Tally

    tally, verdicts = Tally(), {str(verdict): verdict for verdict in Verdict}
    for entry in entries:
        # A call that was allowed only after a review was stopped too, for a while.
        verdict = Verdict.REVIEW if entry.review and entry.verdict == "allow" else verdicts[entry.verdict]
        tally.count(verdict, entry.host, entry.time)
        if verdict is not Verdict.ALLOW:
            tally.add_stop(verdict, entry)
    return render(tally)
