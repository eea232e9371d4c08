"""A call as a host recorded it, and what could not be read."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from enum import Enum
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeAlias

from autopolicy.call import ThirdParty, ToolCall
from autopolicy.facts.workspace import find_workspace
from autopolicy.hosts.adapter import BadEvent, Json, UnclearCall

_PLAUSIBLE_TIMES = (1_500_000_000, 4_000_000_000)


class Gap(Enum):
    """Why the report does not cover something, or covers it less well."""

    DAMAGED = "damaged_rows"
    COMPUTED = "computed_calls"
    FOREIGN = "calls_from_another_system"
    REPEATED = "repeated_calls"
    NO_FOLDER = "sessions_without_a_folder"
    GONE = "calls_in_missing_folders"


Gaps: TypeAlias = Counter[Gap]


class Origin(NamedTuple):
    host: str
    session: str
    folder: str  # where the session began


class PastCall(NamedTuple):
    origin: Origin
    time: float  # 0 if it was not recorded
    key: str  # the same in each copy of the call, as in a forked session; empty if copies cannot be told
    call: ToolCall
    refusal: str = ""  # why the adapter would have denied the call without judging it


class Transcript(Protocol):
    """Reads one file, row by row."""

    def __init__(self, path: str, gaps: Gaps) -> None: ...

    @staticmethod
    def recognises(row: Json) -> bool: ...

    def calls_in(self, row: Json) -> Iterator[PastCall]:
        """Raises BadEvent for a damaged row."""


def translated(
    origin: Origin, time: float, key: str, tool: object, translate: Callable[[], ToolCall], gaps: Gaps
) -> Iterator[PastCall]:
    """The call, or nothing if it is malformed. One bad call does not spoil the others in its row."""
    try:
        yield PastCall(origin, time, key, translate())
    except UnclearCall as error:
        yield PastCall(origin, time, key, ToolCall(ThirdParty(str(tool), {}), str(tool)), str(error))
    except (BadEvent, ValueError, RecursionError):
        gaps[Gap.DAMAGED] += 1


def folder_or_current(folder: object, gaps: Gaps) -> str:
    if isinstance(folder, str) and folder:
        return folder
    gaps[Gap.NO_FOLDER] += 1
    return os.getcwd()


@lru_cache(maxsize=1024)
def workspace_of(folder: str) -> str | None:
    """None for a folder that this system cannot have, such as one on a Windows drive."""
    try:
        return find_workspace(folder, os.path.expanduser("~")) if os.path.isabs(folder) else None
    except ValueError:
        return None


def seconds(moment: object) -> float:
    """From ISO 8601 text, or from milliseconds."""
    try:
        if isinstance(moment, str):
            found = datetime.fromisoformat(moment).timestamp()
        else:
            found = moment / 1000 if isinstance(moment, int | float) else 0.0
    except (ValueError, OverflowError, OSError):
        return 0.0
    return found if _PLAUSIBLE_TIMES[0] < found < _PLAUSIBLE_TIMES[1] else 0.0


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
