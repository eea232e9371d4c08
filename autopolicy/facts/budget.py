"""The time that judging one call may take, whatever its size, the disk or git do.

Sizes and steps have bounds of their own. This one catches what they miss, such as many walks of one huge tree. It is
kept for the thread, so that any layer can check it.
"""

from _thread import _local
from time import monotonic

MAX_SECONDS = 10
_NEVER = float("inf")


class OutOfTime(Exception):
    """The message names the limit."""


class _Budget(_local):
    deadline = _NEVER
    git_fault = ""  # Why git left a question of this call unanswered. It is then asked no other.


budget = _Budget()


def start_clock() -> None:
    budget.deadline = monotonic() + MAX_SECONDS


def check_clock() -> None:
    if monotonic() > budget.deadline:
        raise OutOfTime(f"judging it takes more than {MAX_SECONDS} seconds")


def note_git_fault(cause: str) -> None:
    if budget.deadline != _NEVER:
        budget.git_fault = cause


def stop_clock() -> str:
    """Gives the fault of git, if there was one."""
    fault = budget.git_fault
    budget.deadline, budget.git_fault = _NEVER, ""
    return fault
