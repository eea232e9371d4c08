"""Redaction, and the second model that checks whether the user asked for a call."""

from autopolicy.review.redaction import redact
from autopolicy.review.reviewer import AsyncReviewer, ReviewCancelled, Reviewer, ReviewerError

__all__ = ["AsyncReviewer", "ReviewCancelled", "Reviewer", "ReviewerError", "redact"]
