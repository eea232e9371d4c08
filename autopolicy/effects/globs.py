"""Shell patterns, and their expansion against the disk as the call leaves it."""

from __future__ import annotations

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

from autopolicy.effects import holes, locate
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.lazy_pattern import lazy_pattern

MAX_MATCHES = 20_000
_MAX_PATTERN = 4_096

_MAGIC = lazy_pattern(r"[*?]|\A[^\[]*+\[.+\]|[+@!]\(", re.DOTALL)
_ESCAPES = {ord(character): "\\" + character for character in "\\*?[]()"}
_ESCAPED = lazy_pattern(r"\\(.)", re.DOTALL)
_NAMED_SET = lazy_pattern(r"\[[!^]?[^\[\]]*\[[:=.][^\]]*[:=.]\][^\]]*\]")
_EXTENDED_GROUP = lazy_pattern(r"[?*+@!]\(.*\)", re.DOTALL)
_EVERYTHING = lazy_pattern(r"\?*\*[*?]*|\.[*?]*\*|\.\[[!^]\.\]\*")


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def unescape(pattern: str) -> str:
    return _ESCAPED.sub(r"\1", pattern) if "\\" in pattern else pattern


def has_magic(pattern: str) -> bool:
    return _MAGIC.search(_ESCAPED.sub("x", pattern) if "\\" in pattern else pattern) is not None


def is_exact(pattern: str) -> bool:
    """Whether `matcher` accepts just what the shell would, and not more."""
    if len(pattern) > _MAX_PATTERN:
        return False
    return holes.is_known(pattern) and not _NAMED_SET.search(pattern) and not _EXTENDED_GROUP.search(pattern)


def matches_everything(pattern: str) -> bool:
    return _EVERYTHING.fullmatch(pattern) is not None


@lru_cache(maxsize=512)
def matcher(pattern: str, ignore_case: bool = False) -> Callable[[str], object]:
    """Accepts at least what the pattern does: holes, named classes and extended groups match anything."""
    if len(pattern) > _MAX_PATTERN:
        return lambda _: True
    pattern = _ESCAPED.sub(lambda found: f"[{found[1]}]" if found[1] in "*?[()" else found[1], pattern)
    pattern = _NAMED_SET.sub("?", _EXTENDED_GROUP.sub("*", holes.HOLE.sub("*", pattern))).replace("[^", "[!")
    return re.compile(translate(pattern), re.IGNORECASE if ignore_case else 0).match


def expand(process: Process, pattern: str, *, hidden: bool = False, ignore_case: bool = False) -> list[str] | None:
    """The matches, spelled as in `pattern`, where a backslash escapes. None if there are too many.

    `hidden` lets `*` match a leading dot. `**` matches any number of folders, as it does in zsh.
    """
    trace, parts = process.trace, pattern.split("/")
    found = [""]
    for position, part in enumerate(parts):
        is_last = position == len(parts) - 1
        ending = "" if is_last else "/"
        if not has_magic(part) and holes.is_known(part):
            found = [spelled + unescape(part) + ending for spelled in found]
            continue
        matches = matcher(part, ignore_case or not trace.facts.case_sensitive)
        shows_hidden = hidden or part.startswith(".")
        found, before = [], found
        for spelled in before:
            folder = locate.resolve(process, spelled or ".")
            if part == "**":
                below = locate.walk(process, folder, MAX_MATCHES)
                if below is None:
                    return None
                names = [paths.relative(path, folder) for path in below]
                names = [name for name in names if hidden or "/." not in "/" + name]
                found += [] if is_last else [spelled]
            else:
                names = trace.overlay.children(folder, process.view)
                names = [name for name in names if matches(name) and (shows_hidden or name[0] != ".")]
            if matches_everything(part) and not any(parts[position + 1 :]):
                kept = (name for name in names if is_last or locate.is_folder(process, paths.join(folder, name)))
                trace.sweeps[folder] = {name for name in kept if "/" not in name}
            found += [spelled + name + ending for name in names]
            if len(found) > MAX_MATCHES:
                return None
    trace.count_text(found)
    return [spelled for spelled in found if _may_exist(process, spelled)]


def _may_exist(process: Process, spelled: str) -> bool:
    kinds = locate.kinds(process, locate.resolve(process, spelled, follow=False))
    return Kind.FOLDER in kinds if spelled.endswith("/") else kinds != {None}
