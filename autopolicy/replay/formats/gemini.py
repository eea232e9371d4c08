"""Gemini CLI's chats. A message is written again each time that it changes, and no field names the folder."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from autopolicy.call import ToolCall
from autopolicy.hosts.adapter import Json, optional_text
from autopolicy.hosts.gemini.tools import tool_call
from autopolicy.hosts.host_files import read_json, read_text, strings
from autopolicy.hosts.transcripts import dig
from autopolicy.replay.past import Gaps, Origin, PastCall, folder_or_current, objects, seconds, translated

_WORKSPACE_IN_CONTEXT = re.compile(r"<session_context>.*?\*\*Workspace Directories:\*\*\n  - ([^\n]+)", re.DOTALL)
_REMEMBERED_CALLS = 10_000


class Gemini:
    def __init__(self, path: str, gaps: Gaps) -> None:
        self._path, self._gaps = Path(path).absolute(), gaps
        self._session, self._subagent = self._path.stem, ""
        self._folder = next(filter(None, (read_text(f"{up}/.project_root").strip() for up in self._above())), "")
        self._given: dict[str, None] = {}

    @staticmethod
    def recognises(row: Json) -> bool:
        return "projectHash" in row or row.get("type") == "gemini"

    def calls_in(self, row: Json) -> Iterator[PastCall]:
        if "projectHash" in row:
            self._read_header(row)
        # Older versions keep the whole chat in one object. A call that was rewound was still made, so it stays.
        for message in (row, *objects(row.get("messages")), *objects(dig(row, "$set", "messages"))):
            if not self._folder and message.get("type") == "user":
                texts = (str(part.get("text")) for part in objects(message.get("content")))
                self._folder = next((found[1] for found in map(_WORKSPACE_IN_CONTEXT.match, texts) if found), "")
            for position, use in enumerate(objects(message.get("toolCalls"))):
                key = f"{message.get('id')} {use.get('id', position)}" if "id" in message else ""
                if not key or self._is_new(key):
                    self._folder = folder_or_current(self._folder, self._gaps)
                    origin = Origin("gemini", self._session, self._folder)
                    time = seconds(message.get("timestamp") or use.get("timestamp"))
                    key = key and f"{key} {time}"
                    yield from translated(origin, time, key, use.get("name"), partial(self._call, use), self._gaps)

    def _above(self) -> list[Path]:
        return [*self._path.parents][:4]

    def _read_header(self, header: Json) -> None:
        self._session = optional_text(header, "sessionId") or self._session
        if header.get("kind") == "subagent":
            self._session, self._subagent = self._path.parent.name, self._session
        if not self._folder:
            lists = (dig(read_json(f"{up}/projects.json"), "projects") for up in self._above())
            known = (folder for one in lists if isinstance(one, dict) for folder in one)
            hashed = [folder for folder in known if _hash(folder) == header["projectHash"]]
            self._folder = next(iter(hashed + strings(header.get("directories"))), "")

    def _is_new(self, key: str) -> bool:
        if key in self._given:
            return False
        if len(self._given) >= _REMEMBERED_CALLS:
            self._given = dict.fromkeys([*self._given][_REMEMBERED_CALLS // 2 :])
        self._given[key] = None
        return True

    def _call(self, use: Json) -> ToolCall:
        name, arguments = use.get("name"), use.get("args")
        if name == "replace" and isinstance(arguments, dict) and isinstance(path := arguments.get("file_path"), str):
            # The adapter refuses a relative path with no file, which today's disk cannot settle.
            arguments = {**arguments, "file_path": os.path.join(self._folder, path)}
        call = tool_call({"tool_name": name, "tool_input": arguments, "cwd": self._folder})
        return call._replace(subagent=self._subagent or None)


def _hash(folder: str) -> str:
    return hashlib.sha256(folder.encode(errors="replace")).hexdigest()
