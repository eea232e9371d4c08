"""Each command here is harmless, and runs in a scratch project."""

import os
import shlex
import sys

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.facts.birth import born_ns
from autopolicy.session import Ending, claims, listings
from tests.support.project import write_files
from tests.support.sessions import next_tick, play

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the commands are for bash")


@pytest.fixture(autouse=True)
def birth_times(project):
    if born_ns(str(project)) is None:
        pytest.skip("this file system keeps no birth times")


def deletes_freely(session, path):
    assert os.path.lexists(f"{session.engine.workspace}/{path}")
    return session.decide(ToolCall.shell(f"rm -r {path}")).verdict is Verdict.ALLOW


def run_program(session, project, script, meanwhile=None):
    """A program whose effects we cannot see runs `script`."""
    next_tick()
    call = ToolCall.shell("some-builder", sandboxed=True)
    assert session.decide(call).verdict is Verdict.ALLOW
    assert os.system(f"cd {shlex.quote(str(project))} && {script}") == 0
    if meanwhile:
        meanwhile()
    session.settle(call)


def write(session, project, path, content, *, really=None, ending=Ending.RAN):
    next_tick()
    call = ToolCall.write(path, content)
    assert session.decide(call).verdict is Verdict.ALLOW
    write_files(project, {path: really or content})
    session.settle(call, ending)


@pytest.mark.parametrize(
    ("commands", "path"),
    [
        (["echo a > new.txt"], "new.txt"),
        (["echo a > new.txt; false"], "new.txt"),
        (["echo a > new.txt", "echo b >> new.txt", "echo c > new.txt", "cat new.txt"], "new.txt"),
        (["mkdir -p a/b && touch a/b/c", "touch a/d"], "a"),
        (["cp -Rp src copy"], "copy"),
        (["echo a > new.txt", "mv new.txt other.txt"], "other.txt"),
        (["mkdir a && touch a/b", "mv a c"], "c"),
    ],
)
def test_what_a_shell_call_names_and_makes_is_its_own(session, commands, path):
    for command in commands:
        play(session, command)
    assert deletes_freely(session, path)


@pytest.mark.parametrize(
    ("commands", "path"),
    [
        (["touch notes.txt"], "notes.txt"),
        (["sed -i.bak s/only/one/ notes.txt"], "notes.txt"),
        (["mv notes.txt new.txt"], "new.txt"),
        (["mkdir new && mv notes.txt new/"], "new"),
        (["mkdir new", "mv notes.txt new/"], "new"),
        (["echo a > new.txt", "mv notes.txt new.txt"], "new.txt"),
        (["ln notes.txt new.txt"], "new.txt"),
        (["echo a > new.txt", "ln new.txt other.txt"], "new.txt"),
    ],
)
def test_old_work_never_becomes_its_own(session, commands, path):
    for command in commands:
        play(session, command)
    assert not deletes_freely(session, path)


@pytest.mark.parametrize(
    "change",
    [
        "echo more >> new/a.txt",
        "echo b > b.txt && touch -r new/a.txt b.txt && mv b.txt new/a.txt",
        "echo mine > new/mine.txt",
        "mv new/a.txt new/b.txt",
        "mv new old && mv src new",
    ],
)
def test_what_someone_else_changes_is_no_longer_its_own(session, project, change):
    write(session, project, "new/a.txt", "a\n")
    assert deletes_freely(session, "new")
    next_tick()
    assert os.system(f"cd {shlex.quote(str(project))} && {change}") == 0
    assert not deletes_freely(session, "new")


def test_a_later_edit_does_not_win_back_a_file_that_someone_else_changed(session, project):
    play(session, "echo a > new.txt")
    (project / "new.txt").write_text("the user's work\n")
    play(session, "echo b >> new.txt")
    assert not deletes_freely(session, "new.txt")


def test_a_change_by_someone_else_during_a_call_is_not_its_own(session, project):
    play(session, "echo a > new.txt")
    run_program(session, project, "true", lambda: (project / "new.txt").write_text("the user's work\n"))
    assert not deletes_freely(session, "new.txt")


@pytest.mark.parametrize(
    "options", [{"really": "someone else's"}, {"ending": Ending.FAILED}, {"ending": Ending.CANCELLED}]
)
def test_a_write_that_did_not_happen_as_asked_claims_nothing(session, project, options):
    write(session, project, "new.txt", "a\n", **options)
    assert not deletes_freely(session, "new.txt")


def test_another_session_does_not_share_made_files(session, engine):
    play(session, "echo a > new.txt")
    assert not deletes_freely(engine.session("two"), "new.txt")


def test_files_that_a_program_makes_are_found(session, project):
    run_program(session, project, "mkdir -p report/deep && touch report/deep/a.txt src/generated.py result.json")
    assert all(deletes_freely(session, path) for path in ("report", "src/generated.py", "result.json"))
    assert not deletes_freely(session, "src")


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("cp notes.txt a && mv a notes.txt", "notes.txt"),
        ("cp -R src a && mv src ../away && mv a src", "src/app.py"),
        ("mv ../outside.txt new.txt && echo more >> new.txt", "new.txt"),
        ("mkdir new && mv ../outside.txt new/", "new"),
        ("cp -p ../outside.txt new.txt", "new.txt"),
        ("cp notes.txt new.txt && mv notes.txt ../away", "new.txt"),
    ],
)
def test_old_work_that_a_program_replaces_or_moves_is_not_claimed(session, project, home, script, path):
    (home / "outside.txt").write_text("old work\n")
    run_program(session, project, script)
    assert not deletes_freely(session, path)


def test_a_file_from_a_stash_is_not_claimed(session, project):
    call = ToolCall.shell("git stash pop; some-builder", sandboxed=True)
    session.decide(call, reviewer=lambda *_: '{"verdict": "allow", "reason": "Asked for."}')
    (project / "stashed.txt").write_text("old work\n")
    session.settle(call)
    assert not deletes_freely(session, "stashed.txt")


def test_a_new_file_is_not_claimed_by_a_call_that_writes_nothing(session, project):
    play(session, "ls", lambda: (project / "new.txt").write_text("the user's work\n"))
    assert not deletes_freely(session, "new.txt")


def test_a_new_file_is_not_claimed_while_a_prompt_was_open(session, project):
    call = ToolCall.shell("some-builder; git push")
    assert session.decide(call).verdict is Verdict.ASK
    (project / "new.txt").write_text("the user's work\n")
    session.settle(call)
    assert not deletes_freely(session, "new.txt")


def test_a_new_file_is_not_claimed_while_another_session_is_at_work(session, engine, project):
    run_program(session, project, "true", lambda: play(engine.session("two"), "echo a > new.txt"))
    assert not deletes_freely(session, "new.txt")


def test_with_no_birth_times_only_named_files_are_claimed(session, project, monkeypatch):
    monkeypatch.setattr(claims, "born_ns", lambda path: None)
    play(session, "echo a > named.txt")
    run_program(session, project, "touch unnamed.txt")
    assert (deletes_freely(session, "named.txt"), deletes_freely(session, "unnamed.txt")) == (True, False)


def test_a_kept_listing_follows_its_folder(session, project, monkeypatch):
    monkeypatch.setattr(listings, "_SETTLED_NS", 0)
    run_program(session, project, "true")
    (project / "mine.txt").write_text("the user's work\n")
    run_program(session, project, "cp mine.txt a && mv a mine.txt && touch new.txt")
    assert (deletes_freely(session, "new.txt"), deletes_freely(session, "mine.txt")) == (True, False)


def test_the_search_is_bounded_and_starts_where_the_call_points(session, engine, project, monkeypatch):
    for number in range(3 * listings.MAX_FOLDERS):
        (project / f"package{number:03}/tests").mkdir(parents=True)
    listed, children = [], engine.facts.children
    monkeypatch.setattr(engine.facts, "children", lambda path: listed.append(path) or children(path))
    call = ToolCall.shell("some-builder --out=package300/tests/out.txt", sandboxed=True)
    session.decide(call)
    (project / "package300/tests/out.txt").touch()
    session.settle(call)
    assert len(listed) <= 2 * listings.MAX_FOLDERS + 10
    assert deletes_freely(session, "package300/tests/out.txt")


def rewrites_freely(session):
    return session.decide(ToolCall.write("notes.txt", "new text\n")).verdict is Verdict.ALLOW


def test_a_file_may_be_rewritten_while_its_content_is_known(session, project):
    assert not rewrites_freely(session)
    play(session, "wc -l notes.txt")
    assert not rewrites_freely(session)
    session.decide(ToolCall.read("notes.txt"))
    session.settle(ToolCall.read("notes.txt"))
    write(session, project, "notes.txt", "second\n")
    assert rewrites_freely(session)
    assert not deletes_freely(session, "notes.txt")
    (project / "notes.txt").write_text("the user's work\n")
    assert not rewrites_freely(session)
