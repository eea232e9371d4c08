"""Rules against habits that waste time or garble files. A policy file's `[guidance]` table switches each.

They pass over what a script file does, which is that script's own business.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from autopolicy.call import Shell, ToolCall
from autopolicy.decision import Finding
from autopolicy.effects.model import Effect, Origin, Run, Write
from autopolicy.facts import paths
from autopolicy.facts.interface import Facts
from autopolicy.rules.policy.settings import Guidance
from autopolicy.rules.reference import finding

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# These wait for all of a sleep that they start. `timeout`, `docker run -d` and `tmux` do not.
_WAITING = frozenset(
    "bash sh dash zsh ksh pwsh powershell cmd env command exec eval nice time sudo busybox ForEach-Object".split()
)
_WRITERS = (("Set-Content",), ("Add-Content",), ("Out-File",))  # A redirection is an Out-File.
_UTF8_FORMATS = (".json", ".jsonc", ".json5", ".jsonl", ".yaml", ".yml", ".toml")
_IS_WINDOWS_POWERSHELL = {"powershell": True, "pwsh": False, "pwsh-preview": False}


def findings(call: ToolCall, effects: Sequence[Effect], settings: Guidance, facts: Facts) -> list[Finding]:
    found = []
    limit = settings.max_sleep_seconds
    for effect in effects:
        if type(effect) is Write:
            if settings.encoding_denials and _names_no_encoding(effect) and _is_under_5_1(effect.origin, call, facts):
                found.append(finding("implicit-encoding", effect, effect.path))
        elif limit is not None and type(effect) is Run and (seconds := _time_asleep(effect)) > limit:
            length = "ever" if seconds == float("inf") else f"{seconds:.10g} seconds"
            found.append(finding("long-sleep", effect, f"{length}, and the user's limit is {limit:.10g} seconds"))
    return found


def _starters(origin: Origin) -> Iterator[str]:
    """The programs that this one runs under, the nearest first."""
    parent = origin.parent
    while parent is not None:
        yield from parent.argv[:1]
        parent = parent.parent


def _time_asleep(run: Run) -> float:
    """What is not known until the command runs counts as no time."""
    name, words = run.argv[0], run.argv[1:]
    if name not in ("sleep", "Start-Sleep") or run.origin.script or not _WAITING.issuperset(_starters(run.origin)):
        return 0.0
    if name == "sleep":
        return sum(_number(word[:-1]) * _UNITS[word[-1]] if word[-1:] in _UNITS else _number(word) for word in words)
    given = dict(pairwise(words))
    seconds = _number(given.get("-Seconds", "")) + _number(given.get("-Milliseconds", "")) / 1000
    if span := re.fullmatch(r"(?:(\d+)\.)?(\d+):(\d+)(?::([\d.]+))?", given.get("-Duration", "")):
        seconds += sum(_number(part) * _UNITS[unit] for part, unit in zip(span.groups(""), "dhms", strict=True))
    return seconds


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return 0.0


def _names_no_encoding(write: Write) -> bool:
    origin = write.origin
    return (
        origin.argv[:1] in _WRITERS
        and "-Encoding" not in origin.argv
        and origin.script is None
        and write.path.lower().endswith(_UTF8_FORMATS)
    )


def _is_under_5_1(origin: Origin, call: ToolCall, facts: Facts) -> bool:
    program = call.action.program if isinstance(call.action, Shell) else ""
    for name in (*_starters(origin), paths.name(program.replace("\\", "/")).lower().removesuffix(".exe")):
        if name in _IS_WINDOWS_POWERSHELL:
            return _IS_WINDOWS_POWERSHELL[name]
    if not facts.windows:
        return False
    # A host that does not say which it starts takes PowerShell 7 if that is installed.
    variables = {name.upper(): value for name, value in (call.env or facts.environment).items()}
    folders = [
        *variables.get("PATH", "").split(";"),
        variables.get("PROGRAMFILES", "C:/Program Files") + "/PowerShell/7",
    ]
    places = (paths.join(folder.strip(' "').replace("\\", "/"), "pwsh.exe") for folder in folders if folder)
    return not any(facts.kind(place) is not None for place in places)
