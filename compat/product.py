"""Install the product under test into an environment of its own."""

from __future__ import annotations

import shutil
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

from compat.cache import run

CHECKOUT = Path(__file__).resolve().parents[1]


def build_wheel(folder: Path) -> Path:
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, CHECKOUT)
    (wheel,) = folder.glob("*.whl")
    return wheel


def package_in(environment: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(environment)})) / "autopolicy"


def install_wheel(wheel: Path, environment: Path) -> None:
    venv.create(environment, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--quiet", wheel)


def install_tree(environment: Path) -> None:
    """A copy of the working tree that borrows its dependencies from ours, which takes no network and little time."""
    venv.create(environment, symlinks=True)
    package, python = package_in(environment), environment / "bin/python"
    shutil.copytree(CHECKOUT / "autopolicy", package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(CHECKOUT / "compatibility.json", package)
    (package.parent / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(python, "-c", "import compileall, sys; compileall.compile_dir(sys.argv[1], quiet=2)", package)
    for name, entry in tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["scripts"].items():
        module, function = entry.split(":")
        launcher = environment / "bin" / name
        launcher.write_text(f"#!{python}\nimport sys\nfrom {module} import {function}\nsys.exit({function}())\n")
        launcher.chmod(0o755)
