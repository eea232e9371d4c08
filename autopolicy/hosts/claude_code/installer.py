"""Wires the hook into the user's `settings.json`."""

from __future__ import annotations

from pathlib import Path

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.wiring.hooks import HOST_TIMEOUT, set_hooks, shell_command
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Plan, Site, WiringError

HOST = "claude-code"
TITLE = "Claude Code"
UNPROTECTED = (
    "`claude --bare`, `--safe-mode`, and `disableAllHooks` in a project's settings run without it. "
    "Claude Code's own prompts then apply.",
)
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure")


def install(site: Site) -> Plan:
    settings = open_settings(settings_path(site))
    if settings.get(["disableAllHooks"]) is True:
        raise WiringError(f'{settings.path} sets "disableAllHooks", so the hook would never run. Remove that first.')
    set_hooks(settings, {event: _hook(site, event) for event in EVENTS})
    return Plan.of([settings.change()])


def uninstall(site: Site) -> Plan:
    settings = JsonFile(settings_path(site))
    set_hooks(settings, {})
    return Plan.of([settings.change()])


def settings_path(site: Site) -> Path:
    return site.folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json"


def open_settings(path: Path) -> JsonFile:
    """Refuses a file that the host would not load."""
    settings = JsonFile(path)
    settings.require_plain(TITLE, bom=True)
    return settings


def _hook(site: Site, event: str) -> Json:
    """A shell costs a tenth of the hook's time, so only the events on which the exit status 2 does harm get one."""
    program, *arguments = site.command(HOST)
    command: Json = {"command": program, "args": arguments}
    if event in ("UserPromptSubmit", "PermissionRequest"):
        command = {
            "command": shell_command(site, HOST, gate=False),
            **({"shell": "powershell"} if site.windows else {}),
        }
    on_failure = {"onFailure": "block"} if event == "PreToolUse" else {}
    return {"type": "command", **command, "timeout": HOST_TIMEOUT, **on_failure}
