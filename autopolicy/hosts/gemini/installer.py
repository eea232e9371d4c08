"""Installs the hook as an extension: unlike a hook in the user's settings, that also runs in an untrusted folder."""

from __future__ import annotations

import json
from pathlib import Path

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.gemini.settings import EXTENSION, Locations
from autopolicy.hosts.wiring.hooks import HOST_TIMEOUT, shell_command
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Change, Plan, Site, WiringError

HOST = "gemini"
TITLE = "Gemini CLI"
UNPROTECTED = (
    "Gemini CLI runs no tool hook under `--acp` (editors), or where a project's settings turn hooks off. "
    "Its own prompts then apply.",
)
EVENTS = ("SessionStart", "BeforeAgent", "BeforeTool", "AfterTool")
MANIFEST = {"name": EXTENSION, "version": "1.0.0", "description": "Lets autopolicy decide each tool call."}
_LAUNCH = (
    "For auto mode, start it with `autopolicy launch gemini`. Plain `gemini` is guarded too, but keeps its prompts."
)


def install(site: Site) -> Plan:
    hooks = {"hooks": {event: [{"hooks": [_hook(site, event)]}] for event in EVENTS}}
    contents = ((json.dumps(content, indent=2) + "\n").encode() for content in (hooks, MANIFEST))
    return Plan.of(map(Change.to, extension_files(site), contents), [_LAUNCH])


def uninstall(site: Site) -> Plan:
    files = extension_files(site)
    return Plan.of((Change.to(file, None) for file in reversed(files)), own_folders=(file.parent for file in files))


def open_settings(path: Path) -> JsonFile:
    """Refuses a file with which the host would not start."""
    settings = JsonFile(path)
    if cause := settings.irregularity(bom=False, comments=True):
        raise WiringError(f"{path} has {cause}, so {TITLE} will not start. Remove that and try again.")
    return settings


def extension_files(site: Site) -> tuple[Path, Path]:
    """The manifest is last: with it, the host loads the extension."""
    folder = Path(Locations.find(str(site.home), site.env, "").user_folder, "extensions", EXTENSION)
    return folder / "hooks/hooks.json", folder / "gemini-extension.json"


def _hook(site: Site, event: str) -> Json:
    command = shell_command(site, HOST, gate=event == "BeforeTool")
    return {"name": EXTENSION, "type": "command", "command": command, "timeout": HOST_TIMEOUT * 1000}
