"""The names in a bounded set of folders before a call, against which its new files are found afterwards.

A new birth time alone proves nothing, since a formatter that replaces an old file gives it one. The name must be new.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from autopolicy.facts import names, paths
from autopolicy.facts.interface import Facts, Identity, Kind

MAX_FOLDERS = 128
MAX_NAMES = 4_000
_MAX_FOLDER_BYTES = 128 * 1024  # A folder's own size grows with its entries, so a huge one is not even listed.
_SETTLED_NS = 2 * 10**9  # Until its time is this old, a folder could change again without that time moving.

_Lister = Callable[[str], Mapping[str, Kind] | None]


class Listing(NamedTuple):
    path: str
    inode: int
    changed_ns: int | None  # None if it is too recent to show a further change
    names: str  # joined by slashes


def is_rebuildable(name: str) -> bool:
    """Deleting it is allowed anyway, and it may be vast."""
    return name.lower() in names.PACKAGE_FOLDERS or names.is_cache(name.lower())


def is_small(folder: Identity) -> bool:
    return folder.size <= _MAX_FOLDER_BYTES


def listings_from(facts: Facts, roots: Iterable[str], now_ns: int) -> list[Listing]:
    """Breadth first, so the folders nearest to `roots` get the budget."""
    queue = deque(roots)
    found: dict[str, Listing] = {}
    names_left = MAX_NAMES
    while queue and len(found) < MAX_FOLDERS and names_left > 0:
        path = queue.popleft()
        if path in found:
            continue
        identity = facts.identity(path)
        if identity is None or not is_small(identity):
            names_left -= 100
            continue
        settled = now_ns - identity.changed_ns > _SETTLED_NS
        contents = _settled_contents(facts.children, path, identity) if settled else _contents(facts.children, path)
        if contents is not None:
            joined, count, folders = contents
            found[path] = Listing(path, identity.inode, identity.changed_ns if settled else None, joined)
            names_left -= count
            queue += folders
    return list(found.values())


def _contents(children_of: _Lister, path: str) -> tuple[str, int, list[str]] | None:
    children = children_of(path)
    if children is None:
        return None
    folders = sorted(name for name, kind in children.items() if kind is Kind.FOLDER and name != ".git")[:MAX_FOLDERS]
    return "/".join(children), len(children), [paths.join(path, name) for name in folders if not is_rebuildable(name)]


@lru_cache(maxsize=4 * MAX_FOLDERS)
def _settled_contents(children_of: _Lister, path: str, identity: Identity) -> tuple[str, int, list[str]] | None:
    """Any change to a folder's names changes its identity, which is part of the key."""
    return _contents(children_of, path)


def changes_since(facts: Facts, listings: Iterable[Listing]) -> tuple[list[str], list[str]]:
    """The paths that have appeared, and those that have vanished."""
    appeared: list[str] = []
    vanished: list[str] = []
    for path, inode, changed_ns, joined in listings:
        identity = facts.identity(path)
        if identity is not None and (identity.changed_ns == changed_ns or not is_small(identity)):
            continue
        before = set(joined.split("/")) - {""}
        same_folder = identity is not None and identity.inode == inode
        now = set(facts.children(path) or ()) if same_folder else set()
        appeared += (paths.join(path, name) for name in sorted(now - before))
        vanished += (paths.join(path, name) for name in before - now if not is_rebuildable(name))
    return appeared, vanished
