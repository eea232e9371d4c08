import pytest

from autopolicy.syntax.errors import LimitError
from autopolicy.syntax.patches import git_targets, gnu_targets, holds_ed_script
from tests.support.diffs import create, delete, git_update, link, transfer, update

HUNK = "@@ -1 +1 @@\n-old\n+new\n"


def shown(targets):
    return [str(target) for target in targets]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("prose\n--- rule\n" + git_update("a") + "-- \n2.39\n", ["update a"]),
        (create("a") + delete("b"), ["add a", "delete b"]),
        (transfer("rename", "a", "b") + transfer("copy", "c", "d"), ["move a b", "copy c d"]),
        (transfer("rename", "a b", "c d"), ["move a b c d"]),
        ("diff --git a/a b/b\nrename old a\nrename new b\n", ["move a b"]),
        ("diff --git a/a b/a\nrename from c\nrename to d\n", ["move c d", "move a d", "move c a"]),
        ("diff --git a/a b/a\n" + update("b", to="c"), ["move b c", "move a c", "move b a", "update c", "update a"]),
        ("diff --git a/x y b/x y\nold mode 100644\nnew mode 100755\n", ["mode x y"]),
        ("diff --git a/a b/a\nnew file mode 100644\n", ["add a"]),
        ("diff --git a/a b/a\nindex 1..2 100644\nGIT binary patch\nliteral 1\nIcmZPo000310RR91\n", ["update a"]),
        (link("a", "/etc") + link("b", "c", "120777"), ["link a -> /etc", "link b -> c"]),
        (update("a", to="b"), ["update a", "update b"]),
        ('--- "a/\\156ew"\n+++ "b/\\156\\303\\251"\n' + HUNK, ["update new", "update né"]),
        ("--- a/x y\tnote\n+++ b/x y 2024-01-02 03:04:05.6 +0100\n" + HUNK, ["update x y"]),
        ("--- a/x\n+++ b/x\t1970-01-01 01:00:00.000000000 +0100\n@@ -1 +0,0 @@\n-old\n", ["delete x"]),
        ("diff --git a/a b/a\n--- a/a\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n", ["delete a", "delete dev/null"]),
        ("--- x\n+++ x\n" + HUNK, ["update x"]),
        (update("a", "-- a/b", "++ b/b") + HUNK, ["update a"]),
        ("--- a/a\n+++ b/a\n@@ -1,9 +1,9 @@\n-old\n" + update("b"), ["update a", "update b"]),
        ("\ufeff" + update("a").replace("\n", "\r\n"), ["update a"]),
        ("--- a/x 2024-01-02\r\n+++ b/x 2024-01-02\r\n" + HUNK, ["update x", "update x 2024-01-02"]),
        ("no patch here", []),
    ],
)
def test_git(text, expected):
    assert shown(git_targets(text)) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (update("x/y"), {"strip": 2}, ["update y"]),
        (update("x"), {"strip": 0}, ["update a/x", "update b/x"]),
        (transfer("rename", "x/a", "x/b"), {"strip": 2, "directory": "d/"}, ["move d/a d/b"]),
        (
            create("a") + delete("b") + transfer("rename", "c", "d"),
            {"reverse": True},
            ["delete a", "add b", "move d c"],
        ),
        (update("s/x"), {"subfolder": "s"}, ["update s/x", "update x"]),
        (update("a", "-- a/b", "++ b/b") + HUNK, {"recount": True}, ["update a", "update b"]),
    ],
)
def test_git_options(text, options, expected):
    assert shown(git_targets(text, **options)) == expected


def test_only_git_headers_name_files_from_the_root():
    assert [target.from_root for target in git_targets(git_update("a") + update("b"))] == [True, False]


def test_content():
    assert [target.text for target in git_targets(create("a", "x") + create("b", "y") + "\\ No newline\n")] == [
        "x\n",
        "y",
    ]
    assert git_targets(create("a").replace("+1 @@", "+1,5 @@"))[0].text is None


@pytest.mark.parametrize(
    ("text", "strip", "expected"),
    [
        ("--- d/x\n+++ d/x\n" + HUNK, None, ["update x", "update d/x"]),
        ("".join("\t " + line for line in update("a").splitlines(True)), 1, ["update a"]),
        ("Index: d/a\n1c1\n< old\n---\n> new\n", 0, ["update d/a"]),
        ("*** a\n--- b\n***************\n*** 1 ****\n! old\n--- 1 ----\n! new\n", 0, ["update a", "update b"]),
        ("*** a\n--- /dev/null\n***************\n*** 1 ****\n- old\n--- 0 ----\n", 0, ["delete a"]),
        ("+++ x y\nprose\n" + HUNK, 0, ["update x y", "update x"]),
        (transfer("rename", "a", "a"), 1, ["delete a"]),
        ("- --- a\n" + HUNK, 0, ["update a"]),
    ],
)
def test_gnu(text, strip, expected):
    assert shown(gnu_targets(text, strip=strip)) == expected


def test_ed_scripts():
    assert holds_ed_script("1c\nnew\n.\n")
    assert not holds_ed_script("--- a\n+++ a\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n1c1\n")


def test_a_thousand_files():
    text = "".join(git_update(f"f{number}") for number in range(1000))
    assert shown(git_targets(text)) == shown(gnu_targets(text, strip=1)) == [f"update f{n}" for n in range(1000)]


def test_many_names_for_one_file_give_no_more_targets_than_names():
    text = "diff --git a/a b/a\n" + "".join(f"rename from a{n}\nrename to b{n}\n" for n in range(200))
    assert len(git_targets(text)) <= 402


def test_a_header_with_too_many_splits_is_refused():
    with pytest.raises(LimitError, match="spaces"):
        git_targets("diff --git " + "a " * 1000)
