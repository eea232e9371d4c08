"""Claude Code's transcripts: calls are `tool_use` blocks in the assistant's messages."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from autopolicy.hosts.adapter import Json, optional_text
from autopolicy.hosts.claude_code.tools import tool_call
from autopolicy.hosts.transcripts import dig, first_rows
from autopolicy.replay.past import Gaps, Origin, PastCall, folder_or_current, objects, seconds, translated


class ClaudeCode:
    def __init__(self, path: str, gaps: Gaps) -> None:
        self._path, self._gaps = Path(path), gaps
        self._folder = self._parents_folder()

    @staticmethod
    def recognises(row: Json) -> bool:
        return "type" in row and ("sessionId" in row or "leafUuid" in row or isinstance(row.get("message"), dict))

    def calls_in(self, row: Json) -> Iterator[PastCall]:
        cwd = optional_text(row, "cwd")
        self._folder = self._folder or cwd  # Later rows follow the agent's `cd`.
        for block in objects(dig(row, "message", "content")):
            if block.get("type") != "tool_use":
                continue
            self._folder = folder_or_current(self._folder, self._gaps)
            origin = Origin("claude-code", optional_text(row, "sessionId") or self._path.stem, self._folder)
            event = {
                "tool_name": block.get("name"),
                "tool_input": block.get("input"),
                "cwd": cwd or self._folder,
                "agent_id": row.get("agentId") or ("subagent" if row.get("isSidechain") else None),
            }
            key = f"{row['uuid']} {block.get('id')}" if row.get("uuid") else ""
            time = seconds(row.get("timestamp"))
            yield from translated(origin, time, key, block.get("name"), partial(tool_call, event), self._gaps)

    def _parents_folder(self) -> str | None:
        """A subagent starts wherever its parent had got to, but works in the parent's workspace."""
        if self._path.parent.name != "subagents":
            return None
        folders = (row.get("cwd") for row in first_rows(f"{self._path.parent.parent}.jsonl", 50))
        return next((folder for folder in folders if isinstance(folder, str)), None)
