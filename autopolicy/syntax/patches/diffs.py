"""The targets of a diff, as `git apply` and GNU patch read it.

Names that the programs would refuse (`..`, absolute paths, `.git/`) are kept: an option or another version allows them.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from autopolicy.syntax.patches import names
from autopolicy.syntax.patches.names import NULL
from autopolicy.syntax.patches.sections import Section, split_sections
from autopolicy.syntax.patches.targets import Operation, Target

_TYPE_BITS = 0o170000
_LINK_TYPE = 0o120000


class _Reading(NamedTuple):
    gnu: bool
    levels: tuple[int | None, ...]
    reverse: bool


class _Side(NamedTuple):
    """All that a section says of the file before, or after, the change."""

    paths: list[str]
    absent: bool
    empty: bool
    modes: list[str]
    lines: str  # those that only this side has


def git_targets(
    text: str,
    *,
    strip: int | None = None,
    directory: str = "",
    reverse: bool = False,
    recount: bool = False,
    subfolder: str = "",
) -> list[Target]:
    """The options are those of `git apply`. `subfolder` is the working folder, relative to the repository's root."""
    targets: list[Target] = []
    levels: dict[int | None, None] = {1 if strip is None else strip: None}
    for section in split_sections(text, gnu=False, trust_counts=not recount):
        if strip is None and not section.is_git:
            levels |= dict.fromkeys(_guessed_levels(section, subfolder))  # Git keeps a guess for later files.
        found = _targets(section, _Reading(False, tuple(levels), reverse))
        targets += [_below(directory, target)._replace(from_root=section.is_git) for target in found]
    return targets


def gnu_targets(
    text: str, *, strip: int | None = None, reverse: bool = False, trust_counts: bool = True
) -> list[Target]:
    """Without `strip`, GNU patch keeps only the base name, and BSD patch the whole name if its folders exist."""
    reading = _Reading(True, (None, 0) if strip is None else (strip,), reverse)
    sections = split_sections(text, gnu=True, trust_counts=trust_counts)
    return [target for section in sections for target in _targets(section, reading)]


def holds_ed_script(text: str) -> bool:
    """Whether GNU patch may hand part of the text to `ed`, whose commands can run programs and write any file."""
    return any(section.for_ed for section in split_sections(text, gnu=True))


def _guessed_levels(section: Section, subfolder: str) -> Iterator[int]:
    for value in section.values("+++") + (section.values("---") if NULL in "".join(section.values("+++")) else []):
        for name in names.readings(value, gnu=False, dated=True):
            if "/" not in name:
                yield 0
            elif subfolder and name.startswith(subfolder + "/"):
                yield subfolder.count("/") + 1
            elif subfolder and name.partition("/")[2].startswith(subfolder + "/"):
                yield subfolder.count("/") + 2


def _below(directory: str, target: Target) -> Target:
    if not directory:
        return target
    prefix = directory.rstrip("/") + "/"
    return target._replace(path=prefix + target.path, source=target.source and prefix + target.source)


def _targets(section: Section, reading: _Reading) -> list[Target]:
    old, new = _sides(section, reading)
    if reading.reverse:
        old, new = new, old
    text = new.lines if section.exact else None
    every_path = list(dict.fromkeys(old.paths + new.paths))
    targets = []
    if new.absent:
        targets += [Target(Operation.DELETE, path) for path in every_path]
        if not old.absent:
            return targets
    is_rename = section.is_git and bool(section.values("rename from", "rename to"))
    if is_rename and reading.gnu:  # GNU patch removes the source last, even if it is the destination.
        shared = set(old.paths).intersection(new.paths)
        targets += [Target(Operation.DELETE, path) for path in every_path if path in shared]
    if section.is_git and (is_rename or not old.absent) and set(old.paths) != set(new.paths):
        targets += _transfers(section, old, new, text)
        every_path = new.paths
    if any(map(_is_link, new.modes)):
        return targets + [Target(Operation.LINK, path, text=text and text.rstrip("\n")) for path in every_path]
    if old.absent or old.empty:
        targets += [Target(Operation.ADD, path, text=text) for path in every_path]
    elif section.hunks or not (targets or new.modes):
        targets += [Target(Operation.UPDATE, path, text=text, removed=old.lines) for path in every_path]
    if not old.absent and new.modes and (new.modes != old.modes or not targets):
        targets += [Target(Operation.MODE, path) for path in every_path]
    return targets


def _transfers(section: Section, old: _Side, new: _Side, text: str | None) -> list[Target]:
    """Under `diff --git`, names that differ move the file, with or without a rename header."""
    is_copy = bool(section.values("copy from", "copy to")) and not section.values("rename from", "rename to")
    if not (old.paths and new.paths):
        return [Target(Operation.UPDATE, path, text=text) for path in old.paths + new.paths]
    # Each name is paired with the likeliest one across from it, as pairing all with all would be quadratic.
    pairs = [(source, new.paths[0]) for source in old.paths] + [(old.paths[0], path) for path in new.paths]
    operation = Operation.COPY if is_copy else Operation.MOVE
    return [Target(operation, path, source) for source, path in dict.fromkeys(pairs) if source != path]


def _sides(section: Section, reading: _Reading) -> tuple[_Side, _Side]:
    is_context = reading.gnu and "***" in section.headers and "+++" not in section.headers
    old_values = section.values("***") if is_context else section.values("---", *["***"] * reading.gnu)
    new_values = section.values("---" if is_context else "+++")
    old_header, new_header = _header_names(section, reading)
    index = section.values("Index:") if reading.gnu else []
    shared_modes = [mode for value in section.values("index") for mode in value.split()[1:2]]
    old = _Side(
        _paths(section, reading, section.values("rename from", "copy from"), old_values + old_header + index),
        "new file mode" in section.headers or _is_absent(section, reading, old_values),
        section.empty_before,
        section.values("old mode", "deleted file mode") + shared_modes,
        "".join(section.removed),
    )
    new = _Side(
        _paths(section, reading, section.values("rename to", "copy to"), new_values + new_header + index),
        "deleted file mode" in section.headers or _is_absent(section, reading, new_values) or section.empty_after,
        False,
        section.values("new mode", "new file mode") + shared_modes,
        "".join(section.added),
    )
    return old, new


def _header_names(section: Section, reading: _Reading) -> tuple[list[str], list[str]]:
    if not section.is_git:
        return [], []
    pairs, is_sure = names.header_pairs(section.headers["diff --git"][0])
    if (
        not is_sure
        and section.values("rename from", "copy from", "---")
        and section.values("rename to", "copy to", "+++")
    ):
        pairs = []
    tab = "\t" * reading.gnu  # Keeps a name's spaces.
    return [old + tab for old, _ in pairs], [new + tab for _, new in pairs]


def _paths(section: Section, reading: _Reading, unprefixed: list[str], prefixed: list[str]) -> list[str]:
    """Names on rename and copy lines have no `a/`, and so lose one folder fewer."""
    fewer = [level and level - 1 for level in reading.levels]
    paths = []
    if section.is_git:
        for value in unprefixed:
            for name in names.readings(value, gnu=False, dated=False):
                paths += names.stripped(name, fewer)
    # With no mode line to say that the file is new or gone, git takes /dev/null for a name like any other.
    null_is_name = section.is_git and not reading.gnu and not section.values("new file mode", "deleted file mode")
    for value in prefixed:
        for name in names.readings(value, gnu=reading.gnu, dated=reading.gnu or not section.is_git):
            if name != NULL or (null_is_name and reading.levels != (0,)):
                paths += names.stripped(name, reading.levels)
    return list(dict.fromkeys(paths))


def _is_absent(section: Section, reading: _Reading, values: list[str]) -> bool:
    is_dated = reading.gnu or not section.is_git
    return any(
        NULL in names.readings(value, gnu=True, dated=True) or (is_dated and names.is_epoch(value)) for value in values
    )


def _is_link(mode: str) -> bool:
    digits = re.match(r"\s*\+?([0-7]+)", mode)
    return digits is not None and int(digits[1][-6:], 8) & _TYPE_BITS == _LINK_TYPE
