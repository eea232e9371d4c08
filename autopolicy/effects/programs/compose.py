"""Docker Compose. Starting the project's own services is routine, after a look at what they are handed."""

from __future__ import annotations

import re
from functools import cache

from autopolicy.effects import files, holes, locate
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.catalog.arguments import Arguments, read_arguments
from autopolicy.effects.catalog.entry import Entry, compile_entry
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process
from autopolicy.effects.programs import containers, remotes
from autopolicy.facts import paths

_QUERIES = frozenset("ps ls logs top images port events stats version volumes wait config convert help pull".split())
_STARTING = ("up", "start", "create", "watch", "build", "run")
_DISCARDING = ("-V", "--renew-anon-volumes", "--force-recreate", "--always-recreate-deps", "--remove-orphans")
_FILE_NAMES = [
    f"{stem}{override}.{suffix}"
    for stem in ("compose", "docker-compose")
    for override in ("", ".override")
    for suffix in ("yaml", "yml")
]
_BREAKS_OUT = re.compile(r"""\bprivileged["']?:\s*["']?(?:true|yes)|\bpid["']?:\s*["']?host|SYS_ADMIN""", re.IGNORECASE)
# A volume in its short form, or the source of one in its long form.
_HOST_PATH = re.compile(
    r"""(?:-\s+|[\[,]\s*)["']?((?:[/~]|\.\.|\$\{?HOME)[^\s"':,]*:/[^\s"',\]]*)"""
    r"""|\b(?:source|device):\s*["']?((?:[/~]|\.\.|\$\{?HOME)[^\s"',]*)"""
)


@cache
def _subcommand_options() -> Entry:
    valued = "-e --env -u --user -w --workdir -v --volume -p --publish -l --label -o --output --entrypoint --name"
    return compile_entry({"style": "exact", "options": {f"{valued} --index --pull --cap-add --cap-drop": "text"}})


def standalone(process: Process, arguments: Arguments) -> str:
    dispatch.run_as(process, "docker compose", arguments.raw)
    return ""


def compose(process: Process, arguments: Arguments) -> str | None:
    verb, *words = arguments.operands or ["help"]
    command = Arguments(f"{arguments.name} {verb}", words)
    read_arguments(_subcommand_options(), command, stop_at_operand=verb in ("run", "exec"))
    if verb in _QUERIES or arguments.is_on("--dry-run") or command.is_on("--dry-run", "--help"):
        if command.has("--environment"):
            process.act(Deed.DUMP_ENVIRONMENT, command.name)
        for path in command.values("-o", "--output"):
            files.write(process, path)
        return None
    if verb in _STARTING:
        _look_inside(process, arguments)
    if verb == "run":
        return containers.run(process, command)
    if verb == "exec":
        return containers.execute(process, command)
    if verb == "cp":
        return containers.copy(process, command)
    if verb in ("push", "publish") or command.has("--push"):
        process.act(Deed.PUBLISH, command.name)
    elif verb not in _STARTING or command.has(*_DISCARDING):
        process.act(Deed.CHANGE_CONTAINER, remotes.label(arguments))
    return None


def _look_inside(process: Process, arguments: Arguments) -> None:
    process.act(Deed.RUN_PROJECT, arguments.name)
    named = arguments.values("-f", "--file") or (process.getenv("COMPOSE_FILE") or "").split(":")
    start = process.child()
    start.cwd = locate.resolve(process, arguments.value("--project-directory") or ".")
    for path in [path for path in named if path] or filter(None, (locate.find_upward(start, n) for n in _FILE_NAMES)):
        text = process.trace.sources.reveal(remotes.upload(process, path))
        if "://" in path or holes.taint_of(text) & holes.FOREIGN:
            process.act(Deed.RUN_DOWNLOADED, f"{arguments.name} -f {path}")
        text = re.sub(r"(?m)^\s*#.*", "", text)
        if _BREAKS_OUT.search(text):
            process.act(Deed.ELEVATE, f"{arguments.name} -f {path}")
        folder = process.child()
        folder.cwd = paths.parent(locate.resolve(process, path))
        for short, source in _HOST_PATH.findall(text):
            volume = re.sub(r"^(?:~|\$\{?HOME\}?)", lambda _: process.trace.facts.home, short or f"{source}:/mount")
            if mount := containers.read_volume(volume):
                containers.check_mount(folder, mount, arguments.name)
