"""The result of sed's plain commands, so that a script that is edited and then run can still be read."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from autopolicy.effects import holes
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

_MAX_SCRIPT = 4_000
_MAX_LINE = 2_000
_MAX_TEXT = MAX_COMMAND_BYTES // 4
_MAX_WORK = 100_000
_ADDRESS = r"\d{1,9}|\$|/(?:\\.|[^/\\\n])+/"
_RANGE = lazy_pattern(rf"\s*(?:({_ADDRESS})(?:,({_ADDRESS}))?)? *")
_SUBSTITUTION = lazy_pattern(r"s([/|#@!,:])((?:\\.|(?!\1)[^\\\n])+)\1((?:\\.|(?!\1)[^\\\n])*)\1(g?)\s*(?:;|\n|$)")
_LINE_COMMAND = lazy_pattern(r"d *(?:;|\n|$)|[aic] *(?:\\\n|\\(?= ))?((?:\\[n\n\\]|[^\\\n])+)(?:\n|$)")
# Only what sed and Perl read alike is followed. Any other special character leaves the result unknown.
_PATTERN_PART = lazy_pattern(r"\\[./*\[\]$^\\]|\.\*|[^\\*\[]")
_REPLACEMENT_PART = lazy_pattern(r"\\[n/.&\\]|[^\\&]")
_EXTENDED = "+?(){}|"


class _Step(NamedTuple):
    addresses: list[int | re.Pattern[str]]  # -1 is the last line
    letter: str
    text: str
    pattern: re.Pattern[str] | None = None
    times: int = 0


def as_change(script: str, *, extended: bool, is_sed: bool = False) -> Callable[[str], str | None] | None:
    """What the script makes of a file's text. None unless we can apply all of it exactly."""
    steps, position = [], 0
    if len(script) > _MAX_SCRIPT or not holes.is_known(script):
        return None
    while position < len(script.rstrip()):
        where = _RANGE.match(script, position)
        found = where and (_SUBSTITUTION.match(script, where.end()) or _LINE_COMMAND.match(script, where.end()))
        if not where or not found or (step := _step(where, found, extended)) is None:
            return None
        if not is_sed and (step.addresses or step.letter != "s"):
            return None
        steps.append(step)
        position = found.end()
    # A range that starts on a line which an earlier step drops is a corner in which seds differ.
    is_tangled = any(
        step.letter in "cd" and any(later.addresses[1:] for later in steps[at:]) for at, step in enumerate(steps, 1)
    )
    return None if is_tangled else partial(_apply, steps)


def _step(where: re.Match[str], found: re.Match[str], extended: bool) -> _Step | None:
    given = [text for text in where.groups() if text]
    read = [_pattern(text[1:-1], extended) if text[0] == "/" else int(text.replace("$", "-1")) for text in given]
    addresses = [address for address in read if address]
    if len(addresses) < len(given):
        return None
    if found[0][0] != "s":
        return _Step(
            addresses, found[0][0], re.sub(r"(?s)\\(.)", lambda one: one[1].replace("n", "\n"), found[1] or "")
        )
    pattern, parts = _pattern(found[2], extended), _REPLACEMENT_PART.findall(found[3])
    if pattern is None or "".join(parts) != found[3]:
        return None
    new = "".join("\n" if part == "\\n" else part[-1] for part in parts)
    return _Step(addresses, "s", new.replace("\\", "\\\\"), pattern, 0 if found[4] else 1)


def _apply(steps: list[_Step], text: str) -> str | None:
    lines, output = text.removesuffix("\n").split("\n") if text else [], []
    open_ranges: set[int] = set()
    if len(text) > _MAX_TEXT or len(lines) * len(steps) > _MAX_WORK:
        return None
    size = 0
    for number, line in enumerate(lines, 1):
        appended = []
        for index, step in enumerate(steps):
            if len(line) > _MAX_LINE:
                return None
            is_chosen, goes_on = _chooses(step, index in open_ranges, line, number, len(lines))
            (open_ranges.add if goes_on else open_ranges.discard)(index)
            if not is_chosen:
                continue
            size += len(step.text)
            if step.pattern is not None:
                line = step.pattern.sub(step.text, line, step.times)
            elif step.letter == "a":
                appended.append(step.text)
            elif step.letter == "i" or (step.letter == "c" and not goes_on):
                output.append(step.text)
            if step.letter in "cd":
                break
        else:
            output.append(line)
        output += appended
        if (size := size + len(line)) > MAX_COMMAND_BYTES:
            return None
    return "\n".join(output) + "\n" * (text.endswith("\n") and bool(output))


def _chooses(step: _Step, is_open: bool, line: str, number: int, count: int) -> tuple[bool, bool]:
    """Whether the step applies to this line, and whether its range goes on after it."""
    if not step.addresses:
        return True, False
    first, last = step.addresses[0], step.addresses[-1]
    if not is_open and not (
        number == (first if first > 0 else count) if isinstance(first, int) else first.search(line)
    ):
        return False, False
    if isinstance(last, int):
        end = last if last > 0 else count
        return not is_open or number <= end, number < end and len(step.addresses) > 1
    return True, len(step.addresses) > 1 and not (is_open and last.search(line))


def _pattern(text: str, extended: bool) -> re.Pattern[str] | None:
    parts = _PATTERN_PART.findall(text)
    is_special = extended and any(part in _EXTENDED for part in parts)
    has_inner_anchor = "^" in parts[1:] or "$" in parts[:-1]
    if "".join(parts) != text or is_special or has_inner_anchor or parts.count(".*") > 1 or parts == [".*"]:
        return None
    kept = {"^": "^", "$": r"\Z", ".": ".", ".*": ".*"}
    return re.compile("".join(kept.get(part) or re.escape(part[-1]) for part in parts), re.DOTALL)
