"""Redaction, and the second model that checks whether the user asked for a call."""

from autopolicy.review.redaction import redact
from autopolicy.review.reviewer import AsyncReviewer, Reviewer, ReviewerError

__all__ = ["AsyncReviewer", "Reviewer", "ReviewerError", "redact"]
