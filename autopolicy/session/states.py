"""The session's state machines, as tables. A missing entry is an illegal move."""

from __future__ import annotations

from enum import Enum, StrEnum
from typing import NamedTuple

from autopolicy.decision import Verdict


class Permit(StrEnum):
    """Leave for one exact call. An approval code starts as PENDING, and a sandbox grant as GRANTED."""

    PENDING = "pending"
    GRANTED = "granted"
    CLOSED = "closed"


class Move(Enum):
    GRANT = "grant"
    REFUSE = "refuse"
    USE = "use"
    EXPIRE = "expire"


PERMITS = {
    (Permit.PENDING, Move.GRANT): Permit.GRANTED,
    (Permit.PENDING, Move.REFUSE): Permit.CLOSED,
    (Permit.PENDING, Move.EXPIRE): Permit.CLOSED,
    (Permit.GRANTED, Move.USE): Permit.CLOSED,  # It works once.
    (Permit.GRANTED, Move.EXPIRE): Permit.CLOSED,
}
LIFETIME_SECONDS = {Permit.PENDING: 30 * 60, Permit.GRANTED: 5 * 60}


def moved(permit: str, expires: float, move: Move, now: float) -> Permit | None:
    """The state after `move`, or None if it is not legal now."""
    state = Permit(permit)
    if now >= expires:
        state = PERMITS.get((state, Move.EXPIRE), state)
    return PERMITS.get((state, move))


class Review(StrEnum):
    """How a review ended. The values appear in the log."""

    ALLOWED = "allowed"
    DENIED = "denied"
    UNSURE = "unsure"
    FAILED = "failed"  # a timeout, an outage or a malformed answer
    BROKEN = "broken"  # a failure that a retry cannot mend
    CANCELLED = "cancelled"


class Streak(NamedTuple):
    """The session's reviews that failed in a row, and that denied in a row."""

    failures: int = 0
    denials: int = 0


# A failure leaves the denials as they are, or a reviewer that did each in turn would trap the agent for good.
_FAILURES = {0: (1, Verdict.DENY), 1: (2, Verdict.DENY), 2: (2, Verdict.ASK)}
_DENIALS = {0: (1, Verdict.DENY), 1: (2, Verdict.DENY), 2: (3, Verdict.DENY), 3: (0, Verdict.ASK)}

REVIEWS: dict[tuple[Streak, Review], tuple[Streak, Verdict]] = {
    (Streak(failures, denials), review): result
    for failures, (more_failures, after_failure) in _FAILURES.items()
    for denials, (more_denials, after_denial) in _DENIALS.items()
    for review, result in {
        Review.ALLOWED: (Streak(0, 0), Verdict.ALLOW),
        Review.UNSURE: (Streak(0, 0), Verdict.ASK),
        Review.DENIED: (Streak(0, more_denials), after_denial),
        Review.FAILED: (Streak(more_failures, denials), after_failure),
        Review.BROKEN: (Streak(failures, denials), Verdict.ASK),
        Review.CANCELLED: (Streak(failures, denials), Verdict.DENY),
    }.items()
}
