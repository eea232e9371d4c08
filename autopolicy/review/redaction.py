"""The one redactor: for the reviewer, the log, reasons and `autopolicy redact`."""

from __future__ import annotations

from collections.abc import Iterable

from autopolicy.review.secret_rules import MASK, Span, rule_spans
from autopolicy.review.vendor_tokens import vendor_spans


def redact(text: str) -> str:
    """`text` with each secret replaced, whole, by `[redacted]`. It takes linear time, and nothing turns it off."""
    return masked(text, secret_spans(text))


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in no order. Spans may overlap."""
    lowered = text.lower()
    return [*rule_spans(text, lowered), *vendor_spans(text, lowered)]


def masked(text: str, spans: Iterable[Span]) -> str:
    pieces: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not pieces:
            pieces += text[position:start], MASK
        position = max(position, end)
    return "".join(pieces) + text[position:]
