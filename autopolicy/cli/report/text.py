"""A replay's findings for a terminal: the answer first, then what would be stopped, then how to be asked less."""

from __future__ import annotations

import shutil
import textwrap
from collections.abc import Iterable, Iterator

from autopolicy.cli.report import wording
from autopolicy.cli.report.wording import counted
from autopolicy.cli.terminal import paint, paint_verdict, visible
from autopolicy.decision import Verdict
from autopolicy.replay.findings import Findings
from autopolicy.replay.tally import clipped
from autopolicy.session.log import Entry

_MOST_GROUPS = 5
_MOST_CHANGES = 10
_INDENT = " " * 10


def report(findings: Findings, policy_file: str) -> Iterator[str]:
    tally = findings.tally
    headline = visible(wording.headline(tally, findings)) + "."
    yield f"{paint(headline, bold=True)} {wording.shell_share(findings)}".rstrip()
    yield paint(wording.scope(tally, findings.history.sessions), dim=True)
    yield ""
    for verdict in Verdict:
        count = tally.verdicts[verdict]
        cells = f"{count:>9,} {wording.share(count, tally.total):>6}  {wording.WOULD[verdict]}"
        yield f"  {paint_verdict(verdict, f'{verdict!s:6}')}{cells}"
    yield ""
    for caveat in wording.caveats(findings):
        yield from _wrapped(caveat, "")
    if findings.trial is not None:
        yield from _comparison(findings)
        return
    yield from _section("Would have been denied", _denials(findings))
    yield from _section("What prompts most", _prompts(findings))
    yield from _section(f"To end common prompts, add the rules that you agree with to {policy_file}", _advice(findings))
    yield ""
    host = tally.hosts.most_common(1)[0][0]
    yield paint(f"For a page to search, add --html FILE. To put it to work: autopolicy install {host}", dim=True)


def _comparison(findings: Findings) -> Iterator[str]:
    yield ""
    yield from (paint(line, bold=True) for line in _wrapped(wording.comparison(findings), ""))
    for (before, after), count in findings.moves.most_common():
        yield f"{count:>8,}  {paint_verdict(before)} -> {paint_verdict(after)}"
    for title, changes in (("Looser", findings.loosened), ("Stricter", findings.tightened)):
        lines = [
            line
            for group in changes.top(_MOST_CHANGES)
            for line in (
                f"{group.count:>8,}  {_call(group.latest)}",
                f"{_INDENT}{paint_verdict(group.key.before)} -> {paint_verdict(group.key.after)} {_rule(group.latest)}",
            )
        ]
        yield from _section(title, [*lines, *_more(len(changes) - _MOST_CHANGES)])


def _denials(findings: Findings) -> Iterator[str]:
    """A rule's commonest call stands for it, so that one noisy rule cannot hide another."""
    calls = findings.tally.calls[Verdict.DENY]
    groups = calls.top(len(calls))
    leaders = {group.latest.rule: group for group in reversed(groups)}
    shown = sorted(groups, key=lambda group: leaders[group.latest.rule] is not group)[:_MOST_GROUPS]
    for group in shown:
        yield f"{group.count:>8,}  {_call(group.latest)}"
        yield from _reason(group.latest)
    yield from _more(len(groups) - len(shown))


def _prompts(findings: Findings) -> Iterator[str]:
    for group in findings.prompts.top(_MOST_GROUPS):
        subject = clipped(visible(group.key[1]), 30)
        yield f"{group.count:>8,}  {paint(subject, bold=True)}, such as: {_call(group.latest, len(subject) + 11)}"
        yield from _reason(group.latest)
    yield from _more(len(findings.prompts) - _MOST_GROUPS)


def _advice(findings: Findings) -> Iterator[str]:
    """Valid TOML as it stands, so that it can be pasted whole."""
    for group in findings.advice():
        yield ""
        yield paint(f"  # {counted(group.count, 'prompt')}: {_call(group.latest, 12)}", dim=True)
        yield from (f"  {paint(line, 'cyan')}" for table in group.key for line in table.split("\n"))


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return ["", paint(title, bold=True), *body] if body else []


def _more(number: int) -> list[str]:
    return [paint(f"{_INDENT}and more", dim=True)] * (number > 0)


def _call(entry: Entry, taken: int = 0) -> str:
    return clipped(visible(wording.call_of(entry)), max(_columns() - len(_INDENT) - taken, 30))


def _rule(entry: Entry) -> str:
    return paint(f"[{visible(entry.rule)}]", dim=True)


def _reason(entry: Entry) -> list[str]:
    return [paint(line, dim=True) for line in _wrapped(f"{clipped(entry.reason, 300)} [{entry.rule}]", _INDENT)]


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        visible(text),
        _columns(),
        initial_indent=indent,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _columns() -> int:
    return max(min(shutil.get_terminal_size((120, 24)).columns, 120), 40)
