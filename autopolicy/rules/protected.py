"""The paths that no agent may destroy or write to, and those that make something run later."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping

from autopolicy.facts import locations, names, paths
from autopolicy.facts.disk import real_path
from autopolicy.facts.places import Places, Zone
from autopolicy.lazy_pattern import lazy_pattern

_DISK = lazy_pattern(
    r"/dev/(?:(?:[shv]|xv)d[a-z]|nvme\d|mmcblk|md|dm-|loop\d|nbd|rbd|pmem|dax|r?disk|mapper/|zvol/|da\d|ada\d|sg\d|mtd|root"
    r"|k?mem$|port$).*|/proc/sysrq-trigger|//\./(?:physicaldrive\d+|.:)"
)
_ACCOUNT_FILE = lazy_pattern(
    r"(?:/private)?/etc/(?:(?:passwd|g?shadow|group|master\.passwd|sudoers)-?|(?:sudoers|pam)\.d(?:/.*)?)"
    r"|.:/windows/system32/config(?:/.*)?"
)
# Below a home folder: what each host reads to find our hook, and the records that tell us what the user said.
_HOST_FILES = lazy_pattern(
    r"\.claude/(?:settings(?:\.local)?\.json|projects(?!/[^/]+/memory(?:/|$))(?:/.*)?)"
    r"|\.codex/(?:hooks\.json|config\.toml|(?:rules|sessions)(?:/.*)?)"
    r"|\.gemini/(?:settings\.json|trustedfolders\.json|\.env|(?:policies|extensions)(?:/.*)?|tmp(?:/[^/]+(?:/chats.*|/logs\.json)?)?)"
    r"|\.dsh(?:/.*)?|\.config/opencode/(?:(?:opencode|config)\.jsonc?|plugins?(?:/.*)?)|\.local/share/opencode/opencode\.db.*"
)
# In a project, these can switch the user's hooks off.
_PROJECT_HOST_FILES = lazy_pattern(
    r"(?:^|/)(?:\.claude/settings(?:\.local)?\.json|\.codex/(?:config\.toml|hooks\.json|rules/.*)"
    r"|\.gemini/(?:settings\.json|\.env)|(?:\.opencode/)?opencode\.jsonc?|\.opencode/plugins?/.*)$"
)
_MANAGED_FOLDERS = (
    "/etc/claude-code",
    "/etc/codex",
    "/etc/gemini-cli",
    "/etc/opencode",
    "/Library/Application Support/ClaudeCode",
    "/Library/Application Support/GeminiCli",
    "C:/Program Files/ClaudeCode",
    "C:/ProgramData/gemini-cli",
)
_CREDENTIAL_PREFIXES = paths.as_prefixes(names.CREDENTIAL_FOLDERS)
_MOVED_HOST_HOMES = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "GEMINI_CLI_HOME": "", "DSH_HOME": ".dsh"}
_AGENT_NOTES = lazy_pattern(r"\.claude/(?:plans|todos|projects/[^/]+/memory)(?:/.*)?")
_RUNS_LATER = lazy_pattern(
    r"/\.git(?:/(?!info/exclude$|[a-z_]*_(?:edit)?msg$).*)?$|/\.(?:husky|githooks|vscode|devcontainer)/|/\.(?:mcp\.json|envrc)$"
    r"|/\.claude/hooks/|/\.cursor/(?:mcp|hooks)\.json$|/\.(?:gemini|opencode)/(?:commands?|tools?)/"
    r"|/site-packages/[^/]+\.pth$|/(?:site|user)customize\.py$"
)
_START_UP_FILE = lazy_pattern(
    r"\.(?:bash(?:rc|_profile|_login|_logout|_aliases)|z(?:shrc|shenv|profile|login)|profile|t?cshrc|kshrc|xinitrc|xprofile"
    r"|gitconfig|tmux\.conf|vimrc)|(?:\.config/(?:fish|autostart|systemd|git|powershell)|library/launchagents"
    r"|documents/(?:windows)?powershell|.*/programs/startup)/.*"
)


def is_disk(key: str) -> bool:
    return _DISK.fullmatch(key) is not None


def is_account_file(key: str) -> bool:
    return _ACCOUNT_FILE.fullmatch(key) is not None


class Protected:
    def __init__(self, places: Places) -> None:
        self._places = places
        home = places.facts.home
        own = [locations.config_folder(home), locations.state_folder(home), locations.SYSTEM_FOLDER, *_MANAGED_FOLDERS]
        own += [os.path.dirname(os.path.dirname(__file__)), os.path.join(sys.prefix, "pyvenv.cfg")]
        own.append(os.path.join(os.path.dirname(sys.executable), "autopolicy"))
        interpreter = paths.join(real_path(os.path.dirname(sys.executable)), os.path.basename(sys.executable))
        self._own = [places.key(path) for path in (*own, *map(real_path, own), interpreter)]
        self._own_prefixes = paths.as_prefixes(self._own)
        # Dotfiles are often links into a repository, and effects name the file at the end of the links.
        linkable = [*names.CREDENTIAL_FOLDERS, *names.HOST_HOMES, ".claude/settings.json", ".codex/config.toml"]
        linkable += [".codex/hooks.json", ".gemini/settings.json", ".config/autopolicy/policy.toml"]
        self._linked = {
            places.key(real): name for name in linkable if (real := real_path(f"{home}/{name}")) != f"{home}/{name}"
        }

    def moved_parts(self, environment: Mapping[str, str]) -> Mapping[str, str]:
        """Where a link or a variable has moved a part of the home, to that part's name."""
        return self._linked | {
            self._places.key(real_path(environment[variable])): name
            for variable, name in _MOVED_HOST_HOMES.items()
            if environment.get(variable)
        }

    def below_home(self, path: str, moved_parts: Mapping[str, str]) -> str | None:
        """As `Places.below_home`, also for a part of the home that is elsewhere."""
        for folder, name in moved_parts.items():
            key = self._places.key(path)
            if paths.is_within(key, folder) and (name or paths.is_within(key, folder + "/.gemini")):
                return f"{name}/{paths.relative(key, folder)}".strip("/").lower()
        return self._places.below_home(path)

    def is_vital_tree(self, path: str, below_home: str | None) -> bool:
        """Whether `path` is or holds the root, a home, a system tree, a credential folder or a host's home."""
        places, key = self._places, self._places.key(path)
        if key == paths.root(key) or below_home == "" or paths.is_within(places.home, key):
            return True
        if below_home is not None:
            return any(paths.is_within(vital, below_home) for vital in (*names.CREDENTIAL_FOLDERS, *names.HOST_HOMES))
        return places.is_system_tree(path) or re.fullmatch(r".:/users", key) is not None

    def is_guard_file(self, path: str, below_home: str | None) -> bool:
        key = self._places.key(path)
        if paths.is_elsewhere(path):
            return False
        if paths.is_within_any(key, self._own_prefixes):
            return "/__pycache__" not in key or key.endswith(".pyc")
        if below_home and (_HOST_FILES.fullmatch(below_home) or below_home.startswith(".config/autopolicy")):
            return True
        return locations.PROJECT_POLICY_NAME in self._below_roots(key) or self.is_project_host_file(path)

    def is_project_host_file(self, path: str) -> bool:
        return any(map(_PROJECT_HOST_FILES.match, self._below_roots(self._places.key(path))))

    def _below_roots(self, key: str) -> list[str]:
        return [paths.relative(key, root).lower() for root in self._places.roots if paths.is_within(key, root)]

    def holds_guard_files(self, path: str) -> bool:
        key = self._places.key(path)
        return not paths.is_elsewhere(path) and any(paths.is_within(own, key) for own in self._own)

    def runs_later(self, path: str, below_home: str | None) -> bool:
        lowered = path.lower()
        if _RUNS_LATER.search(lowered) or (below_home and _START_UP_FILE.fullmatch(below_home)):
            return True
        return _PROJECT_HOST_FILES.search(lowered) is not None and self._places.zone(path) is not Zone.TEMP


def is_credential_store(below_home: str | None) -> bool:
    return paths.is_within_any(below_home or "", _CREDENTIAL_PREFIXES)


def is_agent_note(below_home: str | None) -> bool:
    """Plans and memories, which a host has its agent keep in the host's own folder."""
    return below_home is not None and _AGENT_NOTES.fullmatch(below_home) is not None
