"""The cloud and infrastructure tools whose verbs alone do not tell what they do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from autopolicy.effects import files, holes, launch, network
from autopolicy.effects.catalog import verbs
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Extent
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes

_AWS_READING = frozenset(
    "describe get list ls head search lookup query scan select filter tail wait validate estimate simulate test check "
    "preview view help".split()
)
_AWS_SECRET = re.compile(
    r"get-(?:secret-value|login(?:-password)?|.*token|.*credentials?(?:-.*)?|password-data|.*access-details)"
    r"|export-credentials|assume-role.*|decrypt|generate-(?:db-auth-token|data-key)|presign"
)
_FILE_VALUE = re.compile(r"fileb?://(.*)", re.DOTALL)
_MIRRORING = (
    "--delete",
    "--delete-removed",
    "--remove",
    "--delete-destination",
    "--delete-unmatched-destination-objects",
)


def aws(process: Process, arguments: Arguments) -> str:
    """Its commands are always `service operation`, so no name can pass for the verb."""
    service, operation, *rest = *arguments.operands, "help", "help"
    rest = rest[:-2]
    leading = arguments.raw[: arguments.raw.index(operation)] if operation in arguments.raw else arguments.raw
    # An unknown option's value could stand in their place.
    is_sure = {*arguments.strange}.isdisjoint([*leading, *(word[:2] for word in leading)])
    sent = [files.read(process, found[1]) for word in arguments.raw if (found := _FILE_VALUE.search(word))]
    if is_sure and service == "s3" and operation in ("cp", "mv", "sync"):
        return _transfer(process, arguments, operation, rest)
    name = operation.removeprefix("batch-").removeprefix("admin-")
    is_hidden = service == "configure" and name == "get" and re.search("secret|token|key", " ".join(rest))
    if (
        is_hidden
        or _AWS_SECRET.fullmatch(name)
        or arguments.has("--with-decryption", "--include-value", "--include-values")
    ):
        return remotes.secret(process, arguments)
    is_query = name.partition("-")[0] in _AWS_READING and not re.match("test-(?:invoke|failover)", name)
    is_query |= name in ("start-query", "start-live-tail") or (rest == ["help"] and not arguments.options)
    is_query |= arguments.is_on("--dry-run") if service == "ec2" else operation == "rm" and arguments.is_on("--dryrun")
    if (service == "configure" and operation == "help") or not (is_sure and is_query):
        sent += [remotes.upload(process, path) for path in _following(arguments.raw, "--body")]
        remotes.request(process, Deed.CHANGE_REMOTE, arguments, *sent)
        return network.DOWNLOADED
    remotes.request(process, Deed.QUERY, arguments, *sent)
    if rest and re.fullmatch("get-(?:object|export|sdk|job-output)|select-object-content", name):
        files.write(process, rest[-1], network.DOWNLOADED)
    return network.DOWNLOADED


def _following(words: Sequence[str], option: str) -> list[str]:
    return [value for name, value in pairwise(words) if name == option]


def _is_remote(process: Process, arguments: Arguments, place: str) -> bool:
    if remotes.is_on_a_drive(process, place):
        return False
    if arguments.name.startswith("mc"):  # Its places start with an alias, which looks like a folder.
        return not place.startswith(("/", ".")) and "/" in place
    return re.match(r"[\w.-]+:|:\w", place) is not None or not holes.is_plain(place[:1])


def transfer(process: Process, arguments: Arguments) -> str:
    return _transfer(process, arguments, arguments.name.rpartition(" ")[2], arguments.operands)


def _transfer(process: Process, arguments: Arguments, verb: str, places: Sequence[str]) -> str:
    """A copy between this machine and an object store, either way."""
    if arguments.is_on("--dryrun", "--dry-run"):
        process.act(Deed.QUERY, remotes.label(arguments))
        return holes.OUTPUT
    *sources, target = places if len(places) > 1 else [*places, "."]
    local = [source for source in sources if not _is_remote(process, arguments, source)]
    sent = [remotes.upload(process, source) for source in local]
    moves, mirrors = verb.startswith(("mv", "move", "bisync")), arguments.has(*_MIRRORING)
    mirrors |= arguments.name in ("rclone sync", "rclone bisync") or (verb == "rsync" and arguments.has("-d"))
    # An unknown option's value among the places leaves it open which is the target.
    is_download = len(places) <= 2 and not local and not _is_remote(process, arguments, target)
    remotes.request(process, Deed.QUERY if is_download and not moves else Deed.CHANGE_REMOTE, arguments, *sent)
    if not _is_remote(process, arguments, target):
        is_tree = verb in ("sync", "rsync", "mirror", "copy", "move") or arguments.has("-r", "-R", "--recursive")
        for source in sources:
            remotes.download(process, source, target, recursive=is_tree, mirrors=mirrors)
        if mirrors:
            files.delete(process.perhaps(), target, Extent.CONTENTS)
    for source in local if moves else ():
        files.delete(process.perhaps(), source, Extent.TREE)
    return ""


def show_objects(process: Process, arguments: Arguments) -> str:
    local = [
        files.read_tree(process, place) for place in arguments.operands if not _is_remote(process, arguments, place)
    ]
    return "".join(local) or network.DOWNLOADED


def remove_objects(process: Process, arguments: Arguments) -> None:
    process.act(Deed.CHANGE_REMOTE, remotes.label(arguments))
    for place in arguments.operands:
        if not _is_remote(process, arguments, place):
            files.delete(process.perhaps(), place, Extent.TREE)


def azure_request(process: Process, arguments: Arguments) -> str:
    url = arguments.value("-u", "--url", "--uri") or ""
    bodies = [files.read(process, text[1:]) if text[:1] == "@" else text for text in arguments.values("-b", "--body")]
    is_query = (arguments.value("-m", "--method") or "get").lower() in ("get", "head")
    remotes.request(process, Deed.QUERY if is_query else Deed.CHANGE_REMOTE, arguments, *bodies)
    if "://" in url and not re.fullmatch(r"management\.azure\.com|graph\.microsoft\.com", network.host_of(url)):
        process.act(Deed.AUTHENTICATE, url)
    return network.DOWNLOADED


def run_locally(process: Process, arguments: Arguments) -> None:
    """A hosting tool's own build or development server."""
    is_remote = arguments.has("--remote", "--live") or arguments.name.startswith(("sst", "serverless dev", "sls dev"))
    process.act(Deed.CHANGE_REMOTE if is_remote else Deed.RUN_PROJECT, remotes.label(arguments))
    scripts = arguments.operands[-1:] if arguments.name.endswith(":exec") else arguments.values("--command")
    for code in scripts:
        launch.run_code(process, "bash", code)


def terraform(process: Process, arguments: Arguments) -> str | None:
    """Its usual output masks sensitive values. Its raw and JSON forms do not."""
    verb, action = arguments.name.rpartition(" ")[2], "".join(arguments.operands[:1])
    options = {name.lstrip("-") for name, _ in arguments.options}
    if verb in ("output", "show") and (options & {"json", "raw", "show-sensitive"} or (verb == "output" and action)):
        return remotes.secret(process, arguments)
    if verb == "state" and action == "pull":
        return remotes.secret(process, arguments)
    is_change = verb in ("state", "workspace") and action not in ("", "list", "show", "select")
    is_change |= bool(options & {"migrate-state", "force-copy"})
    process.act(Deed.CHANGE_REMOTE if is_change else Deed.QUERY, remotes.label(arguments))
    return None


def ansible(process: Process, arguments: Arguments) -> None:
    if arguments.name == "ansible" and arguments.value("-m", "--module-name") in (None, "shell", "command", "raw"):
        for code in arguments.values("-a", "--args"):
            launch.run_code(remotes.machine(process, "".join(arguments.operands[:1])), "bash", code)


def secret_store(process: Process, arguments: Arguments) -> str | None:
    """Whatever such a tool reads is a secret. Only 1Password lists its items without their values."""
    action = "".join(arguments.operands[:1])
    if verbs.any_change([action]) and "/" not in action:
        process.act(Deed.CHANGE_REMOTE, remotes.label(arguments))
    elif not (arguments.name.startswith("op ") and action in ("list", "ls")):
        return remotes.secret(process, arguments)
    return None


def keychain_report(process: Process, arguments: Arguments) -> None:
    if arguments.name.endswith("list-keychains") and arguments.has("-s"):
        process.act(Deed.CHANGE_SYSTEM, arguments.name)
    for path in _following(arguments.raw, "-o"):
        files.write(process, path)


def stack_settings(process: Process, arguments: Arguments) -> str | None:
    """A listing masks the secrets. Asking for one value decrypts it."""
    action = "".join(arguments.operands[:1])
    if action == "get" or arguments.has("--show-secrets"):
        return remotes.secret(process, arguments)
    process.act(Deed.QUERY if action in ("", "list") else Deed.CHANGE_REMOTE, remotes.label(arguments))
    return None
