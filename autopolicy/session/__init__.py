"""The whole flow around a call: authority, review, grants, recovery, made files and the log."""

from autopolicy.session.flow import Session
from autopolicy.session.outcome import Ending, Outcome
from autopolicy.session.sessions import pinned_workspace

__all__ = ["Ending", "Outcome", "Session", "pinned_workspace"]
