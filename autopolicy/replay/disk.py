"""Today's disk, standing in for that day's."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from functools import lru_cache

from autopolicy.call import ToolCall
from autopolicy.effects.model import Effect, Read, Write
from autopolicy.facts import paths
from autopolicy.facts.birth import born_ns
from autopolicy.facts.disk import DiskFacts
from autopolicy.facts.interface import Identity, Kind
from autopolicy.session.footprint import shows_content

_REMEMBERED_FILES = 5_000
_CLOCK_LAG = 0.02  # File times come from a coarser clock than the hosts' do.
_LONGEST_WAIT = 600  # seconds from a call to its running, as while a prompt is open


class StillDisk(DiskFacts):
    """Taken not to change while the replay runs, so git hears each question once."""

    is_still = True

    def __init__(self) -> None:
        super().__init__()
        self.environment = dict(self.environment)
        self._ask_git = lru_cache(maxsize=256)(super().git)
        self._kind = lru_cache(maxsize=16_384)(super().kind)
        self._stood_in: frozenset[str] = frozenset()

    def stand_in_for(self, *folders: str) -> None:
        """Show these folders as empty if they are gone. Else a call would seem to fail at its `cd`."""
        gone = [folder for folder in map(paths.portable, folders) if self._kind(folder) is None]
        self._stood_in = frozenset(each for folder in gone for each in (folder, *paths.ancestors(folder)))

    def is_gone(self, folder: str) -> bool:
        return folder in self._stood_in and self._kind(folder) is None

    def kind(self, path: str) -> Kind | None:
        return Kind.FOLDER if self.is_gone(path) else self._kind(path)

    def children(self, path: str) -> Mapping[str, Kind] | None:
        return {} if self.is_gone(path) else super().children(path)

    def can_enter(self, folder: str) -> bool:
        return self.is_gone(folder) or super().can_enter(folder)

    def can_write(self, path: str) -> bool:
        return self.is_gone(path) or super().can_write(path)

    def git(self, folder: str, *arguments: str) -> str | None:
        return self._ask_git(folder, *arguments)


class Recollection:
    """What a session knew of its files. Without it, each file that an agent made would count as the user's own work."""

    def __init__(self) -> None:
        self.started_ns: int | None = time.time_ns()  # Else all that has changed since that day would be suspect.
        self.moment = 0.0  # of the call that is being judged
        self._files: dict[str, bool] = {}  # whether the session made each, the latest last

    def made(self, path: str, identity: Identity) -> bool:
        return self._files.get(path, False)

    def has_seen(self, path: str, identity: Identity) -> bool:
        return path in self._files or self._is_born_of_this_call(path)

    def note(self, call: ToolCall, effects: Iterable[Effect]) -> None:
        for effect in effects:
            if effect.origin.dormant:
                continue
            if isinstance(effect, Write) or (isinstance(effect, Read) and shows_content(call, effect)):
                made = self._files.pop(effect.path, False)
                self._files[effect.path] = made or (
                    isinstance(effect, Write) and self._is_born_of_this_call(effect.path)
                )
        if len(self._files) > _REMEMBERED_FILES:
            self._files = dict([*self._files.items()][-_REMEMBERED_FILES // 2 :])

    def _is_born_of_this_call(self, path: str) -> bool:
        born = born_ns(path)
        return born is not None and -_CLOCK_LAG <= born / 1e9 - self.moment <= _LONGEST_WAIT
