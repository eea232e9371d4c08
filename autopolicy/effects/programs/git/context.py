"""The repository that a git command works on, and the two ways in which git loses work: files and commits."""

from __future__ import annotations

from collections.abc import Sequence

from autopolicy.effects import files, holes, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Change, Checkout, Discard, History, Write
from autopolicy.effects.process import Process
from autopolicy.effects.work_tree import WorkTree
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.loss import worst
from autopolicy.facts.loss_kinds import Loss, Stake
from autopolicy.facts.places import Zone
from autopolicy.facts.repository import Repository, Tracked

_REDIRECTING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_REF_KINDS = {"refs/heads/": "--branches", "refs/tags/": "--tags", "refs/remotes/": "--remotes"}
_MAX_LISTED_WRITES = 200


def global_options(arguments: Arguments) -> Arguments:
    while arguments.above is not None:
        arguments = arguments.above
    return arguments


class Git:
    """`repository` is None where we cannot ask git: it is redirected, elsewhere, or not on the disk yet."""

    def __init__(self, process: Process, arguments: Arguments) -> None:
        self.process = process
        trace, top = process.trace, global_options(arguments)
        self.is_redirected = (
            top.has("--git-dir", "--work-tree")
            or any(process.env.get(name) for name in _REDIRECTING_VARIABLES)
            or any(setting.lower().startswith("core.worktree") for setting in top.values("-c"))
        )
        is_visible = not self.is_redirected and trace.overlay.disk_kind(process.cwd) is Kind.FOLDER
        self.repository: Repository | None = trace.appraiser.repository(process.cwd) if is_visible else None
        tree = top.value("--work-tree") or process.env.get("GIT_WORK_TREE")
        self.root = self.repository.root if self.repository else locate.resolve(process, tree or self._planted_root())
        self.so_far = trace.work_trees.setdefault(self.root, WorkTree())

    def _planted_root(self) -> str:
        """The nearest folder that is or will be a repository's top."""
        marker = locate.find_upward(self.process, ".git")
        return paths.parent(marker) if marker else "."

    def touch(self) -> None:
        """The command changes the repository. That matters only if it is not ours."""
        trace = self.process.trace
        if trace.places.zone(self.process.cwd) not in (Zone.WORKSPACE, Zone.TEMP):
            files.write_tree(self.process, self.root)

    def is_disposable(self) -> bool:
        """Whether the whole repository is this call's or this session's own making."""
        return not self.is_redirected and files.loss_of(self.process, paths.join(self.root, ".git")).stake in (
            Stake.MADE_HERE,
            Stake.SCRATCH,
        )

    def moved_here(self) -> list[str]:
        """Paths where this call has put data that has no other copy. Git's answers do not cover them."""
        overlay, view = self.process.trace.overlay, self.process.view
        planted = overlay.planted_below(self.root)
        return [path for path in planted if any(n.original and n.source != path for n in overlay.nodes(path, view))]

    def tracked_files(self, pathspecs: Sequence[str]) -> list[str] | None:
        if self.repository is None:
            return None
        if not holes.is_known("".join(pathspecs)):
            pathspecs = [":/"]
        return self.repository.names("ls-files", "-z", "--full-name", "--", *pathspecs, folder=self.process.cwd)

    def overwrite_files(self, pathspecs: Sequence[str] | None, source: str | None = None) -> None:
        """Tracked files (all, for None) are set to their content in the index, or in the commit `source`."""
        process, repository = self.process, self.repository
        tracked = repository.tracked(repository.root) if repository else None
        matched = self.tracked_files(pathspecs) if pathspecs is not None else tracked.files if tracked else None
        if tracked is None or matched is None:
            self.lose_anything()
            return
        is_clean = self.so_far.cleaned_on in process.view
        moved = set(self.moved_here())
        at_risk = [path for path in matched if path in moved or (path in tracked.changed and not is_clean)]
        if pathspecs is None and not is_clean:  # After `git rm --cached`, HEAD's content replaces the file.
            at_risk += sorted(tracked.changed - tracked.files)
        if source is not None:
            at_risk += self._untracked_in(source, pathspecs)
        losses = [files.loss_of(process, self._in_place_of(path)) for path in at_risk]
        if pathspecs is None or source is not None:  # The index is replaced too, and may hold the only copy.
            gone = (path for path, loss in zip(at_risk, tuple(losses), strict=True) if not loss.paths)
            losses += [Loss(Stake.UNSAVED, (path,)) for path in gone if self._is_only_staged(path, tracked)]
        if any(self.so_far.may_have_gained(path) for path in ([self.root] if pathspecs is None else matched)):
            losses.append(Loss(Stake.UNSAVED, has_unnamed=True))
        checkout = Checkout(process.cwd, source, None if pathspecs is None else tuple(pathspecs))
        process.trace.effects.append(Write(self.root, process.origin, Change.REPLACE, worst(losses), True, checkout))
        # A file that is named may be one that has a meaning of its own, such as a hook.
        for spec in (pathspecs or ())[:_MAX_LISTED_WRITES]:
            if holes.is_known(spec) and not locate.is_folder(process, spec):
                files.edit(process, spec)

    def _in_place_of(self, path: str) -> str:
        """To write `path`, git removes a file or a link that stands where one of its folders should."""
        folders = [folder for folder in paths.ancestors(path) if len(folder) > len(self.root)]
        kind = self.process.trace.overlay.disk_kind
        return next((folder for folder in reversed(folders) if kind(folder) in (Kind.FILE, Kind.LINK)), path)

    def _is_only_staged(self, path: str, tracked: Tracked) -> bool:
        return path in tracked.staged and self.process.trace.facts.kind(path) in (None, Kind.FOLDER)

    def _untracked_in(self, source: str, pathspecs: Sequence[str] | None) -> list[str]:
        """The files that `source` has and HEAD lacks. If such a file is on the disk, it is overwritten unasked."""
        repository, process = self.repository, self.process
        commit = repository.commit(source) if repository and holes.is_known(source) else None
        if repository is None or commit is None:
            named = [locate.resolve(process, spec) for spec in pathspecs or () if holes.is_known(spec)]
            return [path for path in named if Kind.FILE in locate.kinds(process, path)]
        limits = pathspecs if pathspecs and holes.is_known("".join(pathspecs)) else [":/"]
        question = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", commit, "--", *limits)
        return repository.names(*question, folder=process.cwd) or []

    def lose_anything(self) -> None:
        """We cannot tell which files the command replaces, so any in the work tree may go."""
        files.write_tree(self.process, self.root, replaces=True)
        if self.is_redirected:
            self.discard(History.COMMITS)

    def discard(self, what: History, tips: Sequence[tuple[str, str]] = (), holders: Sequence[str] = ()) -> None:
        if not self.is_disposable():
            details = tuple(tips), tuple(holders), tuple(self.so_far.dropped_refs)
            self.process.trace.effects.append(Discard(self.root, self.process.origin, what, *details))

    def drop_refs(self, refs: Sequence[str], kept: str | None = None) -> None:
        """The full names `refs` are deleted, or are moved to the revision `kept`."""
        repository, so_far = self.repository, self.so_far
        so_far.dropped_refs += refs
        if repository is None or so_far.has_new_commits or not holes.is_known("".join((*refs, kept or ""))):
            self.discard(History.COMMITS, [(ref, "") for ref in refs])
            return
        holders = [*filter(None, [repository.commit(kept) if kept else None])]
        for prefix, option in _REF_KINDS.items():
            gone = (ref.removeprefix(prefix) for ref in so_far.dropped_refs if ref.startswith(prefix))
            holders += [*(f"--exclude={name}" for name in gone), option]
        tips = [(ref, tip) for ref in refs if (tip := repository.commit(ref))]
        lost = [(ref, tip) for ref, tip in tips if repository.has_commits(tip, "--not", *holders)]
        if lost or (not tips and repository.ask("rev-parse", "--git-dir") is None):
            self.discard(History.COMMITS, lost, holders)
