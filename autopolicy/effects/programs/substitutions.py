"""The result of plain `s/old/new/` commands, so that a script that is edited and then run can still be read."""

from __future__ import annotations

import re
from collections.abc import Callable

from autopolicy.effects import holes
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

_MAX_SCRIPT = 4_000
_MAX_LINE = 2_000
_COMMAND = re.compile(r"\s*(\d{1,9})?s([/|#@!,:])((?:\\.|(?!\2)[^\\\n])+)\2((?:\\.|(?!\2)[^\\\n])*)\2(g?)\s*(?:;|\n|$)")
# Only what sed and Perl read alike is followed. Any other special character leaves the result unknown.
_PATTERN_PART = re.compile(r"\\[./*\[\]$^\\]|\.\*|[^\\*\[]")
_REPLACEMENT_PART = re.compile(r"\\[n/.&\\]|[^\\&]")
_EXTENDED = "+?(){}|"


def as_change(script: str, *, extended: bool) -> Callable[[str], str | None] | None:
    """What the script makes of a file's text. None unless it is only substitutions that we can apply exactly."""
    steps, position = [], 0
    if len(script) > _MAX_SCRIPT or not holes.is_known(script):
        return None
    while position < len(script.rstrip()):
        found = _COMMAND.match(script, position)
        if found is None or (pattern := _pattern(found[3], extended)) is None:
            return None
        parts = _REPLACEMENT_PART.findall(found[4])
        if "".join(parts) != found[4]:
            return None
        new = "".join("\n" if part == "\\n" else part[-1] for part in parts)
        steps.append((int(found[1] or 0), pattern, new.replace("\\", "\\\\"), 0 if found[5] else 1))
        position = found.end()

    def change(text: str) -> str | None:
        lines = text.removesuffix("\n").split("\n")
        for number, pattern, new, count in steps:
            if max(map(len, lines)) > _MAX_LINE or sum(map(len, lines)) > MAX_COMMAND_BYTES // 4:
                return None
            lines = [pattern.sub(new, line, count) if number in (0, at) else line for at, line in enumerate(lines, 1)]
        return "\n".join(lines) + "\n" * text.endswith("\n")

    return change


def _pattern(text: str, extended: bool) -> re.Pattern[str] | None:
    parts = _PATTERN_PART.findall(text)
    is_special = extended and any(part in _EXTENDED for part in parts)
    has_inner_anchor = "^" in parts[1:] or "$" in parts[:-1]
    if "".join(parts) != text or is_special or has_inner_anchor or parts.count(".*") > 1 or parts == [".*"]:
        return None
    kept = {"^": "^", "$": r"\Z", ".": ".", ".*": ".*"}
    return re.compile("".join(kept.get(part) or re.escape(part[-1]) for part in parts), re.DOTALL)
