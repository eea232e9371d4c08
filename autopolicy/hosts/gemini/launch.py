"""Starting Gemini CLI in auto mode.

A hook cannot allow, so a policy must. A standing one would outlive a hook that is switched off, so it is passed for one
run, after checking all that could switch the hook off.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from autopolicy.facts.locations import state_folder
from autopolicy.hosts.adapter import Json
from autopolicy.hosts.gemini import installer
from autopolicy.hosts.gemini.settings import EXTENSION, Locations, listed, option, policy_rules
from autopolicy.hosts.host_files import strings
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Change, Plan, Site, WiringError

# With the lowest priority, every rule of the user's wins. Plan mode is left out, and stays read-only.
_ALLOW: Json = {
    "toolName": ["run_shell_command", "write_file", "replace", "web_fetch", "mcp_*"],
    "decision": "allow",
    "priority": 0,
    "modes": ["default", "autoEdit"],
    "allowRedirection": True,
    "allowCommandSubstitution": True,
}


class Launch(NamedTuple):
    plan: Plan  # writes the policy, where the host never looks by itself
    arguments: list[str]
    env: dict[str, str]


def prepare(site: Site, folder: str, arguments: Sequence[str]) -> Launch:
    places = Locations.find(str(site.home), site.env, folder)
    if cause := next(reasons_hook_is_off(site, places, arguments), None):
        raise WiringError(f"Not starting in auto mode, as the hook would not run: {cause}")
    try:
        policy = _policy(places)
        # `--policy` takes the place of the user's own policies, so those are passed with it.
        users = places.policy_paths([places.system_defaults, places.user_settings, places.system_settings])
    except ValueError as error:
        raise WiringError(str(error)) from None
    path = Path(state_folder(str(site.home)), "gemini", f"{hashlib.sha256(policy).hexdigest()[:16]}.toml")
    paths = [] if option(arguments, "--policy") else users or [os.path.join(places.user_folder, "policies")]
    paths.append(str(path))
    if any("," in each for each in paths):
        raise WiringError(f"Gemini CLI cannot be given a policy whose path has a comma: {paths}")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return Launch(
        Plan.of([Change.to(path, policy)]),
        [*arguments[:end], *(f"--policy={each}" for each in paths), *arguments[end:]],
        {**site.env, **places.variables},  # Once set, a project's `.env` cannot point them at other settings.
    )


def reasons_hook_is_off(site: Site, places: Locations, arguments: Sequence[str] = ()) -> Iterator[str]:
    """A setting counts even where another file overrides it, or the folder is not trusted."""
    if installer.install(site).changes:
        yield "the extension is missing or out of date. Run `autopolicy install gemini`."
    if option(arguments, "--acp", "--experimental-acp"):
        yield "Gemini CLI runs no tool hooks under --acp."
    if option(arguments, "-w", "--worktree"):
        yield "a new work tree's settings cannot be checked. Create it first, and launch from there."
    if (chosen := option(arguments, "-e", "--extensions")) and EXTENSION not in listed(chosen):
        yield f"--extensions leaves out {EXTENSION}."
    for path in places.settings_files:
        yield from (f"{path} sets {setting}." for setting in switches(JsonFile(Path(path))))
    if is_disabled(places):
        yield f"the extension is disabled here. Run `gemini extensions enable {EXTENSION}`."


def switches(settings: JsonFile) -> Iterator[str]:
    for keys in (["hooksConfig", "enabled"], ["admin", "extensions", "enabled"]):
        parents = [keys[:depth] for depth in range(1, len(keys))]
        if any(settings.has(parent) and not isinstance(settings.get(parent), dict) for parent in parents):
            yield f"{keys[0]} to something other than an object"
        elif settings.has(keys) and settings.get(keys) is not True:
            yield ".".join(keys)
    # The host expands `$NAME` in settings.
    if any(EXTENSION in name or "$" in name for name in strings(settings.get(["hooksConfig", "disabled"]))):
        yield "hooksConfig.disabled"
    if settings.get(["security", "allowedExtensions"]):
        yield "security.allowedExtensions, which keeps local extensions from loading"


def is_disabled(places: Locations) -> bool:
    """The last pattern that matches the folder decides, and a leading `!` disables."""
    overrides = strings(JsonFile(Path(places.enablement)).get([EXTENSION, "overrides"]))
    path = f"/{places.folder.replace(os.sep, '/').strip('/')}/".replace("//", "/")
    for override in reversed(overrides):
        pattern = re.sub(r"(/?)\\\*", r"(\1.*)?", re.escape(override.removeprefix("!")))
        if re.fullmatch(pattern, path):
            return override.startswith("!")
    return False


def _policy(places: Locations) -> bytes:
    """Our rule would outrank the extensions' rules and displace the project's, so their strict ones go before it."""
    others = policy_rules([*places.extension_policies, *places.policy_paths([places.project_settings])])
    strict = [{**rule, "priority": 0} for rule in others if rule.get("decision") in ("deny", "ask_user")]
    rules = [*sorted(strict, key=lambda rule: rule["decision"] != "deny"), _ALLOW]
    return "\n".join("[[rule]]\n" + "".join(f"{pair}\n" for pair in _pairs(rule)) for rule in rules).encode()


def _pairs(table: Json) -> Iterator[str]:
    """A rule's strings, numbers, booleans and arrays are written in TOML as they are in JSON."""
    for key, value in table.items():
        text = f"{{{', '.join(_pairs(value))}}}" if isinstance(value, dict) else json.dumps(value, ensure_ascii=False)
        yield f"{json.dumps(key)} = {text}"
