"""Wildcards, matched against text that may hold holes."""

import posixpath
import re
from fnmatch import fnmatchcase

from autopolicy.effects.holes import HOLE, is_known
from autopolicy.facts import paths
from autopolicy.facts.disk import real_path

_WILDCARD = re.compile(r"[*?\[\]]")


class Glob:
    """`*`, `?` and `[abc]` within one word or name."""

    __slots__ = ("_suffix", "is_literal", "prefix", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        pieces = _WILDCARD.split(text)
        self.prefix, self._suffix = pieces[0], pieces[-1]
        self.is_literal = len(pieces) == 1

    def matches(self, text: str) -> bool:
        """Whatever the holes hold."""
        if text == self.text:  # A folder may really be called `[id]`.
            return True
        return not self.is_literal and is_known(text) and fnmatchcase(text, self.text)

    def may_match(self, text: str) -> bool:
        """For some value of the holes, judging by the known start and end."""
        if is_known(text):
            return self.matches(text)
        pieces = HOLE.split(text)
        start, end = pieces[0], pieces[-1]
        if self.is_literal:
            return self.text.startswith(start) and self.text.endswith(end)
        return (self.prefix.startswith(start) or start.startswith(self.prefix)) and (
            self._suffix.endswith(end) or end.endswith(self._suffix)
        )


def escape(text: str) -> str:
    return re.sub(r"[*?\[]", r"[\g<0>]", text)


def resolved(path: str) -> str:
    try:
        return real_path(path)
    except ValueError:  # The locale cannot spell it.
        return path


def absolute(path: str, workspace: str, home: str) -> str:
    """A path from a policy file, where `~` is home and a relative one starts at the workspace."""
    if path == "~" or path.startswith("~/"):
        path = home.rstrip("/") + path[1:]
    elif not paths.is_absolute(path):
        path = f"{workspace.rstrip('/')}/{path}"
    return posixpath.normpath(path or "/")
