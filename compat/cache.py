"""Fetch the hosts and the programs that they need, once for all of a user's checkouts."""

from __future__ import annotations

import fcntl
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import click

from autopolicy.doctor.compatibility import Target

ROOT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "autopolicy-matrix"
if ROOT.is_relative_to("/tmp"):  # The hosts' own sandboxes replace that with an empty folder.
    ROOT = Path(f"/var/tmp/autopolicy-matrix-{os.getuid()}")
CONDA_PACKAGES = {"node": "nodejs=24", "npm": "nodejs=24", "bwrap": "bubblewrap", "socat": "socat", "rg": "ripgrep"}
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


class SetupError(click.ClickException):
    """The machine lacks something that the matrix needs."""


def run(*command: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise SetupError(f"`{' '.join(map(str, command))}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cached(name: str, fill: Callable[[Path], object]) -> Path:
    """The cache's folder `name`, filled if no run has finished filling it. A second run waits for the first."""
    ROOT.mkdir(mode=0o700, parents=True, exist_ok=True)
    if sys.platform != "win32" and ROOT.lstat().st_uid != os.getuid():
        raise SetupError(f"{ROOT} belongs to another user. Set XDG_CACHE_HOME to a folder of yours outside /tmp.")
    folder = ROOT / name
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            print(f"Fetching {name} ...", file=sys.stderr, flush=True)
            shutil.rmtree(folder, ignore_errors=True)
            fill(folder)
            (folder / ".complete").touch()
    return folder


def tools() -> dict[str, Path]:
    """Node, bubblewrap and the hosts' helpers: from conda-forge if micromamba is installed, or else the machine's."""
    if sys.platform != "linux":
        raise SetupError("The product test needs Linux, whose namespaces keep the hosts away from your files.")
    path = os.environ.get("PATH", SYSTEM_PATH)
    if micromamba := shutil.which("micromamba"):
        packages = sorted(set(CONDA_PACKAGES.values()))
        create = [micromamba, "create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge", *packages]
        path = str(cached("tools/" + "+".join(packages).replace("=", ""), lambda to: run(*create, "-p", to)) / "bin")
    found = {name: Path(program).resolve() for name in CONDA_PACKAGES if (program := shutil.which(name, path=path))}
    if missing := [name for name in CONDA_PACKAGES if name not in found]:
        raise SetupError(f"Install micromamba, which lets the matrix fetch them, or else these: {', '.join(missing)}")
    return found


def host_program(target: Target, tools: dict[str, Path]) -> Path:
    """The program that starts this exact version."""
    package, version = target.host.package, target.release.version

    def from_pypi(folder: Path) -> None:
        options = ["--quiet", "--no-deps", "--no-cache-dir", "--only-binary=:all:", f"--target={folder}"]
        run(sys.executable, "-m", "pip", "install", *options, f"{package}=={version}")

    def from_npm(folder: Path) -> None:
        environment = {**os.environ, "PATH": f"{tools['node'].parent}:{os.environ.get('PATH', SYSTEM_PATH)}"}
        options = ["--ignore-scripts", "--no-audit", "--no-fund", f"--prefix={folder}"]
        run(tools["npm"], "install", *options, f"{package}@{version}", env=environment)

    folder = cached(f"hosts/{target}", from_pypi if target.host.registry == "pypi" else from_npm)
    processor = "arm64" if platform.machine() == "aarch64" else "x64"
    # The packages' own launchers need an install script, or a Python that has the package on its path.
    inside = {
        "dsh": f"deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-linux-{processor}",
        "claude-code": f"node_modules/@anthropic-ai/claude-code-linux-{processor}/claude",
        "opencode": f"node_modules/opencode-linux-{processor}/bin/opencode",
    }
    return folder / inside.get(target.name, f"node_modules/.bin/{target.host.program}")
