"""The settings sections. A new one is a class here, a model in `schema.Document` and a line in `Policy.__init__`."""

from typing import Literal, NamedTuple


class Reviewer(NamedTuple):
    protocol: Literal["openai", "anthropic"]
    url: str
    model: str
    key_variable: str | None = None  # a local server needs no key
    timeout_seconds: float = 20.0


class Guidance(NamedTuple):
    nudge_interrupts: Literal["auto", "always", "never"] = "auto"
    max_sleep_seconds: float | None = None
    encoding_denials: bool = True
    encoding_hints: bool = True
    windows_skills: bool = True


class Undo(NamedTuple):
    max_copy_megabytes: float = 256
    max_total_megabytes: float = 2048
    max_age_days: float = 14
