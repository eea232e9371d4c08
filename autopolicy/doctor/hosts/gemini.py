"""Gemini CLI."""

from __future__ import annotations

import json
import re
from pathlib import Path

from autopolicy.doctor.hosts.base import HostAudit
from autopolicy.doctor.hosts.hook_wiring import check_hooks, rehomed_hooks
from autopolicy.doctor.hosts.layers import Layers, read_jsonc, read_toml, table
from autopolicy.doctor.probe.driver import write_settings
from autopolicy.hosts.adapter import Json
from autopolicy.hosts.gemini import installer, launch
from autopolicy.hosts.gemini.settings import EXTENSION, SYSTEM_FOLDER, Locations
from autopolicy.hosts.host_files import files_in, read_text, strings
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Change, Site, read_bytes

_CARRIED = (("hooksConfig", "enabled"), ("hooksConfig", "disabled"), ("security", "allowedExtensions"))
_NARROWING = ("commandPrefix", "commandRegex", "argsPattern", "mcpName")
_CHANGING_TOOLS = ("*", "run_shell_command", "write_file", "replace")


class Gemini(HostAudit):
    NAME = installer.HOST

    @property
    def wiring_file(self) -> Path:
        return installer.extension_files(self.site)[0]

    def check_settings(self) -> None:
        """The switches are those for which `autopolicy launch gemini` refuses to start."""
        system = {"GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(self.scene.system(f"{SYSTEM_FOLDER}/settings.json"))}
        env = {**system, **{name: value for name, value in self.site.env.items() if value}}
        places = Locations.find(str(self.site.home), env, str(self.scene.folder))
        files = self.layers(map(Path, places.settings_files), installer.open_settings)
        opened = [each.value for each in files if isinstance(each.value, JsonFile)]
        self._settings = self.layers((file.path for file in opened), read_jsonc)
        for file in opened:
            for setting in launch.switches(file):
                self.switched_off(f"This file sets {setting}", file.path)
        self._disabled = False
        if self.layers([Path(places.enablement)], read_jsonc) and launch.is_disabled(places):
            self._disabled = True
            fix = f"Run `gemini extensions enable {EXTENSION}`."
            self.switched_off("Our extension is disabled for this folder", Path(places.enablement), fix)
        self._check_dotenv(places)
        self._check_policies(places)
        if (sandbox := self._settings.effective("security", "toolSandboxing")).value is True:
            self.require_sandbox(sandbox.file, "Commands are not confined.")
            self.sandboxed = False  # The host meets a blocked write with a prompt, which the probe would approve.
        else:
            self.section.note("no tool sandbox")

    def check_change(self, change: Change) -> None:
        if change.path == self.wiring_file:
            before = len(self.section.findings)
            check_hooks(change, "BeforeTool", self.section)
            if len(self.section.findings) > before:
                return
        if change.before is None:
            self.section.find("wiring-incomplete", "A file of our extension is missing.", change.path)
        else:
            self.section.find("wiring-changed", "A file of our extension is not as `install` writes it.", change.path)

    def carry(self, scratch: Site, workspace: Path) -> dict[str, str]:
        hooks, manifest = installer.extension_files(scratch)
        ours = rehomed_hooks(read_jsonc(self.wiring_file), self.NAME, self.site, scratch)
        write_settings(hooks, json.dumps({"hooks": ours}))
        if read_bytes(installer.extension_files(self.site)[1]):  # The user's copy could have been given MCP servers.
            write_settings(manifest, json.dumps(installer.MANIFEST))
        system = {"GEMINI_CLI_SYSTEM_SETTINGS_PATH": str(scratch.home / "no-system/settings.json")}
        places = Locations.find(str(scratch.home), system, str(workspace))
        settings = JsonFile(Path(places.user_settings))
        for keys in _CARRIED:
            if (value := self._settings.effective(*keys).value) is not None:
                settings.set(keys, value)
        write_settings(settings.path, settings.text)
        if self._disabled:
            write_settings(Path(places.enablement), json.dumps({EXTENSION: {"overrides": ["!/*"]}}))
        write_settings(workspace / ".gemini/.env", "")  # The host reads the first that it finds on the way up.
        return places.variables

    def _check_dotenv(self, places: Locations) -> None:
        folders = (self.scene.folder, *self.scene.folder.parents, self.site.home)
        first = next(
            (file for each in folders for name in (".gemini/.env", ".env") if (file := each / name).is_file()), None
        )
        for name in places.variables:
            if (
                first
                and name not in self.site.env
                and re.search(rf"^\s*(export\s+)?{name}\s*=", read_text(str(first)), re.M)
            ):
                self.switched_off(f"This file sets {name}, which points plain `gemini` at other settings", first)

    def _check_policies(self, places: Locations) -> None:
        policies: Layers = self.layers(map(Path, files_in(f"{places.user_folder}/policies", ".toml")), read_toml)
        for rules, file in policies.each("rule"):
            if isinstance(rules, list) and any(_allows_all(table(rule)) for rule in rules):
                self.section.find(
                    "standing-allow", "A rule allows every command or edit, even with the hook off.", file
                )


def _allows_all(rule: Json) -> bool:
    changing = any(name in _CHANGING_TOOLS for name in strings(rule.get("toolName", "*")))
    return rule.get("decision") == "allow" and changing and not any(key in rule for key in _NARROWING)
