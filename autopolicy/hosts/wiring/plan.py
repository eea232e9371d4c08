"""An installer reads files and returns a plan; only `apply` writes.

So a dry run is the plan's diff, sound wiring is an empty plan, and a repair is the plan applied.
"""

from __future__ import annotations

import difflib
import os
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from autopolicy import hosts
from autopolicy.atomic import replace_file


class WiringError(Exception):
    """Something that the user must put right. The message names the file and the cause."""


class Site(NamedTuple):
    """The user and the installation of autopolicy that a host is wired to."""

    home: Path
    env: Mapping[str, str]
    python: str = sys.executable
    windows: bool = sys.platform == "win32"

    @classmethod
    def current(cls) -> Site:
        return cls(Path.home(), os.environ)

    def folder(self, variable: str, default: str) -> Path:
        """A host's home, which `variable` may move from `default` in the user's home."""
        return Path(self.env.get(variable) or self.home / default).absolute()

    def command(self, role: str) -> list[str]:
        """The argv of a host's hook, or with the role `--stdio`, of a plugin's child.

        The home folder is an argument because a project can set the variables that a hook inherits.
        """
        return [self.python, "-I", "-S", str(Path(hosts.__file__).with_name("client.py")), str(self.home), role]


class Change(NamedTuple):
    """A file's bytes now and afterwards. None stands for no file."""

    path: Path
    before: bytes | None
    after: bytes | None

    @classmethod
    def to(cls, path: Path, after: bytes | None) -> Change:
        return cls(path, read_bytes(path), after)

    def diff(self) -> str:
        old, new = ((content or b"").decode(errors="replace").splitlines() for content in (self.before, self.after))
        old_name, new_name = (
            os.devnull if content is None else str(self.path) for content in (self.before, self.after)
        )
        return "\n".join(difflib.unified_diff(old, new, old_name, new_name, lineterm=""))


class Plan(NamedTuple):
    changes: tuple[Change, ...]  # applied in this order
    notes: tuple[str, ...] = ()  # what the user must know or do next
    own_folders: tuple[Path, ...] = ()  # removed afterwards if empty, in this order

    @classmethod
    def of(cls, changes: Iterable[Change], notes: Iterable[str] = (), own_folders: Iterable[Path] = ()) -> Plan:
        """Leaves out the changes that change nothing."""
        needed = tuple(change for change in changes if change.before != change.after)
        return cls(needed, tuple(notes), tuple(own_folders))


class Installer(Protocol):
    """The module `autopolicy.hosts.HOST.installer`.

    It may also define `finish(site)`, for a step that only the host can take once the files are written. That returns
    more notes.
    """

    TITLE: str
    UNPROTECTED: Sequence[str]  # what auto mode does not protect on this host in particular, a sentence each

    def install(self, site: Site) -> Plan: ...

    def uninstall(self, site: Site) -> Plan: ...


def find_installer(host: str) -> Installer:
    return cast(Installer, import_module(hosts.module_name(host, "installer")))


def read_bytes(path: Path) -> bytes | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise WiringError(f"{path} is not a regular file.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise WiringError(f"{path} cannot be read: {error.strerror}.") from None


def apply(plan: Plan) -> None:
    """Makes every change or, after a failure, none."""
    done: list[Change] = []
    try:
        for change in plan.changes:
            _make(change)
            done.append(change)
    except BaseException:
        for change in reversed(done):
            with suppress(WiringError):
                _make(Change(change.path, change.after, change.before))
        raise
    for folder in plan.own_folders:
        with suppress(OSError):
            folder.rmdir()


def _make(change: Change) -> None:
    if read_bytes(change.path) != change.before:
        raise WiringError(f"{change.path} was changed by another program just now. Run the command again.")
    try:
        if change.after is None:
            change.path.unlink()
        else:
            replace_file(change.path.resolve(), change.after)  # Through a link: a dotfiles checkout stays linked.
    except OSError as error:
        raise WiringError(f"{change.path} cannot be written: {error.strerror}.") from None
