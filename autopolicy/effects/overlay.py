"""The disk as the earlier steps of a call leave it.

A step may be skipped or may fail, so a change never simply replaces what we knew. Each change is tagged with the
*branch* of control flow that makes it. It is sure for a later step that lies on that branch; for any other it is one
more thing that the path may hold. Callers judge every possibility.
"""

from __future__ import annotations

from itertools import chain, repeat
from typing import NamedTuple, TypeAlias

from autopolicy.effects.holes import UNKNOWN, is_known
from autopolicy.facts import paths, windows_paths
from autopolicy.facts.budget import check_clock
from autopolicy.facts.interface import Facts, Kind
from autopolicy.syntax.errors import LimitError

Branch: TypeAlias = tuple[int, ...]

MAX_PATH_PARTS = 2_048  # Linux takes no more in one path. The work on a path grows with the square of its parts.
_MAX_LINKS = 40
_MAX_PREFIXES = 32
_MAX_BRANCH_LENGTH = 64
# These mean something else to the program than they would to us.
_OWN_PROCESS_LINKS = {
    "/dev/stdin": "/dev/fd/0",
    "/dev/stdout": "/dev/fd/1",
    "/dev/stderr": "/dev/fd/2",
    "/proc/thread-self": "/proc/self",
    "/proc/self/fd": "/dev/fd",
    "/proc/self/root": "/",
}
_OWN_PROCESS_FOLDERS = ("/dev/fd", "/proc/self")
_MAGIC_FOLDERS = ("/dev", "/proc")
_DETOURS = frozenset({"", ".", ".."})
_LINK = Kind.LINK


class Node(NamedTuple):
    """One thing that a path may hold. `kind` is None for nothing."""

    kind: Kind | None
    content: str | None = None  # a file's text, a link's target, or the unknown text of whatever is below a folder
    source: str | None = None  # the path on the disk whose content this is
    original: bool = False  # not a copy: with this node, `source` would be lost


NOTHING = Node(None)
NEW_FOLDER = Node(Kind.FOLDER)


class _Change(NamedTuple):
    serial: int
    tag: int
    nodes: tuple[Node, ...]


class Overlay:
    __slots__ = ("_changes", "_kinds", "_planted_names", "_prefixes", "_serial", "change_count", "facts", "mounts")

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.mounts: dict[str, str] = {}  # a path in a container, to ours
        self._changes: dict[str, list[_Change]] = {}
        self._planted_names: dict[str, dict[str, None]] = {}
        self._kinds: dict[str, Kind | None] = {}
        self._prefixes: tuple[str, ...] = ()  # No change bears on a path that starts with none of these.
        self._serial = 0
        self.change_count = 0

    def fork(self, branch: Branch) -> Branch:
        """A new branch within `branch`."""
        self._serial += 1
        return (*branch[: _MAX_BRANCH_LENGTH - 1], self._serial)

    def put(self, path: str, branch: Branch, *nodes: Node) -> None:
        self.change_count += 1
        if (key := self._fold(path)) not in self._changes:
            self._changes[key] = []
            are_few = len(self._changes) <= _MAX_PREFIXES
            self._prefixes = (*self._prefixes, path) if are_few and self.facts.case_sensitive else ("",)
        self._changes[key].append(_Change(self.change_count, branch[-1], nodes))
        for parent in paths.ancestors(path):
            names, name = self._planted_names.setdefault(self._fold(parent), {}), paths.name(path)
            if name in names:
                break
            names[name], path = None, parent

    def _fold(self, path: str) -> str:
        return path if self.facts.case_sensitive else path.lower()

    def disk_kind(self, path: str) -> Kind | None:
        kinds = self._kinds
        if path not in kinds:
            is_here = path[:1] == "/" or (path[1:3] == ":/" and paths.has_drive(path))
            kinds[path] = self.facts.kind(path) if is_here else None
        return kinds[path]

    def nodes(self, path: str, branch: Branch) -> list[Node]:
        """All that `path` may hold for a step on `branch`, the latest first."""
        found: list[Node] = []
        if path.startswith(self._prefixes):
            check_clock()
            lineage = (path, *paths.ancestors(path))
            keys = lineage if self.facts.case_sensitive else map(str.lower, lineage)
            levels = [
                zip(reversed(changes), repeat(paths.relative(path, above)))
                for above, changes in zip(lineage, map(self._changes.get, keys), strict=True)
                if changes
            ]
            for change, below in levels[0] if len(levels) == 1 else sorted(chain(*levels), reverse=True):
                found += filter(None, [self._within(node, below) for node in change.nodes]) if below else change.nodes
                # A folder that is moved or copied onto another merges with it, so what was there may remain.
                if change.tag in branch and (not below or change.nodes == (NOTHING,)):
                    return found
        kind = self.disk_kind(path)
        found.append(NOTHING if kind is None else Node(kind, None, path, True))
        return found

    def _within(self, folder: Node, below: str) -> Node | None:
        if folder.kind is None:
            return NOTHING
        if folder.kind is Kind.FOLDER and folder.source is not None:
            source = paths.join(folder.source, below)
            kind = self.disk_kind(source)
            return None if kind is None else Node(kind, None, source, folder.original)
        return Node(Kind.FILE, folder.content) if folder.kind is Kind.FOLDER and folder.content else None

    def kinds(self, path: str, branch: Branch) -> set[Kind | None]:
        if path.startswith(self._prefixes):
            return {node.kind for node in self.nodes(path, branch)}
        return {self.disk_kind(path)}

    def children(self, folder: str, branch: Branch) -> list[str]:
        """The sorted names that may be in `folder`."""
        names = dict(self._planted_names.get(self._fold(folder), ()))
        for node in self.nodes(folder, branch):
            if node.kind is Kind.FOLDER and node.source is not None:
                for name, kind in (self.facts.children(node.source) or {}).items():
                    names[name] = None
                    self._kinds[paths.join(node.source, name)] = kind
        if self._changes:
            return sorted(name for name in names if self.kinds(paths.join(folder, name), branch) != {None})
        return sorted(names)

    def planted_below(self, folder: str) -> list[str]:
        """Every path below `folder` that this call has changed, with the folders that lead to them."""
        found = [folder]
        for above in found:
            found += [paths.join(above, name) for name in self._planted_names.get(self._fold(above), ())]
        return found[1:]

    def is_planted(self, path: str) -> bool:
        return self._fold(path) in self._changes

    def resolve(self, folder: str, text: str, branch: Branch, *, follow: bool = True) -> str:
        """Follow `text` from the resolved `folder` as the kernel would. `follow` is for a link in the last part."""
        current, pending, links = folder, text.split("/")[::-1], 0
        if len(pending) + folder.count("/") > MAX_PATH_PARTS:
            raise LimitError(f"a path in it has more than {MAX_PATH_PARTS:,} parts")
        unlike_the_disk = (*self._prefixes, *self.mounts, *_MAGIC_FOLDERS)
        while pending:
            part = pending.pop()
            if part == "..":
                # Above an unknown part, we cannot tell where `..` leads.
                current = paths.parent(current) if is_known(current) else f"{current}/{UNKNOWN}"
            elif part and part != ".":
                path = current + part if current[-1] == "/" else f"{current}/{part}"
                if not path.startswith(unlike_the_disk):
                    kind = self.disk_kind(path)
                    # Nothing is below what is absent, but for a server's shares.
                    if kind is None and pending and _DETOURS.isdisjoint(pending) and not path.startswith("//"):
                        whole = f"{path}/{'/'.join(pending[::-1])}"
                        if not whole.startswith(unlike_the_disk):
                            self._kinds[whole] = None
                            return whole
                    if kind is not _LINK:
                        current = path
                        continue
                if path == "/proc/self/cwd":
                    return path if not pending else f"{path}/{'/'.join(pending[::-1])}"
                target = self.mounts.get(path) or (self._link_target(path, branch) if pending or follow else None)
                if target is None:
                    current = path
                    continue
                links += 1
                if links > _MAX_LINKS or not is_known(target):
                    return f"{path}/{UNKNOWN}"
                if paths.is_absolute(target):
                    current = paths.root(target)
                    target = target[len(current) :]
                pending += target.split("/")[::-1]
        return current

    def _link_target(self, path: str, branch: Branch) -> str | None:
        if path.startswith(_MAGIC_FOLDERS):
            if path in _OWN_PROCESS_LINKS or path.startswith(_OWN_PROCESS_FOLDERS):
                return _OWN_PROCESS_LINKS.get(path)
            if not is_known(path) and paths.parent(path) == "/proc":
                return "/proc/self"
        if not path.startswith(self._prefixes):
            return self._disk_link(path) if self.disk_kind(path) is Kind.LINK else None
        targets = {
            None if node.kind is not Kind.LINK else node.content or self._disk_link(node.source or path)
            for node in self.nodes(path, branch)
            if node.kind is not None
        }
        return UNKNOWN if len(targets) > 1 else next(iter(targets), None)

    def _disk_link(self, path: str) -> str | None:
        target = self.facts.link_target(path)
        return windows_paths.normalise(target, paths.parent(path)) if target and self.facts.windows else target
