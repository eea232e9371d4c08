"""cmd's three kinds of variable: `%NAME%` and `%1`, a loop's `%f`, and the delayed `!NAME!`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from autopolicy.effects import holes, locate, windows
from autopolicy.effects.control import Scope
from autopolicy.facts import paths

LOOP = "%"  # what a loop's variable starts with among a scope's variables

_ON_A_COMMAND_LINE = re.compile(r"%([A-Za-z_][\w()]*+)(?::([^%]{1,64}))?%")
_IN_A_FILE = re.compile(r"%%|%(?:~([fdpnxsatz]{0,9}))?([\d*])|%([^%:]*+)(?::([^%]{1,64}))?%", re.IGNORECASE)
_DELAYED = re.compile(r"!([A-Za-z_]\w*+)(?::([^!]{1,64}))?!")
_NUMBERS = ("ERRORLEVEL", "RANDOM")


def on_a_command_line(scope: Scope, line: str) -> str:
    return _bounded(scope, _ON_A_COMMAND_LINE.sub(lambda found: _variable(scope, found[1], found[2]), line))


def in_a_file(scope: Scope, arguments: Sequence[str], line: str) -> str:
    """`arguments` starts with the script itself."""

    def expand(found: re.Match[str]) -> str:
        if found[2] is None:
            return "%" if found[0] == "%%" else _variable(scope, found[3], found[4])
        chosen = arguments[1:] if found[2] == "*" else arguments[int(found[2]) :][:1]
        return _modified(scope, " ".join(f'"{one}"' if " " in one else one for one in chosen), found[1])

    return _bounded(scope, _IN_A_FILE.sub(expand, line))


def late(scope: Scope, text: str) -> str:
    """What is expanded after parsing. Delayed expansion can be on by default, so we take it that it is."""
    names = "".join(re.escape(name[1]) for name in scope.variables if name.startswith(LOOP))
    if names and "%" in text:
        pattern = f"%(?:~([fdpnxsatz]{{0,9}}))?([{names}])"
        text = re.sub(pattern, lambda found: _modified(scope, str(scope.variables[LOOP + found[2]]), found[1]), text)
    return _bounded(scope, _DELAYED.sub(lambda found: _variable(scope, found[1], found[2]), text))


def _bounded(scope: Scope, text: str) -> str:
    scope.trace.count_step(1 + (len(text) >> 4))
    return text


def _variable(scope: Scope, name: str, edit: str | None) -> str:
    upper = name.upper()
    value = scope.cwd if upper == "CD" else holes.NUMBER if upper in _NUMBERS else windows.getenv(scope, name)
    scope.trace.count_step(1 + (len(value) >> 4))
    if edit is None:
        return value
    old, equals, new = edit.partition("=")
    part = re.fullmatch(r"~(-?\d{1,6})(?:,(-?\d{1,6}))?", edit)
    if not holes.is_known(value + edit) or not (part or (equals and old and old[0] != "*")):
        return holes.derived(value, edit)
    if part:
        return value[int(part[1]) :][: int(part[2]) if part[2] else None]
    return re.sub(re.escape(old), lambda _: new, value, flags=re.IGNORECASE)


def _modified(scope: Scope, value: str, letters: str | None) -> str:
    """As in `%~dp0`."""
    if letters is None:
        return value
    value, letters = value.strip('"'), letters.lower()
    if not letters or not value:
        return value
    if not holes.is_plain(value) or set(letters) & set("atz"):
        return holes.derived(value)
    path = locate.resolve(scope, value, follow=False)
    drive = path[:2] * paths.has_drive(path)
    stem, suffix = posixpath.splitext(paths.name(path))
    parts = {"d": drive, "p": paths.join(paths.parent(path), "")[len(drive) :], "n": stem, "x": suffix}
    return "".join(part for letter, part in parts.items() if letter in letters or set(letters) <= {"f", "s"})
