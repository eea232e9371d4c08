import os
import subprocess

import pytest

from autopolicy import ToolCall
from autopolicy.facts.disk import DiskFacts
from autopolicy.facts.interface import NoMemory
from autopolicy.facts.loss import Appraiser
from autopolicy.facts.loss_kinds import Stake
from autopolicy.facts.places import Places
from tests.support.project import write_files


@pytest.fixture
def scratch(tmp_path):
    folder = tmp_path.resolve() / "scratch"
    folder.mkdir()
    return folder


@pytest.fixture
def loss(project):
    return lambda path, memory=None: Appraiser(Places(DiskFacts(), [project.as_posix()]), memory or NoMemory()).loss(
        (project / path).as_posix()
    )


@pytest.mark.parametrize(
    ("path", "stake"),
    [
        ("absent", Stake.ABSENT),
        (".git/absent", Stake.UNSAVED),
        ("README.md", Stake.COMMITTED),
        ("lib", Stake.COMMITTED),
        ("src", Stake.UNSAVED),
        ("notes.txt", Stake.UNSAVED),
        (".env", Stake.UNSAVED),
        ("dist", Stake.REBUILDABLE),
        ("dist/bundle.js", Stake.REBUILDABLE),
        ("node_modules", Stake.REBUILDABLE),
    ],
)
def test_the_sample_repository(loss, path, stake):
    assert loss(path).stake is stake


@pytest.mark.parametrize(
    ("added", "path", "stake"),
    [
        ("build/report.txt", "build", Stake.UNSAVED),  # not ignored
        ("lib/__pycache__/util.pyc", "lib", Stake.COMMITTED),
        ("lib/draft.py", "lib", Stake.UNSAVED),
        ("dist/deep/.env", "dist", Stake.UNSAVED),
        ("node_modules/.env", "node_modules", Stake.UNSAVED),
        ("node_modules/pkg/test/key.pem", "node_modules", Stake.REBUILDABLE),
        (".venv/lib/module.py", ".venv", Stake.REBUILDABLE),
        ("env/settings.py", "env", Stake.UNSAVED),
        ("env/pyvenv.cfg", "env", Stake.REBUILDABLE),
    ],
)
def test_a_folder_takes_the_worst_class_in_it(project, loss, added, path, stake):
    write_files(project, {added: "text"})
    assert loss(path).stake is stake


def test_the_unsaved_files_are_named(project, loss):
    write_files(project, {"lib/draft.py": "", "lib/deep/more.py": ""})
    assert sorted(loss("lib").paths) == [(project / name).as_posix() for name in ("lib/deep/more.py", "lib/draft.py")]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_is_told_to_overlook_is_unsaved(project, git, loss, flag):
    git("update-index", flag, "README.md")
    write_files(project, {"README.md": "changed"})
    assert loss("README.md").stake is Stake.UNSAVED


def test_an_ignore_line_that_is_taken_back_does_not_count(project, loss):
    write_files(project, {".gitignore": "dist/\n!dist/\n"})
    assert loss("dist").stake is Stake.UNSAVED


def test_scratch_and_what_never_is(home, scratch, project, git, loss):
    write_files(scratch, {"plain/a.txt": "", "keys/id_rsa": ""})
    git("clone", "--quiet", str(project), str(scratch / "clone"))
    assert loss(scratch / "plain").stake is Stake.SCRATCH
    assert loss(scratch / "keys").stake is Stake.UNSAVED
    assert loss(scratch / "clone").stake is Stake.COMMITTED
    write_files(scratch, {"clone/draft.py": ""})
    assert loss(scratch / "clone").stake is Stake.UNSAVED
    assert loss(home / ".bashrc").stake is Stake.OUTSIDE
    assert loss(home.parent).stake is Stake.OUTSIDE


def test_a_repository_with_commits_of_its_own_is_no_build_output(project, git, loss):
    git("clone", "--quiet", ".", "dist/site")
    git("-C", "dist/site", "commit", "--allow-empty", "--message=Only here")
    assert loss("dist").stake is Stake.UNSAVED


def test_without_git_nothing_counts_as_committed(loss, monkeypatch, scratch):
    monkeypatch.setenv("PATH", str(scratch))
    assert loss("README.md").stake is Stake.UNSAVED


@pytest.mark.skipif(os.name == "nt", reason="the planted programs are shell commands")
def test_a_repositorys_configuration_cannot_make_git_run_a_program(project, scratch, git, engine):
    canary = scratch / "ran"
    for key in ("core.fsmonitor", "filter.a=b.clean", "diff.external", "core.pager", "diff.x.textconv"):
        git("config", key, f"touch {canary}; cat")
    write_files(project, {".gitattributes": "* filter=a=b diff=x\n", "README.md": "# Simple\n"})
    for command in (
        "rm README.md",
        "git reset --hard main",
        "git diff --name-only | xargs rm",
        "git stash pop; rm lib/*",
    ):
        engine.decide(ToolCall.shell(command))
    assert not canary.exists()
    subprocess.run(["git", "status"], cwd=project, capture_output=True, stdin=subprocess.DEVNULL)
    assert canary.exists()  # The trap was real.
