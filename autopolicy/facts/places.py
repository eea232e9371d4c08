"""Where a path lies, relative to the workspace, the home folder and the system."""

import re
from collections.abc import Sequence
from enum import Enum

from autopolicy.facts import locations, names, paths, windows_paths
from autopolicy.facts.interface import Facts
from autopolicy.lazy_pattern import lazy_pattern

_ANY_HOME = lazy_pattern(r"(?:(?:.:)?/users/[^/]+|/home/[^/]+|/root|(?:/private)?/var/root)(?=/|\Z)", re.IGNORECASE)
_ANY_TEMP = lazy_pattern(r"(?:(?:/private)?/var/folders/[^/]+/[^/]+/T|/private(?:/var)?/tmp)/", re.IGNORECASE)

_UNHIDDEN_STORE = lazy_pattern(
    "|".join(re.escape(name) for name in (*names.CREDENTIAL_FOLDERS, *names.HOME_SECRETS) if name[0] != ".")
)


class Zone(Enum):
    WORKSPACE = "workspace"
    TEMP = "temp"
    OUTSIDE = "outside"
    SYSTEM = "system"
    ELSEWHERE = "elsewhere"


_WORKSPACE = Zone.WORKSPACE  # An enum's members are slow to look up in Python 3.11.


class Places:
    """`roots` holds the workspace and any further roots, with links resolved."""

    def __init__(self, facts: Facts, roots: Sequence[str]) -> None:
        self.facts = facts
        self.workspace = roots[0]
        self.home = self.key(facts.home)
        self.temp_folders = [key for key in map(self.key, facts.temp_folders) if key != self.home]
        self.roots = [key for key in map(self.key, roots) if self._earns_trust(key)]
        self._state_folder = self.key(locations.state_folder(facts.home))
        areas = [(key, Zone.WORKSPACE) for key in self.roots] + [(key, Zone.TEMP) for key in self.temp_folders]
        # The innermost area decides: a home can be kept in a temp folder, and a temp folder in a home.
        self._areas = sorted([*areas, (self.home, Zone.OUTSIDE)], key=lambda area: -len(area[0]))
        # Most paths start with one of these, which settles their zone.
        self._all_workspace = paths.as_prefixes(
            root
            for root in roots
            if self.key(root) in self.roots
            and not any(zone is not _WORKSPACE and paths.is_within(area, self.key(root)) for area, zone in self._areas)
        )

    def _earns_trust(self, key: str) -> bool:
        return not (paths.is_within(self.home, key) or key in self.temp_folders or self.is_system_tree(key))

    def key(self, path: str) -> str:
        """Equal for two spellings that the file system takes for one path. The machine, if another, is left out."""
        if not path.isascii():
            if paths.is_elsewhere(path):
                path = path[path.find("/") :]
            if not self.facts.case_sensitive:
                from unicodedata import normalize

                return normalize("NFC", windows_paths.as_drive_path(path)).casefold()
        path = windows_paths.as_drive_path(path)
        return path if self.facts.case_sensitive and path[1:2] != ":" else path.lower()

    def zone(self, path: str) -> Zone:
        if paths.is_within_any(path, self._all_workspace):
            return _WORKSPACE
        if paths.is_elsewhere(path):
            return Zone.ELSEWHERE
        key = self.key(path)
        for area, zone in self._areas:
            if key.startswith(area) and paths.is_within(key, area):
                return zone
        if _ANY_TEMP.match(key):
            return Zone.TEMP
        drive, _, rest = key.lower().partition("/")
        trees = names.WINDOWS_SYSTEM_TREES if drive else names.SYSTEM_TREES
        return Zone.SYSTEM if "/" + rest.partition("/")[0] in trees else Zone.OUTSIDE

    def in_workspace(self, path: str) -> bool:
        return self.zone(path) is _WORKSPACE

    def below_home(self, path: str) -> str | None:
        """The lower-case path within our home or anyone's, "" for a home itself, and None if it is in no home."""
        key = self.key(path)
        if paths.is_within(key, self.home):
            return paths.relative(key, self.home).lower()
        match = _ANY_HOME.match(key)
        return None if match is None or match[0] in self.roots else key[match.end() + 1 :].lower()

    def is_system_tree(self, path: str) -> bool:
        drive, slash, rest = self.key(path).lower().partition("/")
        trees = names.WINDOWS_SYSTEM_TREES if drive else names.SYSTEM_TREES
        return slash + rest in trees or slash + rest in names.SYSTEM_SUBTREES

    def holds_workspace(self, path: str) -> bool:
        key = self.key(path)
        return not paths.is_elsewhere(path) and any(paths.is_within(root, key) for root in self.roots)

    def credential_folder(self, path: str) -> str | None:
        """The credential folder that `path` is, or is in, as it is named below a home."""
        below = self.below_home(path)
        if below and below.startswith(names.CREDENTIAL_FOLDERS):
            return next((folder for folder in names.CREDENTIAL_FOLDERS if paths.is_within(below, folder)), None)
        return None

    def is_secret(self, path: str) -> bool:
        """By name, whether or not anything is there."""
        lowered = path.lower()
        folder, _, name = lowered.rpartition("/")
        if names.is_secret_name(name):  # A package's test keys are public.
            return "/node_modules/" not in folder and "/site-packages/" not in folder
        if "/." not in lowered:
            if self.zone(path) is _WORKSPACE:
                return False
            if lowered.isascii() and not _UNHIDDEN_STORE.search(lowered):
                return names.is_system_secret(self.key(lowered))
        if store := self.credential_folder(path):
            return not (store == ".ssh" and names.is_public_ssh_file(name))
        key = self.key(path)
        return (
            self.below_home(path) in names.HOME_SECRETS
            or names.is_system_secret(key.lower())
            or paths.is_within(key, self._state_folder)
        )
