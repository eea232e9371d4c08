"""The loss table: what would be gone if a path, as it is on the disk now, were deleted or replaced."""

from autopolicy.facts import names, paths
from autopolicy.facts.interface import Facts, Kind, Memory
from autopolicy.facts.loss_kinds import NOTHING_LOST, Loss, Stake
from autopolicy.facts.places import Places, Zone
from autopolicy.facts.repository import Repository, find_root, repository_at

MAX_WALKED_ENTRIES = 300_000


def worst(losses: list[Loss]) -> Loss:
    if len(losses) == 1:
        return losses[0]
    stake = max((loss.stake for loss in losses), default=Stake.ABSENT)
    named = tuple(dict.fromkeys(path for loss in losses for path in loss.paths))
    return Loss(stake, named, any(loss.has_unnamed for loss in losses))


class Appraiser:
    """Serves one call, and asks git only when a path's name and place do not settle its class."""

    def __init__(self, places: Places, memory: Memory) -> None:
        self._places = places
        self._facts: Facts = places.facts
        self._memory = memory
        self._repositories: dict[str, Repository] = {}
        self._roots: dict[str, str | None] = {}
        self._entries_left = MAX_WALKED_ENTRIES

    def repository(self, folder: str) -> Repository | None:
        if folder not in self._roots:
            self._roots[folder] = find_root(self._facts, folder)
        root = self._roots[folder]
        if root is not None and root not in self._repositories:
            self._repositories[root] = repository_at(self._facts, root)
        return None if root is None else self._repositories[root]

    def loss(self, path: str) -> Loss:
        zone = self._places.zone(path)
        if zone is Zone.ELSEWHERE:
            return Loss(Stake.ELSEWHERE)
        kind = self._facts.kind(path)
        in_git_folder = "/.git/" in path.lower()
        if kind is None:
            if not self._facts.windows and (paths.has_drive(path) or path.startswith("//")):
                return Loss(Stake.OUTSIDE)  # a Windows path, which we cannot look at from here
            return Loss(Stake.UNSAVED) if in_git_folder and zone is not Zone.TEMP else NOTHING_LOST
        if self._is_made_here(path, kind):
            return Loss(Stake.MADE_HERE)
        if zone in (Zone.OUTSIDE, Zone.SYSTEM) or self._is_more_than_scratch(path, zone):
            return Loss(Stake.OUTSIDE, (path,))
        if in_git_folder:
            return Loss(Stake.UNSAVED, (path,))
        repository = self.repository(paths.parent(path))
        if repository and zone is Zone.TEMP and self._places.key(repository.root) in self._places.temp_folders:
            repository = None
        is_scratch = zone is Zone.TEMP and repository is None
        return self._appraise(
            path, kind, repository, Stake.SCRATCH if is_scratch else self._inherited(path, repository)
        )

    def is_disposable(self, path: str) -> bool:
        """Whether a file at `path` would later be taken for scratch or for build output, by its place alone."""
        if self._places.zone(path) is Zone.TEMP or names.is_cache(paths.name(path).lower()):
            return True
        return self._inherited(path, self.repository(paths.parent(path))) is Stake.REBUILDABLE

    def is_committed(self, path: str) -> bool:
        repository = self.repository(paths.parent(path))
        tracked = repository.tracked(path) if repository else None
        return tracked is not None and path in tracked.files and path not in tracked.changed

    def _is_more_than_scratch(self, path: str, zone: Zone) -> bool:
        places, key = self._places, self._places.key(path)
        return zone is Zone.TEMP and (
            key in places.temp_folders or paths.is_within(places.home, key) or places.holds_workspace(path)
        )

    def _is_made_here(self, path: str, kind: Kind) -> bool:
        if self._memory.started_ns is None:
            return False
        identity = self._facts.identity(path)
        if identity is None or not self._memory.made(path, identity):
            return False
        children = self._facts.children(path) if kind is Kind.FOLDER else {}
        return children is not None and all(
            self._is_made_here(paths.join(path, name), child) for name, child in children.items()
        )

    def _inherited(self, path: str, repository: Repository | None) -> Stake:
        """The class that the folders above `path` give to what is untracked there."""
        for folder in paths.ancestors(path):
            if self._places.holds_workspace(folder) or (repository and folder == repository.root):
                break
            if self._is_output_folder(folder, repository):
                return Stake.REBUILDABLE
        return Stake.UNSAVED

    def _is_package_folder(self, folder: str) -> bool:
        if paths.name(folder).lower() in names.PACKAGE_FOLDERS:
            return True
        return "env" in paths.name(folder) and self._facts.kind(f"{folder}/pyvenv.cfg") is Kind.FILE

    def _is_output_folder(self, folder: str, repository: Repository | None) -> bool:
        name = paths.name(folder).lower()
        if names.is_cache(name) or self._is_package_folder(folder):
            return True
        return name in names.OUTPUT_FOLDERS and repository is not None and repository.ignores(folder)

    def _appraise(self, path: str, kind: Kind, repository: Repository | None, untracked: Stake) -> Loss:
        """`untracked` is the class of an ordinary file here that git does not hold."""
        self._entries_left -= 1
        unsaved = Loss(Stake.UNSAVED, (path,))
        name = paths.name(path).lower()
        if name == ".git":
            return Loss(Stake.COMMITTED) if repository and _history_is_elsewhere(repository, kind) else unsaved
        tracked = repository.tracked(path) if repository else None
        if repository and tracked is None:
            return unsaved
        if kind is Kind.FOLDER:
            return self._appraise_folder(path, repository, untracked)
        is_tracked = tracked is not None and path in tracked.files
        if tracked and is_tracked and path not in tracked.changed:
            return Loss(Stake.COMMITTED)
        if self._is_made_here(path, kind):
            return Loss(Stake.MADE_HERE)
        if is_tracked or (names.is_secret_name(name) and self._places.is_secret(path)):
            return unsaved
        if untracked is not Stake.UNSAVED:
            return Loss(untracked)
        if names.is_cache(name) or (name.endswith(names.OUTPUT_FILES) and repository and repository.ignores(path)):
            return Loss(Stake.REBUILDABLE)
        return unsaved

    def _appraise_folder(self, folder: str, repository: Repository | None, untracked: Stake) -> Loss:
        children = self._facts.children(folder)
        if children is None or self._entries_left < len(children):
            return Loss(Stake.UNSAVED, (folder,))
        if ".git" in children:
            repository, untracked = self.repository(folder), Stake.UNSAVED
        elif untracked is Stake.UNSAVED and self._is_output_folder(folder, repository):
            untracked = Stake.REBUILDABLE
        if self._is_package_folder(folder) and not _tracks_below(repository, folder):
            children = {name: kind for name, kind in children.items() if kind is not Kind.FOLDER or name == ".git"}
        losses = [
            self._appraise(paths.join(folder, name), kind, repository, untracked) for name, kind in children.items()
        ]
        return worst([Loss(min(untracked, Stake.REBUILDABLE)), *losses])


def _tracks_below(repository: Repository | None, folder: str) -> bool:
    tracked = repository.tracked(folder) if repository else None
    return tracked is not None and any(file.startswith(folder + "/") for file in tracked.files)


def _history_is_elsewhere(repository: Repository, kind: Kind) -> bool:
    if kind is Kind.FOLDER:
        return not repository.has_commits("--all", "--not", "--remotes", "--tags") and bool(repository.ask("remote"))
    # A linked work tree or a submodule keeps its refs in another folder.
    return not repository.has_commits("HEAD", "--not", "--branches", "--remotes", "--tags")
