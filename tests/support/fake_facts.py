"""A machine held in a dict, so that any system's paths can be tested on any other."""

from autopolicy.facts.interface import Identity, Kind


class Link(str):
    """A file's value that makes it a link to this path."""


class FakeFacts:
    """`files` maps an absolute path to its text, a `Link`, or None for a folder. There is no git."""

    is_still = False

    def __init__(self, files=(), *, home="/home/dev", temp="/tmp", windows=False, case_sensitive=None, environment=()):
        self.home = home
        self.temp_folders = [temp]
        self.windows = windows
        self.case_sensitive = not windows if case_sensitive is None else case_sensitive
        self.environment = {"HOME": home, "PATH": "/usr/bin:/bin", **dict(environment)}
        self._values = {}
        self._children = {}
        for path, value in {f"{home}/project": None, temp: None, **dict(files)}.items():
            self._add(path, value)

    def _key(self, path):
        return (path if self.case_sensitive else path.lower()).rstrip("/")

    def _add(self, path, value):
        self._values[self._key(path)] = value
        parent, slash, name = path.rpartition("/")
        if slash:
            self._children.setdefault(self._key(parent), {})[name] = self.kind(path)
            self._add(parent, None)

    def kind(self, path):
        if self._key(path) not in self._values:
            return None
        value = self._values[self._key(path)]
        return Kind.FOLDER if value is None else Kind.LINK if isinstance(value, Link) else Kind.FILE

    def identity(self, path):
        if self.kind(path) is None:
            return None
        key = self._key(path)
        return Identity(1, list(self._values).index(key), len(self._values[key] or ""), 0, 0, 1)

    def link_target(self, path):
        return str(self._values[self._key(path)]) if self.kind(path) is Kind.LINK else None

    def children(self, path):
        return self._children.get(self._key(path), {}) if self.kind(path) is Kind.FOLDER else None

    def text(self, path, limit):
        return self._values[self._key(path)][:limit] if self.kind(path) is Kind.FILE else None

    def archive_members(self, path):
        return None

    def can_write(self, path):
        return self.kind(path) is not None

    def can_enter(self, folder):
        return self.kind(folder) is Kind.FOLDER

    def git(self, folder, *arguments):
        return None
