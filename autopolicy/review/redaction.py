"""The one redactor: for the reviewer, the log, reasons and `autopolicy redact`."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from autopolicy.review.secret_rules import MASK, Span, rule_spans
from autopolicy.review.vendor_tokens import vendor_spans

_ESCAPE = r"""('"'"'|'\\''|\\["\\rn])"""
_SHORTEST_TOKEN = 20  # of those that have only letters and digits: an AWS key id
_LINE_ENDS = {"\\r": "\r", "\\n": "\n"}


def redact(text: str) -> str:
    """`text` with each secret replaced, whole, by `[redacted]`. It takes linear time, and nothing turns it off."""
    return masked(text, secret_spans(text))


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in no order. Spans may overlap."""
    if len(text) < _SHORTEST_TOKEN and (text.isalnum() or not text):  # a name, such as a tool's or a program's
        return []
    lowered = text.lower()
    spans = [*rule_spans(text, lowered), *vendor_spans(text, lowered)]
    if ("\\" in text or "'\"'" in text) and len(pieces := re.split(_ESCAPE, text)) > 1:
        spans += _spans_when_unescaped(pieces)
    return spans


def _spans_when_unescaped(pieces: list[str]) -> Iterator[Span]:
    """Text inside `sh -c '...'` or a JSON string has its quotes and line ends escaped, as every second piece is."""
    plain = [_LINE_ENDS.get(piece, piece[-1]) if index % 2 else piece for index, piece in enumerate(pieces)]
    plain_starts, starts = (list(accumulate(map(len, each), initial=0)) for each in (plain, pieces))

    def original(position: int) -> int:
        index = bisect_right(plain_starts, position) - 1
        return starts[index] + position - plain_starts[index]

    inner = "".join(plain)
    return ((original(start), original(end)) for start, end in rule_spans(inner, inner.lower()))


def masked(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += text[position:start], MASK
        position = max(position, end)
    return "".join(pieces) + text[position:]
