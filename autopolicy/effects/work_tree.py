"""What the earlier steps of a call have done to a repository, which git cannot tell us yet."""

from __future__ import annotations

from collections.abc import Callable

from autopolicy.facts import paths


class WorkTree:
    def __init__(self) -> None:
        self.cleaned_on: int | None = None  # the branch of control that stashed or committed all tracked changes
        self.swept_on: int | None = None  # likewise for untracked files
        self.stashes = 0
        self.has_new_commits = False
        self.head_moved = False
        self.dropped_refs: list[str] = []
        # Each lists files that may now have uncommitted content, or gives None for any file.
        self.gains: list[Callable[[], list[str] | None]] = []
        self.gains_new_files = False

    def may_have_gained(self, path: str, *, exists: bool = True) -> bool:
        listings = [gain() for gain in self.gains] if exists or self.gains_new_files else []
        return any(one is None or any(paths.is_within(file, path) for file in one) for one in listings)
