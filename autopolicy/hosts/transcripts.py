"""Reading a host's JSON-lines transcript from its end, since it may be huge and what matters is recent."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from autopolicy.hosts.adapter import Json

_FIRST_BLOCK = 64 << 10
_LARGEST_BLOCK = 4 << 20
_TAIL = 4 << 10
_MAX_SEARCHED = 128


def rows_backwards(path: str | None, *markers: bytes, after: int = 0) -> Iterator[Json]:
    """The rows that contain one of `markers`, newest first. A missing file has none, and a torn row is skipped.

    `after` is the position of the line at which to stop.
    """
    if not path or not os.path.isfile(path):
        return
    try:
        for block in _blocks_backwards(path, after):
            if any(marker in block for marker in markers):
                for line in reversed(block.split(b"\n")):
                    if any(marker in line for marker in markers) and (row := parse_row(line)):
                        yield row
    except OSError:
        return


class _Searched(NamedTuple):
    """How far a transcript has been searched, and what shows that it has only grown since."""

    inode: int
    end: int
    tail: bytes  # the text just before `end`
    row: Json


_searched: dict[tuple[str, str], _Searched] = {}


def latest_row(path: str | None, kind: str) -> Json:
    """The newest row whose `type` is `kind`, or an empty one. A server reads only what was added meanwhile."""
    if not path or not os.path.isfile(path):
        return {}
    try:
        with open(path, "rb") as file:
            status, known = os.fstat(file.fileno()), _searched.pop((path, kind), None)
            if known and (known.inode != status.st_ino or _tail(file, known.end) != (known.end, known.tail)):
                known = None
            end, tail = _tail(file, status.st_size)
    except OSError:
        return {}
    rows = rows_backwards(path, f'"{kind}"'.encode(), after=known.end if known else 0)
    row = next((row for row in rows if row.get("type") == kind), known.row if known else {})
    if len(_searched) >= _MAX_SEARCHED:
        _searched.clear()
    if known := _Searched(status.st_ino, end, tail, row) if tail else known:
        _searched[path, kind] = known
    return row


def _tail(file: BinaryIO, size: int) -> tuple[int, bytes]:
    """Where the last whole line in `size` bytes ends, and the text before that. Empty if it is out of reach."""
    start = file.seek(max(0, size - _TAIL))
    text = file.read(size - start)
    end = start + text.rfind(b"\n") + 1
    if end == start:
        return 0, b""
    return end, file.read(end - file.seek(max(0, end - _TAIL)))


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


def _blocks_backwards(path: str, after: int) -> Iterator[bytes]:
    """Each block is whole lines."""
    with open(path, "rb") as file:
        position, size, partial = file.seek(0, os.SEEK_END), _FIRST_BLOCK, b""
        while position > after:
            start = file.seek(max(after, position - size))
            block = file.read(position - start) + partial
            partial, _, lines = block.partition(b"\n") if start > after else (b"", b"", block)
            position, size = start, max(min(2 * size, _LARGEST_BLOCK), len(partial))
            yield lines


def parse_row(line: bytes) -> Json | None:
    """None if it is damaged."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
