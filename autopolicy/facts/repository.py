"""What git knows of one work tree. Each question is asked at most once in a call."""

from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from autopolicy.facts import paths
from autopolicy.facts.interface import Facts, Kind

# Past this many separate questions about paths, one about the whole tree is cheaper.
_MAX_NARROW_QUESTIONS = 3
_MAX_IGNORE_BYTES = 1 << 20
_MAX_ANSWERS = 2_000


class Tracked(NamedTuple):
    """Absolute paths in the index, and those of them whose content HEAD does not hold."""

    files: frozenset[str]
    changed: frozenset[str]
    staged: frozenset[str] = frozenset()  # The index holds content for these that HEAD does not.


def find_root(facts: Facts, folder: str) -> str | None:
    """The top of the work tree that holds `folder`."""
    if paths.is_elsewhere(folder) or not paths.is_absolute(folder):
        return None
    for candidate in (folder, *paths.ancestors(folder)):
        if facts.kind(paths.join(candidate, ".git")) is not None:
            return candidate
    return None


class Repository:
    def __init__(self, facts: Facts, root: str) -> None:
        self.root = root
        self._facts = facts
        self._answers: dict[tuple[str, ...], str | None] = {}
        self._tracked: dict[str, Tracked | None] = {}

    def ask(self, *arguments: str, folder: str | None = None) -> str | None:
        question = (folder or self.root, *arguments)
        if question not in self._answers:
            if len(self._answers) >= _MAX_ANSWERS:
                self._answers.clear()
            self._answers[question] = self._facts.git(*question)
        return self._answers[question]

    def names(self, *arguments: str, folder: str | None = None) -> list[str] | None:
        """The absolute paths from a command that lists names from the root, each ended by a NUL."""
        listing = self.ask(*arguments, folder=folder)
        if listing is None:
            return None
        return [paths.join(self.root, name.rstrip("/")) for name in listing.split("\0") if name]

    def tracked(self, path: str) -> Tracked | None:
        """Covers at least all that is at or below `path`. None if git cannot tell."""
        for scope, answer in self._tracked.items():
            if paths.is_within(path, scope):
                return answer
        scope = path if len(self._tracked) < _MAX_NARROW_QUESTIONS else self.root
        answer = self._tracked[scope] = self._read_index(":(literal)" + (paths.relative(scope, self.root) or "."))
        return answer

    def _read_index(self, pathspec: str) -> Tracked | None:
        listing = self.ask("ls-files", "-z", "-v", "--", pathspec)
        if not listing:
            return None if listing is None else Tracked(frozenset(), frozenset())
        status = self.ask("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules", "--", pathspec)
        if status is None:
            return None
        prefix = paths.join(self.root, "")
        entries = listing.split("\0")[:-1]
        changed = {prefix + line[3:] for line in status.split("\0")[:-1]}
        # Status does not look at files marked assume-unchanged or skip-worktree.
        changed.update(prefix + line[2:] for line in entries if line[0] != "H")
        staged = frozenset(prefix + line[3:] for line in status.split("\0")[:-1] if line[0] in "AMT")
        return Tracked(frozenset(prefix + line[2:] for line in entries), frozenset(changed), staged)

    def ignores(self, path: str) -> bool:
        if self._is_ignored_by_name(path):
            return True
        return self.ask("check-ignore", "--quiet", "--", "./" + paths.relative(path, self.root)) is not None

    def _is_ignored_by_name(self, path: str) -> bool:
        """The usual case, which needs no run of git: a .gitignore names it, and no line may take that back."""
        name = paths.name(path)
        for folder in (one for one in paths.ancestors(path) if paths.is_within(one, self.root)):
            lines = (self._facts.text(paths.join(folder, ".gitignore"), _MAX_IGNORE_BYTES) or "").splitlines()
            exceptions = (paths.name(line[1:].rstrip("/ ")) for line in lines if line.startswith("!"))
            if any("[" in one or "\\" in one or fnmatchcase(name.lower(), one.lower()) for one in exceptions):
                return False
            spellings = {name, name + "*", "/" + paths.relative(path, folder)}
            if self._facts.kind(path) is Kind.FOLDER:
                spellings |= {spelling + "/" for spelling in spellings}
            if not name.startswith(("#", "!")) and not spellings.isdisjoint(lines):
                return True
        return False

    def commit(self, revision: str) -> str | None:
        answer = self.ask("rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}")
        return answer.strip() if answer else None

    def branch(self) -> str | None:
        answer = self.ask("symbolic-ref", "--quiet", "--short", "HEAD")
        return answer.strip() if answer else None

    def has_commits(self, *revisions: str) -> bool:
        """Whether `git rev-list REVISIONS` lists any. True if git cannot tell."""
        return self.ask("rev-list", "--max-count=1", *revisions, "--") != ""

    def stashes(self) -> list[str] | None:
        """Object ids, the newest first."""
        listing = self.ask("stash", "list", "--format=%H")
        return None if listing is None else listing.split()


def repository_at(facts: Facts, root: str) -> Repository:
    return _still_repository(facts, root) if facts.is_still else Repository(facts, root)


@lru_cache(maxsize=8)
def _still_repository(facts: Facts, root: str) -> Repository:
    return Repository(facts, root)
