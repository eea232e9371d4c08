"""Where Gemini CLI keeps its settings and policies, and its command line."""

from __future__ import annotations

import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from autopolicy.hosts.adapter import Json
from autopolicy.hosts.host_files import files_in, read_json, read_text, strings
from autopolicy.hosts.transcripts import dig

EXTENSION = "autopolicy"
_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": "C:/ProgramData/gemini-cli"}
SYSTEM_FOLDER = _SYSTEM.get(sys.platform, "/etc/gemini-cli")


class Locations(NamedTuple):
    """For a run in `folder`. The first three are the values of the variables that move the host's files."""

    home: str
    system_settings: str
    system_defaults: str
    folder: str

    @classmethod
    def find(cls, home: str, env: Mapping[str, str], folder: str) -> Locations:
        system = env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{SYSTEM_FOLDER}/settings.json"
        defaults = env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or f"{os.path.dirname(system)}/system-defaults.json"
        return cls(env.get("GEMINI_CLI_HOME") or home, system, defaults, folder)

    @property
    def variables(self) -> dict[str, str]:
        names = ("GEMINI_CLI_HOME", "GEMINI_CLI_SYSTEM_SETTINGS_PATH", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH")
        return dict(zip(names, self[:3], strict=True))

    @property
    def user_folder(self) -> str:
        return os.path.join(self.home, ".gemini")

    @property
    def user_settings(self) -> str:
        return os.path.join(self.user_folder, "settings.json")

    @property
    def project_settings(self) -> str:
        return os.path.join(self.folder, ".gemini", "settings.json")

    @property
    def settings_files(self) -> list[str]:
        return [self.system_defaults, self.user_settings, self.project_settings, self.system_settings]

    @property
    def enablement(self) -> str:
        return os.path.join(self.user_folder, "extensions", "extension-enablement.json")

    @property
    def extension_policies(self) -> list[str]:
        return [os.path.join(each, "policies") for each in files_in(os.path.join(self.user_folder, "extensions"))]

    def policy_paths(self, settings_files: Sequence[str], key: str = "policyPaths") -> list[str]:
        """Raises ValueError for a malformed file."""
        paths = [path for file in settings_files for path in strings(dig(read_json(file), key))]
        return [self.resolve(path) for path in dict.fromkeys(paths)]

    def resolve(self, path: str) -> str:
        return os.path.join(self.folder, self.home + path[1:] if path[:2] in ("~", "~/") else path)


def policy_rules(paths: Sequence[str]) -> list[Json]:
    """The rules in these files and folders. Raises ValueError for a malformed file."""
    rules: list[Json] = []
    for file in (file for path in paths for file in (files_in(path, ".toml") or [path])):
        try:
            found = tomllib.loads(read_text(file)).get("rule")
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"{file} is not valid TOML: {error}") from None
        rules += [rule for rule in found if isinstance(rule, dict)] if isinstance(found, list) else []
    return rules


def option(arguments: Sequence[str], *names: str) -> list[str]:
    """The values of an option, in each spelling that the host's parser takes. A switch has the word after it."""
    spellings = {name.replace("-", "").lower() for name in names if name.startswith("--")}
    letters = {name[1] for name in names if len(name) == 2}
    values = []
    for index, argument in enumerate(arguments):
        name, equals, value = argument.partition("=")
        if argument == "--":
            break
        if not name.startswith("-"):
            continue
        bundle = "".join(takewhile(str.isalpha, name[1:]))
        if name.replace("-", "").lower() in spellings | letters or (bundle == name[1:] and name[-1] in letters):
            values.append(value if equals else "".join(arguments[index + 1 : index + 2]))
        elif not letters.isdisjoint(bundle):
            values.append(argument[1 + len(bundle) :])
    return values


def listed(values: Sequence[str]) -> list[str]:
    """The items of an option that takes a comma-separated list."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]
