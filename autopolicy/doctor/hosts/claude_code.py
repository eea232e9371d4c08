"""Claude Code."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from autopolicy.doctor.hosts.base import CannotProbe, HostAudit
from autopolicy.doctor.hosts.hook_wiring import check_hooks, check_rivals, rehomed_hooks
from autopolicy.doctor.hosts.layers import Layers, Setting, is_set, table
from autopolicy.doctor.probe import FixtureModel
from autopolicy.doctor.probe.claude_code import fixture_variables
from autopolicy.doctor.probe.driver import write_settings
from autopolicy.doctor.scene import output_of
from autopolicy.hosts.claude_code import installer
from autopolicy.hosts.claude_code.user_rules import MANAGED_FOLDER
from autopolicy.hosts.host_files import files_in, strings
from autopolicy.hosts.wiring.plan import Change, Site

# What `--bare`, `--safe-mode` and `--restricted` set.
_SWITCHES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE", "CLAUDE_CODE_RESTRICTED")
_SANDBOX_SWITCHES = ("enabled", "failIfUnavailable", "enableWeakerNestedSandbox")
_HARMLESS = ("$schema", "companyAnnouncements", "model", "permissions", "sandbox", "strictPluginOnlyCustomization")
_PROFILE = "com.anthropic.claudecode"
_COMPLAINT = re.compile(r"^- .*copy.\.claude.settings\.json \u203a (\S+): (.*)", re.MULTILINE)
_ENTRY_DROPPED = re.compile(r"\b(?:was|were|entry|matcher|hook) (?:ignored|skipped|removed)\b")
_ADMINISTRATOR = "Ask your administrator to lift it, or to put our hooks in the managed settings."


class ClaudeCode(HostAudit):
    NAME = installer.HOST

    @property
    def wiring_file(self) -> Path:
        return installer.settings_path(self.site)

    def check_settings(self) -> None:
        system = self.scene.system(MANAGED_FOLDER)
        drop_ins = map(Path, files_in(str(system / "managed-settings.d"), ".json"))
        self._managed = self.layers([system / "managed-settings.json", *drop_ins], _read)
        # The host keeps a copy here of what an organization sets on the server.
        managed = Layers(self._managed + self.layers([self.wiring_file.with_name("remote-settings.json")], _read))
        folder, workspace = self.scene.folder / ".claude", self.scene.workspace / ".claude"
        project = [folder / "settings.json", workspace / "settings.local.json", folder / "settings.local.json"]
        self._settings = Layers(self.layers([self.wiring_file, *project], _read) + managed)

        if (switch := self._settings.effective("disableAllHooks")).value is True:
            self.switched_off("`disableAllHooks` is set", switch.file)
        if (switch := managed.effective("allowManagedHooksOnly")).value is True:
            self.switched_off("`allowManagedHooksOnly` is set", switch.file, _ADMINISTRATOR)
        switch = managed.effective("strictPluginOnlyCustomization")
        if switch.value is True or "hooks" in strings(switch.value):
            self.switched_off("`strictPluginOnlyCustomization` covers hooks", switch.file, _ADMINISTRATOR)
        for name, file in self._variables().items():
            self.switched_off(f"The variable {name} is set", file, "Unset it.")
        self._dropped = False
        if self.is_wired:
            self._check_schema()
        check_rivals(self._settings, self.section)
        self._check_sandbox()

    def check_change(self, change: Change) -> None:
        check_hooks(change, "PreToolUse", self.section)

    def carry(self, scratch: Site, workspace: Path) -> dict[str, str]:
        self.refuse_managed(self._managed, _HARMLESS, _PROFILE)
        if (servers := self.scene.system(MANAGED_FOLDER) / "managed-mcp.json").exists():
            raise CannotProbe("it would start your managed MCP servers", servers)
        effective = self._settings.effective
        settings = {
            "hooks": rehomed_hooks(_read(self.wiring_file), self.NAME, self.site, scratch),
            "disableAllHooks": self._dropped or effective("disableAllHooks").value is True,
            "sandbox": {key: effective("sandbox", key).value is True for key in _SANDBOX_SWITCHES},
        }
        write_settings(installer.settings_path(scratch), json.dumps(settings))
        return dict.fromkeys(self._variables(), "1")

    def _variables(self) -> dict[str, Path | None]:
        """The switches that are on, each with the file that sets it, if one does."""
        env = Layers([Setting({"env": dict(self.site.env)}), *self._settings])
        return {name: switch.file for name in _SWITCHES if is_set((switch := env.effective("env", name)).value)}

    def _check_schema(self) -> None:
        """One value of the wrong kind makes the host drop the whole file in silence, and only it knows the kinds.

        Its own `doctor` reads a copy, without the variables' values, as an untrusted project's, and so runs none of it.
        """
        settings = next((table(each.value) for each in self._settings if each.file == self.wiring_file), None)
        if settings is None or self.program is None:
            return
        if isinstance(variables := settings.get("env"), dict):
            settings = {**settings, "env": dict.fromkeys(variables, "")}
        output = None
        with suppress(CannotProbe), self.scene.scratch() as scratch, FixtureModel() as model:
            self.refuse_managed(self._managed, _HARMLESS, _PROFILE)
            write_settings(scratch.home / "copy/.claude/settings.json", json.dumps(settings))
            env = {**scratch.env, **fixture_variables(model.url)}
            output = output_of([self.program, "doctor"], scratch.home / "copy", env)
        if output is None:
            self.section.note("settings not validated by the host")
        for place, complaint in _COMPLAINT.findall(output or ""):
            if not _ENTRY_DROPPED.search(complaint):  # The complaint may quote a value, so it is not shown.
                self._dropped = True
                cause = f"Claude Code rejects `{place}` and drops the whole file"
                self.switched_off(cause, self.wiring_file, "Correct that setting. `claude doctor` says how.")

    def _check_sandbox(self) -> None:
        enabled = self._settings.effective("sandbox", "enabled")
        if enabled.value is not True:
            if any(each.value is True for each in self._settings.each("sandbox", "enabled")):
                self.section.find("sandbox-off", "This file turns off the sandbox that another turns on.", enabled.file)
            return self.section.note("no sandbox")
        strict = self._settings.effective("sandbox", "failIfUnavailable").value is True
        self.require_sandbox(
            enabled.file, "The host will not start." if strict else "Commands run outside it.", "socat"
        )
        for commands, file in self._settings.each("sandbox", "excludedCommands"):
            if commands:
                self.section.find("sandbox-bypassed", "What `excludedCommands` matches runs outside the sandbox.", file)
        return None


def _read(path: Path) -> object:
    return installer.open_settings(path).get([])
