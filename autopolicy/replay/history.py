"""Finding the hosts' history, and reading it one row at a time."""

from __future__ import annotations

import hashlib
import io
import os
import sqlite3
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from fnmatch import fnmatchcase
from typing import BinaryIO, NamedTuple, cast

from autopolicy.hosts.adapter import MAX_EVENT_BYTES, Json
from autopolicy.hosts.transcripts import parse_row
from autopolicy.replay.formats import opencode
from autopolicy.replay.formats.claude_code import ClaudeCode
from autopolicy.replay.formats.codex import Codex
from autopolicy.replay.formats.gemini import Gemini
from autopolicy.replay.past import Gap, Gaps, PastCall, Transcript, workspace_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

HOST_TITLES = {"claude-code": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI", "opencode": "OpenCode"}

_FORMATS: tuple[type[Transcript], ...] = (Codex, Gemini, ClaudeCode)
_FILE_NAMES = ("*.jsonl", "*.jsonl.zst", "session-*.json", "opencode*.db")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_BOM = b"\xef\xbb\xbf"
_MAX_DOCUMENT_BYTES = 256 << 20


class Source(NamedTuple):
    path: str
    size: int
    named: bool  # by the user, who should then hear if it is no transcript


def usual_places(hosts: Iterable[str], home: str, env: Mapping[str, str]) -> list[str]:
    claude, codex = env.get("CLAUDE_CONFIG_DIR") or f"{home}/.claude", env.get("CODEX_HOME") or f"{home}/.codex"
    places = {
        "claude-code": [f"{claude}/projects"],
        "codex": [f"{codex}/sessions", f"{codex}/archived_sessions"],
        "gemini": [f"{env.get('GEMINI_CLI_HOME') or home}/.gemini/tmp"],
        "opencode": [f"{env.get('XDG_DATA_HOME') or f'{home}/.local/share'}/opencode"],
    }
    return [place for host in hosts for place in places[host]]


class History:
    """The calls in some files and folders, each once. Afterwards, `gaps` and `problems` say what was missed."""

    def __init__(self, places: Sequence[str], *, hosts: Iterable[str] = HOST_TITLES, since: float = 0.0) -> None:
        self.gaps: Gaps = Counter()
        self.problems: dict[str, str] = {}  # by file
        self.files = 0  # that were read as transcripts
        self.sessions = 0
        self.bytes_read = 0
        self._hosts, self._since = frozenset(hosts), since
        self._sources = list({os.path.realpath(one.path): one for place in places for one in self._at(place)}.values())
        self.size = sum(source.size for source in self._sources)

    def __iter__(self) -> Iterator[PastCall]:
        # An unnamed database keeps memory flat. It holds only digests, and the system removes it however we end.
        with closing(sqlite3.connect("")) as digests:
            digests.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY) WITHOUT ROWID")

            def is_new(*parts: str) -> bool:
                digest = hashlib.blake2b(" ".join(parts).encode(errors="replace"), digest_size=12).digest()
                return digests.execute("INSERT OR IGNORE INTO seen VALUES (?)", [digest]).rowcount > 0

            last_origin = None
            for past in (past for source in self._sources for past in self._read(source)):
                host, session, folder = past.origin
                if host not in self._hosts or past.time < self._since:
                    continue
                if past.key and not is_new("call", host, past.key):
                    self.gaps[Gap.REPEATED] += 1
                elif workspace_of(folder) is None:
                    self.gaps[Gap.FOREIGN] += 1
                else:
                    self.sessions += past.origin != last_origin and is_new("session", host, session)
                    last_origin = past.origin
                    yield past

    def _at(self, place: str) -> Iterator[Source]:
        if not os.path.isdir(place):
            if os.path.exists(place):
                yield Source(place, os.path.getsize(place), named=True)
            return
        for folder, folders, names in os.walk(place, onerror=lambda error: self._note(error.filename, error)):
            folders[:] = sorted({*folders} - {"node_modules", ".git", "snapshot"})
            for name in sorted(name for name in names if any(fnmatchcase(name, each) for each in _FILE_NAMES)):
                path = os.path.join(folder, name)
                # A database's newest rows are in a side file, so its own time says nothing.
                if os.path.isfile(path) and (name.endswith(".db") or os.path.getmtime(path) >= self._since):
                    yield Source(path, os.path.getsize(path), named=False)

    def _read(self, source: Source) -> Iterator[PastCall]:
        end = self.bytes_read + source.size

        def advance(size: int) -> None:
            self.bytes_read = min(self.bytes_read + size, end)

        try:
            with open(source.path, "rb") as file:
                start = file.peek(len(opencode.MAGIC))
                if start.startswith(opencode.MAGIC):
                    yield from opencode.calls_in(source.path, self.gaps, advance)
                    self.files += 1
                else:
                    stream = io.BufferedReader(zstd.ZstdFile(file)) if start.startswith(_ZSTD_MAGIC) else file
                    yield from self._read_rows(source, _rows(cast(BinaryIO, stream), advance))
        except sqlite3.Error as error:
            self.problems[source.path] = f"it is not OpenCode's database, or is damaged ({error})"
        except (OSError, EOFError, zstd.ZstdError) as error:
            self._note(source.path, error)
        self.bytes_read = end

    def _read_rows(self, source: Source, rows: Iterable[Json | None]) -> Iterator[PastCall]:
        transcript, damaged = None, 0
        for row in rows:
            if row is None:
                damaged += 1
                continue
            if transcript is None:
                transcript = next((each(source.path, self.gaps) for each in _FORMATS if each.recognises(row)), None)
                self.files += transcript is not None
            try:
                yield from transcript.calls_in(row) if transcript else ()
            except (ValueError, RecursionError):
                damaged += 1
        if transcript is not None or not source.named:
            self.gaps[Gap.DAMAGED] += damaged
        else:
            self.problems[source.path] = "it holds no history of Claude Code, Codex or Gemini CLI as UTF-8 JSON lines"

    def _note(self, path: str, error: Exception) -> None:
        self.problems[path] = f"it cannot be read ({getattr(error, 'strerror', None) or error})"


def _rows(file: BinaryIO, advance: Callable[[int], None]) -> Iterator[Json | None]:
    """None for each row that is damaged, or longer than any event that a hook would take."""
    line = file.readline(MAX_EVENT_BYTES)
    if line.removeprefix(_BOM).strip() == b"{":  # Older versions of Gemini CLI write one indented object.
        yield parse_row(line + file.read(_MAX_DOCUMENT_BYTES))
        return
    while line:
        advance(len(line))
        if not line.isspace():
            yield parse_row(line)
        while len(line) == MAX_EVENT_BYTES and not line.endswith(b"\n"):
            line = file.readline(MAX_EVENT_BYTES)
        line = file.readline(MAX_EVENT_BYTES)
