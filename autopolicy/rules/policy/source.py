"""One policy file, as it was read."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

FORMAT_VERSION = 1

Document: TypeAlias = Mapping[str, Any]  # what `schema.validate` returns: plain data, without the keys that were unset


class PolicyError(ValueError):
    """A mistake in a file. The message names the key and the fix."""


class Scope(Enum):
    SYSTEM = "system"
    USER = "user"
    PROJECT = "project"


class Source(NamedTuple):
    scope: Scope
    path: str
    content: bytes
    document: Document
    trusted: bool = True
    problem: str | None = None
