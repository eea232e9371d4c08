import pytest

from autopolicy.facts.workspace import find_workspace
from tests.support.project import write_files


@pytest.mark.parametrize(
    ("files", "folder", "expected"),
    [
        (["app/.git/HEAD"], "app/src/deep", "app"),
        (["app/.git/HEAD", "app/module/.git"], "app/module/src", "app/module"),
        (["app/.git/stray"], "app/src", "app/src"),
        ([".git/HEAD"], "app/src", "app/src"),
        (["../.git/HEAD"], "app", "app"),
        ([], "app", "app"),
    ],
)
def test_the_workspace_is_the_nearest_repository_below_home(home, files, folder, expected):
    write_files(home, dict.fromkeys([*files, f"{folder}/file"], ""))
    assert find_workspace(home / folder, str(home)) == str(home / expected)


def test_links_are_resolved_first(home):
    write_files(home, {"app/.git/HEAD": "", "app/src/file": ""})
    (home / "link").symlink_to(home / "app/src")
    assert find_workspace(home / "link", str(home)) == str(home / "app")
    assert find_workspace("/", str(home)) == "/"
