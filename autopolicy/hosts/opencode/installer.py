"""Copies the plugin, and makes the host ask. Its own settings hold the rules, so they outlast a failed plugin."""

from __future__ import annotations

from pathlib import Path

from autopolicy.guidance.message import CLOSING, OPENING
from autopolicy.hosts.opencode.prompts import GATED, MARK
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Change, Plan, Site
from autopolicy.hosts.wiring.plugin import plugin_source

HOST = "opencode"
TITLE = "OpenCode"
UNPROTECTED = (
    "OpenCode has no sandbox. With `--pure`, or if the plugin fails to load, it prompts for commands and edits.",
    "With auto-approve switched on in its interface, OpenCode answers autopolicy's questions with yes.",
)
SETTINGS = ("config.json", "opencode.json", "opencode.jsonc")  # in the order that the host reads them
_TOOL_SWITCHES = {"edit": ("edit", "write", "patch")}
# A rule for all agents outranks the limits that are built into these two, so those are said again.
_AGENT_LIMITS = {"plan": {"*": "deny", "*opencode/plans/*.md": "ask"}, "explore": "deny"}


def install(site: Site) -> Plan:
    files = [JsonFile(home_folder(site) / name) for name in SETTINGS]
    first = next((file for file in files if file.path.exists()), files[1])
    gated = [name for name in GATED if not any(_is_switched_off(file, name) for file in files)]
    wanted = _rules(gated) if _takes_rules(first, ("permission",)) else {}
    for file in files:
        _set_rules(file, wanted if file is first else {})
    plugin = Change.to(plugin_path(site), plugin_source(site, HOST, mark=MARK, advice=f"{OPENING}[^]*?{CLOSING}"))
    return Plan.of([plugin, *(file.change() for file in files)], ["Restart OpenCode to load the plugin."])


def uninstall(site: Site) -> Plan:
    files = [JsonFile(home_folder(site) / name) for name in SETTINGS]
    for file in files:
        _set_rules(file, {})
    changes = [*(file.change() for file in files), Change.to(plugin_path(site), None)]
    return Plan.of(changes, own_folders=[plugin_path(site).parent])


def home_folder(site: Site) -> Path:
    return site.folder("XDG_CONFIG_HOME", ".config") / "opencode"


def plugin_path(site: Site) -> Path:
    return home_folder(site) / "plugins/autopolicy.js"


def _rules(gated: list[str]) -> dict[tuple[str, ...], object]:
    rules: dict[tuple[str, ...], object] = {("permission", name + MARK): "ask" for name in reversed(gated)}
    if "edit" in gated:
        rules.update({("agent", agent, "permission", "edit" + MARK): limit for agent, limit in _AGENT_LIMITS.items()})
    return rules


def _set_rules(file: JsonFile, wanted: dict[tuple[str, ...], object]) -> None:
    """Each goes first in its table, so that every rule of the user's outranks it."""
    for keys in _rules(list(GATED)):
        if keys not in wanted:
            file.remove(keys)
        elif _takes_rules(file, keys[:-1]):
            file.set(keys, wanted[keys], first=True)


def _takes_rules(file: JsonFile, keys: tuple[str, ...]) -> bool:
    """One word in place of a table is the user's rule for everything, which would outrank ours."""
    return not isinstance(file.get(keys), str)


def _is_switched_off(file: JsonFile, permission: str) -> bool:
    """The host puts what `tools` forbids before all other rules, where ours would outrank it."""
    return any(file.get(["tools", name]) is False for name in ("*", *_TOOL_SWITCHES.get(permission, [permission])))
