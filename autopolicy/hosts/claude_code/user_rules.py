"""The user's own `ask` rules. The host honours them over our allow, but not over our answer to its prompt."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from autopolicy.hosts.host_files import files_in, may_cover, read_json, strings, upwards
from autopolicy.hosts.transcripts import dig

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
MANAGED_FOLDER = _MANAGED.get(sys.platform, "/etc/claude-code")


def may_ask(tool: str, command: str, folders: list[str], env: Mapping[str, str]) -> bool:
    """Whether a rule in any settings file could be why the host is prompting."""
    for path in _settings_files(folders, env):
        try:
            rules = strings(dig(read_json(path), "permissions", "ask"))
        except ValueError:
            return True
        for rule in rules:
            name, _, pattern = rule.partition("(")
            # `Monitor` follows the rules for `Bash`.
            if any(fnmatchcase(each, name) for each in (tool, "Bash")) and (
                may_cover(pattern, command) or "dangerouslyDisableSandbox" in pattern
            ):
                return True
    return False


def _settings_files(folders: list[str], env: Mapping[str, str]) -> Iterator[str]:
    yield f"{MANAGED_FOLDER}/managed-settings.json"
    yield from files_in(f"{MANAGED_FOLDER}/managed-settings.d", ".json")
    yield os.path.join(env.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"), "settings.json")
    for folder in {above for start in folders for above in upwards(start)}:
        yield from (f"{folder}/.claude/{name}" for name in ("settings.json", "settings.local.json"))
