"""What the audits of all hosts share. An installer's plan says what the wiring should be."""

from __future__ import annotations

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import ClassVar

from autopolicy.doctor.compatibility import Host
from autopolicy.doctor.findings import Section
from autopolicy.doctor.hosts.layers import Layers, table
from autopolicy.doctor.scene import Scene
from autopolicy.hosts.wiring.plan import Change, Site, WiringError, find_installer

_VERSION = re.compile(r"(?<![\d.])\d{1,9}\.\d{1,9}\.\d{1,9}(?:-?[A-Za-z][\w.-]*)?")


class CannotProbe(Exception):
    """The live probe could not keep its promises here. The message says why."""

    def __init__(self, reason: str, file: Path | None = None) -> None:
        super().__init__(reason)
        self.file = file


class HostAudit(ABC):
    NAME: ClassVar[str]

    def __init__(self, scene: Scene, host: Host) -> None:
        self.scene, self.site, self.host = scene, scene.site, host
        self.section = Section(self.NAME, host.title)
        self.installer = find_installer(self.NAME)
        self.program = scene.which(host.program)
        self.sandboxed = False  # whether the settings say that commands are confined
        try:
            self.is_wired = bool(self.installer.uninstall(self.site).changes)
        except WiringError:
            self.is_wired = True  # It may be, in the file that cannot be read.

    @property
    @abstractmethod
    def wiring_file(self) -> Path: ...

    @abstractmethod
    def check_settings(self) -> None:
        """Finds what switches the wiring off or undercuts it, and whether the sandbox is in force."""

    @abstractmethod
    def check_change(self, change: Change) -> None:
        """Names what is wrong with a file that `install` would change."""

    @abstractmethod
    def carry(self, scratch: Site, workspace: Path) -> dict[str, str]:
        """Copies our wiring, and the settings that switch it off, to a scratch home. Returns variables for the host.

        Nothing else may be copied: a setting can name a key, an endpoint or a program. Raises CannotProbe.
        """

    def examine(self, *, required: bool) -> None:
        """A host that is not `required` may be one that the user chose to leave unguarded."""
        section, title = self.section, self.host.title
        if not self.is_wired:
            id = "wiring-missing" if required else "host-unguarded"
            section.find(id, f"autopolicy is not installed in {title}.", self.wiring_file)
            if not required:
                return
        if self.program:
            self._check_version(self.program)
        else:
            section.find("host-not-found", f"`{self.host.program}` is not on PATH, so its version is unknown.")
        self.check_settings()
        self._check_wiring()

    def is_unsupported(self, version: str) -> bool:
        """For a version that is not listed. Older ones lack what makes the hook fail closed."""
        return numbers(version) < min(numbers(release.version) for release in self.host.releases)

    def layers(self, paths: Iterable[Path], reader: Callable[[Path], object]) -> Layers:
        return Layers.read(paths, reader, self.section)

    def switched_off(self, cause: str, file: Path | None, fix: str = "") -> None:
        self.section.find("hooks-off", f"{cause}, so autopolicy is not run.", file, fix)

    def require_sandbox(self, file: Path | None, consequence: str, *helpers: str) -> None:
        """The settings ask for a sandbox. On Linux it takes a bubblewrap that works, and perhaps `helpers`."""
        cause = ""
        if sys.platform == "linux":
            bwrap = self.scene.which("bwrap")
            if missing := [name for name in ("bwrap", *helpers) if not self.scene.which(name)]:
                cause = f"PATH has no {' or '.join(missing)}"
            elif bwrap and self.scene.run(bwrap, "--unshare-user", "--ro-bind", "/", "/", "/bin/sh", "-c", ":") is None:
                cause = "bwrap cannot make one here"
        if cause:
            self.section.find("sandbox-unavailable", f"The sandbox is on, but {cause}. {consequence}", file)
        else:
            self.sandboxed = True
            self.section.note("sandbox on")

    def refuse_managed(self, managed: Layers, harmless: Collection[str], profile: str) -> None:
        """Managed settings reach a host in any home, and outrank the probe's. `profile` names them on macOS."""
        for content, file in managed:
            for key, value in table(content).items():
                if key not in harmless and not isinstance(value, int):
                    raise CannotProbe(f"the managed setting `{key}` could name a real endpoint or a program", file)
        for file in self.scene.system("/Library/Managed Preferences").rglob(f"{profile}.plist"):
            raise CannotProbe("a device profile could name a real endpoint or a program", file)

    def _check_version(self, program: str) -> None:
        section = self.section
        found = _VERSION.search(self.scene.run(program, "--version") or "")
        if found is None:
            return section.find("version-unknown", f"`{self.host.program} --version` gave no version.", program)
        version = section.version = found[0]
        tested = ", ".join(release.reports or release.version for release in self.host.releases)
        if self.host.release(version):
            section.support = "verified"
            section.note("verified version")
        elif self.is_unsupported(version):
            section.support = "unsupported"
            section.find("version-unsupported", f"{version} is not supported.", program, f"Install one of {tested}.")
        else:
            section.support = "untested"
            section.find("version-untested", f"{version} is not among the tested versions ({tested}).", program)
        return None

    def _check_wiring(self) -> None:
        section = self.section
        try:
            changes = self.installer.install(self.site).changes
        except WiringError as error:
            named = [each.file for each in section.findings if each.id in ("settings-malformed", "hooks-off")]
            if not any(file and file in str(error) for file in named):
                section.find("settings-malformed", str(error), self.wiring_file)
            return
        for change in changes if self.is_wired else ():
            self.check_change(change)
        if section.status != "fault":
            section.note("wired")


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
