"""rsync, between folders here and to or from another machine."""

from __future__ import annotations

import re
from collections.abc import Callable

from autopolicy.effects import files, holes, launch, locate, network, transfers
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs import archives, remotes
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_REMOTE = re.compile(r"rsync://([^/]*)/?(.*)|((?:[^/:@]*@)?(?:\[[^]]*]|[^/:]+))::?(.*)", re.DOTALL)
_MAX_COMPARED_FOLDERS = 2_000


def _split(process: Process, operand: str) -> tuple[str, str]:
    """The machine, which is empty for ours, and the path."""
    found = None if remotes.is_on_a_drive(process, operand) else _REMOTE.fullmatch(operand)
    return (found[1] or found[3], re.sub("^~", ".", found[2] or found[4] or "./")) if found else ("", operand)


def _log_in(process: Process, machine: str, *data: str) -> Process:
    host = network.host_of(machine)
    process.act(Deed.REMOTE_SHELL, f"rsync {host}")
    network.connect(process, machine, *data, sends=True)
    return remotes.machine(process, host)


def rsync(process: Process, arguments: Arguments) -> None:
    ends = [_split(process, operand) for operand in arguments.operands]
    for shell in arguments.values("-e", "--rsh"):
        launch.run_configured(process, shell)
    is_trial = arguments.has("-n", "--dry-run", "--list-only") and not arguments.has("--no-dry-run")
    if len(ends) < 2 or is_trial:
        for machine in filter(None, dict(ends)):
            _log_in(process, machine)
        return
    *sources, (target_machine, target) = ends
    sync = _Sync(process, arguments)
    for machine, source in sources:
        if machine:
            sync.download(_log_in(process, machine), source, target)
        elif target_machine:
            sync.upload(source, target_machine, target)
        else:
            sync.copy(source, target, is_one_of_many=len(sources) > 1)
        if not machine and arguments.has("--remove-source-files", "--remove-sent-files"):
            files.delete(process, source, Extent.CONTENTS if locate.is_folder(process, source) else Extent.ENTRY)


class _Sync:
    def __init__(self, process: Process, arguments: Arguments) -> None:
        self._process = process
        self._arguments = arguments
        self._mirrors = any(name.startswith("--del") and name != "--delay-updates" for name, _ in arguments.options)
        # An earlier rule may bring back what a later one excludes.
        self._excluded = (
            [] if arguments.has("--include", "--include-from", "-f", "--filter") else arguments.values("--exclude")
        )
        self._is_excluded = archives.excluder(self._excluded)
        self._folders_left = _MAX_COMPARED_FOLDERS

    def _landing(self, source: str, target: str) -> str:
        """A final slash stands for the folder's contents."""
        name = paths.name(source)
        if self._arguments.has("-R", "--relative"):
            return paths.join(target, source.rpartition("/./")[2].lstrip("/"))
        return target if name in ("", ".", "..") else paths.join(target, holes.HOLE.sub(holes.NUMBER, name))

    def download(self, remote: Process, source: str, target: str) -> None:
        files.read(remote, source)
        is_deep = self._arguments.has("-r", "--recursive", "-a", "--archive")
        if self._mirrors:
            files.delete(self._process, self._landing(source, target), Extent.CONTENTS)
        if is_deep and (source.endswith("/") or "*" in source):
            files.write_tree(self._process, target, network.DOWNLOADED, replaces=True)
        else:
            remotes.download(self._process, source, target)

    def upload(self, source: str, machine: str, target: str) -> None:
        reader = self._process.child()
        if locate.is_folder(reader, source):
            reader.cwd, name = locate.resolve(reader, source), "."
        else:
            name = source
        remote = _log_in(self._process, machine, archives.pack(reader, [name], self._excluded))
        for program in self._arguments.values("--rsync-path"):
            launch.run_code(remote, "bash", program)
        if self._mirrors:
            files.delete(remote, self._landing(source, target), Extent.CONTENTS)

    def copy(self, source: str, target: str, *, is_one_of_many: bool) -> None:
        process, arguments = self._process, self._arguments
        replaces = not arguments.has("--ignore-existing", "-b", "--backup")
        kinds = locate.kinds(process, locate.resolve(process, source))
        if (
            Kind.FOLDER not in kinds
            and not source.endswith(("/", "/."))
            and not (self._mirrors and Kind.FILE not in kinds)
        ):
            for place in transfers.destinations(process, source, target, into_folder=is_one_of_many):
                transfers.copy(process, source, place, replaces=replaces)
            return
        landing = self._landing(source, target)
        if self._mirrors:
            self._delete_extras(source, landing, "")
        if not holes.is_plain(source) or Kind.FOLDER not in kinds:
            files.write_tree(
                process, landing, files.read_tree(process, source), replaces=replaces and not holes.is_plain(source)
            )
        elif self._excluded:
            files.make_folder(process, landing)
            for name in self._names(source, self._is_excluded):
                transfers.copy(
                    process, paths.join(source, name), paths.join(landing, name), recursive=True, replaces=replaces
                )
        else:
            transfers.copy(process, source, landing, recursive=True, replaces=replaces)

    def _names(self, folder: str, is_left_out: Callable[[str], bool]) -> list[str]:
        process = self._process
        names = process.trace.overlay.children(locate.resolve(process, folder), process.view)
        return [name for name in names if not is_left_out(name)]

    def _delete_extras(self, source: str, target: str, relative: str) -> None:
        """Delete what `target` has and `source` may lack."""
        process = self._process
        self._folders_left -= 1
        if not holes.is_plain(locate.resolve(process, target)):
            process.unknown(Gap.DELETE_TARGET, target)
            return
        spares_excluded = bool(self._excluded) and not self._arguments.has("--delete-excluded")
        if self._folders_left < 0 or not (spares_excluded or self._names(source, self._is_excluded)):
            files.delete(process, target, Extent.CONTENTS)
            return
        for name in self._names(target, lambda name: spares_excluded and self._is_excluded(relative + name)):
            ours, theirs = paths.join(source, name), paths.join(target, name)
            kinds = locate.kinds(process, locate.resolve(process, ours, follow=False))
            is_folder = Kind.FOLDER in locate.kinds(process, locate.resolve(process, theirs, follow=False))
            if None in kinds or self._is_excluded(relative + name) or (is_folder and kinds != {Kind.FOLDER}):
                files.delete(process, theirs, Extent.TREE)
            elif is_folder and name != "node_modules":
                self._delete_extras(ours, theirs, f"{relative}{name}/")
