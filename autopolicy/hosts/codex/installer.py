"""Wires the hook into the user's `hooks.json`, and has Codex trust it. Codex skips an untrusted hook in silence."""

from __future__ import annotations

import re
import shutil
import tomllib
from pathlib import Path
from typing import Any

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.codex.app_server import AppServer, AppServerError
from autopolicy.hosts.wiring.hooks import HOST_TIMEOUT, hooks_of, is_ours, set_hooks, shell_command
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Change, Plan, Site, WiringError
from autopolicy.hosts.wiring.text_file import TextFile

HOST = "codex"
TITLE = "Codex"
UNPROTECTED = (
    "Codex tells no hook what the agent types into a running command, and a project's config can turn hooks off.",
    "A hook cannot make Codex ask, so most questions arrive as a denial with a code for `autopolicy approve`.",
    "Installing marks autopolicy's own hooks, and no others, as trusted in Codex's config.toml.",
)
EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse")
TRUST_BY_HAND = 'Codex skips the hooks until they are trusted: start `codex` and approve them at "Hooks need review".'
_TRUST_TABLE = re.compile(r"""(?:\r?\n)?^\[hooks\.state\.["'].*["']\]\r?\ntrusted_hash = "[^"]*"(?:\r?\n|\Z)""", re.M)
_EMPTY_STATE = re.compile(r"(?:\r?\n)?^\[hooks\.state\](?:\r?\n|\Z)", re.M)


def install(site: Site) -> Plan:
    hooks = open_hooks(home_folder(site) / "hooks.json")
    # Trust goes by a hook's position in the file, so moving another's hook would switch it off.
    set_hooks(hooks, {event: _hook(site, event) for event in EVENTS}, keep_positions=True)
    return Plan.of([hooks.change()])


def finish(site: Site) -> list[str]:
    """Trusts our hooks the way that Codex's own dialog does."""
    program = shutil.which("codex", path=site.env.get("PATH"))
    if program is None:
        return [f"`codex` is not on PATH. {TRUST_BY_HAND}"]
    try:
        with AppServer(program, home_folder(site), site.env) as host:
            host.initialize()
            hooks = listed_hooks(host, site)
            state = {h["key"]: {"trusted_hash": h["currentHash"]} for h in hooks if h["trustStatus"] != "trusted"}
            if state:
                edit = {"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state}
                host.ask("config/batchWrite", edits=[edit])
                hooks = listed_hooks(host, site)
    except (AppServerError, LookupError, TypeError) as error:
        return [f"Codex could not be asked to trust the hooks ({error}). {TRUST_BY_HAND}"]
    if sum(hook["enabled"] and hook["trustStatus"] == "trusted" for hook in hooks) < len(EVENTS):
        raise WiringError(
            f"The hooks are written, but Codex will not run them all. "
            f"Check that {home_folder(site) / 'config.toml'} does not turn hooks off, "
            "and that they are enabled under /hooks in Codex."
        )
    return []


def listed_hooks(host: AppServer, site: Site) -> list[dict[str, Any]]:
    """Codex's view of the hooks that `install` writes. A look-alike is not among them."""
    commands = [_hook(site, event)["command"] for event in EVENTS]
    return [hook for hook in user_hooks(host, site) if hook.get("command") in commands]


def user_hooks(host: AppServer, site: Site) -> list[dict[str, Any]]:
    hooks = host.ask("hooks/list", cwds=[str(home_folder(site))])["data"][0]["hooks"]
    return [hook for hook in hooks if hook["source"] == "user"]


def uninstall(site: Site) -> Plan:
    hooks = JsonFile(home_folder(site) / "hooks.json")
    places = our_places(hooks)
    set_hooks(hooks, {}, keep_positions=True)
    return Plan.of([hooks.change(), _without_trust(home_folder(site), places)])


def open_hooks(path: Path) -> JsonFile:
    """Refuses a file that the host would not load."""
    hooks = JsonFile(path)
    hooks.require_plain(TITLE, bom=False)
    return hooks


def our_places(hooks: JsonFile) -> tuple[str, ...]:
    """Each is the end of the key under which Codex keeps its trust in a hook."""
    return tuple(
        f"hooks.json:{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{position}:{index}"
        for event in EVENTS
        for position, group in enumerate(hooks.items(["hooks", event]))
        for index, hook in enumerate(hooks_of([group]))
        if is_ours(hook)
    )


def _without_trust(folder: Path, places: tuple[str, ...]) -> Change:
    """Removes the tables that Codex wrote. One that the user has edited stays, and trusts nothing that is left."""
    config = TextFile(folder / "config.toml")
    ours = {str(each / place) for place in places for each in (folder, folder.resolve())}

    def without_ours(table: re.Match[str]) -> str:
        return "" if ours.issuperset(tomllib.loads(table[0])["hooks"]["state"]) else table[0]

    try:
        text = _TRUST_TABLE.sub(without_ours, config.text)
        if text != config.text:
            is_empty = not tomllib.loads(text).get("hooks", {}).get("state")
            config.text = _EMPTY_STATE.sub("", text) if is_empty else text
    except tomllib.TOMLDecodeError:
        pass
    return config.change()


def home_folder(site: Site) -> Path:
    return site.folder("CODEX_HOME", ".codex")


def _hook(site: Site, event: str) -> Json:
    gate = event == "PreToolUse"
    hook = {"type": "command", "command": shell_command(site, HOST, gate=gate), "timeout": HOST_TIMEOUT}
    return {**hook, "onFailure": "block"} if gate else hook
