"""What a session answers, and what it is told afterwards."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple, NoReturn

from autopolicy.decision import Decision, Verdict


class Outcome(NamedTuple):
    """The final answer to a call. `verdict` is never REVIEW."""

    verdict: Verdict
    rule: str
    reason: str  # redacted, never empty, and complete: it includes the notice and the approval code
    decision: Decision | None = None  # what the rules alone said; None in a recalled outcome
    review: str = ""  # how a review ended (a value of `states.Review`), or "approved" for an approval code
    notice: str = ""  # how to retry after a needless sandbox request
    code: str = ""  # for `autopolicy approve`, where the host cannot ask
    granted: bool = False  # `Session.use_grant` will succeed once for this call

    def __bool__(self) -> NoReturn:  # `if session.decide(call):` would pass a denial.
        raise TypeError("compare outcome.verdict with a Verdict instead")


class Ending(Enum):
    RAN = "ran"
    FAILED = "failed"  # it started, so it may have changed files
    CANCELLED = "cancelled"  # it never started: refused by the human or the host, or interrupted before
