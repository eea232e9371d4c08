"""`autopolicy replay`."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from autopolicy.cli.options import start_of_age
from autopolicy.cli.report import text, wording
from autopolicy.cli.report.destination import html_option, write_page
from autopolicy.cli.report.entries import print_entries
from autopolicy.cli.terminal import visible, warn
from autopolicy.decision import Verdict
from autopolicy.replay.disk import StillDisk
from autopolicy.replay.findings import Findings
from autopolicy.replay.history import HOST_TITLES, History, usual_places
from autopolicy.replay.judge import Judge, Judged
from autopolicy.rules.policy import Scope
from autopolicy.rules.policy.files import user_policy_path

if TYPE_CHECKING:
    from autopolicy.replay.past import PastCall

_MOST_PROBLEMS = 10


@click.command("replay")
@click.argument("places", metavar="[FILE|FOLDER]...", nargs=-1, type=click.Path(exists=True))
@click.option("--host", "hosts", multiple=True, type=click.Choice(list(HOST_TITLES)), help="May be repeated.")
@click.option("--since", metavar="AGE", callback=start_of_age, help="Only calls newer than AGE, such as 12h or 30d.")
@click.option(
    "--policy",
    "trial",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Show which verdicts would change if FILE were your policy file.",
)
@html_option
@click.option("--list", "listing", is_flag=True, help="Print every call, or with --policy each that would change.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object, or with --list one a line.")
def command(
    places: tuple[str, ...],
    hosts: tuple[str, ...],
    since: float,
    trial: str | None,
    page: str | None,
    listing: bool,
    as_json: bool,
) -> None:
    """Show what autopolicy would have done with your agents' past tool calls.

    Reads the history of Claude Code, Codex, Gemini CLI and OpenCode, or the transcripts that you name. It runs no call,
    asks no model, stores nothing, and needs no install.

    \b
      autopolicy replay
      autopolicy replay --since 30d --html report.html
      autopolicy replay --policy trial.toml
    """
    if page == "-" and (listing or as_json):
        raise click.UsageError("--html - takes standard output, so it does not go with --list or --json.")
    disk = StillDisk()
    judges = [Judge(disk)] if trial is None else [_trial_judge(disk, trial), Judge(disk)]
    usual = usual_places(hosts or HOST_TITLES, disk.home, os.environ)
    history = History(places or usual, hosts=hosts or HOST_TITLES, since=since)
    findings = Findings(history, trial)
    judged = _replay(findings, judges, show_progress=not (listing and sys.stdout.isatty()))
    print_entries((each.entry for each in judged if listing), as_json)
    _warn(history, judges)
    if places and not history.files and (history.problems or not since):
        raise click.ClickException("No transcript could be read.")
    policy_file = wording.from_home(user_policy_path(disk.home))
    if as_json and not listing:
        click.echo(json.dumps(_summary(findings)))
    elif not findings.tally.total:
        _say_none_found(findings, places or usual)
    elif not listing and page != "-":
        click.echo("\n".join(text.report(findings, policy_file)))
    if page is not None:
        from autopolicy.cli.report.page import render

        write_page(page, render(findings.tally, findings, policy_file))


def _trial_judge(disk: StillDisk, trial: str) -> Judge:
    judge = Judge(disk, trial)
    for source in judge.policy(disk.home).sources:
        if source.scope is Scope.USER and source.problem:
            raise click.BadParameter(visible(f"{trial}: {source.problem}", keep="\n"), param_hint="--policy")
    return judge


def _replay(findings: Findings, judges: list[Judge], *, show_progress: bool) -> Iterator[Judged]:
    """Counts every call. With two judges, it gives only the calls on which they differ."""
    for past in _with_progress(findings.history) if show_progress and sys.stderr.isatty() else findings.history:
        judged, *before = (judge(past) for judge in judges)
        findings.add(judged, *before)
        if not before or before[0].verdict is not judged.verdict:
            yield judged


def _with_progress(history: History) -> Iterator[PastCall]:
    with click.progressbar(length=max(history.size, 1), label="Replaying", file=sys.stderr) as bar:
        for count, past in enumerate(history):
            if count % 100 == 0:
                bar.label = f"Replaying {wording.counted(count, 'call')}" if count else bar.label
                bar.update(history.bytes_read - bar.pos)
            yield past
        bar.update(max(history.size, 1) - bar.pos)


def _warn(history: History, judges: list[Judge]) -> None:
    for path, problem in list(history.problems.items())[:_MOST_PROBLEMS]:
        warn(f"{path}: {problem}.")
    for note in {note: None for judge in judges for note in judge.notes}:
        warn(note)


def _say_none_found(findings: Findings, places: tuple[str, ...] | list[str]) -> None:
    lines = ["No tool calls were found in:", *(f"  {wording.from_home(place)}" for place in places[:_MOST_PROBLEMS])]
    click.echo(visible("\n".join([*lines, *wording.caveats(findings)[1:]]), keep="\n"), err=True)


def _summary(findings: Findings) -> dict[str, object]:
    tally, history = findings.tally, findings.history
    summary = {
        "version": 1,
        "calls": tally.total,
        "sessions": history.sessions,
        "hosts": tally.hosts,
        "verdicts": {str(verdict): tally.verdicts[verdict] for verdict in Verdict},
        "shell_verdicts": {str(verdict): findings.commands[verdict] for verdict in Verdict},
        "rules": {group.key: group.count for group in tally.rules.top(100)},
        "programs": {group.key: group.count for group in tally.programs.top(100)},
        "suggestions": [{"prompts": group.count, "rules": group.key} for group in findings.advice()],
        "gaps": {gap.value: count for gap, count in history.gaps.items() if count},
        "unread_files": len(history.problems),
    }
    if findings.trial is not None:
        moves = findings.moves.most_common()
        summary["changes"] = [{"from": str(old), "to": str(new), "calls": count} for (old, new), count in moves]
    return summary
