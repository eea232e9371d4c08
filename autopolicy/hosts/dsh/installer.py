"""Copies the plugin into the host's home, and adds its rows to the patch file that reaches every profile."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from autopolicy.facts.locations import nudge_bell
from autopolicy.hosts.dsh.patch_file import PatchFile, Script, load
from autopolicy.hosts.transcripts import dig
from autopolicy.hosts.versions import compatibility_file
from autopolicy.hosts.wiring.plan import Change, Plan, Site, WiringError
from autopolicy.hosts.wiring.plugin import plugin_source
from autopolicy.hosts.wiring.text_file import TextFile

HOST = "dsh"
TITLE = "DeepSeek Harness"
UNPROTECTED = (
    "It judges only sessions under the Autopolicy preset. Under another, the host's own sandbox and prompts apply.",
    "dsh's sandbox limits writes, but neither reads nor the network.",
)
PRESET = "autopolicy"  # Never `auto`: the host reserves that name, and would run with no plugin.
PATCH = "cordis.patch.yml"
_OUR_PRESET = {
    "sandbox": "workspace-write",
    "approval": "ask",
    "name": "Autopolicy",
    "description": "Routine work runs in the workspace sandbox. autopolicy reviews or stops the rest.",
}
_STOCK_PRESETS = {
    "read-only": {"sandbox": "read-only", "approval": "ask"},
    "workspace-write": {"sandbox": "workspace-write", "approval": "ask"},
    "danger-full-access": {"sandbox": "danger-full-access", "approval": "never"},
}
OUR_DEFAULT = Script(f"process.env.DSH_PERMISSION_MODE === 'read-only' ? 'read-only' : '{PRESET}'")


def install(site: Site) -> Plan:
    home = home_folder(site)
    patch = PatchFile(home / PATCH)
    # In the host's order: a later row replaces a field of an earlier one whole, and ours come last.
    profiles = [PatchFile(path) for path in sorted(home.glob(f"profiles/*/{PATCH}"))]
    rows = [row for file in (*profiles, patch) for row in file.rows()]
    presets = _presets(rows)
    stricter = _stricter_default(rows, presets)
    default = stricter or (OUR_DEFAULT if "read-only" in presets else PRESET)
    patch.append(
        [
            {"id": "permission", "config": {"defaultPreset": default, "presets": {**presets, PRESET: _OUR_PRESET}}},
            {"insert": [{"id": "autopolicy", "name": str(plugin_path(site))}]},
            {"id": "agent-loop", "inject": _injected(rows)},
        ]
    )
    source = plugin_source(site, HOST, preset=PRESET, versions=supported_versions(), bell=nudge_bell(str(site.home)))
    notes = ["Restart dsh. A session from before keeps its preset: switch it with `/permission autopolicy`."]
    if (chosen := _default_in_settings(home) or stricter) not in (None, PRESET):
        notes.append(f"Your default preset stays `{chosen}`. For auto mode in a session, use `/permission autopolicy`.")
    return Plan.of([Change.to(plugin_path(site), source), patch.change()], notes)


def uninstall(site: Site) -> Plan:
    home, plugin = home_folder(site), plugin_path(site)
    notes = [f"Choose another default preset in {home / 'settings.yaml'}."] * (_default_in_settings(home) == PRESET)
    return Plan.of([PatchFile(home / PATCH).change(), Change.to(plugin, None)], notes, [plugin.parent])


def supported_versions() -> list[str]:
    """As `dsh --version` spells them."""
    releases = json.loads(compatibility_file().read_bytes())["hosts"][HOST]["releases"]
    return [release["reports"] for release in releases]


def home_folder(site: Site) -> Path:
    return site.folder("DSH_HOME", ".dsh")


def plugin_path(site: Site) -> Path:
    return home_folder(site) / "autopolicy/plugin.mjs"


def _fields(rows: list[dict[str, Any]], row_id: str, *keys: str) -> list[Any]:
    return [value for row in rows if row.get("id") == row_id and (value := dig(row, *keys)) is not None]


def _presets(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The user's own tables, or else the host's."""
    tables = _fields(rows, "permission", "config", "presets")
    if not all(isinstance(table, dict) for table in (*_fields(rows, "permission", "config"), *tables)):
        raise WiringError(f"The `permission` row of your {PATCH} must spell out its presets for one to be added.")
    return {name: preset for table in tables or [_STOCK_PRESETS] for name, preset in table.items()}


def _stricter_default(rows: list[dict[str, Any]], presets: dict[str, Any]) -> str | None:
    """A default of the user's that forbids what our preset permits. One that the host computes might."""
    if "read-only" in _fields(rows, "sandbox-policy", "config", "mode") and "read-only" in presets:
        return "read-only"
    for name in reversed(_fields(rows, "permission", "config", "defaultPreset")):
        if isinstance(name, Script) or is_stricter(presets.get(str(name))):
            return name if isinstance(name, Script) else str(name)
    return None


def is_stricter(preset: object) -> bool:
    sandbox, approval = (dig(preset, key) for key in ("sandbox", "approval"))
    return sandbox == "read-only" or (sandbox, approval) == ("workspace-write", "never")


def _injected(rows: list[dict[str, Any]]) -> list[str] | dict[str, Any]:
    """What the agent loop waits for. With our service among it, a plugin that fails to load stops the host."""
    services = (_fields(rows, "agent-loop", "inject") or [[]])[-1]
    return {**services, "autopolicy": None} if isinstance(services, dict) else [*services, "autopolicy"]


def _default_in_settings(home: Path) -> object:
    """Up to 0.1.5, the host's settings page keeps a default here, which outranks the patch."""
    settings = TextFile(home / "settings.yaml")
    return dig(load(settings.path, settings.text), "permission", "defaultPreset")
