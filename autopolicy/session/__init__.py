"""The whole flow around a call: authority, review, grants, recovery, made files and the log."""

from autopolicy.session.flow import Session, pinned_workspace
from autopolicy.session.outcome import Ending, Outcome

__all__ = ["Ending", "Outcome", "Session", "pinned_workspace"]
