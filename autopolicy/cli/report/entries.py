"""Decisions, one to a line."""

import json
import time
from collections.abc import Iterable
from datetime import datetime
from functools import cache
from itertools import islice

import click

from autopolicy.cli.terminal import paint_verdict, visible
from autopolicy.decision import Verdict
from autopolicy.session.log import Entry

_BATCH = 200  # Each `echo` flushes, which costs more than making the line.


def print_entries(entries: Iterable[Entry], as_json: bool) -> int:
    """Returns how many there were."""
    painted = cache(lambda name: paint_verdict(Verdict[name.upper()], f"{name:6}"))
    lines = (_json(entry) if as_json else _text(entry, painted(entry.verdict)) for entry in entries)
    count = 0
    while batch := list(islice(lines, _BATCH)):
        click.echo("\n".join(batch))
        count += len(batch)
    return count


def _json(entry: Entry) -> str:
    moment = datetime.fromtimestamp(entry.time).astimezone().isoformat(timespec="milliseconds") if entry.time else None
    return json.dumps({**entry._asdict(), "time": moment})


def _text(entry: Entry, verdict: str) -> str:
    moment = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(entry.time)) if entry.time else "-" * 19
    call = entry.call if len(entry.call) <= 160 else entry.call[:159] + "…"
    notes = ", ".join(filter(None, [entry.rule, entry.review, f"{entry.micros / 1000:.1f} ms"]))
    line = f"{moment}  {verdict} {visible(f'{entry.session[:13]}  {entry.tool}  {call}  ({notes})')}"
    return line if entry.verdict == "allow" and not entry.review else f"{line}\n    {visible(entry.reason)}"
