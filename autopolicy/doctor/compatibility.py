"""compatibility.json: the exact host versions that the product test runs, and what each can and cannot do."""

from __future__ import annotations

from typing import Annotated, Literal, NamedTuple, Self, TypeAlias, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

from autopolicy.hosts.versions import compatibility_file

Capability: TypeAlias = Literal[
    "file-tool",
    "patch-tool",
    "code-mode",
    "subagents",
    "prompt-on-ask",
    "sandbox-request",
    "needless-sandbox-request",
    "plugin",
    "version-check",
    "live-nudge",
    "history",
]
ExactVersion: TypeAlias = Annotated[str, Field(pattern=r"^\d+\.\d+\.\d+(-?(a|b|rc|alpha|beta)\.?\d+)?$")]
Reason: TypeAlias = Annotated[str, Field(min_length=1)]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Release(Record):
    version: ExactVersion  # as the registry spells it
    reports: ExactVersion | None = None  # as the host's `--version` spells it, where that differs
    cannot: dict[Capability, Reason] = {}  # beyond what no release of the host can do


class Host(Record):
    title: str
    program: str
    registry: Literal["npm", "pypi"]
    package: str
    can: tuple[Capability, ...]
    cannot: dict[Capability, Reason]
    releases: Annotated[tuple[Release, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if sorted([*self.can, *self.cannot]) != sorted(get_args(Capability)):
            raise ValueError(f"`can` and `cannot` must together name each of {get_args(Capability)} once")
        if len({release.version for release in self.releases}) != len(self.releases):
            raise ValueError("a version is listed twice")
        return self

    def release(self, version: str) -> Release | None:
        """The listed release with this version, in either spelling."""
        return next((release for release in self.releases if version in (release.version, release.reports)), None)


class Target(NamedTuple):
    """One host at one exact version."""

    name: str
    host: Host
    release: Release

    def __str__(self) -> str:
        return f"{self.name}@{self.release.version}"

    def why_not(self, capability: Capability) -> str | None:
        """Why this version lacks the capability, or None if it has it."""
        return self.release.cannot.get(capability) or self.host.cannot.get(capability)


class Compatibility(Record):
    format: Literal[1]
    hosts: Annotated[dict[str, Host], Field(min_length=1)]

    def targets(self, selector: str = "") -> list[Target]:
        """Every version, or those that `HOST` or `HOST@VERSION` names."""
        every = [Target(name, host, release) for name, host in self.hosts.items() for release in host.releases]
        chosen = [target for target in every if selector in ("", target.name, str(target))]
        if not chosen:
            raise LookupError(f"{selector} is not in compatibility.json, which lists {', '.join(map(str, every))}")
        return chosen


def load() -> Compatibility:
    """The list that this installation ships."""
    return Compatibility.model_validate_json(compatibility_file().read_bytes())
