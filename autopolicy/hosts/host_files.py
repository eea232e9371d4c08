"""Reading a host's own settings during an event, to honour the rules that the user keeps there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from autopolicy.hosts.wiring import jsonc


def read_text(path: str) -> str:
    """Empty unless there is a regular file that can be read."""
    try:
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read()
    except OSError:
        pass
    return ""


def read_json(path: str) -> object:
    """None if the file is absent or blank. Raises ValueError if it is malformed."""
    text = read_text(path)
    return jsonc.parse(text).value if text.strip() else None


def files_in(folder: str, suffix: str = "") -> list[str]:
    try:
        return sorted(os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(suffix))
    except OSError:
        return []


def upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (parent := os.path.dirname(folder)):
        yield (folder := parent)


def strings(value: object) -> list[str]:
    """A setting that is a string or a list of them."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def may_cover(rule: str, command: str) -> bool:
    """Whether a host's prefix or wildcard rule could match some part of `command`.

    It errs towards yes: hosts split and unquote a command, each in its own way, before they match it.
    """
    unquoted = re.sub(r"""\\\n|["'\\]""", "", command).lower()
    return all(word in unquoted for word in re.findall(r"[\w.+-]+", rule.lower()))
