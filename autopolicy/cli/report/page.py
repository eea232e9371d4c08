"""The report as one self-contained page. All text in it was redacted before it was counted."""

from __future__ import annotations

import base64
import hashlib
import time
from importlib.resources import files
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup

from autopolicy.cli.report import wording
from autopolicy.cli.report.timeline import timeline
from autopolicy.cli.terminal import visible
from autopolicy.decision import Verdict
from autopolicy.replay.tally import Group, Tally, clipped

if TYPE_CHECKING:
    from autopolicy.replay.findings import Findings

MOST_ROWS = 1000
_LONGEST_TEXT = 600
# The page's only script. Without it the search box stays hidden, and all rows show.
_FILTER = """
const box = document.getElementById("search"), rows = document.querySelectorAll("#stops tbody tr");
box.hidden = false;
box.oninput = () => rows.forEach(row => row.hidden =
  !box.value.toLowerCase().split(/\\s+/).every(word => row.textContent.toLowerCase().includes(word)));
"""


def render(tally: Tally, findings: Findings | None = None, policy_file: str = "") -> str:
    """With no `findings`, the page is of the log."""
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, finalize=_as_text, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["number"] = "{:,}".format
    folder = files("autopolicy.cli.report")
    style, rows = (folder / "page.css").read_text(encoding="utf-8"), _rows(tally)
    stops = tally.total - tally.verdicts[Verdict.ALLOW]
    return environment.from_string((folder / "page.html").read_text(encoding="utf-8")).render(
        style=Markup(style),
        script=Markup(_FILTER),
        style_hash=_hash(style),
        script_hash=_hash(_FILTER),
        wording=wording,
        verdicts=list(Verdict),
        meanings=wording.WOULD if findings else wording.DID,
        tally=tally,
        findings=findings,
        policy_file=policy_file,
        timeline=timeline(tally),
        rows=rows,
        stops=stops,
        stops_listed=sum(group.count for _, group in rows),
        made=wording.moment(time.time(), "%Y-%m-%d %H:%M %Z"),
    )


def _rows(tally: Tally) -> list[tuple[Verdict, Group[tuple[str, ...]]]]:
    """The strictest first. Each verdict has an equal claim to the room, and leaves what it does not need."""
    rows: dict[Verdict, list[Group[tuple[str, ...]]]] = {}
    room, waiting = MOST_ROWS, sorted(list(Verdict)[1:], key=lambda verdict: len(tally.calls[verdict]))
    for position, verdict in enumerate(waiting):
        rows[verdict] = tally.calls[verdict].top(room // (len(waiting) - position))
        room -= len(rows[verdict])
    return [(verdict, group) for verdict in sorted(rows, reverse=True) for group in rows[verdict]]


def _as_text(value: object) -> object:
    """Escaping stops markup, but not a character that reverses or hides the text around it."""
    is_foreign = isinstance(value, str) and not isinstance(value, Markup)
    return clipped(visible(str(value), keep="\n\t"), _LONGEST_TEXT) if is_foreign else value


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
