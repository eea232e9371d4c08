"""Wires the hook into the user's `settings.json`."""

from __future__ import annotations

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
    settings = _settings(site)
    settings.require_plain(TITLE, bom=True)
    if settings.get(["disableAllHooks"]) is True:
        raise WiringError(f'{settings.path} sets "disableAllHooks", so the hook would never run. Remove that first.')
    set_hooks(settings, {event: _hook(site, event) for event in EVENTS})
    return Plan.of([settings.change()])


def uninstall(site: Site) -> Plan:
    settings = _settings(site)
    set_hooks(settings, {})
    return Plan.of([settings.change()])


def _settings(site: Site) -> JsonFile:
    return JsonFile(site.folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json")


def _hook(site: Site, event: str) -> Json:
    gate = event == "PreToolUse"
    command: Json = {"command": shell_command(site, HOST, gate=gate)}
    if site.windows and event == "UserPromptSubmit":
        command = {**command, "shell": "powershell"}
    elif site.windows:  # PowerShell is slow to start, and only a prompt needs it to turn the exit status 2 into 1.
        program, *arguments = site.command(HOST)
        command = {"command": program, "args": arguments}
    return {"type": "command", **command, "timeout": HOST_TIMEOUT, **({"onFailure": "block"} if gate else {})}
