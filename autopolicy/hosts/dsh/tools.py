"""The tools of DeepSeek Harness as calls. The host checks no argument before we see it."""

from __future__ import annotations

import os
import sys

from autopolicy import call as calls
from autopolicy.call import Action, Escalation, ToolCall
from autopolicy.facts import paths
from autopolicy.hosts.adapter import Json, optional_text, table, text
from autopolicy.hosts.host_files import strings
from autopolicy.hosts.plugins import path_in, search
from autopolicy.session.scope import Judge

SANDBOX_FIELDS = ("sandbox_permissions", "justification")
_CONFINED_TOOLS = ("bash", "pwsh", "write", "edit")
_CONFINING_MODES = ("workspace-write", "read-only")
# These touch no file, or only start work whose own calls reach us.
_INTERNAL = frozenset(
    """
    ask_user_question cordis_inspect_list create_goal exit_plan_mode get_goal interrupt_agent job_kill job_list
    job_output list_agents list_subagent_models present ralph schedule_create schedule_delete schedule_list
    schedule_update send_message skill subagent subagent_fork team_task_create team_task_get team_task_list
    team_task_update terminal_close terminal_list terminal_read terminal_signal todo_write update_goal wait_agent
    web_search working_directory
    """.split()
)


def tool_call(event: Json, engine: Judge) -> ToolCall:
    name, arguments, cwd = text(event, "tool"), table(event, "arguments"), text(event, "cwd")
    fields = strings(event.get("fields"))
    action = _action(name, arguments, cwd, fields)
    if isinstance(action, calls.Shell):
        cwd = path_in(cwd, optional_text(arguments, "workdir") or ".")
    # A tool has the sandbox fields only where the host confines it.
    has_sandbox = SANDBOX_FIELDS[0] in fields
    escalation = None
    if has_sandbox and (mode := optional_text(arguments, "sandbox_permissions")):
        justification = optional_text(arguments, "justification") or ""
        escalation = Escalation(mode, justification, optional_text(event, "sandbox_mode"))
    return ToolCall(
        action,
        tool=name,
        cwd=cwd,
        sandboxed=has_sandbox and not escalation and name in _CONFINED_TOOLS and _confines(event, engine),
        escalation=escalation,
        subagent=optional_text(event, "subagent"),
        id=optional_text(event, "id"),
    )


def _confines(event: Json, engine: Judge) -> bool:
    """Whether the sandbox stops a write outside the workspace. Started in the home folder, it stops next to none."""
    root = optional_text(event, "sandbox_root")
    if sys.platform == "win32" or root is None or event.get("sandbox_mode") not in _CONFINING_MODES:
        return False
    if root != engine.workspace:
        root = os.path.realpath(root)
    return paths.is_within(root, engine.workspace) and not paths.is_within(engine.facts.home, root)


def _action(name: str, arguments: Json, cwd: str, fields: list[str]) -> Action:
    def path(key: str) -> str:
        return path_in(cwd, text(arguments, key))

    match name:
        case "bash" | "pwsh" if "workdir" in fields:
            return calls.Shell(text(arguments, "command"), "bash" if name == "bash" else "pwsh")
        case "bash" | "pwsh":  # The persistent shell: its folder, variables and functions are out of our sight.
            return calls.TerminalInput(text(arguments, "command"))
        case "terminal_send":
            return calls.TerminalInput(text(arguments, "text"))
        case "read" | "read_image":
            return calls.ReadFile(path("file_path"))
        case "write":
            return calls.WriteFile(path("file_path"), text(arguments, "content"))
        case "edit":
            return calls.EditFile(path("file_path"))
        case "str_replace_editor" if arguments.get("command") == "view":
            return calls.ReadFile(path("path"))
        case "str_replace_editor" if arguments.get("command") == "create":
            return calls.WriteFile(path("path"), optional_text(arguments, "file_text") or "")
        case "str_replace_editor":
            return calls.EditFile(path("path"))
        case "glob" | "grep":
            return search(name, arguments, cwd)
        case "web_fetch":
            return calls.Fetch(text(arguments, "url"))
        case "run_code":
            return calls.Code("javascript", text(arguments, "code"))
        case "workflow":
            return calls.Code("javascript", text(arguments, "script"))
    return calls.Internal(name) if name in _INTERNAL else calls.ThirdParty(name, arguments)
