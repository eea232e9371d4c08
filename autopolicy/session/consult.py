"""One review: the request goes out once, and whatever happens comes back as a `Review` by the deadline."""

from __future__ import annotations

from concurrent.futures import CancelledError

from autopolicy.decision import Verdict
from autopolicy.review import ReviewCancelled, Reviewer, ReviewerError
from autopolicy.review.request import INSTRUCTIONS
from autopolicy.session.states import Review
from autopolicy.session.threads import in_thread

_REVIEWS = {"allow": Review.ALLOWED, "deny": Review.DENIED, "ask": Review.UNSURE}
_MAX_REMARK = 300

_WORDING = {
    (Review.ALLOWED, Verdict.ALLOW): "The reviewer found that the user asked for this: {remark}",
    (Review.UNSURE, Verdict.ASK): "{reason} The reviewer could not tell whether the user asked for this: {remark}",
    (Review.DENIED, Verdict.DENY): (
        "{reason} The reviewer found that the user did not ask for this: {remark} "
        "Do not work around this; if it is needed, ask the user."
    ),
    (Review.DENIED, Verdict.ASK): "{reason} The reviewer has denied four calls in a row, so the user decides: {remark}",
    (
        Review.FAILED,
        Verdict.DENY,
    ): "{reason} The reviewer failed: {remark} Nothing ran, and you may try the call again.",
    (Review.FAILED, Verdict.ASK): "{reason} The reviewer keeps failing, so the user decides: {remark}",
    (Review.BROKEN, Verdict.ASK): "{reason} The reviewer cannot be used, so the user decides: {remark}",
    (Review.CANCELLED, Verdict.DENY): "The call was cancelled during its review.",
}


def consult(reviewer: Reviewer, request: str, seconds: float) -> tuple[Review, str]:
    """Also gives the reviewer's reason, or the cause of the failure, not yet redacted."""
    if seconds <= 0:
        return Review.FAILED, "no time was left for it"
    answer = in_thread(lambda: reviewer(INSTRUCTIONS, request))
    from autopolicy.review.reply import read_reply  # pydantic loads while the model works.

    try:
        reply = read_reply(answer.result(seconds))
    except TimeoutError:
        return Review.FAILED, f"it did not answer within {seconds:.3g} seconds"
    except (ReviewCancelled, CancelledError):
        return Review.CANCELLED, ""
    except ReviewerError as error:
        return Review.BROKEN if error.permanent else Review.FAILED, str(error)
    except Exception as error:  # Its message could hold anything, such as the key of the caller's own client.
        return Review.FAILED, f"it raised {type(error).__name__}"
    return _REVIEWS[reply.verdict], reply.reason


def explained(review: Review, verdict: Verdict, reason: str, remark: str) -> str:
    """`remark` comes from a model or a server, and goes to a terminal: it becomes one short, printable sentence."""
    words = "".join(character if character.isprintable() else " " for character in remark).split()
    sentence = " ".join(words)[:_MAX_REMARK].rstrip(".") + "."
    return _WORDING[review, verdict].format(reason=reason, remark=sentence)
