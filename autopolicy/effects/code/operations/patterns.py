"""Regular expressions, as far as they choose among file names."""

from __future__ import annotations

import re
from contextlib import suppress

from autopolicy.effects import holes
from autopolicy.effects.code import calls
from autopolicy.effects.code.calls import Call
from autopolicy.effects.code.values import Thing, Value, known_text

_MAX_TEXT = 120
_MAX_REPEATS = 3
# What means the same in both languages, and cannot backtrack for long: no group is repeated, and there are no flags.
_SIMPLE = re.compile(
    r"(?:[\w ^$.|/*+?,:@=-]|\\[dwsb.\\/()-]|\((?!\?)|\(\?:|\)(?![*+{])|\[\^?[\w.-]+\]|\{\d,?\d?\}){1,80}"
)
_TESTS = {"match": "match", "fullmatch": "fullmatch", "search": "search", "test": "search"}


def compile_pattern(call: Call) -> Value:
    return Thing(
        "<pattern>", [], lambda later: test(later.with_arguments(call.get(0), *later.arguments, *call.values[1:]))
    )


def test(call: Call) -> Value:
    pattern, text = known_text(call.get(0)), known_text(call.get(1))
    is_plain = call.verb in _TESTS and len(call.values) == 2 and text and len(text) <= _MAX_TEXT and text.isascii()
    if (
        is_plain
        and pattern
        and _SIMPLE.fullmatch(pattern)
        and len(re.findall(r"[*+{]|(?<!\()\?", pattern)) <= _MAX_REPEATS
    ):
        with suppress(re.error):
            found = getattr(re, _TESTS[call.verb])(pattern, text)
            return Thing("<match>", [holes.UNKNOWN], None, {"__bool__": True}) if found else None
    return calls.call_unknown(call.with_receiver(holes.UNKNOWN, name=""))
