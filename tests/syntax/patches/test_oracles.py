"""Every file that real `git apply` or `patch` touches is among our targets."""

import os
import subprocess
import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from autopolicy.syntax.patches import Operation, git_targets, gnu_targets
from tests.support.oracles import program
from tests.support.project import write_files

EXISTING = ["one", "two", "x y", "x", "d/one", "d/two", "d/e/one", "é"]
NAMES = [*EXISTING, "new", "d/new", "n w"]
EDIT, ADD, REMOVE = "@@ -1 +1 @@\n-old\n+new\n", "@@ -0,0 +1 @@\n+old\n", "@@ -1 +0,0 @@\n-old\n"
EPOCH = "\t1970-01-01 00:00:00 +0000"
# {a} and {b} are names with a prefix, {s} and {t} the same without, {A} and {B} what a git header says, {d} a date.
FORMS = [
    "--- {a}{d}\n+++ {b}{d}\n" + EDIT,
    "--- {a}{d}\n+++ {b}{d}\n" + REMOVE,
    "--- {a}{d}\n+++ {b}{d}\n" + ADD,
    "--- /dev/null\n+++ {b}{d}\n" + ADD,
    "--- {a}{d}\n+++ /dev/null\n" + REMOVE,
    "--- {a}{d}\n+++ {b}" + EPOCH + "\n" + REMOVE,
    "diff --git {A} {B}\n--- {a}\n+++ {b}\n" + EDIT,
    "diff --git {A} {B}\n--- {a}\n+++ /dev/null\n" + REMOVE,
    "diff --git {A} {B}\nnew file mode 100644\n--- /dev/null\n+++ {b}\n" + ADD,
    "diff --git {A} {B}\nnew file mode 120000\n--- /dev/null\n+++ {b}\n" + ADD + "\\ No newline at end of file\n",
    "diff --git {A} {B}\nnew file mode 100644\nindex 0000000..e69de29\n",
    "diff --git {A} {B}\ndeleted file mode 100644\n--- {a}\n+++ /dev/null\n" + REMOVE,
    "diff --git {A} {B}\nold mode 100644\nnew mode 100755\n",
    "diff --git {A} {B}\nrename from {s}\nrename to {t}\n",
    "diff --git {A} {B}\nrename old {s}\nrename new {t}\n--- {a}\n+++ {b}\n" + EDIT,
    "diff --git {A} {B}\ncopy from {s}\ncopy to {t}\n",
    "Index: {a}\n1c1\n< old\n---\n> new\n",
    "*** {a}{d}\n--- {b}{d}\n***************\n*** 1 ****\n! old\n--- 1 ----\n! new\n",
    "prose\n",
]


@st.composite
def sections(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    def spell(name):
        return '"' + "".join(f"\\{byte:03o}" for byte in name.encode()) + '"' if is_quoted else name

    is_quoted, (old, new) = pick(False, False, True), pick(("a/", "b/"), ("a/", "b/"), ("", ""), ("a//", "b//"))
    source = pick(*NAMES)
    target = pick(source, pick(*NAMES))
    first, second = pick((source, target), (source, target), (pick(*NAMES),) * 2)
    names = {"a": old + source, "b": new + target, "A": old + first, "B": new + second, "s": source, "t": target}
    date = pick("", "\t", "\t2024-01-02 03:04:05.000000000 +0100", " 2024-01-02 03:04:05 +0100")
    lines = pick(*FORMS).format(d=date, **{key: spell(name) for key, name in names.items()}).split("\n")[:-1]
    if pick(False, False, False, True):
        del lines[draw(st.integers(0, len(lines) - 1))]
    indent, ending = pick("", "", "", "", " "), pick("\n", "\n", "\n", "\n", "\r\n")
    return "".join(indent + line + ending for line in lines)


diffs = st.lists(sections(), min_size=1, max_size=2).map("".join)


def snapshot(root):
    files = [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]
    return {
        str(path.relative_to(root)): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.read_bytes(),
        )
        for path in files
    }


def touched_by(command, text, folder=""):
    """The files that the command changes, and those of them that it removes."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_files(root, {**dict.fromkeys(EXISTING, "old\n"), ".git/HEAD": "ref: refs/heads/main\n"})
        for name in ("objects", "refs"):
            (root / ".git" / name).mkdir()
        before = snapshot(root)
        subprocess.run(
            command, input=text.encode(), cwd=root / folder, env={}, capture_output=True, start_new_session=True
        )
        after = snapshot(root)
    return {name for name in {*before, *after} if before.get(name) != after.get(name)}, before.keys() - after.keys()


def assert_covered(targets, touched, removed, folder=""):
    def place(target, name):
        return os.path.normpath(os.path.join("" if target.from_root else folder, name))

    moved = {place(target, target.source) for target in targets if target.operation is Operation.MOVE}
    assert touched <= moved | {place(target, target.path) for target in targets}
    # A file also goes if an update takes out its last line.
    emptied = [target for target in targets if target.operation is Operation.DELETE or target.removed]
    assert removed <= moved | {place(target, target.path) for target in emptied}


@settings(max_examples=120)
@given(
    diffs,
    st.sampled_from([None, None, 0, 1, 2]),
    st.booleans(),
    st.sampled_from(["", "", "d"]),
    st.sampled_from(["", "", "d"]),
)
def test_git_apply(text, strip, reverse, directory, folder):
    options = [f"-p{strip}"] * (strip is not None) + ["-R"] * reverse + [f"--directory={directory}"] * bool(directory)
    targets = git_targets(text, strip=strip, reverse=reverse, directory=directory, subfolder=folder)
    assert_covered(targets, *touched_by([program("git"), "apply", *options], text, folder), folder)


@settings(max_examples=120)
@given(diffs, st.sampled_from([None, 0, 1, 1, 2]), st.booleans())
def test_gnu_patch(text, strip, reverse):
    options = ["-f", "--no-backup-if-mismatch", "-r-", *[f"-p{strip}"] * (strip is not None), *["-R"] * reverse]
    assert_covered(gnu_targets(text, strip=strip, reverse=reverse), *touched_by([program("patch"), *options], text))


def test_the_oracles_do_touch_files():
    text = "diff --git a/one b/new\nrename from one\nrename to new\n"
    for command in ([program("git"), "apply"], [program("patch"), "-p1"]):
        assert touched_by(command, text) == ({"one", "new"}, {"one"})
