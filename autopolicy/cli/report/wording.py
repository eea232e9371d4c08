"""The sentences that the text and the page have in common."""

from __future__ import annotations

import os
import time
from collections import Counter

from autopolicy.decision import Verdict
from autopolicy.replay.findings import Findings
from autopolicy.replay.history import HOST_TITLES
from autopolicy.replay.past import Gap
from autopolicy.replay.tally import Tally
from autopolicy.session.log import Entry

WOULD = {
    Verdict.ALLOW: "runs at once",
    Verdict.REVIEW: "a second model checks it, or else you are asked",
    Verdict.ASK: "you are asked",
    Verdict.DENY: "never runs, and the agent is told why",
}
DID = {
    Verdict.ALLOW: "allowed at once",
    Verdict.REVIEW: "allowed after a review, or by an approval code",
    Verdict.ASK: "put to you",
    Verdict.DENY: "refused, and the agent was told why",
}
TODAY = (
    "Nothing was run. Calls were judged against today's disk, not that day's, so the verdict on deleting or "
    "overwriting a file may differ from what it would have been."
)
_GAPS = {
    Gap.GONE: "Made in a folder that no longer exists, and judged as if it were empty: {}.",
    Gap.NO_FOLDER: "Judged in the current folder, as no folder is on record: {}.",
    Gap.DAMAGED: "Skipped: {}.",
    Gap.COMPUTED: "Skipped, as a script computed the arguments: {}.",
    Gap.FOREIGN: "Skipped, as the folder is on another kind of system: {}.",
    Gap.REPEATED: "Counted once, though a resumed or forked session has a copy: {}.",
}
_NOUNS = {Gap.DAMAGED: "damaged row", Gap.NO_FOLDER: "session"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def share(part: int, whole: int) -> str:
    """Never rounded to all or to none."""
    percent = 100 * part / whole if whole else 0.0
    if 0 < part < whole:
        return "<0.1%" if percent < 0.05 else f"{min(percent, 99.9):.1f}%"
    return f"{percent:.0f}%"


def allowed_share(verdicts: Counter[Verdict]) -> str:
    return share(verdicts[Verdict.ALLOW], verdicts.total())


def headline(tally: Tally, findings: Findings | None) -> str:
    calls = f"{allowed_share(tally.verdicts)} of {counted(tally.total, 'tool call')}"
    if findings is None:
        return f"{calls} allowed at once"
    policy = "" if findings.trial is None else f"With {os.path.basename(findings.trial)}, "
    return f"{policy}{calls} would have run unprompted"


def moment(seconds: float, form: str = "%Y-%m-%d %H:%M") -> str:
    return time.strftime(form, time.localtime(seconds)) if seconds else ""


def scope(tally: Tally, sessions: int = 0) -> str:
    """Such as: Claude Code 812, Codex 40; 12 sessions; 2027-01-02 to 2027-01-04."""
    hosts = ", ".join(f"{HOST_TITLES.get(host, host or 'library')} {n:,}" for host, n in tally.hosts.most_common(6))
    days = dict.fromkeys(moment(each, "%Y-%m-%d") for each in (tally.first, tally.last) if tally.last)
    return "; ".join(filter(None, [hosts, counted(sessions, "session") if sessions else "", " to ".join(days)]))


def shell_share(findings: Findings) -> str:
    """File tools are nearly always allowed, which flatters the whole."""
    commands = findings.commands
    if commands.total() in (0, findings.tally.total):
        return ""
    return f"Of the {counted(commands.total(), 'shell command')} alone, {allowed_share(commands)} would."


def comparison(findings: Findings) -> str:
    changed, name = findings.moves.total(), from_home(findings.trial or "")
    if not changed:
        return f"{name} would change no verdict."
    shares = f"from {allowed_share(findings.verdicts_before)} to {allowed_share(findings.tally.verdicts)}"
    return f"{name} would change {counted(changed, 'verdict')}. The share that runs unprompted would go {shares}."


def caveats(findings: Findings) -> list[str]:
    gaps = findings.history.gaps
    notes = [text.format(counted(gaps[gap], _NOUNS.get(gap, "call"))) for gap, text in _GAPS.items() if gaps[gap]]
    if problems := findings.history.problems:
        notes.append(f"Could not be read in full: {counted(len(problems), 'file')}.")
    return [TODAY, *notes]


def from_home(path: str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    return "~" + path[len(home) :] if home and f"{path}/".startswith(f"{home}/") else path


def call_of(entry: Entry) -> str:
    """A command speaks for itself, but a path or an address needs its tool's name."""
    is_command = entry.tool.lower() in ("bash", "shell", "powershell", "pwsh", "run_shell_command")
    return entry.call if is_command or entry.call.startswith(entry.tool) else f"{entry.tool} {entry.call}"
