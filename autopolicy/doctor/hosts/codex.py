"""Codex."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from autopolicy.doctor.hosts.base import HostAudit
from autopolicy.doctor.hosts.hook_wiring import check_hooks, check_rivals, rehomed_hooks
from autopolicy.doctor.hosts.layers import Layers, Setting, read_toml, table
from autopolicy.doctor.probe.codex import QUIET
from autopolicy.doctor.probe.driver import write_settings
from autopolicy.hosts.codex import installer
from autopolicy.hosts.codex.app_server import AppServer, AppServerError
from autopolicy.hosts.codex.user_rules import SYSTEM_FOLDER, read_rules
from autopolicy.hosts.host_files import files_in
from autopolicy.hosts.transcripts import dig
from autopolicy.hosts.wiring.plan import Change, Site, WiringError

_HARMLESS = """
    allowed_approval_policies allowed_sandbox_modes allowed_web_search_modes approval_policy features model rules
    sandbox_mode sandbox_workspace_write
""".split()


class Codex(HostAudit):
    NAME = installer.HOST

    @property
    def wiring_file(self) -> Path:
        return installer.home_folder(self.site) / "hooks.json"

    def check_settings(self) -> None:
        """A project's files count even if it is not yet trusted, since Codex offers that when it starts there."""
        system, user = self.scene.system(SYSTEM_FOLDER), self.wiring_file.parent
        folders = [system, user, *(each / ".codex" for each in self.scene.project_folders() if each != self.site.home)]
        self._managed = self.layers([system / "managed_config.toml", system / "requirements.toml"], read_toml)
        files = self.layers((folder / "config.toml" for folder in folders), read_toml)
        self._settings = Layers(files + self._managed)
        self._defaults = Layers(
            each for each in files if each.file == system / "config.toml" and _starts_programs(each)
        )
        hooks = self.layers((folder / "hooks.json" for folder in folders), _read_hooks)

        self._switch = _hooks_switch(self._settings)
        if self._switch.value is False:
            self.switched_off("`features.hooks` is false", self._switch.file)
        for profile in self.layers(map(Path, files_in(str(user), ".config.toml")), read_toml):
            if _hooks_switch(Layers([profile])).value is False:
                self.switched_off("Under this profile `features.hooks` is false", profile.file)
        if (switch := self._managed.effective("allow_managed_hooks_only")).value is True:
            self.switched_off("`allow_managed_hooks_only` is set", switch.file, "Ask your administrator to lift it.")
        self._trusted = False
        if self.is_wired and any(each.file == self.wiring_file for each in hooks):
            self._check_trust(next((each.value for each in files if each.file == user / "config.toml"), None))
        check_rivals(Layers(hooks + self._settings), self.section)
        self._check_sandbox(folders)

    def check_change(self, change: Change) -> None:
        check_hooks(change, "PreToolUse", self.section)

    def carry(self, scratch: Site, workspace: Path) -> dict[str, str]:
        self.refuse_managed(Layers(self._managed + self._defaults), _HARMLESS, "com.openai.codex")
        folder = installer.home_folder(scratch)
        hooks = rehomed_hooks(_read_hooks(self.wiring_file), self.NAME, self.site, scratch)
        write_settings(folder / "hooks.json", json.dumps({"hooks": hooks}))
        config = [
            *QUIET,
            f"features.hooks={json.dumps(self._switch.value is not False)}",
            'approval_policy="on-request"',
            f'sandbox_mode="{"workspace-write" if self.sandboxed else "danger-full-access"}"',
            "sandbox_workspace_write.exclude_slash_tmp=true",  # The scratch folder is there.
            f'projects.{json.dumps(str(workspace), ensure_ascii=False)}.trust_level="trusted"',
        ]
        write_settings(folder / "config.toml", "\n".join(config) + "\n")
        if self._trusted:  # The hash covers the home argument, so the copy needs a trust of its own.
            with suppress(WiringError):  # The probe shows that the hooks are off.
                installer.finish(scratch)
        return {}

    def _check_trust(self, config: object) -> None:
        if config is None:  # It is malformed, which is already a finding.
            return
        folder, states = self.wiring_file.parent, table(dig(config, "hooks", "state"))
        try:
            places = installer.our_places(installer.open_hooks(self.wiring_file))
        except WiringError:  # The audit of the wiring names it.
            return
        known_as = folder.resolve() if self.site.env.get("CODEX_HOME") else folder  # Codex follows links only then.
        ours = {place: table(states.get(str(known_as / place))) for place in places}
        hashes = self._current_hashes()
        if hashes is not None and not hashes.keys() >= ours.keys():
            cause = "Codex rejects an entry of this file, such as a hook of type `http`, and drops all of it"
            self.switched_off(cause, self.wiring_file, "Correct or remove that entry.")
            return
        if hashes is None:
            self.section.note("trust not confirmed by the host")
        untrusted = [
            place
            for place, state in ours.items()
            if "trusted_hash" not in state or (hashes and state["trusted_hash"] != hashes[place])
        ]
        disabled = any(state.get("enabled") is False for state in ours.values())
        if untrusted:
            message = f"Codex does not trust {len(untrusted)} of our hooks, and skips them in silence."
            self.section.find(
                "hook-untrusted", message, folder / "config.toml", "" if self.program else installer.TRUST_BY_HAND
            )
        if disabled:
            self.switched_off("A hook of ours is disabled", folder / "config.toml", "Enable it under /hooks in Codex.")
        self._trusted = not untrusted and not disabled

    def _current_hashes(self) -> dict[str, str] | None:
        """By place. Only Codex can compute them, and it writes to its home, so it is shown a copy. No hook runs."""
        managed = {each.file for each in self._managed}
        off = (Path(each.file) for each in self.section.findings if each.id == "hooks-off" and each.file)
        if self.program is None or not managed.isdisjoint(off):  # It would list none.
            return None
        with self.scene.scratch() as scratch:
            folder = installer.home_folder(scratch)
            write_settings(folder / "config.toml", "\n".join([*QUIET, "features.hooks=true"]))
            (folder / "hooks.json").write_bytes(self.wiring_file.read_bytes())
            try:
                with AppServer(self.program, folder, scratch.env) as host:
                    host.initialize()
                    hooks = installer.user_hooks(host, scratch)
                    return {Path(hook["key"]).name: hook["currentHash"] for hook in hooks}
            except (AppServerError, LookupError, TypeError):
                return None

    def _check_sandbox(self, folders: list[Path]) -> None:
        for key, value in (("sandbox_mode", "danger-full-access"), ("default_permissions", ":danger-full-access")):
            if (mode := self._settings.effective(key)).value == value:
                return self.section.find("sandbox-off", f"`{key}` is {value}, so no command is confined.", mode.file)
        self.sandboxed = True  # Codex brings its own bubblewrap.
        self.section.note("sandbox on")
        for file in (file for folder in folders for file in files_in(str(folder / "rules"), ".rules")):
            if any(rule.decision == "allow" for rule in read_rules(file)):
                message = "What an `allow` rule matches runs outside the sandbox. autopolicy still judges it."
                self.section.find("sandbox-bypassed", message, file)
        return None


def _hooks_switch(settings: Layers) -> Setting:
    """Its old name still works, where the new one is not set."""
    switch = settings.effective("features", "hooks")
    return settings.effective("features", "codex_hooks") if switch.value is None else switch


def _read_hooks(path: Path) -> object:
    return installer.open_hooks(path).get([])


def _starts_programs(config: Setting) -> bool:
    """The probe's own settings outrank the system's defaults, but cannot take these away."""
    return not {"hooks", "mcp_servers", "model_providers", "notify"}.isdisjoint(table(config.value))
