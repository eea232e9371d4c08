"""Making the copy before a call, and noting afterwards what became of the call."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

from autopolicy.effects import holes
from autopolicy.effects.model import Checkout, Effect
from autopolicy.facts import names, paths
from autopolicy.facts.interface import NoMemory
from autopolicy.facts.loss import Appraiser
from autopolicy.facts.loss_kinds import Stake
from autopolicy.facts.places import Places
from autopolicy.session.listings import is_rebuildable
from autopolicy.session.log import MAX_TEXT
from autopolicy.session.outcome import Ending
from autopolicy.session.scope import Scope
from autopolicy.session.store import StoreError
from autopolicy.session.undo import files
from autopolicy.session.undo.contents import Claim, Contents, Entry, GitState, UndoError
from autopolicy.session.undo.git import EVERY_REF, Git
from autopolicy.session.undo.plan import GitPlan, Plan, Target
from autopolicy.session.undo.vault import MEGABYTE, Cause, Draft, State, vault_of

MAX_SECONDS = 10.0
MAX_ENTRIES = 50_000
_COMPANION_BYTES = 64 * MEGABYTE
_COMPANION_SHARE = 0.3  # of the time that is left
_SETTLING_SECONDS = 2.0  # for each run of git
_FINISHING_SHARE = 0.2  # of all the time, for the last transaction


class Kept(NamedTuple):
    id: int | None
    lacks: str  # why the call cannot be undone in full; empty if it can


def keep(
    scope: Scope,
    call: str,
    losing: Sequence[Effect],
    effects: Sequence[Effect],
    *,
    asked: bool,
    seconds: float,
    clean: Callable[[str], str],
) -> Kept:
    """Copy what the `losing` effects destroy, within `seconds`. `call` is redacted, and `clean` redacts."""
    engine, seconds = scope.engine, min(seconds, MAX_SECONDS)
    policy, vault, deadline = engine.policy(), vault_of(engine.facts.home), time.monotonic() + seconds
    cause = Cause(scope.shown.host, scope.shown.id, scope.key, engine.workspace, call[:MAX_TEXT])
    megabytes = min(policy.undo.max_copy_megabytes, policy.undo.max_total_megabytes)
    draft = Draft(vault, cause, megabytes, deadline - seconds * _FINISHING_SHARE)
    try:
        copier = _Copier(Plan(losing, effects), draft, Places(engine.facts, [engine.workspace]))
        contents = copier.run()
        lacks = clean(next(iter(copier.problems), ""))
        if contents.is_empty:
            return Kept(None, lacks)
        state = State.ASKED if asked or lacks else State.LOST
        id = draft.finish(contents, state, lacks, wait=deadline - time.monotonic())
    except StoreError as error:
        return Kept(None, str(error))
    finally:
        draft.abandon()
    if not policy.broken:  # The bounds are then the defaults, which may be tighter than the user's.
        with suppress(StoreError):
            vault.prune(policy.undo, [id], deadline)
    return Kept(id, lacks)


def forget(home: str, id: int) -> None:
    """The call is denied after all. If it comes back approved, it gets a copy of what is there then."""
    with suppress(StoreError):
        vault_of(home).drop(id)


def settle(home: str, id: int, ending: Ending) -> None:
    """A call can outlive its host's report, so only the copy of one that never started is dropped."""
    vault = vault_of(home)
    contents = vault.contents(id)
    entries = contents.entries
    changed = {path for path, entry in entries.items() if files.differs(path, entry)}
    entries |= {
        path: entry._replace(claim="spared")
        for path, entry in entries.items()
        if entry.claim == "guess" and path not in changed
    }
    is_changed = bool(changed)
    for number, state in enumerate(contents.repositories):
        try:
            missing = Git(state.root, home, lambda: _SETTLING_SECONDS).missing(state)
        except UndoError:
            missing = state
        is_changed |= not missing.is_empty
        contents.repositories[number] = _narrowed(state, missing, changed)
    if is_changed and ending is not Ending.CANCELLED:
        vault.mark(id, State.LOST, contents)
    elif is_changed or ending is not Ending.CANCELLED:
        vault.mark(id, State.QUIET if ending is Ending.RAN else State.REFUSED)
    else:
        vault.drop(id)


def _narrowed(state: GitState, missing: GitState, changed: set[str]) -> GitState:
    """Once git has set the files, what it left alone is the user's to change, and no business of the copy's."""
    current = {"HEAD", state.refs.get("HEAD")}
    index = {
        name: stages
        for name, stages in state.index_entries.items()
        if name in missing.index_entries or paths.join(state.root, name) in changed
    }
    if not index or not current.isdisjoint(missing.refs):
        return state
    refs = {name: value for name, value in state.refs.items() if name not in current}
    return state._replace(index_entries=index, refs=refs)


class _Copier:
    """Goes on after a problem, to keep all that it can."""

    def __init__(self, plan: Plan, draft: Draft, places: Places) -> None:
        self.problems = list(plan.unknowns)
        self._plan, self._draft, self._home = plan, draft, places.facts.home
        self._appraiser = Appraiser(places, NoMemory())
        self._entries: dict[str, Entry] = {}
        self._checked_out: list[Target] = []  # what git may change or create

    def run(self) -> Contents:
        repositories = []
        for root, plan in self._plan.repositories.items():
            with self._noting_problems():
                repositories.append(self._copy_repository(root, plan))
        found: dict[str, Entry] = {}
        for target in self._plan.lost:
            with self._noting_problems():
                self._find(target, found, is_lost=True)
        for path in sorted(found, key=lambda path: found[path].size):  # One huge file must not crowd out the rest.
            with self._noting_problems():
                self._entries[path] = files.copied(path, found[path], self._draft)
        with suppress(UndoError):
            self._copy_companions(found)
        return Contents(self._entries, [state for state in repositories if not state.is_empty])

    @contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except (OSError, UndoError) as error:
            self.problems.append(files.problem_of(error))

    def _find(self, target: Target, found: dict[str, Entry], *, is_lost: bool) -> None:
        if target.reach == "entry":
            entries: Iterable[tuple[str, Entry]] = [(target.path, files.look_at(target.path, target.claim))]
        else:
            entries = files.walk(target.path, target.claim, lambda folder: is_lost or not self._is_output(folder))
        for path, entry in entries:
            self._draft.seconds_left()
            if len(found) >= MAX_ENTRIES:
                raise UndoError(f"it has more than the {MAX_ENTRIES:,} files that a copy may hold")
            if entry.kind != "absent" and (path not in found or entry.claim == "sure"):
                found[path] = entry

    def _is_output(self, folder: str) -> bool:
        name = paths.name(folder)
        may_be = is_rebuildable(name) or name.lower() in names.OUTPUT_FOLDERS
        return may_be and self._appraiser.loss(folder).stake is Stake.REBUILDABLE

    def _copy_companions(self, lost: dict[str, Entry]) -> None:
        draft, entries = self._draft, self._entries
        draft.room = min(draft.room, _COMPANION_BYTES)
        draft.deadline -= draft.seconds_left() * (1 - _COMPANION_SHARE)
        found: dict[str, Entry] = {}
        for target in self._plan.lost:
            with suppress(OSError):
                self._find_folders(target, found)
        for target in self._plan.companions:
            with suppress(OSError):
                self._find(target, found, is_lost=False)
        obstacle = cache(files.obstacle)
        for target in self._checked_out:
            with suppress(OSError):  # Git takes away whatever stands where it needs a file or a folder.
                target = target._replace(path=obstacle(paths.parent(target.path)) or target.path)
                self._find_folders(target, found)
                self._find(target, found, is_lost=False)
                if target.path not in found and (entry := files.look_at(target.path, target.claim)).kind == "absent":
                    found[target.path] = entry
        for path in sorted(found.keys() - lost.keys(), key=lambda path: found[path].size):
            with suppress(OSError):
                entries[path] = files.copied(path, found[path], draft)

    def _find_folders(self, target: Target, found: dict[str, Entry]) -> None:
        """Git, and `find -delete`, also remove the folders that they empty."""
        folder = paths.parent(target.path)
        while target.top and folder != target.top and paths.is_within(folder, target.top) and folder not in found:
            if (entry := files.look_at(folder, "guess")).kind == "folder":
                found[folder] = entry
            folder = paths.parent(folder)

    def _copy_repository(self, root: str, plan: GitPlan) -> GitState:
        git, tips, checkouts = Git(root, self._home, self._draft.seconds_left), plan.tips, plan.checkouts
        if not holes.is_known(root) or not git.exists:
            raise UndoError("the repository that it changes is known only once it runs")
        claims: dict[str, Claim] = {
            paths.relative(path, root): "sure" for path in plan.lost if paths.is_within(path, root)
        }
        checkouts += (Checkout(root, commit, None) for ref, commit in plan.moves if ref in _current(git))
        for folder, revision, pathspecs in dict.fromkeys(checkouts) if checkouts and git.head else ():
            commit = (revision and holes.is_known(revision) and git.commit(revision)) or git.head
            limits = pathspecs if pathspecs and holes.is_known("".join(pathspecs)) else ()
            with suppress(UndoError):  # The call itself may make `folder`.
                for source in ((commit,), ("--cached", commit)):
                    listed = git.names("diff-index", *source, "--", *limits, folder=folder if limits else None)
                    claims |= {name: "guess" for name in listed if name not in claims}
            if revision and pathspecs is None:  # HEAD moves, whether or not that loses commits.
                is_named = any(git.refs["HEAD"] in group for group, _ in tips)
                tips.append((["HEAD"] if is_named else _current(git), EVERY_REF))
                claims |= dict.fromkeys(git.names("diff-tree", "-r", git.head, commit), "sure")
        self._checked_out += (Target(paths.join(root, name), claim, top=root) for name, claim in claims.items())
        return git.copy(tips, plan.stashes, claims, self._draft)


def _current(git: Git) -> list[str]:
    """HEAD, and the branch that it is on."""
    head = git.refs["HEAD"]
    return ["HEAD", head] if head.startswith("refs/") else ["HEAD"]
