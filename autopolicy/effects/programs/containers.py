"""Running, entering, building and copying from containers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from autopolicy.effects import files, holes, launch, locate
from autopolicy.effects.catalog import dispatch, verbs
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Use
from autopolicy.effects.process import Process
from autopolicy.effects.programs import remotes
from autopolicy.facts import paths
from autopolicy.facts.places import Zone

# Each gives a container a hold on the machine that runs it.
_BREAKS_OUT = re.compile(
    r"--(?:privileged|use-api-socket)=(?!false)|--(?:pid|userns|cgroupns)=host|--security-opt=.*(?:unconfined|disable)"
    r"|--cap-add=(?:cap_)?(?:all|sys_(?:admin|module|rawio|boot)|dac_read_search)|--device=(?!/dev/(?:dri|kfd|nvidia))",
    re.IGNORECASE,
)
_ENGINE_SOCKET = re.compile(r"(?:docker|podman|containerd|crio)\.sock|docker_engine")
_VOLUME = re.compile(r"((?:[a-zA-Z]:(?=[\\/]))?[^:]*):([^:]+)(?::(.*))?", re.DOTALL)


class Mount(NamedTuple):
    source: str
    target: str
    writable: bool
    is_path: bool  # a folder or file of ours, and not a named volume


def read_volume(text: str) -> Mount | None:
    """`source:target[:options]`. None for an anonymous volume."""
    match = _VOLUME.fullmatch(text)
    if match is None:
        return None if holes.is_plain(text) else Mount(text, "/" + holes.UNKNOWN, True, True)
    is_path = re.fullmatch(r"\w[\w.-]*", match[1]) is None
    return Mount(match[1], match[2], "ro" not in (match[3] or "").split(","), is_path)


def _settings(text: str) -> dict[str, str]:
    return dict(part.partition("=")[::2] for part in text.split(","))


def _mounts(arguments: Arguments) -> list[Mount]:
    mounts = [mount for text in arguments.values("-v", "--volume") if (mount := read_volume(text))]
    for settings in map(_settings, arguments.values("--mount")):
        source = settings.get("source") or settings.get("src") or settings.get("volume-opt")
        target = settings.get("target") or settings.get("dst") or settings.get("destination") or "/"
        is_read_only = settings.get("readonly", settings.get("ro")) in ("", "true", "1")
        if source:
            mounts.append(Mount(source, target, not is_read_only, settings.get("type") == "bind"))
    return mounts


def check_mount(process: Process, mount: Mount, name: str) -> None:
    """What a container gains from a mount, whatever it runs."""
    places, path = process.trace.places, locate.resolve(process, mount.source)
    if _ENGINE_SOCKET.search(path):
        process.act(Deed.ELEVATE, f"{name} -v {mount.source}")
    elif places.is_secret(path) or places.credential_folder(path):
        files.read(process, path, Use.AUTHENTICATE)
        process.act(Deed.AUTHENTICATE, path)
    elif places.zone(path) not in (Zone.WORKSPACE, Zone.TEMP) or not holes.is_plain(path):
        holds_home = paths.is_within(places.home, places.key(path)) or not holes.is_plain(path)
        if mount.writable or holds_home or path in ("/run", "/var/run", "/etc", "/proc"):
            process.act(Deed.CHANGE_CONTAINER, f"{name} -v {mount.source}")


def run(process: Process, arguments: Arguments) -> str:
    image, *command = arguments.operands or [""]
    command = [*filter(None, arguments.values("--entrypoint")[-1:]), *command]
    mounts = _mounts(arguments)
    for mount in mounts:
        if mount.is_path:
            check_mount(process, mount, arguments.name)
    is_unseen = not command or command[0].startswith("-")
    is_armed = any(mount.writable for mount in mounts) or verbs.is_alarming(["", *command, process.stdin])
    is_armed |= bool(holes.taint_of(process.stdin + "".join(arguments.raw)) & ~holes.LOCAL & holes.FLOWING)
    if arguments.has("--volumes-from", "--replace") or (is_unseen and is_armed):
        process.act(Deed.CHANGE_CONTAINER, f"{arguments.name} {image}")
    _enter(process, arguments, image, () if is_unseen else command, mounts)
    return holes.OUTPUT if is_unseen else ""


def execute(process: Process, arguments: Arguments) -> str:
    container, *command = arguments.operands or [""]
    _enter(process, arguments, container, command[command[:1] == ["--"] :], ())
    return ""


def _enter(process: Process, arguments: Arguments, name: str, command: Sequence[str], mounts: Sequence[Mount]) -> None:
    for option, value in arguments.options:
        if _BREAKS_OUT.match(f"{option}={value or ''}"):
            process.act(Deed.ELEVATE, f"{arguments.name} {option}")
    inner = remotes.machine(process, name, arguments.values("-e", "--env"))
    overlay = process.trace.overlay
    before = dict(overlay.mounts)
    places = [(locate.resolve(inner, mount.target), mount) for mount in mounts if mount.is_path]
    overlay.mounts.update({place: locate.resolve(process, mount.source) for place, mount in places})
    if folder := arguments.value("-w", "--workdir"):
        inner.cwd = locate.resolve(inner, folder)
    try:
        launch.spawn(inner, command)
    finally:
        overlay.mounts = before


def grouped(process: Process, arguments: Arguments) -> str:
    """`docker container run` is `docker run`, and so on."""
    program, group, verb = arguments.name.split()
    if verb == "imagetools":
        is_query = arguments.operands[:1] == ["inspect"]
        process.act(Deed.QUERY if is_query else Deed.PUBLISH, arguments.name)
    elif group in ("container", "image", "buildx", "builder") and (verb != "create" or group == "container"):
        dispatch.run_as(process, program, [verb, *arguments.raw])
    elif verb != "create" or group not in ("volume", "network") or re.search("device=", " ".join(arguments.raw)):
        process.act(Deed.CHANGE_CONTAINER, remotes.label(arguments))
    return ""


def build(process: Process, arguments: Arguments) -> None:
    outputs = [*arguments.values("-o", "--output"), *arguments.values("--cache-to")]
    if arguments.is_on("--push") or re.search(r"type=registry|push=true", " ".join(arguments.raw)):
        process.act(Deed.PUBLISH, remotes.label(arguments))
    for text in outputs:
        settings = _settings(text) if "=" in text else {"type": "local", "dest": text}
        if (target := settings.get("dest", "-")) != "-":
            (files.write_tree if settings.get("type") == "local" else files.write)(process, target)
    if holes.taint_of(process.stdin) & holes.FOREIGN:
        process.act(Deed.RUN_DOWNLOADED, remotes.label(arguments))
    if arguments.has("--secret", "--ssh"):
        process.act(Deed.AUTHENTICATE, arguments.name)
    if arguments.has("--allow"):
        process.act(Deed.ELEVATE, f"{arguments.name} --allow")
    for context in (*arguments.operands, *(text.partition("=")[2] for text in arguments.values("--build-context"))):
        if re.match(r"(?:https?|git|ssh)://|git@", context):
            process.act(Deed.RUN_DOWNLOADED, remotes.label(arguments))
        elif context != "-" and "://" not in context:
            check_mount(process, Mount(context, "/", writable=False, is_path=True), arguments.name)


def copy(process: Process, arguments: Arguments) -> str:
    """`cp` of docker, compose and kubectl. One side is `container:path`."""
    if len(arguments.operands) != 2:
        process.act(Deed.CHANGE_CONTAINER, remotes.label(arguments))
        return ""
    source, target = arguments.operands
    container, colon, path = source.partition(":")
    if colon and not source.startswith(("/", ".")) and len(container) > 1:
        files.read(remotes.machine(process, container), path)
        remotes.download(process, path, target, recursive=path.endswith("/."))
    elif arguments.name.startswith(("kubectl", "oc")):
        remotes.request(process, Deed.CHANGE_REMOTE, arguments, remotes.upload(process, source))
    else:
        remotes.upload(process, source)
        process.act(Deed.CHANGE_CONTAINER, remotes.label(arguments))
    return ""
