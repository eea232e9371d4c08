"""Raw connections and name look-ups."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, launch, network
from autopolicy.effects.catalog import verbs
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NETWORK_ADDRESS = re.compile(r"(?:tcp|udp|sctp|dccp|openssl|ssl|dtls|socks\w*|proxy)[46]?(?:-\w+)*")


def _talk(process: Process, address: str, data: str) -> str:
    """We do not know the protocol, so a destructive word in what is sent counts as such a request."""
    destroys = network.sounds_destructive(process.trace.sources.reveal(data))
    return network.connect(process, address, data, sends=True, destroys=destroys)


def netcat(process: Process, arguments: Arguments) -> str:
    address, data = arguments.operands[0] if arguments.operands else "", process.stdin
    for code in arguments.values("-e", "--exec", "-c", "--sh-exec"):
        data += _serve(process, code)
    if arguments.has("-l", "--listen"):
        if address not in _LOOPBACK and not arguments.has("-U", "--unixsock"):
            process.act(Deed.EXPOSE, remotes.label(arguments))
            network.connect(process, "whoever connects", data, sends=True)
        return network.DOWNLOADED
    if arguments.has("-U", "--unixsock"):
        return remotes.connect_to_socket(process, address, data)
    for proxy in arguments.values("-x", "--proxy"):
        _talk(process, proxy, data)
    if not address:
        return ""
    return network.connect(process, address) if arguments.has("-z") else _talk(process, address, data)


def _serve(process: Process, code: str) -> str:
    """Run a command whose input is the connection. The result is what it sends."""
    server = process.perhaps().piped(stdin=network.DOWNLOADED)
    launch.run_code(server, "bash", code)
    return server.output()


def socat(process: Process, arguments: Arguments) -> str:
    """Each of two addresses is fed what the other yields. With -u only the second is fed, and with -U the first."""
    addresses = [_address(text) for operand in arguments.operands for text in operand.split("!!")]
    if arguments.has("-U"):
        addresses.reverse()
    one_way = arguments.has("-u", "-U")
    yields = [
        "" if one_way and position else _take(process, kind, place) for position, (kind, place) in enumerate(addresses)
    ]
    for position, (kind, place) in enumerate(addresses):
        data = "".join(yields[:position] + yields[position + 1 :])
        _feed(process, kind, place, data, is_fed=bool(position) or not one_way, options=arguments.raw)
    return ""


def _address(text: str) -> tuple[str, str]:
    kind, colon, place = text.partition(":")
    if text == "-" or (not colon and "/" not in text):
        return text.partition(",")[0].lower().replace("-", "stdio"), ""
    if "/" in kind:
        kind, place = "file", text
    return kind.lower(), re.split(r"(?<!\\),", place)[0]


def _take(process: Process, kind: str, place: str) -> str:
    if kind in ("stdio", "stdin"):
        return process.stdin
    if kind in ("file", "open", "gopen"):
        return files.read(process, place)
    if kind in ("exec", "system", "shell"):
        return _serve(process, re.sub(r"\\(.)", r"\1", place).strip("'") or "sh")
    return network.DOWNLOADED


def _feed(process: Process, kind: str, place: str, data: str, *, is_fed: bool, options: Sequence[str]) -> None:
    if kind in ("stdio", "stdout", "stdin"):
        process.print(data)
    elif kind in ("file", "open", "gopen", "create", "creat"):
        if "/autopolicy/" in place:  # A socket can be named as a plain path too.
            remotes.connect_to_socket(process, place, data)
        elif is_fed:
            files.write(process, place, data)
    elif kind in ("exec", "system", "shell"):
        if is_fed and not {"-u", "-U"}.isdisjoint(options):  # Otherwise it has been judged for what it yields.
            _take(process, kind, place)
    elif kind.startswith("unix") and "listen" not in kind:
        remotes.connect_to_socket(process, place, data)
    elif not _NETWORK_ADDRESS.fullmatch(kind):
        process.unknown(Gap.RISKY_PROGRAM, f"socat {kind}")
    elif not re.search(r"-(?:l|listen|recv\w*|server)$", kind):
        _talk(process, place, data)
    elif not any(f"bind={host}" in word for host in _LOOPBACK for word in options):
        process.act(Deed.EXPOSE, f"socat {kind}")
        network.connect(process, "whoever connects", data, sends=True)


def client(process: Process, arguments: Arguments) -> str:
    """A client of some protocol, whose server is among its arguments."""
    addresses = [word for word in arguments.raw if re.fullmatch(r"\w+://.*|[\w.-]+:\d+|localhost", word)]
    data = "".join((*arguments.raw, process.stdin))
    for address in addresses or [holes.UNKNOWN]:
        network.connect(process, address, data, sends=True, destroys=verbs.any_destruction([data.replace("/", " ")]))
    return network.DOWNLOADED


def look_up(process: Process, arguments: Arguments) -> str:
    """A name goes to a name server, so one that is made of local data carries that data out."""
    listed = [remotes.upload(process, path) for path in arguments.values("-f")]
    look_up_names(process, [*arguments.operands, *listed, *arguments.values("-p"), process.stdin])
    return network.DOWNLOADED


def look_up_names(process: Process, words: Sequence[str]) -> None:
    for word in words:
        if (
            not holes.is_plain(word)
            or holes.taint_of(word) & holes.FLOWING
            or ("." in word and not word.startswith("+"))
        ):
            # Asking about a metadata service's address fetches nothing from it.
            network.connect(process, re.sub(r"^(?:169\.254\.|metadata).*", "resolver", word.lstrip("@")), word)
