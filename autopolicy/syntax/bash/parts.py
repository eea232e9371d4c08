"""Putting a word together from its parts."""

from __future__ import annotations

from itertools import groupby

from autopolicy.syntax.bash.cursor import compiled, new
from autopolicy.syntax.bash.nodes import Part, Text, Word

_TILDE_IN_ASSIGNMENT = r"(?s)[A-Za-z_][A-Za-z0-9_]*+\+?=(?:.*:)?~"
_SPECIAL = frozenset("*?([{~")


def make_word(parts: list[Part], start: int, end: int) -> Word:
    if len(parts) > 1:
        parts = _merged(parts)
    return new(Word, (tuple(parts), _literal(parts), start, end))


def _quoting(part: Part) -> bool | None:
    return part.quoted if type(part) is Text else None


def _merged(parts: list[Part]) -> list[Part]:
    merged: list[Part] = []
    for quoted, run in groupby(parts, _quoting):
        if quoted is None:
            merged += run
        else:
            merged.append(new(Text, ("".join([part.text for part in run if type(part) is Text]), quoted)))
    return merged


def _literal(parts: list[Part]) -> str | None:
    pieces, unquoted = [], []
    for part in parts:
        if type(part) is not Text:
            return None
        pieces.append(part.text)
        unquoted.append("'" if part.quoted else part.text)
    return None if _may_expand("".join(unquoted)) else "".join(pieces)


def _may_expand(shape: str) -> bool:
    """Whether a word holds a glob, a brace expansion or a tilde, given its text with the quoted parts masked."""
    if _SPECIAL.isdisjoint(shape):
        return False
    if "*" in shape or "?" in shape or "(" in shape or "]" in shape.partition("[")[2]:
        return True
    braced = shape.partition("{")[2].rpartition("}")[0]
    if "," in braced or ".." in braced:
        return True
    return "~" in shape and (shape[0] == "~" or compiled(_TILDE_IN_ASSIGNMENT).match(shape) is not None)
