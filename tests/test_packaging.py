"""The package works when it is installed, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

import pytest

from tests.support.oracles import ROOT, program
from tests.support.policies import rule


def run(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that what git ignores is missing here too."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder, git = tmp_path_factory.mktemp("repository"), program("git")
    for name in run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com", "-c", "commit.gpgSign=false"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "--no-verify", "--message=All"]):
        run(git, *arguments, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution, as a release is."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_package_and_no_other_folder(repository, wheel):
    files = {path.relative_to(repository).as_posix() for path in repository.glob("autopolicy/**/*") if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert {"autopolicy/py.typed", "autopolicy/effects/catalog/coreutils.toml"} <= files <= packed
    assert {name.partition("/")[0] for name in packed} == {"autopolicy"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_decides_when_installed(source, request, repository, tmp_path):
    venv, home = tmp_path / "venv", tmp_path / "home"
    python = venv / "bin/python"
    requirement = request.getfixturevalue("wheel") if source == "wheel" else f"git+{repository.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    # Dependencies are borrowed, so that no network is needed. The checkout's own link among them is not followed.
    next(venv.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        "--no-deps",
        requirement,
    )
    run(python, "-m", "pip", "install", "--no-index", "--dry-run", "autopolicy", cwd=tmp_path)

    (home / "app").mkdir(parents=True)
    (home / "app/.autopolicy.toml").write_text(rule("ask", command="sort"))
    away = {"cwd": home / "app", "env": {"HOME": str(home), "PATH": os.environ["PATH"]}}
    assert run(python, "-c", "import autopolicy; print(autopolicy.__file__)", **away).startswith(str(venv))
    verdicts = {"ls | wc -l": "allow", "git push --force": "review", "sort a": "ask", "rm -rf ~": "deny"}
    lines = "".join(json.dumps({"command": command}) + "\n" for command in verdicts)
    answers = run(venv / "bin/autopolicy", "check", "--batch", input=lines, **away).splitlines()
    assert [json.loads(answer)["verdict"] for answer in answers] == list(verdicts.values())
    assert "explain" in run(venv / "bin/autopolicy", "--help", **away)  # This imports every subcommand.
