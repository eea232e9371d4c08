"""OpenCode's database, in which a call is a `part` of a message."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from autopolicy.hosts.opencode.tools import tool_call
from autopolicy.hosts.transcripts import dig, parse_row
from autopolicy.replay.past import Gap, Gaps, Origin, PastCall, seconds, translated

MAGIC = b"SQLite format 3\0"

_SESSIONS = """
    SELECT own.id, own.parent_id, coalesce(parent.directory, own.directory), own.directory
    FROM session AS own LEFT JOIN session AS parent ON parent.id = own.parent_id ORDER BY own.rowid"""
_PARTS = "SELECT time_created, CAST(data AS BLOB) FROM part WHERE session_id = ? ORDER BY rowid"


def calls_in(path: str, gaps: Gaps, advance: Callable[[int], None]) -> Iterator[PastCall]:
    """Raises `sqlite3.Error` for another program's database, or a damaged one."""
    # Even to read, SQLite would make side files. They are there already if the host runs, or has changes in them.
    access = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
    with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?{access}", uri=True)) as database:
        database.text_factory = os.fsdecode
        for session, parent, root_folder, folder in database.execute(_SESSIONS):
            origin = Origin("opencode", str(parent or session), str(root_folder))
            for created, data in database.execute(_PARTS, [session]):
                advance(len(data or b""))
                part = parse_row(data or b"")
                if part is None:
                    gaps[Gap.DAMAGED] += 1
                # While a call is pending, the model has not finished its arguments.
                elif part.get("type") == "tool" and dig(part, "state", "status") != "pending":
                    event = {
                        "tool": part.get("tool"),
                        "arguments": dig(part, "state", "input"),
                        "folder": folder,
                        "subagent": session if parent else None,
                    }
                    started = dig(part, "state", "time", "start")
                    key = f"{part.get('callID')} {started}" if started else ""
                    time = seconds(started or created)
                    yield from translated(origin, time, key, part.get("tool"), partial(tool_call, event, {}), gaps)
