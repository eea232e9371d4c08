"""The machine under audit, and the scratch folders that keep the doctor's own work away from the user's files."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from autopolicy.facts.workspace import find_workspace
from autopolicy.hosts.wiring.plan import Site

SYSTEM_ROOT: Path | None = None  # A test sets this, so that the machine's own managed settings are never read.

_SECONDS = 30
_KEPT = "PATH LANG LC_ALL LC_CTYPE LD_LIBRARY_PATH SYSTEMROOT SYSTEMDRIVE WINDIR PATHEXT COMSPEC".split()
# A version manager's shim finds the real program through one of these, or else through the home folder.
_MANAGERS = {
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "PYENV_ROOT": ".pyenv",
    "PYTHONUSERBASE": ".local",
    "VOLTA_HOME": ".volta",
}


class Scene(NamedTuple):
    site: Site
    folder: Path  # where a host would be started

    @property
    def workspace(self) -> Path:
        return Path(find_workspace(self.folder, str(self.site.home)))

    def project_folders(self) -> list[Path]:
        """From the workspace down to the folder."""
        workspace = self.workspace
        return [each for each in (*reversed(self.folder.parents), self.folder) if each.is_relative_to(workspace)]

    def system(self, path: str) -> Path:
        """A file that an administrator keeps for every user."""
        return Path(path) if SYSTEM_ROOT is None else SYSTEM_ROOT / Path(path).relative_to(Path(path).anchor)

    def which(self, program: str) -> str | None:
        found = shutil.which(program, path=self.site.env.get("PATH", os.defpath))
        return found and os.path.abspath(found)

    @contextmanager
    def scratch(self) -> Iterator[Site]:
        """An empty home, and an environment with none of the user's keys, endpoints or folders."""
        with scratch_folder() as root:
            home, temp = root / "home", root / "tmp"
            home.mkdir()
            temp.mkdir()
            user = self.site
            env = {name: user.env[name] for name in _KEPT if name in user.env}
            for name, usual in _MANAGERS.items():
                if (folder := user.folder(name, usual)).is_dir():
                    env[name] = str(folder)
            env |= dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home))
            env |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temp))
            env["DSH_HOME"] = str(home / ".dsh")  # The wheel's launcher does not start without it.
            env["GEMINI_CLI_NO_RELAUNCH"] = "true"  # It would otherwise start twice, to get more memory.
            yield user._replace(home=home, env=env)

    def run(self, *command: str) -> str | None:
        """What the command prints in a scratch home, or None if it fails."""
        with self.scratch() as site:
            return output_of(command, site.home, site.env)


def output_of(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> str | None:
    try:
        done = subprocess.run(command, cwd=folder, env=env, input=b"", capture_output=True, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else done.stdout.decode(errors="replace")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="harness-doctor-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve()
