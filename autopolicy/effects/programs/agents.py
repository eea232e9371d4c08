"""An agent starting one of the hosts that autopolicy guards."""

from __future__ import annotations

import re
from typing import NamedTuple

from autopolicy.effects import holes
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import CLEARED, Process


class _Host(NamedTuple):
    """The patterns match within the arguments, which are joined with NUL, since a prompt may hold any other text."""

    unguarded: str
    variables: str  # Setting one moves or skips the settings that hold our hook.
    reports: str


_HOSTS = {
    "claude": _Host(
        r"--(?:bare|safe-mode|settings|setting-sources)(?:=[^\0]*)?",
        r"CLAUDE_CONFIG_DIR|CLAUDE_CODE_(?:SIMPLE|SAFE_MODE)",
        r"doctor|auth\0status|(?:mcp|config|plugins?)\0(?:marketplace\0)?(?:list|ls|validate)",
    ),
    "codex": _Host(
        r"--disable[=\0]\w*hooks|--ignore-user-config|features\0disable\0\w*hooks"
        r"|(?:-c[=\0]?|--config[=\0])\s*(?:features(?:\.\w*hooks)?\s*=|hooks\b)[^\0]*",
        r"CODEX_HOME",
        r"help|login\0status|(?:mcp|features)\0list|completion|execpolicy\0check",
    ),
    "gemini": _Host(
        r"-e[^\0 ]*|--extensions(?:=[^\0]*)?|--(?:experimental-)?acp|(?:extensions?|hooks)\0(?:disable|uninstall)",
        r"GEMINI_CLI_(?:HOME|SYSTEM_SETTINGS_PATH|SYSTEM_DEFAULTS_PATH)",
        r"(?:mcp|extensions?|skills)\0list|--list-(?:extensions|sessions)",
    ),
    "opencode": _Host(
        r"--pure",
        r"XDG_CONFIG_HOME|OPENCODE_(?:PURE|CONFIG\w*|TEST_HOME)",
        r"models|stats|(?:mcp|auth|agent|session)\0(?:list|ls)",
    ),
    "dsh": _Host(r"--patch(?:=[^\0]*)?", r"DSH_HOME", r"--dump-config"),
}
_HELP = re.compile(r"(?:[a-z][a-z-]*\0){0,2}(?:--help|-h)|-[vV]|--version")
_SETTINGS = ("mcp", "config", "plugin", "plugins", "extensions", "features", "skills")


def host(process: Process, arguments: Arguments) -> str:
    name, text = arguments.name.partition("-")[0], "\0".join(arguments.raw)
    unguarded, variables, reports = _HOSTS[name]
    if _HELP.fullmatch(text) or re.fullmatch(rf"(?:{reports})(?:\0(?:--json|--verbose|[\w./][^\0 ]*))*", text):
        return holes.OUTPUT
    option = re.search(rf"(?:^|\0)({unguarded})(?:\0|$)", text)
    moved = [variable for variable in process.env if _moves_settings(process, variable, variables)]
    if process.root is None and (option or moved):
        cause = f"{name} {option[1]}".replace("\0", " ") if option else f"{moved[0] or 'env -i'} {name}"
        process.act(Deed.DISABLE_GUARD, cause)
    elif arguments.raw and arguments.raw[0] in _SETTINGS:
        process.act(Deed.CHANGE_SETTINGS, " ".join([name, *arguments.raw[:2]]))
    else:
        process.act(Deed.START_AGENT, name)
    return holes.derived(process.stdin, text, taint=holes.LOCAL | holes.FOREIGN)


def _moves_settings(process: Process, variable: str, pattern: str) -> bool:
    inherited = process.trace.environment
    if variable == CLEARED:
        return any(re.fullmatch(pattern, name) and name not in process.env for name in inherited)
    if variable in ("HOME", "USERPROFILE"):
        return process.env[variable] not in (None, process.trace.facts.home, inherited.get(variable))
    return re.fullmatch(pattern, variable) is not None and process.env[variable] != inherited.get(variable)
