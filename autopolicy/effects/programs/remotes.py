"""What the clients of other machines and services have in common."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from autopolicy.effects import environment, files, holes, launch, locate, network
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process
from autopolicy.facts import locations, paths

_COMMAND_OPTIONS = ("-c", "-C", "--command", "--scripts")


def label(arguments: Arguments) -> str:
    return " ".join([arguments.name, *arguments.operands[:3]])


def request(process: Process, deed: Deed, arguments: Arguments, *uploaded: str) -> None:
    """A deed on a service whose address only the program knows. It is sent the arguments, and `uploaded`."""
    process.act(deed, label(arguments))
    carried = "".join((holes.as_credential("".join(arguments.raw)), *uploaded))
    if holes.taint_of(carried) & holes.SECRET:
        network.connect(process, arguments.name.partition(" ")[0], carried, sends=True)


def secret(process: Process, arguments: Arguments) -> str:
    """The output of a program that prints a credential."""
    process.act(Deed.PRINT_SECRET, arguments.name)
    return holes.hole(holes.CREDENTIAL)


def is_on_a_drive(process: Process, operand: str) -> bool:
    """Only on Windows is `c:/x` no path on a machine named `c`."""
    return process.trace.facts.windows and operand[1:2] == ":"


def machine(process: Process, name: str, variables: Sequence[str] = ()) -> Process:
    """A process on the machine or container `name`, with `variables` (`NAME=value`, or a name to pass on)."""
    inner = process.elsewhere(re.sub(r"[^\w.@:-]", "_", holes.without_holes(name)) or "unknown")
    given = {
        variable: value if equals else process.getenv(variable)
        for variable, equals, value in (text.partition("=") for text in variables)
    }
    inner.env = environment.with_variables(inner, given)
    return inner


def download(process: Process, source: str, target: str, *, recursive: bool = False, mirrors: bool = False) -> None:
    """Save the remote `source` as `target`, or inside it. If `mirrors`, whatever else is there goes."""
    name = re.split(r"[/:]", source.rstrip("/"))[-1]
    if target == "-":
        process.print(network.DOWNLOADED)
    elif recursive or mirrors or not name or re.search(r"[*?]", name):
        files.write_tree(process, target, network.DOWNLOADED, replaces=mirrors or _is_below_cwd(process, target))
    elif target.endswith("/") or locate.is_folder(process, target):
        files.write(process, paths.join(target, name), network.DOWNLOADED)
    else:
        files.write(process, target, network.DOWNLOADED)


def _is_below_cwd(process: Process, target: str) -> bool:
    """A tree fetched into a named folder is likely to hold the same files. One fetched into `.` only adds to it."""
    return locate.resolve(process, target) != process.cwd


def upload(process: Process, source: str) -> str:
    return process.stdin if source == "-" else files.read_tree(process, source)


def connect_to_socket(process: Process, text: str, *data: str) -> str:
    """Talk to the service behind a Unix socket. The result is its reply."""
    places, path = process.trace.places, locate.resolve(process, text)
    if paths.is_within(places.key(path), places.key(locations.state_folder(places.facts.home))):
        process.act(Deed.DISABLE_GUARD, f"{process.origin.argv[0]} {path}")
    elif places.in_workspace(path):
        network.connect(process, "localhost", *data, sends=True)
    else:
        process.act(Deed.CHANGE_SERVICE, f"{process.origin.argv[0]} {path}")
    return network.DOWNLOADED


def run_with_secrets(process: Process, arguments: Arguments) -> str:
    """A secret store or a hosting tool runs a command here, with its secrets in the environment."""
    process.act(Deed.AUTHENTICATE, arguments.name)
    for code in arguments.values("--command"):
        launch.run_code(process, "bash", code)
    has_profile = arguments.name.startswith(("aws-vault", "chamber"))
    words = arguments.raw[arguments.raw.index("--") + 1 :] if "--" in arguments.raw else None
    first = arguments.operands[has_profile:][:1]
    launch.spawn(process, words or (arguments.raw[arguments.raw.index(first[0]) :] if first else ()))
    return ""


def run_remotely(process: Process, arguments: Arguments) -> str:
    """A hosting tool's way to run a command on one of its machines."""
    request(process, Deed.REMOTE_SHELL, arguments, process.stdin)
    _look_for_commands(process, arguments, *arguments.operands[:1] * (arguments.name == "heroku run"))
    return network.DOWNLOADED


def run_on_device(process: Process, arguments: Arguments) -> str:
    request(process, Deed.REMOTE_SHELL, arguments, process.stdin)
    _look_for_commands(process, arguments, " ".join(arguments.operands))
    return network.DOWNLOADED


def inspect_change(process: Process, arguments: Arguments) -> None:
    """A change that is known only by its verb may still carry a command or a secret file to another machine."""
    words = {*arguments.operands[:4]}
    if words & {"ssh", "exec", "shell", "run-command"}:
        _look_for_commands(process, arguments)
    if words & {"upload", "upload-batch", "scp", "put"}:
        for before, word in pairwise(arguments.raw[:-1] if "scp" in words else arguments.raw):
            is_sent = before in ("-f", "--file", "-s", "--source") or not before.startswith("-")
            if is_sent and not word.startswith("-") and locate.exists(process, word):
                request(process, Deed.CHANGE_REMOTE, arguments, upload(process, word))


def _look_for_commands(process: Process, arguments: Arguments, *more: str) -> None:
    """The call is reviewed anyway, so a guess that cannot be followed adds nothing."""
    raw = arguments.raw
    codes = [value for option, value in pairwise(raw) if option in _COMMAND_OPTIONS]
    codes += [value for option, _, value in (word.partition("=") for word in raw) if option in _COMMAND_OPTIONS]
    for code in (*codes, *more, " ".join(raw[raw.index("--") + 1 :]) if "--" in raw else ""):
        guess = machine(process, arguments.name.partition(" ")[0])
        guess.lenient = True
        launch.run_code(guess, "bash", code)
