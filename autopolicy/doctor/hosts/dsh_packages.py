"""dsh is some 300 packages that work only as one release. A wheel has them in its executable, and npm on disk."""

from __future__ import annotations

import json
import mmap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from autopolicy.doctor.findings import Section
from autopolicy.hosts.host_files import read_json, read_text
from autopolicy.hosts.transcripts import dig

_SCOPE = "@deepseek-ai"
_LAUNCHER = f"{_SCOPE}/dsh"
# Every plugin takes its services and classes from these, so even an identical second copy splits the host in two.
_SHARED = {f"{_SCOPE}/{name}" for name in ("cordis", "dsh-agent", "dsh-llm", "dsh-session", "dsh-tools")}
_RUNTIME = "deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-*"


class Package(NamedTuple):
    name: str
    version: str
    file: Path  # its package.json, or the executable that holds it


def check(program: Path, profiles: list[Path], section: Section) -> None:
    source, packages = _host_packages(program)
    if not packages:
        return section.find("dsh-packages-unread", "The packages behind this `dsh` could not be found.", program)
    release = next((each.version for each in packages if each.name == _LAUNCHER), section.version)
    if section.version not in (None, release):
        section.find("version-mismatch", f"dsh reports {section.version}, but its package is {release}.", program)
    seen = {each.file for each in packages}
    graphs = [packages, *([*packages, *_on_disk(profile / "node_modules", set(seen))] for profile in profiles)]
    for graph in graphs:  # A run loads one profile.
        _check_graph(graph, release, section)
    return section.note(f"{len({each.name for each in packages})} packages from {source}")


def _check_graph(packages: list[Package], release: str | None, section: Section) -> None:
    copies = defaultdict(list)
    for package in packages:
        copies[package.name].append(package)
    if strays := [each for each in packages if each.name.startswith(f"{_LAUNCHER}-") and each.version != release]:
        others = f", and {len(strays) - 1} more differ too" * (len(strays) > 1)
        section.find("dsh-mixed-releases", f"dsh is {release}, but {_named(strays[0])}{others}.", strays[0].file)
    if split := [found for name, found in copies.items() if name in _SHARED and len(found) > 1]:
        names = ", ".join(found[0].name for found in split)
        section.find("dsh-not-shared", f"There is more than one copy of {names}.", split[0][-1].file)
    # DeepSeek's own wheel repeats some packages at one version.
    if nested := [found for found in copies.values() if len({each.version for each in found}) > 1]:
        versions = " and ".join(dict.fromkeys(each.version for each in nested[0]))
        others = f", and {len(nested) - 1} more are doubled too" * (len(nested) > 1)
        section.find("dsh-nested-duplicate", f"{nested[0][0].name} is there as {versions}{others}.", nested[0][-1].file)


def _named(package: Package) -> str:
    return f"{package.name} is {package.version}"


def _host_packages(program: Path) -> tuple[str, list[Package]]:
    real = program.resolve()
    # On Windows npm's launcher is a script beside `node_modules`, and elsewhere a link into it.
    for folder in (*real.parents, real.parent / "node_modules", real.parents[1] / "node_modules"):
        if folder.name == "node_modules" and (folder / _LAUNCHER).is_dir():
            return "npm", _npm_packages(folder)
    for executable in (real, *_wheel_executables(real)):
        if packages := _embedded(executable):
            return "a wheel", packages
    return "", []


def _npm_packages(folder: Path) -> list[Package]:
    """A global install keeps all below the launcher, and what lies beside it is another program's."""
    is_global = not (folder / _SCOPE / "dsh-base").exists() and (folder / _LAUNCHER / "node_modules").is_dir()
    seen: set[Path] = set()
    return list(_package_at(folder / _LAUNCHER, seen) if is_global else _on_disk(folder, seen))


def _wheel_executables(script: Path) -> Iterator[Path]:
    """The wheel's `dsh` is a Python script, in the `bin` of an environment or of `pip install --target`."""
    if script.suffix == ".exe" or (
        script.stat().st_size < 4096 and "deepseek_harness_runtime" in read_text(str(script))
    ):
        for packages in ("", "lib/*/site-packages/", "Lib/site-packages/"):
            yield from sorted(script.parents[1].glob(packages + _RUNTIME))


def _on_disk(modules: Path, seen: set[Path]) -> Iterator[Package]:
    for folder in (*sorted(modules.glob("@*/*")), *sorted(modules.glob("[!@.]*"))):
        yield from _package_at(folder, seen)
    for store in sorted(modules.glob(".pnpm/*/node_modules")):
        yield from _on_disk(store, seen)


def _package_at(folder: Path, seen: set[Path]) -> Iterator[Package]:
    """Links to one folder are one copy."""
    file = folder.resolve() / "package.json"
    if file in seen:
        return
    seen.add(file)
    if folder.parent.name == _SCOPE and file.exists():
        try:
            manifest = read_json(str(file))
        except (ValueError, RecursionError):
            manifest = None
        if not dig(manifest, "dsh", "moduleFallback"):  # The host writes these, to lead back to its own copy.
            yield Package(f"{_SCOPE}/{folder.name}", str(dig(manifest, "version") or "unreadable"), file)
    yield from _on_disk(file.with_name("node_modules"), seen)


def _embedded(executable: Path) -> list[Package]:
    """The manifest maps each path to its start and size in the archive."""
    try:
        with executable.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            start, size = _asset(data, b"__pkg_manifest__")
            offsets = json.loads(data[start : start + size])["offsets"]
            archive, _ = _asset(data, b"__pkg_archive__")
            return [
                Package(name, json.loads(data[archive + at : archive + at + length])["version"], executable)
                for path, (at, length) in offsets.items()
                if (name := path.rpartition("node_modules/")[2].removesuffix("/package.json")).startswith(_SCOPE)
                and name.count("/") == 1
            ]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _asset(data: mmap.mmap, name: bytes) -> tuple[int, int]:
    """It is stored as its name, an 8-byte length and its bytes. The name is also in code, where no length follows."""
    position = len(data)
    while (position := data.rfind(name, 0, position)) >= 0:
        start = position + len(name) + 8
        size = int.from_bytes(data[start - 8 : start], "little")
        if start + size <= len(data):
            return start, size
    raise LookupError(name)
