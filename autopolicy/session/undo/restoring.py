"""What each copy would bring back, which of them is the latest loss, and bringing one back."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import takewhile
from typing import NamedTuple

from autopolicy.facts import paths
from autopolicy.facts.interface import Facts, NoMemory
from autopolicy.facts.loss import Appraiser
from autopolicy.facts.places import Places
from autopolicy.rules.policy.settings import Undo
from autopolicy.session.store import StoreError, store_of
from autopolicy.session.undo import files
from autopolicy.session.undo.contents import Contents, Entry, GitState, UndoError
from autopolicy.session.undo.git import Git
from autopolicy.session.undo.vault import Copy, Draft, State, vault_of

_MAX_SECONDS = 5 * 60  # for the copy of newer work


class Restored(NamedTuple):
    newer: int | None  # the copy of the work that was replaced
    failures: dict[str, str]  # by path


class _Repository(NamedTuple):
    git: Git
    missing: GitState
    leftovers: list[str]


class Restoration:
    """One copy, compared with the disk as it is now."""

    def __init__(self, copy: Copy, facts: Facts) -> None:
        self.copy = copy
        self._facts, self._vault = facts, vault_of(facts.home)

    @cached_property
    def _contents(self) -> Contents:
        return self._vault.contents(self.copy.id)

    @cached_property
    def missing(self) -> Contents:
        """The part of the copy that the disk and git no longer have."""
        entries: dict[str, Entry] = {}
        gone: set[str] = set()  # folders in whose place there is nothing, or something else, such as a link
        for path, entry in sorted(self._contents.entries.items()):
            if gone and not gone.isdisjoint(paths.ancestors(path)):
                entries |= {path: entry} if entry.kind != "absent" else {}
            elif files.differs(path, entry) and (entry.claim != "spared" or self._facts.kind(path) is None):
                entries[path] = entry
                if entry.kind == "folder" and (os.path.islink(path) or not os.path.isdir(path)):
                    gone.add(path)
        states = map(self._missing_from_git, self._contents.repositories)
        return Contents(entries, [state for state in states if not state.is_empty])

    def _missing_from_git(self, state: GitState) -> GitState:
        try:
            return self._git(state).missing(state)
        except UndoError:
            return state

    def _git(self, state: GitState) -> Git:
        return Git(state.root, self._facts.home)

    @cached_property
    def is_loss(self) -> bool:
        """Whether it was surely the call that changed things, and they have not been restored."""
        state = self.copy.state
        if state not in (State.LOST, State.QUIET, State.ASKED) or self.missing.is_empty:
            return False
        if state is State.LOST:
            return True
        return (state is State.QUIET or not self._session_went_on()) and self._looks_destroyed()

    def _session_went_on(self) -> bool:
        """Few hosts report a refusal. But one that has reported a later call's end would have reported this one's."""
        query = """
            SELECT (
                SELECT count(*) FROM log
                WHERE time >= :time AND host = :host AND session = :session AND verdict != 'deny'
            ) > (SELECT count(*) FROM calls WHERE session = :session_key AND opened >= :time)"""
        try:
            with store_of(self._facts.home).transaction(write=False) as database:
                return bool(
                    database.execute(query, {**self.copy.cause._asdict(), "time": self.copy.time}).fetchone()[0]
                )
        except StoreError:
            return False

    def _looks_destroyed(self) -> bool:
        """A call leaves files gone, empty or as git has them, and refs gone or set back. The rest may be the user."""
        appraiser = Appraiser(Places(self._facts, [self.copy.cause.workspace]), NoMemory())
        try:
            for state in self._contents.repositories:
                git = self._git(state)
                tips = [(git.refs.get(name), tip) for name, tip in state.refs.items() if not tip.startswith("refs/")]
                if git.exists and git.head != state.head and state.index_entries:
                    tips.append((git.head, state.head))
                if any(now and now != tip and not git.leads_to(tip, now) for now, tip in tips):
                    return False
            for path, entry in self.missing.entries.items():
                now = files.look_at(path)
                is_reset = bool(self._contents.repositories) and appraiser.is_committed(path)
                if not (now.kind == "absent" or (now.kind == entry.kind == "file" and not now.size) or is_reset):
                    return False
        except (OSError, UndoError):
            return False
        return True

    def restore(self, bounds: Undo) -> Restored:
        """No file, ref or index entry changes unless the newer work that is in the way has been copied."""
        failures: dict[str, str] = {}
        repositories = []
        self._check_the_way()
        for state in self.missing.repositories:
            if (git := self._git(state)).exists:  # If not, it may be among the files.
                with _noting(failures, state.root):
                    git.unpack(state, self._vault)
                    repositories.append(_Repository(git, state, self._leftovers(git, state)))
        newer = self._keep_newer_work(repositories, bounds)
        for git, state, leftovers in repositories:
            if leftovers:
                with _noting(failures, state.root):
                    git.check_out(git.head_with(state), leftovers)
        if any(each.leftovers for each in repositories):
            del self.missing  # Git may have cleared a folder of ours out of its way.
        failures |= files.put_back(self.missing.entries, self._vault)
        self._remove_emptied_folders()
        for state in self._contents.repositories:
            if state.root not in failures:
                with _noting(failures, state.root):
                    self._git(state).put_back(state, self._vault)
        if not failures:
            self._vault.mark(self.copy.id, State.RESTORED)
        return Restored(newer, failures)

    def _check_the_way(self) -> None:
        entries = self.missing.entries
        folders = {paths.parent(path) for path, entry in entries.items() if entry.kind != "absent"}
        for folder in sorted(folders.union(state.root for state in self.missing.repositories)):
            with suppress(OSError):  # Each path below it then fails with the cause.
                if (found := files.obstacle(folder)) and found not in entries:
                    raise UndoError(f"{found} was a folder, and is now a link or a file. Move that away first")

    def _leftovers(self, git: Git, state: GitState) -> list[str]:
        """The files that have to follow HEAD, and that the copy does not hold, such as those of later commits."""
        head = git.head_with(state)
        if not (head and git.head) or head == git.head:
            return []
        held = {path for path, entry in self._contents.entries.items() if entry.claim != "spared"}
        return [name for name in git.names("diff-tree", "-r", git.head, head) if paths.join(git.root, name) not in held]

    def _keep_newer_work(self, repositories: list[_Repository], bounds: Undo) -> int | None:
        cause = self.copy.cause._replace(call=f"autopolicy undo {self.copy.id}")
        draft = Draft(self._vault, cause, bounds.max_total_megabytes, time.monotonic() + _MAX_SECONDS)
        try:
            entries = {path: files.copied(path, entry, draft) for path, entry in self._in_the_way(repositories)}
            states = [git.copy_in_the_way(state, leftovers, draft) for git, state, leftovers in repositories]
            contents = Contents(entries, states)
            is_worth_keeping = entries or any(state.refs or state.staged for state in states)
            return draft.finish(contents, State.NEWER, "") if is_worth_keeping else None
        except (OSError, UndoError) as error:
            raise UndoError(f"the newer work in its place cannot be kept: {files.problem_of(error)}") from error
        finally:
            draft.abandon()

    def _in_the_way(self, repositories: list[_Repository]) -> Iterator[tuple[str, Entry]]:
        obstacle = cache(files.obstacle)
        for path, entry in self.missing.entries.items():
            if obstacle(paths.parent(path)) is None:
                now = files.look_at(path)
                yield from [(path, now)] if now.kind == entry.kind == "folder" else files.walk(path, "sure")
        for git, _, leftovers in repositories:
            for path in (paths.join(git.root, name) for name in leftovers):
                yield from files.walk(obstacle(paths.parent(path)) or path, "sure")

    def _remove_emptied_folders(self) -> None:
        """Git made these for the files that have just been taken out again."""
        for path, entry in self.missing.entries.items():
            with suppress(OSError):
                if entry.kind == "absent" and files.obstacle(paths.parent(path)) is None:
                    for folder in takewhile(lambda each: each not in self._contents.entries, paths.ancestors(path)):
                        os.rmdir(folder)


@contextmanager
def _noting(failures: dict[str, str], path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, UndoError) as error:
        failures[path] = files.cause_of(error)


def latest_loss(restorations: Sequence[Restoration], folder: str) -> Restoration | None:
    """Of the project around `folder`, if that has copies, and else of any. The newest come first."""
    near = [each for each in restorations if paths.is_within(folder, each.copy.cause.workspace)]
    deepest = max((each.copy.cause.workspace for each in near), key=len, default=None)
    return next((each for each in restorations if deepest in (None, each.copy.cause.workspace) and each.is_loss), None)
