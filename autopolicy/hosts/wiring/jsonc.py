"""JSON with comments and trailing commas, read into values that know where they stand in the text."""

from __future__ import annotations

import json
import re
from json import JSONDecodeError
from typing import NamedTuple

GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_scalar = json.JSONDecoder().raw_decode


class Node(NamedTuple):
    value: object
    start: int
    end: int
    entries: tuple[Entry, ...] = ()


class Entry(NamedTuple):
    """A member of an object, or an item of an array."""

    key: str | int
    start: int
    node: Node
    comma: int | None  # the position of the comma after it


def parse(text: str) -> Node:
    """Raises JSONDecodeError."""
    root = _node(text, skip(text, 0))
    if (rest := skip(text, root.end)) < len(text):
        raise JSONDecodeError("Extra data", text, rest)
    return root


def skip(text: str, position: int) -> int:
    """Past white space and comments."""
    gap = GAP.match(text, position)
    return gap.end() if gap else position


def trailing_comma(node: Node) -> int | None:
    """The position of the first one."""
    commas = [*(trailing_comma(entry.node) for entry in node.entries), *(entry.comma for entry in node.entries[-1:])]
    return next(filter(None, commas), None)


def _node(text: str, start: int) -> Node:
    closer = _CLOSERS.get(text[start : start + 1])
    if closer is None:
        value, end = _scalar(text, start)
        return Node(value, start, end)
    entries: list[Entry] = []
    position = skip(text, start + 1)
    while not text.startswith(closer, position):
        if entries and entries[-1].comma is None:
            raise JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        key, value_start = _key(text, position) if closer == "}" else (len(entries), position)
        node = _node(text, value_start)
        after = skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        entries.append(Entry(key, position, node, comma))
        position = after if comma is None else skip(text, comma + 1)
    members = {entry.key: entry.node.value for entry in entries}
    return Node(members if closer == "}" else list(members.values()), start, position + 1, tuple(entries))


def _key(text: str, position: int) -> tuple[str, int]:
    if not text.startswith('"', position):
        raise JSONDecodeError("Expecting a name in double quotes", text, position)
    key, end = _scalar(text, position)
    colon = skip(text, end)
    if not text.startswith(":", colon):
        raise JSONDecodeError("Expecting ':'", text, colon)
    return key, skip(text, colon + 1)
