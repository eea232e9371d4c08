"""File names in a diff's headers."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autopolicy.syntax.bash.escapes import decode_escapes
from autopolicy.syntax.errors import LimitError

NULL = "/dev/null"

_MAX_SPLITS = 64
_QUOTED = re.compile(r'(?s)"([^"\\]*+(?:\\.[^"\\]*+)*)"')
_TIMESTAMP = re.compile(r"[ \t](?:\d\d)?\d\d-\d\d-\d\d(?: \d\d:\d\d:\d\d(?:\.\d+)?)?(?: [-+]\d\d:?\d\d)?\r?$")
_EPOCH = re.compile(r"[ \t](?:1970-01-0[12]|1969-12-31) \d\d:\d\d:00|(?:Jan  ?1|Dec 31) \d\d:\d\d:00 19(?:70|69)")


def is_epoch(value: str) -> bool:
    """`diff -N` dates a missing file to 1970, in the local time zone."""
    return _EPOCH.search(value) is not None


def readings(value: str, *, gnu: bool, dated: bool) -> list[str]:
    """The names that the rest of a header's line may give. `dated` allows a timestamp after the name."""
    if gnu:
        value = value.lstrip(" \t")
    if quoted := _QUOTED.match(value):
        names = [decode_escapes(quoted[1], "ansi-c")]
        if names[0] == quoted[1] or gnu or not re.search(r'\\[^abfnrtv\\"0-3]', quoted[1]):
            return names
        return [*names, value.rstrip("\r")]  # Git takes a name that it cannot unquote as it stands.
    names = [re.split("[\t\r\0]", value, maxsplit=1)[0]]
    if dated and (timestamp := _TIMESTAMP.search(value)):
        undated = value[: timestamp.start()].rstrip(" ")
        # Git sees no timestamp on a line that ends in CR.
        names = [undated, *names] if "\t" in value or "\r" in value else [undated]
    if gnu:  # A space ends the name unless a tab follows somewhere.
        names += [names[-1].rstrip()] if "\t" in value else re.split(r"[ \v\f]", names[0], maxsplit=1)[:1]
    return [name for name in dict.fromkeys(names) if name]


def stripped(name: str, levels: Iterable[int | None]) -> list[str]:
    """`name` without each number of leading folders. None drops them all."""
    found = []
    for level in levels:
        if level is None:
            found.append(name.rpartition("/")[2])
        elif level == 0:
            found.append(name)
        else:  # Git counts each slash, and GNU patch each run of them.
            for pieces in (name.split("/", level), re.split("/+", name, maxsplit=level)):
                found += pieces[level:]
    return [name for name in dict.fromkeys(found) if name]


def header_pairs(value: str) -> tuple[list[tuple[str, str]], bool]:
    """The ways to split the rest of a `diff --git` line in two, and whether they are more than guesses."""
    value = value.strip(" \t\r")
    if first := _QUOTED.match(value):
        return [(first[0], value[first.end() :].lstrip(" \t"))], True
    gaps = [gap.span() for gap in re.finditer(r"[ \t]+", value)]
    if len(gaps) > _MAX_SPLITS:
        raise LimitError(f"a `diff --git` line holds more than {_MAX_SPLITS} spaces")
    pairs = [(value[:start], value[end:]) for start, end in gaps]
    likely = [
        (old, new)
        for old, new in pairs
        if old.rpartition("/")[2] == new.rpartition("/")[2] or _QUOTED.fullmatch(new) or len(pairs) == 1
    ]
    return likely or pairs, bool(likely)
