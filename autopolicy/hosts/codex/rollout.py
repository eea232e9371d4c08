"""What Codex leaves out of a hook's payload and writes to its transcript: the sandbox, and a call's own arguments."""

from __future__ import annotations

import json
import re
import sys
from contextlib import suppress
from typing import NamedTuple

from autopolicy.facts import paths
from autopolicy.hosts.adapter import Json
from autopolicy.hosts.transcripts import dig, first_row, latest_row, rows_backwards

FULL_ACCESS = "danger-full-access"
_TURN = b'"turn_context"'
_SCRIPT_SHELL = re.compile(r"""\bshell["']?\s*:\s*(["'`])(.*?)\1""")


class Turn(NamedTuple):
    """The settings of the turn in progress. Empty if the transcript does not show them."""

    settings: Json

    @property
    def folder(self) -> str | None:
        folder = self.settings.get("cwd")
        return folder if isinstance(folder, str) else None

    @property
    def sandbox_mode(self) -> str | None:
        mode = dig(self.settings, "sandbox_policy", "type")
        return mode if isinstance(mode, str) else None

    @property
    def is_restricted(self) -> bool:
        managed = dig(self.settings, "permission_profile", "type") == "managed"
        return managed and self.sandbox_mode in ("workspace-write", "read-only")

    @property
    def human_answers(self) -> bool:
        """A prompt goes to the user, and not to the host's own reviewing model."""
        return self.settings.get("approvals_reviewer") == "user" and self.settings.get("approval_policy") != "never"

    def confines_to(self, workspace: str) -> bool:
        """Whether the system stops every write outside `workspace` and the temp folders."""
        entries = dig(self.settings, "permission_profile", "file_system", "entries")
        if sys.platform == "win32" or not self.is_restricted or not isinstance(entries, list):
            return False
        writable = [dig(entry, "path") for entry in entries if dig(entry, "access") == "write"]
        return all(
            dig(root, "value", "kind") in ("slash_tmp", "tmpdir")
            or (isinstance(path := dig(root, "path"), str) and paths.is_within(path, workspace))
            for root in writable
        )


def current_turn(transcript: str | None, turn_id: object) -> Turn:
    settings = latest_row(transcript, "turn_context").get("payload")
    return Turn(settings if isinstance(settings, dict) and settings.get("turn_id") == turn_id else {})


def exec_arguments(transcript: str | None, call_id: str | None, command: str) -> Json:
    """The arguments that the model gave `exec_command`, as far as they show. With no `call_id`, the latest call's.

    A call made by a script (code mode) is not recorded. Then `tty` is assumed, and `shell` is what the script names.
    """
    from_script = call_id is None or call_id.startswith("exec-")
    for row in rows_backwards(transcript, b'"function_call"', b'"custom_tool_call"', _TURN):
        item = row.get("payload")
        if _is_turn(row):
            break
        if dig(item, "name") == "exec_command" and call_id in (None, dig(item, "call_id")):
            with suppress(ValueError):  # Another call's arguments may be malformed.
                arguments: Json = json.loads(str(dig(item, "arguments")))
                if dig(arguments, "cmd") == command:
                    return arguments
        if dig(item, "type") == "custom_tool_call" and dig(item, "name") == "exec" and from_script:
            fields = _SCRIPT_SHELL.finditer(str(dig(item, "input")))
            shells = sorted({field[2] for field in fields if field[0] not in command})  # not a file's own `shell:`
            return {"tty": True, "shell": " or ".join(shells)}
    return {"tty": True}


def source(transcript: str | None) -> object:
    """`cli`, `exec`, `vscode`, or an object for a subagent. None if the transcript is not written yet."""
    return dig(first_row(transcript), "payload", "source")


def _is_turn(row: Json) -> bool:
    return row.get("type") == "turn_context"
