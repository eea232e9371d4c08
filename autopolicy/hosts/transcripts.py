"""Reading a host's JSON-lines transcript from its end, since it may be huge and what matters is recent."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from autopolicy.hosts.adapter import Json

_FIRST_BLOCK = 64 << 10
_LARGEST_BLOCK = 4 << 20


def rows_backwards(path: str | None, *markers: bytes) -> Iterator[Json]:
    """The rows that contain one of `markers`, newest first. A missing file has none, and a torn row is skipped."""
    if not path or not os.path.isfile(path):
        return
    try:
        for block in _blocks_backwards(path):
            if any(marker in block for marker in markers):
                for line in reversed(block.split(b"\n")):
                    if any(marker in line for marker in markers) and (row := parse_row(line)):
                        yield row
    except OSError:
        return


def first_row(path: str | None) -> Json:
    return next(first_rows(path, 1), {})


def first_rows(path: str | None, count: int) -> Iterator[Json]:
    if not path or not os.path.isfile(path):
        return
    try:
        with open(path, "rb") as file:
            for _ in range(count):
                yield parse_row(file.readline(_LARGEST_BLOCK)) or {}
    except OSError:
        return


def dig(value: object, *keys: str) -> object:
    """The value below `keys`, or None. For files whose shape the host may change."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _blocks_backwards(path: str) -> Iterator[bytes]:
    """Each block is whole lines."""
    with open(path, "rb") as file:
        position, size, partial = file.seek(0, os.SEEK_END), _FIRST_BLOCK, b""
        while position:
            start = file.seek(max(0, position - size))
            block = file.read(position - start) + partial
            partial, _, lines = block.partition(b"\n") if start else (b"", b"", block)
            position, size = start, max(min(2 * size, _LARGEST_BLOCK), len(partial))
            yield lines


def parse_row(line: bytes) -> Json | None:
    """None if it is damaged."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
