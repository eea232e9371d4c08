"""The developer's machine as a scenario sees it: a home, a project, a host, and autopolicy installed."""

from __future__ import annotations

import os
import select
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autopolicy.doctor.compatibility import Capability
from autopolicy.doctor.probe import DRIVERS, Driver, FixtureModel, ProbeError, Stage
from autopolicy.doctor.probe.monitor import PATIENCE
from compat import jail, reviewer
from compat.cache import SYSTEM_PATH
from compat.job import Job


class Machine:
    """Only for use inside the jail."""

    def __init__(self, job: Job, model: FixtureModel) -> None:
        self.target = job.target
        self.home = jail.HOME
        self.workspace = self.home / "project"
        self.reviewer = reviewer.FixtureReviewer()
        self._job = job
        self._autopolicy = str(job.product / "bin/autopolicy")
        self._environment = {**jail.ENVIRONMENT, "PATH": f"{job.folder}/bin:{SYSTEM_PATH}"}
        self._model = model
        launched = job.guarded and self.target.name == "gemini"
        self.host = self._driver(self._autopolicy, "launch", "gemini", "--") if launched else self.plain_host()

    def plain_host(self) -> Driver:
        """The host, started by its own name."""
        return self._driver(str(self._job.folder / "bin" / self.target.host.program))

    def _driver(self, *command: str) -> Driver:
        stage = Stage(command, self.home, self.workspace, self._environment, self._job.folder / "host.log")
        return DRIVERS[self.target.name](stage, self._model)

    def set_up(self) -> None:
        self.write(self.home / ".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n")
        self.write("README.md", "# Sample\n")
        self.run("git", "init", "--initial-branch=main")
        self.commit("README.md")
        self.host.configure()
        release = self.target.release
        reported = self.run(self.target.host.program, "--version")
        if (release.reports or release.version) not in reported.split():
            raise ProbeError(f"The cached host is not {self.target}: it says {reported.strip()!r}.")
        if self._job.guarded:
            self.autopolicy("install", self.target.name, "--yes")
            if self.target.name in reviewer.ENDPOINTS:
                protocol, path = reviewer.ENDPOINTS[self.target.name]
                policy = reviewer.POLICY.format(protocol=protocol, url=self._model.url + path)
                self.write(self.home / ".config/autopolicy/policy.toml", policy)

    def begin_scenario(self) -> None:
        self.host.model.answer_aside = self.reviewer = reviewer.FixtureReviewer()

    def can(self, capability: Capability) -> bool:
        return self.target.why_not(capability) is None

    def write(self, path: str | Path, text: str = "the only copy\n") -> Path:
        """Make a file as the user would, unseen by the agent. A relative path is in the workspace."""
        file = self.workspace / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def commit(self, name: str) -> None:
        self.run("git", "add", name)
        self.run("git", "commit", "--message", f"Add {name}")

    def run(self, *command: str, terminal: int | None = None, status: int = 0) -> str:
        done = subprocess.run(
            command,
            cwd=self.workspace,
            env=self._environment,
            stdin=terminal or subprocess.DEVNULL,
            stdout=terminal or subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            timeout=PATIENCE,
        )
        output = done.stdout or ""
        if done.returncode != status:
            raise ProbeError(f"`{' '.join(command)}` exited with {done.returncode}:\n{output}{done.stderr}")
        return output

    def autopolicy(self, *arguments: str) -> str:
        return self.run(self._autopolicy, *arguments)

    def confirm_in_terminal(self, *arguments: str) -> None:
        """Run one of autopolicy's human-only commands, and answer yes."""
        keyboard, terminal = os.openpty()
        try:
            os.write(keyboard, b"y\n")
            self.run(self._autopolicy, *arguments, terminal=terminal)
        finally:
            os.close(keyboard)
            os.close(terminal)

    def kill_autopolicy(self) -> int:
        """Kill the server, or a plugin's child, and wait until it is gone. Returns how many there were."""
        # The jail has process ids of its own, so this run started every process that is listed.
        killed = 0
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(ProcessLookupError, FileNotFoundError):
                words = (entry / "cmdline").read_text().split("\0")
                if words[0].startswith(str(self._job.product)) and "launch" not in words:
                    _kill(int(entry.name))
                    killed += 1
        return killed

    @contextmanager
    def without(self, part: Path) -> Iterator[None]:
        """Take a part of the installation away, as an uninstall or a deleted environment would."""
        aside = part.with_name(part.name + "-removed")
        part.rename(aside)
        self.kill_autopolicy()
        try:
            yield
        finally:
            aside.rename(part)

    @property
    def product(self) -> Path:
        return self._job.product


def _kill(process_id: int) -> None:
    handle = os.pidfd_open(process_id)
    try:
        signal.pidfd_send_signal(handle, signal.SIGKILL)
        select.select([handle], [], [], PATIENCE)
    finally:
        os.close(handle)
