"""OpenCode's tools as calls. The host has no sandbox, and checks no argument before we see it."""

from __future__ import annotations

import ntpath
import os
import re
import shlex
import sys
from collections.abc import Mapping

from autopolicy import call as calls
from autopolicy.call import Action, Dialect, ToolCall
from autopolicy.hosts.adapter import Json, optional_text, table, text
from autopolicy.hosts.plugins import path_in, search

# These touch no file, or only start work whose own calls reach us.
_INTERNAL = frozenset(
    """
    codesearch invalid list_mcp_resource_templates list_mcp_resources lsp plan_enter plan_exit question skill task
    todoread todowrite websearch
    """.split()
)
# The host's own pattern for `@file`, with JavaScript's idea of a letter and of white space.
_NAME = r"[^\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff`,.]"
_MENTION = rf"(?<![A-Za-z0-9_`])@(\.?{_NAME}*(?:\.{_NAME}+)*)"
_DIALECTS: dict[str, Dialect] = {"pwsh": "pwsh", "powershell": "pwsh", "cmd": "cmd"}


def tool_call(event: Json, env: Mapping[str, str]) -> ToolCall:
    name, arguments, cwd = text(event, "tool"), table(event, "arguments"), text(event, "folder")
    if name == "bash":
        shell = optional_text(event, "shell") or env.get("SHELL", "")
        action: Action = calls.Shell(text(arguments, "command"), _dialect(shell), program=shell)
        cwd = path_in(cwd, optional_text(arguments, "workdir") or ".")
    elif name == "task" and (files := _attached(text(arguments, "prompt"), optional_text(event, "worktree") or cwd)):
        action = calls.Shell(shlex.join(["cat", *files]))
    else:
        action = _action(name, arguments, cwd)
    return ToolCall(action, name, cwd, subagent=optional_text(event, "subagent"), id=optional_text(event, "id"))


def _attached(prompt: str, worktree: str) -> list[str]:
    """The host reads the files that a subagent's prompt mentions, and raises no event for that."""
    home = os.path.expanduser("~")
    names = dict.fromkeys(re.findall(_MENTION, prompt))
    places = (home + name[1:] if name.startswith("~/") else os.path.join(worktree, name) for name in names)
    return [path for path in map(os.path.normpath, places) if os.path.exists(path) and not os.path.isdir(path)]


def _dialect(shell: str) -> Dialect:
    name = ntpath.basename(shell).lower().removesuffix(".exe")
    if name in ("", "fish", "nu"):  # The host passes over these two for the system's own shell.
        return "pwsh" if sys.platform == "win32" else "bash"
    return _DIALECTS.get(name, "bash")


def _action(name: str, arguments: Json, cwd: str) -> Action:
    match name:
        case "read":
            return calls.ReadFile(path_in(cwd, text(arguments, "filePath")))
        case "write":
            return calls.WriteFile(path_in(cwd, text(arguments, "filePath")), text(arguments, "content"))
        case "edit" if arguments.get("oldString") == "":  # It then writes the whole file.
            return calls.WriteFile(path_in(cwd, text(arguments, "filePath")), text(arguments, "newString"))
        case "edit":
            return calls.EditFile(path_in(cwd, text(arguments, "filePath")))
        case "apply_patch":
            return calls.Patch((text(arguments, "patchText"),))
        case "glob" | "grep" | "list":
            return search(name, arguments, cwd)
        case "webfetch":
            return calls.Fetch(text(arguments, "url"))
    return calls.Internal(name) if name in _INTERNAL else calls.ThirdParty(name, arguments)
