"""What a host's adapter is given and gives back. Adapters only translate: `flow.py` does the deciding."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import NamedTuple, Protocol, TypeAlias, cast

from autopolicy.hosts import module_name

Json: TypeAlias = Mapping[str, object]

MAX_EVENT_BYTES = 32 * 1024 * 1024


class BadEvent(ValueError):
    """An event that is not what the host documents."""


class UnclearCall(BadEvent):
    """A call that the host might carry out otherwise than it reads. The message says how to make it again."""


class LostMessage(Exception):
    """No folder could be written, so nothing remembers that the user has spoken."""


class Cancelled(Exception):
    """The plugin withdrew the request, or went away."""


class CallbackError(Exception):
    """The plugin answered a callback with an error, or not in time."""


class Request(NamedTuple):
    host: str
    event: Json
    env: Mapping[str, str]  # the host's: it expands commands and holds the reviewer's key, and chooses nothing
    parent_pid: int | None = None  # of the hook's process
    # Plugins only: ask the plugin something, and wait so many seconds. Raises CallbackError or Cancelled.
    callback: Callable[[Json, float], object] | None = None


class Adapter(Protocol):
    """The module `autopolicy.hosts.HOST.adapter`."""

    def answer(self, request: Request) -> Json | None:
        """The host's reply to an event, or None to say nothing. May raise, and may run in many threads at once."""

    def refuse(self, event: Json, reason: str) -> Json | None:
        """The reply when `answer` raised. It stops a tool call but never a prompt; BadEvent if it cannot tell which."""


def find_adapter(host: str) -> Adapter:
    return cast(Adapter, import_module(module_name(host, "adapter")))


def text(fields: Json, key: str) -> str:
    value = fields.get(key)
    if not isinstance(value, str):
        raise BadEvent(f"{key!r} is missing or is not a string")
    return value


def optional_text(fields: Json, key: str) -> str | None:
    """None for a field that is absent, null or empty."""
    return None if fields.get(key) is None else text(fields, key) or None


def table(fields: Json, key: str) -> Json:
    value = fields.get(key)
    if not isinstance(value, dict):
        raise BadEvent(f"{key!r} is missing or is not an object")
    return value
