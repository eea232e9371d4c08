"""After each kind of loss, undo gives back the very tree, index and refs that there were."""

import itertools
import os
import shutil

import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from autopolicy import Engine
from tests.support.undo import forget_unreachable, lose, repository, sh, tree, undo

NAMES = st.sampled_from(
    ["a", "b.txt", "-rf", "two words", "new\nline", "é中", "*", "\udcff", ":(top)", "\x1b[2J", "x" * 250]
)
CONTENTS = st.binary(max_size=40)
FILES = st.tuples(st.just("file"), CONTENTS, st.sampled_from([0o644, 0o755, 0o600, 0o444]))
LINKS = st.tuples(st.just("link"), st.sampled_from(["a", "../kept.txt", "..", "nowhere"]))
TREES = st.recursive(
    st.dictionaries(NAMES, FILES | LINKS, max_size=3),
    lambda inner: st.dictionaries(
        NAMES, FILES | LINKS | st.tuples(st.just("folder"), inner, st.sampled_from([0o755, 0o700])), max_size=4
    ),
    max_leaves=4,
)

FILE_LOSSES = [
    "rm -rf work",
    "rm -rf work/*",
    "find work -mindepth 1 -delete",
    "python3 -c \"import shutil; shutil.rmtree('work')\"",
    "echo new > work/only",
    ": > work/only",
    "cp kept.txt work/only",
    "mv kept.txt work/only",
    "ln -sf kept.txt work/only",
    "rm -r work && echo new > work",
    "rm -r work && ln -s . work",
    "rm work/only && mkdir work/only && touch work/only/new",
]
GIT_LOSSES = [
    "git reset --hard",
    "git reset --hard HEAD~1",
    "git checkout -f main",
    "git checkout -- .",
    "git restore --source=HEAD~1 --staged --worktree work",
    "git clean -fdx",
    "git reset --hard HEAD~1 && git clean -fd",
    "git rm -f work/only",
    "rm -rf work",
    "git stash clear",
    "git branch -D side",
]


def plant(folder, entries):
    folder.mkdir(exist_ok=True)
    for name, (kind, value, *mode) in entries.items():
        path = folder / name
        if os.path.lexists(path):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        if kind == "link":
            path.symlink_to(value)
            continue
        plant(path, value) if kind == "folder" else path.write_bytes(value)
        path.chmod(*mode)


@pytest.fixture
def new_project(home):
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
    numbers = itertools.count()

    def make():
        project = home / f"project{next(numbers)}"
        plant(project, {"kept.txt": ("file", b"kept\n", 0o644)})
        return project, Engine(project).session(project.name)

    return make


@pytest.mark.parametrize("command", FILE_LOSSES)
@settings(max_examples=5, phases=[Phase.generate])
@given(entries=TREES, only=FILES, settle=st.booleans())
def test_files(new_project, command, entries, only, settle):
    project, session = new_project()
    plant(project / "work", {**entries, "only": ("file", only[1] * 60_000 + b"!", only[2] | 0o200)})
    before = tree(project)
    outcome = lose(session, command, settle=settle)
    assert "cannot be undone" not in outcome.reason
    assert tree(project) != before
    undo(project, "--yes" if settle else undo(project).split()[0])
    assert tree(project) == before


@settings(max_examples=3, phases=[Phase.generate])
@given(versions=st.tuples(TREES, TREES, TREES, TREES), settle=st.booleans())
def test_git(new_project, versions, settle):
    project, session = new_project()
    steps = [
        "git init -q -b main && git add -A && git commit -qm first && git switch -qc topic",
        "git add -A && git commit -qm second && git switch -qc side && git commit -q --allow-empty -m side "
        "&& git switch -q topic && echo stashed > kept.txt && git stash -q",
        "git add -A",
        "echo new > untracked",
    ]
    for number, (entries, step) in enumerate(zip(versions, steps, strict=True)):
        plant(project / "work", {**entries, "only": ("file", b"version %d" % number, 0o644)})
        sh(project, step)
    before = tree(project), repository(project)
    for command in GIT_LOSSES:
        note(command)
        outcome = lose(session, command, settle=settle)
        assert "cannot be undone" not in outcome.reason
        assert (tree(project), repository(project)) != before
        forget_unreachable(project)
        undo(project, "--yes" if settle else undo(project).split()[0])
        assert tree(project) == before[0]
        assert repository(project) == before[1]
