"""Gemini CLI's tools as calls."""

from __future__ import annotations

import json
import os
import re
import sys

from autopolicy import call as calls
from autopolicy.call import Action, Escalation, ToolCall
from autopolicy.hosts.adapter import Json, UnclearCall, optional_text, table, text

_INTERNAL = re.compile(
    "activate_skill|ask_user|complete_task|(enter|exit)_plan_mode|get_internal_docs|google_web_search|invoke_agent"
    "|list_(background_processes|mcp_resources)|read_background_output|update_topic|write_todos"
    "|tracker_(add_dependency|(create|get|update)_task|list_tasks|visualize)"
)
_REWRITTEN_BY_THE_HOST = re.compile(r"\0|%[0-9a-fA-F]{2}|^file://")


def tool_call(event: Json) -> ToolCall:
    name, arguments, cwd = text(event, "tool_name"), table(event, "tool_input"), text(event, "cwd")
    if event.get("mcp_context"):  # A server may give its tool any name.
        return ToolCall(calls.ThirdParty(name, arguments), tool=name, cwd=cwd)
    if name != "run_shell_command":
        return ToolCall(_action(name, arguments, cwd), tool=name, cwd=cwd)
    escalation = None
    if permissions := arguments.get("additional_permissions"):
        escalation = Escalation(json.dumps(permissions, sort_keys=True), optional_text(arguments, "description") or "")
    shell = calls.Shell(text(arguments, "command"), "pwsh" if sys.platform == "win32" else "bash")
    folder = os.path.abspath(os.path.join(cwd, _path(arguments, "dir_path", cwd, default=".")))
    return ToolCall(shell, tool=name, cwd=folder, escalation=escalation)


def _action(name: str, arguments: Json, cwd: str) -> Action:
    match name:
        case "read_file":
            return calls.ReadFile(_path(arguments, "file_path", cwd))
        case "write_file":
            return calls.WriteFile(_path(arguments, "file_path", cwd), text(arguments, "content"))
        case "replace":
            path = _path(arguments, "file_path", cwd)
            # The host would edit any file in the workspace whose path ends this way.
            if arguments.get("old_string") and not os.path.isabs(path) and not os.path.exists(os.path.join(cwd, path)):
                raise UnclearCall("No file has this relative path. Give the file's absolute path.")
            return calls.EditFile(path)
        case "list_directory" | "glob":
            return calls.ListFiles(_path(arguments, "dir_path", cwd, default="."))
        case "grep_search" | "search_file_content":
            pattern = text(arguments, "pattern")
            pattern = re.escape(pattern) if arguments.get("fixed_strings") else pattern
            flags = "" if arguments.get("case_sensitive") else "(?i)"
            return calls.SearchFiles(flags + pattern, _path(arguments, "dir_path", cwd, default="."))
        case "read_many_files":
            return calls.ThirdParty(name, {"paths": arguments.get("include")})
        case "web_fetch":
            words = f"{optional_text(arguments, 'prompt')} {optional_text(arguments, 'url')}".split()
            urls = [word for word in words if "://" in word]
            return calls.Fetch(urls[0]) if len(urls) == 1 else calls.ThirdParty(name, {"urls": urls})
    return calls.Internal(name) if _INTERNAL.fullmatch(name) else calls.ThirdParty(name, arguments)


def _path(arguments: Json, key: str, cwd: str, default: str | None = None) -> str:
    """The host decodes `%2E`, drops NULs and strips an `@` after the hook has seen the path, so those are refused."""
    path = text(arguments, key) if default is None else optional_text(arguments, key) or default
    is_reference = path.startswith("@") and not os.path.exists(os.path.join(cwd, re.split(r"[/\\]", path)[0]))
    if is_reference or _REWRITTEN_BY_THE_HOST.search(path):
        raise UnclearCall(f"Give `{key}` as a plain path: no leading `@` or `file://`, and no percent-encoding.")
    return os.path.normpath(path)  # The host removes `..` before it follows links.
