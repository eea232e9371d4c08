"""Installs the hook as an extension: unlike a hook in the user's settings, that also runs in an untrusted folder."""

from __future__ import annotations

import json
from contextlib import suppress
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
    return Plan.of(map(_written, extension_files(site), (hooks, MANIFEST)), [_LAUNCH])


def uninstall(site: Site) -> Plan:
    files = extension_files(site)
    return Plan.of((Change.to(file, None) for file in reversed(files)), own_folders=(file.parent for file in files))


def open_settings(path: Path) -> JsonFile:
    """Refuses a file with which the host would not start."""
    settings = JsonFile(path)
    if settings.is_blank and path.exists():
        raise WiringError(f"{path} is empty, so {TITLE} will not start. Put {{}} in it.")
    if cause := settings.irregularity(bom=False, comments=True):
        raise WiringError(f"{path} has {cause}, so {TITLE} will not start. Remove that and try again.")
    return settings


def extension_files(site: Site) -> tuple[Path, Path]:
    """The manifest is last: with it, the host loads the extension."""
    folder = Path(Locations.find(str(site.home), site.env, "").user_folder, "extensions", EXTENSION)
    return folder / "hooks/hooks.json", folder / "gemini-extension.json"


def _written(path: Path, content: object) -> Change:
    """A file that says the same stays as it is laid out, since a dotfiles checkout may change its line ends."""
    change = Change.to(path, (json.dumps(content, indent=2) + "\n").encode())
    with suppress(ValueError, RecursionError):
        if json.loads((change.before or b"").decode()) == content:
            return change._replace(after=change.before)
    return change


def _hook(site: Site, event: str) -> Json:
    command = shell_command(site, HOST, gate=event == "BeforeTool")
    return {"name": EXTENSION, "type": "command", "command": command, "timeout": HOST_TIMEOUT * 1000}
