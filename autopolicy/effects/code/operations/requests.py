"""Requests, connections, and the clients of databases and clouds."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, network
from autopolicy.effects.catalog import verbs
from autopolicy.effects.code import calls, members
from autopolicy.effects.code.calls import Call
from autopolicy.effects.code.operations import storage
from autopolicy.effects.code.values import (
    Items,
    Table,
    Thing,
    Value,
    flattened,
    is_callable,
    known_text,
    text_of,
    unknown_from,
)
from autopolicy.effects.model import Deed

_SAFE_METHODS = ("get", "head", "options")
_METHODS = (*_SAFE_METHODS, "post", "put", "patch", "delete")
_BODIES = ("data", "json", "files", "content", "body", "form", "fields")
_CLIENTS = re.compile(r"\w*(?:[Ss]ession|Client|Manager)|create|extend|build_opener")
_SENDING = re.compile(r"send\w*|write|end|emit|stor\w+|put\w*|exec_command")
_LOSING_SQL = re.compile(
    r"(?i)\b(?:drop\s+(?:table|database|schema)|truncate\s|delete\s+from|update\s+\S+\s+set|alter\s+table)"
)


def _send(call: Call, address: str, method: str, *, has_body: bool = False) -> str:
    if address.lower().startswith("file:"):
        return files.read(call.process, network.file_of(address))
    method = method.lower()
    logins = flattened(call.option("headers"), call.option("auth"))
    data = flattened(call.receiver, *(value for value in call.values if value is not call.option("headers", "auth")))
    sends = has_body or method not in _SAFE_METHODS
    network.connect(call.process, address, data, holes.as_credential(logins), sends=sends, destroys=method == "delete")
    return network.DOWNLOADED


def fetch(call: Call, base: str = "") -> Value:
    """Any of the shapes `get(url)`, `request(method, url)`, `fetch(url, options)` and `urlopen(url, data)`."""
    target, method = call.get(0, "url", "fullurl"), call.verb if call.verb in _METHODS else "get"
    if isinstance(target, Thing) and target.name == "<request>":
        given = [target.members["url"], target.members["data"] or call.get(1, "data")]
        return fetch(Call(call.machine, "", target, given, {"method": target.members["method"]}))
    if ((known_text(call.get(0, "method")) or "").lower() in _METHODS and call.get(1, "url") is not None) or (
        call.verb in ("request", "stream") and call.machine.is_python
    ):
        method, target = call.text(0, "method"), call.get(1, "url")
    elif call.option("method") is not None:
        method = text_of(call.option("method"))
    if isinstance(target, Table):
        target = call.option("url", "hostname", "host") or "localhost"
    address = text_of(target)
    has_body = call.option(*_BODIES) is not None or (call.verb in ("urlopen", "open", "") and call.get(1) is not None)
    address = base + address if base and "://" not in address else address
    reply = _send(call, address, method, has_body=has_body)
    return _connection(address, reply) if call.name.startswith(("http.request", "https.request")) else reply


def prepare(call: Call) -> Value:
    """urllib's `Request`, which does nothing until it is opened."""
    parts: dict[str, Value] = {"url": call.get(0, "url"), "data": call.get(1, "data"), "method": call.option("method")}
    return Thing("<request>", [flattened(*call.values)], None, parts)


def download(call: Call) -> Value:
    path = call.text(1, "filename") or storage.temp_folder(call.machine) + "/download" + holes.NUMBER
    files.write(call.process, path, _send(call, call.text(0, "url"), "get"))
    return Items([path, holes.UNKNOWN])


def http_library(call: Call, base: str = "") -> Value:
    if _CLIENTS.fullmatch(call.verb):
        base = text_of(call.option("base_url", "baseURL", "prefixUrl") or "")
        return Thing("<client>", [flattened(*call.values)], lambda later: http_library(later, base))
    is_direct = call.name.count(".") <= 1 and call.verb in (
        *_METHODS,
        "request",
        "stream",
        "open",
        "send",
        "ws_connect",
    )
    if is_direct or (not call.machine.is_python and "." not in call.name):
        return fetch(call, base)
    return calls.call_unknown(call)


def connect(call: Call) -> Value:
    """A socket, or a client that keeps one open."""
    if call.verb in ("socket", "Socket", "createSocket", "SSHClient") or not call.values:
        return _connection("")
    address = _address_in(call)
    network.connect(call.process, address, sends="HTTP" not in call.verb)
    return _connection(address)


def _address_in(call: Call, position: int = 0) -> str:
    given = call.get(position, "host", "address", "hostname", "url", "uri")
    if isinstance(given, Items):
        return text_of(members.item(call.machine, given, 0))
    if isinstance(given, Table | int):
        second = call.get(position + 1)
        return text_of(call.option("host", "hostname") or (second if isinstance(second, str) else "localhost"))
    return text_of(given)


def _connection(address: str, reply: str = network.DOWNLOADED) -> Thing:
    def on_call(call: Call) -> Value:
        nonlocal address
        calls.lose_sight_of(call.machine, [value for value in call.values if is_callable(value)], reply)
        if call.verb in ("connect", "connect_ex", "sendto"):
            address = _address_in(call, len(call.arguments) - 1 if call.verb == "sendto" else 0)
        if call.verb in ("bind", "listen") and isinstance(call.get(0), Items):
            is_private = _address_in(call) in ("localhost", "127.0.0.1", "::1")
            address = "localhost" if is_private else holes.UNKNOWN
        elif call.verb == "request":
            _send(
                call,
                f"{address}/{call.text(1, 'url')}",
                call.text(0, "method"),
                has_body=call.get(2, "body") is not None,
            )
        elif call.verb.startswith("connect") or (_SENDING.fullmatch(call.verb) and call.values):
            uploaded = files.read_tree(call.process, call.text(0)) if call.verb == "put" else ""
            network.connect(call.process, address or holes.UNKNOWN, flattened(*call.values), uploaded, sends=True)
        return call.receiver if call.verb in ("on", "once", "makefile", "open_sftp", "accept") else reply

    return Thing("<connection>", [reply], on_call)


def cloud_library(call: Call) -> Value:
    """Such clients name their methods after the service's own operations."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", call.verb).lower()
    is_local = (
        words.startswith(("get", "list", "describe", "load", "from", "add_", "set_", "close", "send"))
        or "_api" in words
    )
    if not is_local and verbs.any_change([words]):
        call.process.act(Deed.CHANGE_REMOTE, call.name)
        uploaded = files.read_tree(call.process, call.text(0, "Filename")) if words.startswith("upload_f") else ""
        if holes.taint_of(carried := flattened(*call.values) + uploaded) & holes.SECRET:
            network.connect(call.process, call.name.partition(".")[0], carried, sends=True)
    elif words in ("get_secret_value", "access_secret_version", "get_secret"):
        return holes.hole(holes.CREDENTIAL)
    return calls.call_unknown(call)


def database_library(call: Call) -> Value:
    text = flattened(*call.arguments[:1])
    if call.name in ("sqlalchemy.text", "sqlalchemy.sql.text"):
        return text
    if call.name.startswith(("sqlite3", "sqlalchemy", "better-sqlite3")) and not getattr(
        call.receiver, "is_made", False
    ):
        if call.verb not in ("connect", "create_engine", "better-sqlite3", "Database") or not _holds_data(call, text):
            return Thing("<data>", [unknown_from(*call.values)])
    elif _LOSING_SQL.search(text) or re.match(r"(?:drop|flush(?:all|db)|delete|del$|truncate)", call.verb):
        call.process.act(Deed.CHANGE_DATABASE, call.name)
    return calls.call_unknown(call)


def _holds_data(call: Call, address: str) -> bool:
    """Scripts make and drop databases of their own all day. Only one that was there before has anything to lose."""
    if "://" in address and not address.startswith("sqlite"):
        return True
    path = call.machine.absolute(address.partition(":///")[2] if "://" in address else address)
    return call.process.trace.overlay.disk_kind(path) is not None and not path.endswith(call.machine.cwd)
