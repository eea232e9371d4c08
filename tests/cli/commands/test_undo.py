import os

import pytest

from autopolicy import Engine, ToolCall, Verdict
from autopolicy.session import Ending
from autopolicy.session.undo.vault import vault_of
from tests.support.project import write_files
from tests.support.undo import copies, forget_unreachable, lose, repository, sh, tree, undo


@pytest.fixture
def session(engine):
    return engine.session("one", host="test")


def test_with_no_copies_nothing_is_made(project, home):
    assert undo(project) == "Nothing to restore.\n"
    assert "no loss to undo" in undo(project, "--yes", status=1)
    assert "no copy 7" in undo(project, 7, status=1)
    assert not (home / ".local").exists()


def test_the_listing_names_the_call_and_the_loss_and_changes_nothing(session, project):
    lose(session, "rm notes.txt")
    lose(session, "git reset --hard && git stash drop")
    before = tree(project)
    lines = [line.strip() for line in undo(project).splitlines()]
    assert lines[0].startswith("2 ") and lines[0].endswith("git reset --hard && git stash drop")
    assert lines[1] == f"in {project}"
    assert lines[2].startswith("stash WIP on topic") and lines[3] == "src/app.py"
    assert lines[4].endswith("rm notes.txt") and lines[6] == "notes.txt"
    assert lines[-1].startswith("`autopolicy undo --yes` restores 2.")
    assert tree(project) == before


def test_the_listing_shows_no_secret_and_no_control_character(session, project):
    token = "ghp_" + "a1B2" * 9
    write_files(project, {f"odd/{token}": "", "odd/\x1b[2J\u202e\udcff": ""})
    lose(session, f"API_TOKEN=hunter2hunter2 rm -r odd .env # \x1b]0;title\x07 {token}")
    for output in (undo(project, "--all"), undo(project, "--yes")):
        assert "odd/\\x1b[2J" in output
        assert output.replace("\n", "").isprintable()
        assert not any(secret in output for secret in (token, "hunter2", "canary"))


def test_yes_goes_back_one_loss_at_a_time(session, project):
    lose(session, "echo second > notes.txt")
    (project / "notes.txt").write_text("third\n")
    lose(session, "rm notes.txt")
    for text in ("third\n", "the only copy\n"):
        undo(project, "--yes")
        assert (project / "notes.txt").read_text() == text
    undo(project, "--yes", status=1)


def test_yes_keeps_to_the_project_that_it_is_run_in(session, project, home):
    write_files(home, {"other/draft.txt": "draft\n"})
    lose(session, "rm notes.txt")
    lose(Engine(home / "other").session("two"), "rm draft.txt")
    undo(project / "src", "--yes")
    assert (project / "notes.txt").exists() and not (home / "other/draft.txt").exists()
    undo(home, "--yes")
    assert (home / "other/draft.txt").exists()


@pytest.mark.parametrize("ending", [None, Ending.CANCELLED, Ending.FAILED])
@pytest.mark.parametrize(
    ("refused", "afterwards"),
    [
        ("rm src/app.py", "true"),
        ("rm src/app.py", "echo edited >> src/app.py"),
        ("echo > src/app.py", "echo edited >> src/app.py"),
        ("git reset --hard", "echo edited >> src/app.py && git commit -qam mine"),
        ("git reset --hard main", "git commit -qa --amend -m mine"),
    ],
)
def test_a_refused_call_is_not_the_latest(session, project, ending, refused, afterwards):
    lose(session, "rm notes.txt")
    call = ToolCall.shell(refused)
    assert session.decide(call).verdict is Verdict.ASK
    if ending:
        session.settle(call, ending)
    sh(project, afterwards)
    text = (project / "src/app.py").read_text()
    assert "Restored 1." in undo(project, "--yes")
    assert (project / "src/app.py").read_text() == text


def test_a_refused_deletion_is_not_blamed_for_a_later_move(session, project):
    session.decide(ToolCall.shell("rm notes.txt"))
    lose(session, "mv notes.txt kept.txt")
    assert "Copy 1 is passed over" in undo(project, "--yes", status=1)


@pytest.mark.parametrize("command", ["rm src/app.py", ": > src/app.py", "git reset --hard"])
def test_a_call_whose_end_was_never_reported_is_known_by_what_it_left(session, project, command):
    lose(session, command, settle=False)
    undo(project, "--yes")
    assert (project / "src/app.py").read_text() == "VERSION = 3\n"


def test_a_background_job_keeps_its_copy(session, project):
    call = ToolCall.shell("(sleep 9; rm notes.txt) &")
    session.decide(call)
    session.settle(call)
    (project / "notes.txt").unlink()
    undo(project, "--yes")
    assert (project / "notes.txt").exists()


def test_later_edits_to_what_the_call_spared_stay(session, project):
    write_files(project, {"data/a.csv": "a\n", "data/b.csv": "b\n"})
    call = ToolCall.shell("rsync -a host.invalid:data/ data/")  # It is never run.
    session.decide(call)
    write_files(project, {"data/a.csv": "theirs\n"})
    session.settle(call)
    write_files(project, {"data/b.csv": "edited\n"})
    undo(project, "--yes")
    assert [(project / "data" / name).read_text() for name in ("a.csv", "b.csv")] == ["a\n", "edited\n"]


@pytest.mark.parametrize(
    ("command", "newer"),
    [
        ("rm notes.txt", "echo newer > notes.txt"),
        ("rm notes.txt", "mkdir -p notes.txt/empty && echo newer > notes.txt/a"),
        ("git reset --hard", "echo staged > src/app.py && git add src && echo newer > src/app.py"),
        (
            "git reset --hard main",
            "echo newer > lib/new.py && git add lib && git commit -qm newer && echo x > lib/new.py",
        ),
    ],
)
def test_newer_work_is_kept_first(session, project, command, newer):
    sh(project, "echo 2 > README.md && git commit -qm second README.md")
    oldest = tree(project), repository(project)
    lose(session, command)
    sh(project, newer)
    newest = tree(project), repository(project)
    assert "`autopolicy undo 2` brings that back" in undo(project, 1)
    assert (tree(project), repository(project)) == oldest
    forget_unreachable(project)
    undo(project, 2)
    assert (tree(project), repository(project)) == newest


def test_a_later_commit_stays_if_the_call_moved_no_branch(session, project, git):
    lose(session, "git reset --hard main")
    sh(project, "echo newer > src/app.py && git commit -qam newer")
    head = git("rev-parse", "HEAD")
    undo(project, "--yes")
    assert (git("rev-parse", "HEAD"), git("status", "-suno")) == (head, " M src/app.py\n")


def test_nothing_is_restored_if_newer_work_cannot_be_kept(session, project, home):
    lose(session, "rm notes.txt .env")
    write_files(home, {".config/autopolicy/policy.toml": "[undo]\nmax_total_megabytes = 1\n"})
    (project / "notes.txt").write_bytes(bytes(2 << 20))
    before = tree(project)
    assert "Nothing was restored, as the newer work" in undo(project, 1, status=1)
    assert tree(project) == before


@pytest.mark.parametrize(
    ("command", "linking"),
    [
        ("rm src/app.py", "ln -s ../../canary/app.py src/app.py"),
        ("rm src/app.py", "ln ../canary/app.py src/app.py"),
        ("rm -r src", "ln -s ../canary src"),
    ],
)
def test_a_link_that_has_appeared_is_replaced_and_not_followed(session, project, home, command, linking):
    write_files(home, {"canary/app.py": "canary\n"})
    before = tree(project), tree(home / "canary")
    lose(session, command)
    sh(project, linking)
    undo(project, "--yes")
    assert (tree(project), tree(home / "canary")) == before


@pytest.mark.parametrize("command", ["rm src/app.py", "git reset --hard"])
def test_a_link_above_the_loss_stops_the_restoration(session, project, home, command):
    lose(session, command)
    sh(project, "mkdir ../canary && rm -r src && ln -s ../canary src")
    assert "src was a folder, and is now a link" in undo(project, "--yes", status=1)
    assert tree(home / "canary") == {}


def test_a_damaged_copy_leaves_the_file_as_it_is(session, project, home):
    lose(session, "echo new > notes.txt")
    with vault_of(home.as_posix()).store.transaction() as database:
        database.execute("UPDATE chunks SET data = x'00'")
    before = tree(project)
    assert "notes.txt: its copy is damaged" in undo(project, "--yes", status=1)
    assert tree(project) == before
    assert copies(home)[-1].state == "lost"


def test_a_deleted_file_gets_its_time_back_and_a_replaced_one_a_new_time(session, project):
    for name in ("notes.txt", ".env"):
        os.utime(project / name, (1000, 1000))
    lose(session, "rm .env && echo new > notes.txt")
    undo(project, "--yes")
    assert (project / ".env").stat().st_mtime == 1000 < (project / "notes.txt").stat().st_mtime


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [("", "allow"), ("--all", "allow"), ("-y", "review"), ("--yes", "review"), ("3", "review")],
)
def test_an_agent_may_list_but_restoring_is_reviewed(sample, arguments, verdict):
    assert str(sample.decide(ToolCall.shell(f"autopolicy undo {arguments}")).verdict) == verdict
