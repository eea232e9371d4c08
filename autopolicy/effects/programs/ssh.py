"""OpenSSH's clients."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, launch, locate, network
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap, Use
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes
from autopolicy.facts import paths

_LOCAL_COMMANDS = ("proxycommand", "localcommand", "knownhostscommand")
_REMOTE_PATH = re.compile(r"(?:scp|sftp)://([^/]*)/?(.*)|((?:[^/:@]*@)?(?:\[[^]]*]|[^/:]+)):(.*)", re.DOTALL)


def _apply_settings(process: Process, arguments: Arguments) -> list[str]:
    """Judge what `-o` runs here. The result is what it runs on the other machine."""
    remote = []
    for setting in arguments.values("-o"):
        key, value = (*re.split(r"\s*=\s*|\s+", setting.strip(), maxsplit=1), "")[:2]
        if key.lower() in _LOCAL_COMMANDS and value != "none":
            launch.run_configured(process, value)
        elif key.lower() == "remotecommand":
            remote.append(value)
    if arguments.value("-F") not in (None, "/dev/null", "none"):
        process.unknown(Gap.CODE, "an ssh configuration file")
    return remote


def _log_in(process: Process, program: str, destination: str, *data: str) -> Process:
    host = network.host_of(destination)
    process.act(Deed.REMOTE_SHELL, f"{program} {host}")
    network.connect(process, destination, *data, sends=True)
    # Our own machine, by another door, still holds our own files.
    return process.perhaps() if host in ("localhost", "127.0.0.1", "::1") else remotes.machine(process, host)


def ssh(process: Process, arguments: Arguments) -> str:
    destination, *words = arguments.operands or [""]
    if words and words[0].startswith("-") and arguments.after_dashes is None:  # Options may follow the destination too.
        later = dispatch.read_as(process, arguments.name, words)
        arguments.options += later.options
        words = later.operands
    commands = [*_apply_settings(process, arguments), " ".join(words)]
    if not destination or arguments.has("-G", "-V", "-Q"):
        return holes.OUTPUT
    if arguments.has("-R", "-g", "-w"):
        process.act(Deed.EXPOSE, f"{arguments.name} {destination}")
    stdin = "" if arguments.has("-n", "-N") else process.stdin
    remote = _log_in(process, arguments.name, destination, *commands, stdin)
    if remote.root is None:
        remote.cwd = process.trace.facts.home
    for code in [command for command in commands if command] or [stdin]:
        launch.run_code(remote, "bash", code)
    return network.DOWNLOADED


def _split(process: Process, operand: str) -> tuple[str, str]:
    """The machine, which is empty for ours, and the path."""
    match = None if remotes.is_on_a_drive(process, operand) else _REMOTE_PATH.fullmatch(operand)
    return ("", operand) if match is None else (match[1] or match[3] or "", match[2] or match[4] or ".")


def scp(process: Process, arguments: Arguments) -> str:
    _apply_settings(process, arguments)
    *sources, (target_host, target) = [_split(process, operand) for operand in arguments.operands or ["."]]
    for host, path in sources:
        if host:
            files.read(_log_in(process, "scp", host), _from_home(path))
        elif not target_host:
            launch.spawn(process, ["cp", *["-r"] * arguments.has("-r"), "--", path, target])
        if host and not target_host:
            remotes.download(process, path, target, recursive=arguments.has("-r"))
    if target_host:
        contents = [files.read_tree(process, path) for host, path in sources if not host]
        remote, place = _log_in(process, "scp", target_host, *contents), _from_home(target)
        files.write(remote, paths.join(place, holes.NUMBER) if place.endswith(("/", ".")) else place)
    return ""


def _from_home(path: str) -> str:
    return "." + path[1:] if path.startswith("~") else path


def file_session(process: Process, arguments: Arguments) -> str:
    """sftp and its kin, which take commands such as `put FILE` and `!CODE`."""
    _apply_settings(process, arguments)
    scripts = [remotes.upload(process, path) for path in arguments.values("-b", "-f")]
    script = process.trace.sources.reveal("\n".join([process.stdin, *scripts, *arguments.values("-c", "-e")]))
    sent = [script]
    for code in re.findall(r"(?m)^[^\S\n]*-?!(.*)", script):
        launch.run_code(process.perhaps(), "bash", code)
    for words in (line.split() for line in re.split(r"[;\n]", script)):
        if words and words[0].lstrip("-@") in ("put", "mput", "reput"):
            sent += [files.read_tree(process, word.strip("\"'")) for word in _operands(words[1:])[:1]]
    _log_in(process, arguments.name, arguments.operands[0] if arguments.operands else holes.UNKNOWN, *sent)
    return network.DOWNLOADED


def _operands(words: Sequence[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def keygen(process: Process, arguments: Arguments) -> None:
    path = arguments.value("-f")
    if arguments.has("-l", "-F", "-B", "-Q"):
        return
    if arguments.has("-R", "-H"):
        process.act(Deed.CHANGE_SETTINGS, "ssh-keygen -R")
    elif path is None:
        files.write(process, process.trace.facts.home + "/.ssh/id_ed25519")
    elif arguments.has("-y", "-e", "-i", "-L", "-Y"):
        files.read(process, path, Use.AUTHENTICATE)
    elif arguments.has("-p", "-c") and locate.exists(process, path):
        files.edit(process, path)
    else:
        files.write(process, path)
        files.write(process, path + ".pub")
