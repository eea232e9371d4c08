"""The user's own deny rules. A hook's ask overrides them, and would turn a refusal into a prompt."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.gemini.settings import SYSTEM_FOLDER, Locations, listed, option, policy_rules
from autopolicy.hosts.host_files import may_cover, read_json, strings
from autopolicy.hosts.transcripts import dig

_LONGEST_MATCHED = 2000  # The host's patterns are for a linear-time engine, which Python's is not.
_ALIASES = {"ShellTool": "run_shell_command"}


def may_deny(tool: str, arguments: Json, places: Locations, command_line: Sequence[str]) -> bool:
    """Errs towards yes, whatever a rule's priority or mode. That costs an approval code in place of a prompt."""
    try:
        settings = [read_json(path) for path in places.settings_files]
        rules = policy_rules(
            [
                f"{SYSTEM_FOLDER}/policies",
                os.path.join(places.user_folder, "policies"),
                *places.extension_policies,
                *places.policy_paths(places.settings_files),
                *places.policy_paths(places.settings_files, "adminPolicyPaths"),
                *map(places.resolve, listed(option(command_line, "--policy", "--admin-policy"))),
            ]
        )
    except ValueError:
        return True
    settings.append({"tools": {"allowed": listed(option(command_line, "--allowed-tools"))}})
    return (
        "plan" in option(command_line, "--approval-mode")
        or any(_settings_may_deny(tool, each) for each in settings)
        or any(rule.get("decision") == "deny" and _may_match(rule, tool, arguments) for rule in rules)
    )


def _settings_may_deny(tool: str, settings: object) -> bool:
    def entries(key: str) -> list[tuple[str, str]]:
        parts = [entry.partition("(") for entry in strings(dig(settings, "tools", key))]
        return [(_ALIASES.get(name, name), prefix) for name, _, prefix in parts]

    # Allowing a tool for some prefixes denies it for all others, and `core` denies what it does not list.
    return (
        any(fnmatchcase(tool, name) for name, _ in entries("exclude"))
        or any(name == tool and prefix for name, prefix in entries("allowed"))
        or (dig(settings, "tools", "core") is not None and (tool, "") not in entries("core"))
    )


def _may_match(rule: Json, tool: str, arguments: Json) -> bool:
    if "mcpName" in rule:
        return tool.startswith("mcp_")
    if not any(fnmatchcase(tool, _ALIASES.get(name, name)) for name in strings(rule.get("toolName", "*"))):
        return False
    command = str(arguments.get("command", ""))
    if prefixes := strings(rule.get("commandPrefix")):
        return any(may_cover(prefix, command) for prefix in prefixes)
    pattern = rule.get("commandRegex") or rule.get("argsPattern")
    if not isinstance(pattern, str) or len(_as_the_host_writes(arguments)) > _LONGEST_MATCHED:
        return True
    # The host matches each command of a list or pipeline too.
    parts = [{**arguments, "command": part.strip()} for part in re.split(r"[;&|\n()`{}]", command) if part.strip()]
    try:
        return any(re.search(pattern, _as_the_host_writes(each)) for each in (arguments, *parts))
    except re.error:
        return True


def _as_the_host_writes(arguments: Json) -> str:
    """Twice: newer versions put a NUL around each argument."""
    members = [
        json.dumps({key: arguments[key]}, sort_keys=True, ensure_ascii=False, separators=(",", ":"))[1:-1]
        for key in sorted(arguments)
    ]
    return "\n".join("{" + ",".join(mark + member + mark for member in members) + "}" for mark in ("\0", ""))
