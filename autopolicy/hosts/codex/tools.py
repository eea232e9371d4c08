"""Codex's tools as calls."""

from __future__ import annotations

import re

from autopolicy import call as calls
from autopolicy.call import Action, Dialect, ToolCall
from autopolicy.hosts.adapter import Json, UnclearCall, optional_text, table, text

_INTERNAL = re.compile(
    r"""(collaboration|multi_agent_v1|clock)?_*(
        (spawn|wait|close|resume|interrupt)_agent | list_agents | list_agent_models | send_input | send_message
        | followup_task | update_plan | (get|create|update)_goal | request_user_input(_async)? | tool_search
        | send_message_to_user_async | list_mcp_resource(s|_templates) | wait | sleep | curr_time
    )""",
    re.VERBOSE,
)
# Codex starts the very file that `shell` names, so only a bare name or a system folder is taken at its word.
_SHELL = re.compile(r"(?:(?:/usr|/usr/local|/opt/homebrew)?/bin/|c:/(?:windows|program files)/[\w/ ]+(?:\.0)?/)?(\w+)")
_DIALECTS: dict[str, Dialect] = {
    "bash": "bash",
    "sh": "bash",
    "zsh": "bash",
    "pwsh": "pwsh",
    "powershell": "pwsh",
    "cmd": "cmd",
}


def tool_call(event: Json, exec_arguments: Json, default_shell: Dialect) -> ToolCall:
    name = text(event, "tool_name")
    return ToolCall(
        _action(name, table(event, "tool_input"), exec_arguments, default_shell),
        tool=name,
        cwd=text(event, "cwd"),
        subagent=optional_text(event, "agent_id"),
        id=optional_text(event, "tool_use_id"),
    )


def _action(name: str, arguments: Json, exec_arguments: Json, default_shell: Dialect) -> Action:
    match name:
        case "Bash":
            shell = optional_text(exec_arguments, "shell")
            # Only a command with a terminal keeps its input open for `write_stdin`, which raises no hook.
            unseen_input = bool(exec_arguments.get("tty"))
            dialect = _dialect(shell) if shell else default_shell
            return calls.Shell(text(arguments, "command"), dialect, unseen_input, shell or "")
        case "apply_patch":  # PermissionRequest has the patch without its last line end.
            return calls.Patch((text(arguments, "command").rstrip("\n"),))
        case "write_stdin":
            return calls.TerminalInput(text(arguments, "chars"))
        case "view_image":
            return calls.ReadFile(text(arguments, "path"))
    return calls.Internal(name) if _INTERNAL.fullmatch(name) else calls.ThirdParty(name, arguments)


def _dialect(shell: str) -> Dialect:
    known = _SHELL.fullmatch(shell.lower().replace("\\", "/").removesuffix(".exe"))
    if not known or known[1] not in _DIALECTS:
        raise UnclearCall("It names a shell that is not a known one. Leave `shell` out, or give one bare name.")
    return _DIALECTS[known[1]]
