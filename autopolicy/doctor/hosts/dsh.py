"""DeepSeek Harness."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from autopolicy.doctor.hosts import dsh_packages
from autopolicy.doctor.hosts.base import HostAudit
from autopolicy.doctor.hosts.layers import Layers, Setting, read_jsonc, table
from autopolicy.doctor.hosts.plugin_wiring import check_plugin, copy_plugin
from autopolicy.hosts.dsh import installer
from autopolicy.hosts.dsh.installer import PATCH, PRESET
from autopolicy.hosts.dsh.patch_file import PatchFile, Script, load
from autopolicy.hosts.host_files import strings
from autopolicy.hosts.transcripts import dig
from autopolicy.hosts.wiring.plan import Change, Plan, Site, apply
from autopolicy.hosts.wiring.text_file import TextFile

_OURS = "autopolicy"  # the id of the plugin's row, and the service that the agent loop waits for


class Dsh(HostAudit):
    NAME = installer.HOST

    @property
    def wiring_file(self) -> Path:
        return installer.home_folder(self.site) / PATCH

    def is_unsupported(self, version: str) -> bool:
        """The plugin refuses to load in any version that is not listed."""
        return True

    def check_settings(self) -> None:
        home = self.wiring_file.parent
        profiles = sorted(manifest.parent for manifest in home.glob("profiles/*/package.json"))
        patches = self.layers([*(profile / PATCH for profile in profiles), self.wiring_file], _read_rows)
        self._rows = Layers(Setting(row, file) for rows, file in patches if isinstance(rows, list) for row in rows)
        self._page = self.layers([home / "settings.yaml"], lambda path: load(path, TextFile(path).text))
        if self._field(_OURS, "disabled").value:
            self.switched_off("A row disables our plugin", self._field(_OURS, "disabled").file)
        self._check_presets()
        self._check_profiles(profiles)
        self._check_sandbox()
        if self.program:
            dsh_packages.check(Path(self.program), profiles, self.section)

    def check_change(self, change: Change) -> None:
        if change.path != self.wiring_file:
            return check_plugin(change, self.site, self.section)
        found, wanted = (_rows_in(change.path, content) for content in (change.before, change.after))
        plugins = [each.value for each in self._inserted() if each.file == change.path]
        if not plugins:
            self.section.find("wiring-incomplete", "No row loads our plugin.", change.path)
        elif plugins != [str(installer.plugin_path(self.site))]:
            self.section.find("wiring-elsewhere", "A row loads our plugin from another place.", change.path)
        elif not self._waits_for_us():
            self.section.find("wiring-fails-open", "If our plugin fails to load, dsh runs without it.", change.path)
        elif _by_id(found) != _by_id(wanted):  # Rows of the user's that merely follow ours do no harm.
            self.section.find("wiring-changed", "Our rows were edited, or a later row overrides one.", change.path)
        return None

    def carry(self, scratch: Site, workspace: Path) -> dict[str, str]:
        plugin = installer.plugin_path(scratch)
        copy_plugin(installer.plugin_path(self.site), plugin, self.site, scratch)
        config = table(self._field("permission", "config").value)
        rows: list[dict[str, Any]] = [{"id": "permission", "config": {**config, "defaultPreset": self._probed_preset}}]
        if any(each.file == self.wiring_file for each in self._inserted()):
            disabled = bool(self._field(_OURS, "disabled").value)
            rows.append({"insert": [{"id": _OURS, "name": str(plugin), "disabled": disabled}]})
        if self._waits_for_us():
            rows.append({"id": "agent-loop", "inject": [_OURS]})
        patch = PatchFile(installer.home_folder(scratch) / PATCH)
        patch.append(rows)
        apply(Plan.of([patch.change()]))
        return {}

    def _field(self, row_id: str, *keys: str) -> Setting:
        """A later row replaces a field of an earlier one whole."""
        field = Layers(row for row in self._rows if dig(row.value, "id") == row_id).effective(keys[0])
        return Setting(dig(field.value, *keys[1:]), field.file)

    def _inserted(self) -> list[Setting]:
        """Each path from which a row loads a plugin under our id."""
        lists = [(rows, file) for rows, file in self._rows.each("insert") if isinstance(rows, list)]
        return [Setting(dig(row, "name"), file) for rows, file in lists for row in rows if dig(row, "id") == _OURS]

    def _waits_for_us(self) -> bool:
        services = self._field("agent-loop", "inject").value
        return _OURS in (table(services) or strings(services))

    def _check_presets(self) -> None:
        presets = self._field("permission", "config", "presets")
        if "auto" in table(presets.value):
            message = "A preset is named `auto`. dsh 0.2 reserves that name, and then fails to load all presets."
            self.section.find("settings-malformed", message, presets.file, "Rename it.")
        default = self._page.effective("permission", "defaultPreset")
        if default.value is None:
            default = self._field("permission", "config", "defaultPreset")
        if default.value == installer.OUR_DEFAULT:
            is_read_only = self.site.env.get("DSH_PERMISSION_MODE") == "read-only"
            default = Setting("read-only" if is_read_only else PRESET)
        self._probed_preset = PRESET
        if default.value in (None, PRESET):
            return
        name, preset = str(default.value), table(dig(presets.value, str(default.value)))
        if isinstance(default.value, Script):
            self.section.find(
                "preset-not-default", "The default preset is computed, and may not be ours.", default.file
            )
        elif installer.is_stricter(preset):
            self.section.find("preset-not-default", f"New sessions use the stricter preset `{name}`.", default.file)
        else:
            self._probed_preset = name
            self.switched_off(f"New sessions use the preset `{name}`", default.file, f"Make `{PRESET}` the default.")

    def _check_profiles(self, profiles: list[Path]) -> None:
        for path, file in self._inserted():
            if file == self.wiring_file:
                names = f" ({', '.join(profile.name for profile in profiles)})" * bool(profiles)
                self.section.note(f"every profile{names} loads {path}")
            elif file:
                self.section.find("dsh-plugin-twice", f"The profile {file.parent.name} also loads {path}.", file)
        manifests = self.layers((profile / "package.json" for profile in profiles), read_jsonc)
        for bundles, file in manifests.each("dsh", "profile", "bundles"):
            for bundle in strings(bundles):
                if file and _OURS in bundle:
                    place = file.parent / "node_modules" / bundle
                    self.section.find("dsh-plugin-twice", f"The profile {file.parent.name} also loads {place}.", file)

    def _check_sandbox(self) -> None:
        shells = [self._field(row, "disabled") for row in ("bash-sandbox", "pwsh-sandbox")]
        if shells[0].value is True and shells[1].value is not False:
            self.section.find("sandbox-off", "A row disables `bash-sandbox`.", shells[0].file)
        elif self._probed_preset == PRESET:
            self.require_sandbox(None, "dsh refuses every command.")


def _read_rows(path: Path) -> object:
    PatchFile(path).rows()  # It names what is wrong with the user's own rows.
    return load(path, TextFile(path).text)


def _rows_in(path: Path, content: bytes | None) -> list[object]:
    rows = load(path, (content or b"").decode("utf-8-sig"))
    return rows if isinstance(rows, list) else []


def _by_id(rows: list[object]) -> list[object]:
    """Only the order of the rows that have one id matters."""
    return sorted(rows, key=lambda row: str(dig(row, "id") or row))
