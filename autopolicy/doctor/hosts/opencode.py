"""OpenCode."""

from __future__ import annotations

import json
from fnmatch import fnmatchcase
from pathlib import Path

from autopolicy.doctor.hosts.base import HostAudit, numbers
from autopolicy.doctor.hosts.layers import Layers, Setting, is_set, read_jsonc, table
from autopolicy.doctor.hosts.plugin_wiring import check_plugin, copy_plugin
from autopolicy.doctor.probe.driver import write_settings
from autopolicy.hosts.opencode import installer
from autopolicy.hosts.opencode.prompts import MARK
from autopolicy.hosts.wiring import jsonc
from autopolicy.hosts.wiring.plan import Change, Site

_NAMES = ("opencode.json", "opencode.jsonc")
_MANAGED_FOLDERS = ("/etc/opencode", "/Library/Application Support/opencode", "C:/ProgramData/opencode")
_HARMLESS = ("$schema", "permission", "share", "theme")
_PURE = "OPENCODE_PURE"  # what `--pure` sets


class OpenCode(HostAudit):
    NAME = installer.HOST

    @property
    def wiring_file(self) -> Path:
        return installer.plugin_path(self.site)

    def is_unsupported(self, version: str) -> bool:
        """OpenCode 2 has another plugin interface."""
        return super().is_unsupported(version) or numbers(version)[0] > 1

    def check_settings(self) -> None:
        env, start = self.site.env, self.scene.folder
        inside = self.scene.project_folders()
        folders = [*inside, *(each / ".opencode" for each in (*inside, self.site.home))]
        folders += [start / env["OPENCODE_CONFIG_DIR"]] if env.get("OPENCODE_CONFIG_DIR") else []
        named = [start / env["OPENCODE_CONFIG"]] if env.get("OPENCODE_CONFIG") else []
        system = [folder for folder in map(self.scene.system, _MANAGED_FOLDERS) if folder.is_absolute()]
        self._own = self.layers((installer.home_folder(self.site) / name for name in installer.SETTINGS), read_jsonc)
        self._managed = self.layers((folder / name for folder in system for name in _NAMES), read_jsonc)
        others = self.layers([*named, *(folder / name for folder in folders for name in _NAMES)], read_jsonc)
        inline = Setting(self._variable("OPENCODE_CONFIG_CONTENT"))
        rules = Setting({"permission": self._variable("OPENCODE_PERMISSION")})
        if is_set(env.get(_PURE)):
            self.switched_off(f"The variable {_PURE} is set", None, "Unset it.")
        self._check_rules(Layers([*self._own, *others, inline, *self._managed, rules]))
        self.section.note("no sandbox")

    def check_change(self, change: Change) -> None:
        if change.path == self.wiring_file:
            check_plugin(change, self.site, self.section)
        else:
            message = "Our permission rules are missing or changed. Should the plugin not load, calls may run unasked."
            self.section.find("wiring-fails-open", message, change.path)

    def carry(self, scratch: Site, workspace: Path) -> dict[str, str]:
        self.refuse_managed(self._managed, _HARMLESS, "ai.opencode.managed")
        copy_plugin(self.wiring_file, installer.plugin_path(scratch), self.site, scratch)
        rules = [rule for each in self._own.each("permission") for rule in table(each.value).items()]
        ours = {name: action for name, action in rules if name.endswith(MARK)}
        write_settings(installer.home_folder(scratch) / _NAMES[0], json.dumps({"permission": ours}))
        return {_PURE: "1"} if is_set(self.site.env.get(_PURE)) else {}

    def _variable(self, name: str) -> object:
        try:
            return jsonc.parse(self.site.env.get(name) or "{}").value
        except (ValueError, RecursionError):
            self.section.find("settings-malformed", f"The variable {name} is not valid JSON.", None, "Correct it.")
            return {}

    def _check_rules(self, settings: Layers) -> None:
        """The last rule for all of a tool's calls decides, and an agent's own rule outranks it."""
        scopes = {("agent", name, "permission") for each in settings.each("agent") for name in table(each.value)}
        for keys in (("permission",), *sorted(scopes)):
            for tool in ("bash", "edit"):
                blanket = Layers(
                    Setting(rule if isinstance(rule, str) else table(rule).get("*"), file)
                    for rules, file in settings.each(*keys)
                    for name, rule in (table(rules) or {"*": rules}).items()
                    if fnmatchcase(tool, name)
                ).effective()
                if blanket.value not in (None, "allow", "ask", "deny"):
                    message = f"A rule for {tool} is none of allow, ask and deny."
                    self.section.find("settings-malformed", message, blanket.file)
                elif blanket.value == "allow":
                    source = "A rule" if blanket.file else "A rule in an OPENCODE_ variable"
                    message = f"{source} allows every command or edit, even if the plugin does not load."
                    self.section.find("standing-allow", message, blanket.file)
