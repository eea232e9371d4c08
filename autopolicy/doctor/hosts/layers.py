"""A host's settings files, from the weakest to the strongest."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from autopolicy.doctor.findings import Section
from autopolicy.hosts.adapter import Json
from autopolicy.hosts.transcripts import dig
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import WiringError
from autopolicy.hosts.wiring.text_file import TextFile


class Setting(NamedTuple):
    value: object = None
    file: Path | None = None  # None for a variable, and for a setting that is absent


class Layers(list[Setting]):
    """Each item is a whole file."""

    @classmethod
    def read(cls, paths: Iterable[Path], reader: Callable[[Path], object], section: Section) -> Layers:
        """A file that cannot be read becomes a finding, and counts as empty."""
        layers = cls()
        for path in dict.fromkeys(paths):
            try:
                layers.append(Setting(reader(path), path))
            except WiringError as error:
                section.find("settings-malformed", str(error), path)
        return layers

    def each(self, *keys: str) -> Iterator[Setting]:
        return (Setting(value, file) for content, file in self if (value := dig(content, *keys)) is not None)

    def effective(self, *keys: str) -> Setting:
        return [Setting(), *self.each(*keys)][-1]


def read_jsonc(path: Path) -> object:
    return JsonFile(path).get([])


def read_toml(path: Path) -> Json:
    try:
        return tomllib.loads(TextFile(path).text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WiringError(f"{path} is not valid TOML: {error}.") from None


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def is_set(variable: object) -> bool:
    return str(variable).strip().lower() in ("1", "true", "yes", "on")
