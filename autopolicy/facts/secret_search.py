"""Finding the secret files below a folder, for programs that read a whole tree."""

from collections import deque
from functools import lru_cache
from time import time_ns
from typing import NamedTuple

from autopolicy.facts import names, paths
from autopolicy.facts.interface import Identity, Kind
from autopolicy.facts.places import Places

MAX_FOLDERS = 30_000
_SKIPPED = names.PACKAGE_FOLDERS | {".git", "site-packages", "__pycache__"}


class _Listing(NamedTuple):
    identity: Identity
    folders: tuple[str, ...]
    secrets: tuple[str, ...]
    links: tuple[str, ...]


class Found(NamedTuple):
    secrets: list[str]
    links: list[str]
    complete: bool


class SecretSearch:
    """Outlives a call. A folder is listed again whenever it has changed, so an unchanged one costs a single stat."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._listings: dict[str, _Listing] = {}
        self._found = lru_cache(maxsize=256)(self._walk) if places.facts.is_still else self._walk

    def below(self, top: str, *, hidden: bool = True) -> Found:
        secrets, links, complete = self._found(top, hidden)
        return Found([*secrets], [*links], complete)  # copies, which the caller may extend

    def _walk(self, top: str, hidden: bool) -> Found:
        secrets: list[str] = []
        links: list[str] = []
        queue = deque([top])
        for _ in range(MAX_FOLDERS):
            if not queue:
                break
            if listing := self._list(queue.popleft()):
                for found, entries in ((queue, listing.folders), (secrets, listing.secrets), (links, listing.links)):
                    found.extend(entries if hidden else (path for path in entries if paths.name(path)[0] != "."))
        return Found(secrets, links, not queue)

    def _list(self, folder: str) -> _Listing | None:
        facts = self._places.facts
        identity = facts.identity(folder)
        if identity is None:
            return None
        listing = self._listings.get(folder)
        if listing is not None and listing.identity == identity:
            return listing
        children = [(paths.join(folder, name), name, kind) for name, kind in (facts.children(folder) or {}).items()]
        listing = _Listing(
            identity,
            tuple(path for path, name, kind in children if kind is Kind.FOLDER and name not in _SKIPPED),
            tuple(path for path, _, kind in children if kind is Kind.FILE and self._places.is_secret(path)),
            tuple(path for path, _, kind in children if kind is Kind.LINK),
        )
        if len(self._listings) > MAX_FOLDERS:
            self._listings.clear()
        if not _just_changed(identity):
            self._listings[folder] = listing
        return listing


def _just_changed(identity: Identity) -> bool:
    """File times are coarse, so a second change within the same tick would go unnoticed."""
    whole_seconds = identity.modified_ns % 1_000_000_000 == 0
    return time_ns() - identity.modified_ns < (2_000_000_000 if whole_seconds else 20_000_000)
