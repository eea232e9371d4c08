"""What a reviewer is: any function from text to text."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TypeAlias

# Called with our instructions (a system prompt) and the request (a user message); returns the model's text.
Reviewer: TypeAlias = Callable[[str, str], str]
AsyncReviewer: TypeAlias = Callable[[str, str], Awaitable[str]]


class ReviewerError(Exception):
    """A review failed. `permanent` says that trying again cannot help, as with a bad key or an unknown model."""

    def __init__(self, cause: str, *, permanent: bool = False) -> None:
        super().__init__(cause)
        self.permanent = permanent


class ReviewCancelled(ReviewerError):
    """The call was cancelled while it was under review. That says nothing about the reviewer's health."""
