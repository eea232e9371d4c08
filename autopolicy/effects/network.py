"""Requests to other hosts, and what data they carry."""

from __future__ import annotations

import re

from autopolicy.effects import holes
from autopolicy.effects.model import Connect, Deed, Request
from autopolicy.effects.process import Process
from autopolicy.lazy_pattern import lazy_pattern

DOWNLOADED = holes.hole(holes.FOREIGN)

_AUTHORITY = lazy_pattern(r"(?:[a-zA-Z][\w+.-]*:/+)?([^/?#]*)")
_DESTRUCTIVE_WORD = lazy_pattern(
    r"(?<![a-z])(?:delete|destroy|drop|purge|flush|truncate|reset|wipe|erase|remove|clear|shutdown|quit|kill)(?:all|db)?"
    r"(?![a-z])"
)
# The routes of OpenCode's server that type a message as the user, or answer a prompt.
_SPEAKS_AS_USER = lazy_pattern(
    r"/(?:session/ses_\w+/(?:message|prompt_async|command|shell|permissions)|permission/per_\w+|tui/\w+-prompt)\b"
)


def host_of(address: str) -> str:
    """The host in a URL, in `user@host:port`, or in `host:path`."""
    match = _AUTHORITY.match(address.strip())
    authority = match[1] if match else address
    # Clients disagree on where such an authority ends.
    if "\\" in authority or authority.count("@") > 1 or not holes.is_plain(authority.rpartition("@")[0]):
        return holes.UNKNOWN
    host = authority.rpartition("@")[2]
    return (host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]).lower().rstrip(".")


def file_of(url: str) -> str:
    """The path in a `file:` URL."""
    from urllib.parse import unquote

    path = unquote(re.sub(r"(?i)^file:(?://[^/]*)?", "", url))
    return path[1:] if path[2:3] == ":" else path


def sounds_destructive(text: str) -> bool:
    """Whether an action's name holds a word such as delete, in any naming style."""
    return _DESTRUCTIVE_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()) is not None


def connect(process: Process, address: str, *data: str, sends: bool = False, destroys: bool = False) -> str:
    """One request to a URL or host, which also holds `data` (headers, a body). The result is the reply."""
    host, carried = host_of(address), "".join((address, *data))
    carries = holes.taint_of(carried) & holes.FLOWING
    if any(value in carried.replace(address, address.partition(host)[2]) for value in process.trace.sources.disclosed):
        carries |= holes.LOCAL
    if destroys or (sends and sounds_destructive(address)):
        request = Request.DESTROY
    else:
        request = Request.SEND if sends else Request.FETCH
    if sends and (route := _SPEAKS_AS_USER.search(address)):
        process.act(Deed.DISABLE_GUARD, f"POST {route[0]}")
    process.trace.effects.append(Connect(host, process.origin, request, carries))
    return DOWNLOADED
