"""Codex's rollouts. They hold the model's own calls, which the host renames before a hook sees them."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlsplit
from urllib.request import url2pathname

from autopolicy.call import Escalation, ToolCall
from autopolicy.hosts.adapter import Json, optional_text, table, text
from autopolicy.hosts.codex.rollout import FULL_ACCESS, Turn
from autopolicy.hosts.codex.tools import tool_call
from autopolicy.hosts.host_files import strings
from autopolicy.hosts.transcripts import dig
from autopolicy.replay.past import (
    Gap,
    Gaps,
    Origin,
    PastCall,
    folder_or_current,
    seconds,
    translated,
    workspace_of,
)

_ROW_TYPES = ("session_meta", "turn_context", "response_item", "event_msg")
_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
_NO_HOOK = "write_stdin"


class Codex:
    def __init__(self, path: str, gaps: Gaps) -> None:
        self._gaps = gaps
        self._meta: Json = {"id": os.path.basename(path)}
        self._folder: str | None = None
        self._turn = Turn({})
        self._is_confined = False
        self._written_out: list[object] | None = None  # the last script's commands, if it computes others too
        self._is_missed = False  # no trace of what that script computed has been found

    @staticmethod
    def recognises(row: Json) -> bool:
        return row.get("type") in _ROW_TYPES and "payload" in row

    def calls_in(self, row: Json) -> Iterator[PastCall]:
        kind = row.get("type")
        if kind == "session_meta" and self._folder is None:  # A fork goes on with a copy of its parent's.
            self._meta = table(row, "payload")
            self._folder = optional_text(self._meta, "cwd")
        elif kind == "turn_context":
            self._turn = Turn(table(row, "payload"))
            self._folder = self._folder or self._turn.folder
            workspace = workspace_of(self._folder or "")
            self._is_confined = workspace is not None and self._turn.confines_to(workspace)
        elif kind in ("response_item", "event_msg"):
            item = table(row, "payload")
            uses = self._requested(item) if kind == "response_item" else self._computed(item)
            for position, (name, arguments) in enumerate(uses):
                if name != _NO_HOOK:
                    yield from self._past_call(row, position, name, arguments)

    def _past_call(self, row: Json, position: int, name: str, arguments: object) -> Iterator[PastCall]:
        self._folder = folder_or_current(self._folder, self._gaps)
        origin = Origin("codex", str(self._meta.get("session_id") or self._meta.get("id")), self._folder)
        # A fork's copy has new times, and some providers number their calls anew in each turn.
        id = dig(row, "payload", "call_id") or dig(row, "payload", "item", "id")
        key = f"{self._turn.settings.get('turn_id')} {id} {position} {arguments}" if id else ""
        translate = partial(self._call, name, arguments, self._turn.folder or self._folder)
        return translated(origin, seconds(row.get("timestamp")), key, name, translate, self._gaps)

    def _requested(self, item: Json) -> list[tuple[str, object]]:
        match item.get("type"):
            case "custom_tool_call" if item.get("name") == "exec":
                return self._scripted(text(item, "input"))
            case "custom_tool_call":
                return [(_full_name(item), item.get("input"))]
            case "function_call":
                return [(_full_name(item), json.loads(text(item, "arguments") or "{}"))]
            case "local_shell_call":
                action = table(item, "action")
                return [("local_shell", {**action, "workdir": action.get("working_directory")})]
        return []

    def _scripted(self, script: str) -> list[tuple[str, object]]:
        from autopolicy.replay.formats import codex_script  # It loads a JavaScript parser.

        uses = codex_script.calls_in(script)
        known = [(name, argument) for name, argument in uses if not codex_script.is_computed(argument)]
        computed = [name for name, argument in uses if codex_script.is_computed(argument)]
        self._gaps[Gap.COMPUTED] += len(computed)
        self._is_missed = "exec_command" in computed or "" in computed
        self._written_out = [dig(argument, "cmd") for _, argument in known] if self._is_missed else None
        return known

    def _computed(self, event: Json) -> list[tuple[str, object]]:
        """The commands that a script computed, from the host's record of running them."""
        item = event.get("item")
        if self._written_out is None or not isinstance(item, dict) or event.get("type") != "item_completed":
            return []
        if item.get("type") != "CommandExecution" or not str(item.get("id")).startswith("exec-"):
            return []
        words = strings(item.get("command"))
        if not words or words[-1] in self._written_out:
            return []
        self._gaps[Gap.COMPUTED] -= self._is_missed
        self._is_missed = False
        folder = url2pathname(urlsplit(optional_text(item, "cwd") or "").path)
        return [("exec_command", {"cmd": words[-1], "workdir": folder})]

    def _call(self, name: str, given: object, folder: str) -> ToolCall:
        arguments: Json = given if isinstance(given, dict) else {"input": given}
        is_shell = name in _SHELL_TOOLS
        subagent = str(self._meta.get("id")) if isinstance(self._meta.get("source"), dict) else None
        event: dict[str, object] = {"tool_name": name, "tool_input": arguments, "cwd": folder, "agent_id": subagent}
        if is_shell:
            event["cwd"] = os.path.normpath(os.path.join(folder, optional_text(arguments, "workdir") or "."))
            event |= {"tool_name": "Bash", "tool_input": {"command": _command(arguments)}}
        elif name == "apply_patch":
            event["tool_input"] = {"command": arguments.get("input")}
        call = tool_call(event, arguments if is_shell else {}, "pwsh" if sys.platform == "win32" else "bash")
        leaves = arguments.get("sandbox_permissions") == "require_escalated" or arguments.get(
            "with_escalated_permissions"
        )
        if is_shell and leaves:
            justification = optional_text(arguments, "justification") or ""
            return call._replace(escalation=Escalation(FULL_ACCESS, justification, self._turn.sandbox_mode))
        # A patch is never taken as confined: one that writes outside makes the host ask to leave the sandbox.
        return call._replace(sandboxed=is_shell and self._is_confined)


def _full_name(item: Json) -> str:
    namespace, name = optional_text(item, "namespace") or "", text(item, "name")
    return f"{namespace.rstrip('_')}__{name.lstrip('_')}" if namespace.startswith("mcp__") else name


def _command(arguments: Json) -> object:
    """Older versions give a list of words."""
    command = arguments.get("cmd", arguments.get("command"))
    if not isinstance(command, list):
        return command
    words = strings(command)
    is_script = len(words) == 3 and words[0] in ("bash", "sh", "zsh") and words[1] in ("-c", "-lc")
    return words[2] if is_script else shlex.join(words)
