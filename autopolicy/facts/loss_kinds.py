"""The classes of the loss table."""

from enum import IntEnum
from typing import NamedTuple


class Stake(IntEnum):
    """What a path holds, from the least to lose to the most."""

    ABSENT = 0
    MADE_HERE = 1
    SCRATCH = 2
    REBUILDABLE = 3
    COMMITTED = 4
    SEEN = 5  # unsaved, but rewritten by a session that knows its content: routine, though undo keeps a copy
    UNSAVED = 6
    OUTSIDE = 7
    ELSEWHERE = 8  # on another machine or in a container

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


class Loss(NamedTuple):
    """`paths` names the files and folders, as they are on the disk now, whose content exists nowhere else."""

    stake: Stake
    paths: tuple[str, ...] = ()
    has_unnamed: bool = False  # it may also take work that an earlier step of the call has yet to put there


NOTHING_LOST = Loss(Stake.ABSENT)
