"""kubectl and helm."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, launch, network
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_SECRET_KIND = re.compile(r"(?:^|[,/=])secrets?(?:$|[,/.?])", re.IGNORECASE)
_GROUP_QUERIES = ("status", "history", "can-i", "whoami", "list", "ls", "search", "info", "update", "up")
_CONFIG_QUERIES = ("view", "current-context", "get-contexts", "get-clusters", "get-users")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _output_format(arguments: Arguments) -> str:
    """Global options may stand before the subcommand."""
    above = arguments.above.values("-o", "--output", "--template") if arguments.above else []
    return [*("wide", *above), *arguments.values("-o", "--output", "--template")][-1]


def get(process: Process, arguments: Arguments) -> str | None:
    """A table of secrets shows only their names."""
    # An unlisted option's value may stand before the kind.
    kinds = [
        *arguments.operands[: 1 + len(arguments.strange)],
        *(word for word in arguments.operands if "/" in word),
        *arguments.values("--raw"),
    ]
    is_secret = any(map(_SECRET_KIND.search, kinds)) or not holes.is_plain("".join(kinds[:1]).partition("/")[0])
    if is_secret and (_output_format(arguments) not in ("wide", "name") or arguments.has("--raw")):
        return remotes.secret(process, arguments)
    remotes.request(process, Deed.QUERY, arguments)
    return None


def get_release(process: Process, arguments: Arguments) -> str | None:
    """A release's values and manifests hold its secrets."""
    return None if arguments.operands[:1] in (["notes"], ["metadata"]) else remotes.secret(process, arguments)


def change(process: Process, arguments: Arguments) -> str | None:
    sources = [text.rpartition("=")[2] for text in arguments.values("--from-file", "--from-env-file")]
    # Putting a secret into the cluster's own store is what these options are for, so it is reviewed, not denied.
    stored = [remotes.upload(process, path) for path in sources]
    for path in arguments.values("-f", "--filename"):
        if "://" in path:
            network.connect(process, path)
        elif path != "-":
            files.read(process, path)
    modes = [value for name, value in arguments.options if name == "--dry-run"]
    is_dry = bool(modes) and modes[-1] in (None, "client", "server", "true")
    # An option that we do not know may have taken `--dry-run` for its value.
    before = [
        earlier for earlier, word in zip(("", *arguments.raw), arguments.raw, strict=False) if word == "--dry-run"
    ]
    if arguments.name.endswith("create") and arguments.operands[:1] == ["token"]:
        return remotes.secret(process, arguments)
    if (
        not is_dry
        or arguments.has("--raw")
        or any(word.startswith("--") and word in arguments.strange for word in before)
    ):
        process.act(Deed.CHANGE_REMOTE, remotes.label(arguments))
        if arguments.name.endswith(" run") and arguments.after_dashes:
            launch.spawn(remotes.machine(process, arguments.operands[0]), arguments.operands[arguments.after_dashes :])
    return holes.derived(*stored, *arguments.raw, process.stdin, taint=holes.LOCAL)


def execute(process: Process, arguments: Arguments) -> str:
    remotes.request(process, Deed.REMOTE_SHELL, arguments, process.stdin)
    pod = arguments.operands[0] if arguments.operands else ""
    start = 1 if arguments.after_dashes is None else arguments.after_dashes
    launch.spawn(remotes.machine(process, pod), arguments.operands[start:])
    return network.DOWNLOADED


def forward(process: Process, arguments: Arguments) -> None:
    if any(address not in _LOOPBACK for text in arguments.values("--address") for address in text.split(",")):
        process.act(Deed.EXPOSE, arguments.name)


def configure(process: Process, arguments: Arguments) -> str | None:
    if arguments.is_on("--raw", "--flatten"):
        return remotes.secret(process, arguments)
    if arguments.operands and arguments.operands[0] not in _CONFIG_QUERIES:
        process.act(Deed.CHANGE_SETTINGS, remotes.label(arguments))
    return None


def group(process: Process, arguments: Arguments) -> None:
    """A subcommand whose own first word is the verb."""
    verb, noun = "".join(arguments.operands[:1]), arguments.name.rpartition(" ")[2]
    is_plugin = noun in ("plugin", "krew")
    if verb in _GROUP_QUERIES and not (is_plugin and verb.startswith("up")):
        process.act(Deed.QUERY, remotes.label(arguments))
    elif is_plugin:
        process.act(Deed.INSTALL_SYSTEM, remotes.label(arguments))
    else:
        process.act(Deed.CHANGE_SETTINGS if noun == "repo" else Deed.CHANGE_REMOTE, remotes.label(arguments))


def render(process: Process, arguments: Arguments) -> None:
    if any(word.startswith(("--enable-exec", "--enable-alpha-plugins", "--helm-command")) for word in arguments.raw):
        process.unknown(Gap.CODE, "the plugins that kustomize runs")
    if not arguments.name.startswith("kustomize"):  # For kubectl's other commands, this option is a format.
        for path in arguments.values("-o", "--output"):
            files.write(process, path)
