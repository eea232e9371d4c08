"""This installation of autopolicy: its bytes, its place on PATH, and its server."""

from __future__ import annotations

import base64
import csv
import filecmp
import hashlib
import socket
import sysconfig
import time
from contextlib import chdir, suppress
from importlib import metadata
from pathlib import Path

import psutil

import autopolicy
from autopolicy.doctor.findings import Section
from autopolicy.doctor.scene import Scene
from autopolicy.hosts import relay

PACKAGE = Path(autopolicy.__file__).parent
_MOST_NAMED = 5
_GRACE = 5  # seconds in which a sound server notices an upgrade


def audit(scene: Scene, section: Section) -> None:
    check_record(PACKAGE, section)
    _check_path(scene, section)
    for pid_file in sorted(Path(str(scene.site.home) + relay.RUN_FOLDER).glob("*.pid")):
        with suppress(OSError, ValueError, psutil.Error):  # The server has gone.
            _check_server(scene, pid_file, section)


def check_record(package: Path, section: Section) -> None:
    distribution = next(iter(metadata.distributions(name=package.name, path=[str(package.parent)])), None)
    # Not `distribution.files`, which leaves out those that are missing.
    record = distribution.read_text("RECORD") if distribution else None
    rows = csv.reader((record or "").splitlines())
    recorded = {package.parent / row[0]: row[1] for row in rows if len(row) == 3}
    if distribution is None or package / "__init__.py" not in recorded:
        if (package.parent / "pyproject.toml").exists():
            return section.note("a checkout, with no record to compare")
        return section.find("package-unrecorded", "There is no record of this package's files to compare.", package)
    section.version = distribution.version
    # The scripts, which lie elsewhere, are the installer's work and not the wheel's.
    packaged = {file: digest for file, digest in recorded.items() if digest and ".." not in file.parts}
    changed = [file for file, digest in packaged.items() if not _matches(file, digest)]
    present = (file for file in package.rglob("*") if file.is_file() and file.parent.name != "__pycache__")
    extra = sorted(file for file in present if file not in packaged and file.name != ".DS_Store")
    for id, files, message in (
        ("package-changed", changed, "This file is missing, or differs from the wheel's record."),
        ("package-extra-file", extra, "This file is in the package, but not in the wheel's record."),
    ):
        more = f" So are {len(files) - _MOST_NAMED} more." * (len(files) > _MOST_NAMED)
        for number, file in enumerate(files[:_MOST_NAMED], 1):
            section.find(id, message + more * (number == _MOST_NAMED), file)
    return None if changed else section.note(f"{len(packaged)} files match the wheel's record")


def _matches(file: Path, recorded: str) -> bool:
    algorithm, _, digest = recorded.partition("=")
    try:
        return (
            base64.urlsafe_b64encode(hashlib.new(algorithm, file.read_bytes()).digest()).decode().rstrip("=") == digest
        )
    except (OSError, ValueError):
        return False


def _check_path(scene: Scene, section: Section) -> None:
    first = scene.which("autopolicy")
    if first is None or Path(first).parent.name == "shims":  # A version manager's shim may well lead here.
        return
    folders = (Path(scene.site.python).parent, Path(sysconfig.get_path("scripts")))
    ours = [script for folder in folders if (script := folder / Path(first).name).exists()]
    if not any(filecmp.cmp(first, script, shallow=False) for script in ours):  # On Windows pipx copies a script.
        section.find("path-shadowed", f"The first `autopolicy` on PATH is not the one in {folders[0]}.", first)


def _check_server(scene: Scene, pid_file: Path, section: Section) -> None:
    server = psutil.Process(int(pid_file.read_text()))
    command, fix = server.cmdline(), f"End it with `kill -9 {server.pid}`. The next hook starts a new one."
    if command[-2:] != [str(scene.site.home), "--resident"]:  # The id now belongs to another process.
        return
    if command != scene.site.command("--resident"):
        section.find("server-foreign", f"A server of the installation at {command[0]} is running.", pid_file)
    elif pid_file.stat().st_mtime < _last_change() < time.time() - _GRACE:
        section.find("server-stale", "The server still runs the code from before an upgrade.", pid_file, fix)
    elif not _answers(pid_file):
        section.find("server-stale", "The server does not answer, which slows every call.", pid_file, fix)
    else:
        section.note("the server answers")


def _last_change() -> float:
    return max(file.stat().st_mtime for file in PACKAGE.rglob("*.py"))


def _answers(pid_file: Path) -> bool:
    """A server that works hangs up on an empty request."""
    with socket.socket(socket.AF_UNIX) as connection, chdir(pid_file.parent):  # A socket's path must be short.
        connection.settimeout(2)
        try:
            connection.connect(pid_file.stem)
            connection.sendall(b"\n")
            connection.recv(1)
        except TimeoutError:
            return False
    return True
