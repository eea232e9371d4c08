"""Brace expansion, which works on a word's parts before anything else does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

from autopolicy.effects import holes
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.bash.nodes import Part, Text
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

MAX_WORDS = 1024

_Token: TypeAlias = str | Part
_RANGE = lazy_pattern(
    r"(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.(-?\d{1,18}))?|([a-zA-Z])\.\.([a-zA-Z])(?:\.\.(-?\d{1,18}))?"
)


def expand(parts: Sequence[Part]) -> list[list[Part]] | None:
    """None if there would be too many words."""
    tokens: list[_Token] = []
    for part in parts:
        is_open = isinstance(part, Text) and not part.quoted
        tokens += filter(None, re.split(r"([{},])", part.text)) if isinstance(part, Text) and is_open else [part]
    if len(tokens) > MAX_WORDS:
        return None
    most = min(MAX_WORDS, 4 * MAX_COMMAND_BYTES // (1 + sum(len(part.text) for part in parts if type(part) is Text)))
    pending, words = [tokens], []
    while pending:
        tokens = pending.pop()
        group = _first_group(tokens)
        if group is None:
            words.append(_joined(tokens))
        else:
            start, end, choices = group
            pending += [[*tokens[:start], *choice, *tokens[end + 1 :]] for choice in reversed(choices)]
        if len(words) + len(pending) > most:
            return None
    return words


def _first_group(tokens: list[_Token]) -> tuple[int, int, list[list[_Token]]] | None:
    opened: list[list[int]] = []  # for each open brace, its position and those of its commas
    best = None
    for position, token in enumerate(tokens):
        if token == "{":
            opened.append([position])
        elif token == "," and opened:
            opened[-1].append(position)
        elif token == "}" and opened:
            marks = [*opened.pop(), position]
            choices = [tokens[left + 1 : right] for left, right in pairwise(marks)]
            if len(choices) == 1:
                choices = _sequence(choices[0])
            if choices and (best is None or marks[0] < best[0]):
                best = (marks[0], position, choices)
    return best


def _sequence(inner: list[_Token]) -> list[list[_Token]]:
    match = _RANGE.fullmatch(inner[0]) if len(inner) == 1 and isinstance(inner[0], str) else None
    if match is None:
        return []
    first, last = (int(match[1]), int(match[2])) if match[1] else (ord(match[4]), ord(match[5]))
    step = abs(int(match[3] or match[6] or 1)) or 1
    values = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    if not match[1]:
        return [[Text(chr(value), True)] for value in values]
    if len(values) > MAX_WORDS // 8:
        return [[Text(holes.NUMBER, True)]]
    is_padded = any(re.match(r"-?0\d", bound) for bound in match.group(1, 2))
    return [[str(value).zfill(max(len(match[1]), len(match[2])) * is_padded)] for value in values]


def _joined(tokens: list[_Token]) -> list[Part]:
    parts: list[Part] = []
    for token in tokens:
        last = parts[-1] if parts else None
        if not isinstance(token, str):
            parts.append(token)
        elif isinstance(last, Text) and not last.quoted:
            parts[-1] = Text(last.text + token, False)
        else:
            parts.append(Text(token, False))
    return parts
