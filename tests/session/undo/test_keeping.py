"""When a copy is made, what it costs, and what happens if it cannot be made."""

import errno
import os
import signal
import sqlite3
import stat
import subprocess
import sys
import time

import pytest

from autopolicy import ToolCall, Verdict
from autopolicy.session import approvals
from autopolicy.session.states import Move
from autopolicy.session.undo import files, keeping
from autopolicy.session.undo.vault import Vault, vault_of
from tests.support.project import write_files
from tests.support.sessions import ScriptedReviewer, play
from tests.support.undo import copies, forget_unreachable, lose, repository, sh, tree, undo

REMOVAL = ToolCall.shell("rm notes.txt")
MEGABYTE = 1 << 20


@pytest.fixture
def approve(session):
    """Decide a call with a reviewer that allows it."""
    return lambda call, **options: session.decide(
        ToolCall.shell(call) if isinstance(call, str) else call, reviewer=ScriptedReviewer("allow"), **options
    )


@pytest.fixture
def folder(home):
    return home / ".local/state/autopolicy/undo"


def set_bounds(home, text):
    write_files(home, {".config/autopolicy/policy.toml": f"[undo]\n{text}\n"})


def grant(store, code):
    with store.transaction() as database:
        shown = approvals.pending(database, code)
        approvals.answer(database, code, Move.GRANT)
    return " ".join(shown.reasons)


def stored_bytes(home):
    with vault_of(home.as_posix()).store.transaction() as database:
        return database.execute("SELECT total(length(data)) FROM chunks").fetchone()[0]


def in_a_process(project, code):
    start = "from autopolicy import Engine, ToolCall\nsession = Engine('.').session('child')\n"
    return subprocess.Popen([sys.executable, "-c", start + code], cwd=project, stdout=subprocess.PIPE, text=True)


def test_a_call_that_loses_nothing_imports_and_stores_nothing(project, folder):
    code = """
for command in ("rm README.md", "rm -rf dist", "echo >> notes.txt", "mv notes.txt b", "git stash && git reset --hard"):
    session.decide(ToolCall.shell(command))
    session.settle(ToolCall.shell(command))
import sys
print([name for name in sys.modules if "undo" in name])"""
    assert in_a_process(project, code).communicate()[0] == "[]\n"
    assert not folder.exists()


def test_a_denied_call_leaves_no_copy(session, home):
    assert session.decide(REMOVAL, reviewer=ScriptedReviewer("deny")).verdict is Verdict.DENY
    assert session.decide(REMOVAL, can_ask=False).code
    assert copies(home) == []


@pytest.mark.parametrize(
    "call",
    [
        ToolCall.write("notes.txt", "new\n"),
        ToolCall.patch("*** Begin Patch\n*** Delete File: notes.txt\n*** End Patch\n"),
        ToolCall.patch("*** Begin Patch\n*** Add File: notes.txt\n+new\n*** End Patch\n"),
        ToolCall.shell("node -e \"require('fs').unlinkSync('notes.txt')\""),
        ToolCall.shell("pwsh -c 'Remove-Item notes.txt'"),
        ToolCall.shell("truncate -s 0 notes.txt"),
        ToolCall.shell("truncate -s 3 notes.txt"),
        ToolCall.shell("dd if=README.md of=notes.txt"),
        ToolCall.shell("echo new | tee notes.txt"),
        ToolCall.shell("mv notes.txt /tmp/notes.txt"),
    ],
    ids=lambda call: repr(call.action)[:50],
)
def test_any_tool_gets_a_copy(approve, project, call):
    assert approve(call).verdict is Verdict.ALLOW
    (project / "notes.txt").write_text("new\n")
    undo(project, "--yes")
    assert (project / "notes.txt").read_text() == "the only copy\n"


def test_rewriting_a_file_that_was_read_is_allowed_and_kept(session, project):
    play(session, "cat notes.txt")
    play(session, "echo new > notes.txt")
    undo(project, "--yes")
    assert (project / "notes.txt").read_text() == "the only copy\n"


def test_a_file_outside_is_kept(session, home, project):
    write_files(home, {"letters/one.txt": "Dear\n"})
    lose(session, "rm -r ../letters")
    undo(project, "--yes")
    assert (home / "letters/one.txt").read_text() == "Dear\n"


def test_committed_files_come_back_too_but_packages_are_not_copied(session, project):
    write_files(project, {"lib/draft.py": "new\n", "lib/node_modules/left/index.js": "void 0\n"})
    before = tree(project, skip=(".git", "node_modules"))
    lose(session, "rm -r lib README.md")
    undo(project, "--yes")
    assert tree(project, skip=(".git", "node_modules")) == before
    assert not (project / "lib/node_modules").exists()


@pytest.mark.parametrize(
    ("setting_up", "command"),
    [
        ("echo a > a && git add a && rm a && git checkout src", "git reset --hard"),
        ("git checkout src && git rm -q --cached README.md && echo mine > README.md", "git reset --hard"),
        ("git checkout src && rm -r lib && echo mine > lib", "git reset --hard"),
        ("git add -N notes.txt", "git reset --hard"),
        ("git commit -qam mine && ! git stash apply", "git reset --hard"),
        ("git commit -qam mine", "git reset --keep HEAD~1"),
        ("git commit -qam mine && git checkout main src", "git reset --hard main"),
        ("git commit -qam mine", "git checkout -B topic main"),
        ("git switch -q --detach && git commit -qam mine", "git reset --hard main"),
        ("git commit -qam mine && git tag -am v1 v1 && git reset -q --hard main", "git tag -d v1"),
        ("git commit -qam mine && git branch twin && git switch -q main", "git branch -D topic && git branch -D twin"),
        ("true", "cd src && git checkout app.py"),
        ("true", "git stash drop"),
        ("true", "rm -rf .git"),
    ],
)
def test_git_states(session, project, setting_up, command):
    sh(project, setting_up)
    before = tree(project), repository(project)
    assert "cannot be undone" not in lose(session, command).reason
    if (project / ".git").exists():
        forget_unreachable(project)
    undo(project, "--yes")
    after = tree(project), repository(project)
    assert after[0] == before[0]
    assert after[1] == before[1]


def test_copying_writes_nothing_into_the_repository_and_runs_none_of_its_programs(session, project, git, home):
    sh(project, "git commit -qam mine && echo more >> src/app.py && git add src && echo '* filter=x' > .gitattributes")
    canary = home / "ran"
    for key in ("filter.x.clean", "filter.x.smudge", "core.fsmonitor"):
        git("config", key, f"touch {canary}; cat")
    for hook in ("reference-transaction", "post-index-change", "post-checkout"):
        write_files(project, {f".git/hooks/{hook}": f"#!/bin/sh\ntouch {canary}\n"})
        (project / ".git/hooks" / hook).chmod(0o755)
    before = tree(project, skip=())
    call = ToolCall.shell("git reset --hard HEAD~1; git stash clear")
    session.decide(call)
    assert tree(project, skip=()) == before
    assert not canary.exists()
    sh(project, "git -c core.fsmonitor= reset --hard HEAD~1")
    canary.unlink()
    session.settle(call)
    undo(project, "--yes")
    assert not canary.exists()
    assert (project / "src/app.py").read_text() == "VERSION = 3\nmore\n"


def test_copies_are_private_and_reading_them_is_reviewed(session, folder, engine):
    session.decide(REMOVAL)
    assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (folder, *folder.iterdir())] == [0] * 4
    assert engine.decide(ToolCall.shell(f"cat {folder}/copies.db")).rule == "read-secret"


def test_content_is_stored_once(session, project, home):
    content = os.urandom(3 * MEGABYTE)
    for name in ("a", "b"):
        (project / name).write_bytes(content)
    for command in ("rm a b", "rm a"):
        session.decide(ToolCall.shell(command))
    assert (len(copies(home)), stored_bytes(home)) == (2, len(content))


def test_too_large_asks_and_keeps_what_fits(approve, project, home, logged):
    set_bounds(home, "max_copy_megabytes = 0.5")
    (project / "film").write_bytes(bytes(MEGABYTE))
    outcome = approve("rm film notes.txt")
    assert outcome.verdict is Verdict.ASK
    assert outcome.reason.endswith("This cannot be undone: it is larger than the 0.5 MB that a copy may take.")
    assert logged()[-1].verdict == "ask"
    sh(project, "rm film notes.txt")
    assert "This is not all that was lost" in undo(project, "--yes")
    assert (project / "notes.txt").exists()


def test_a_project_cannot_set_the_bounds(approve, project, engine):
    write_files(project, {".autopolicy.toml": "[undo]\nmax_total_megabytes = 0.000001\nmax_age_days = 0.000001\n"})
    assert approve(REMOVAL).verdict is Verdict.ALLOW
    assert engine.policy().undo == (256, 2048, 14)


@pytest.mark.parametrize("text", ["max_age_days = 0", "max_copy_megabytes = '1GB'", "max_total_megabytes = inf"])
def test_a_bad_bound_names_its_key(engine, home, text):
    set_bounds(home, text)
    assert f"undo.{text.split()[0]}: it must" in engine.policy().broken


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ('date > "$(cat name)$RANDOM_NAME"', "known only once it runs"),
        ("git checkout src && git stash pop && git reset --hard", "its own earlier steps"),
        ("git commit -am x && git reset --hard HEAD~1", "which commits it discards"),
        ("git stash && git stash drop", "which stash it discards"),
        ("git gc --prune=now", "reflogs"),
        ("pwsh -c 'Remove-Item D:/letters/one.txt'", "cannot be read from here"),
    ],
)
def test_unknown_losses_ask(approve, command, cause):
    outcome = approve(command)
    assert outcome.verdict is Verdict.ASK
    assert "cannot be undone" in outcome.reason and cause in outcome.reason


@pytest.mark.parametrize(
    "command", ['date >> "$LOG_FILE"', 'mkdir "$NEW_FOLDER"', "autopolicy undo --yes", "acme sync"]
)
def test_other_unknowns_are_left_to_the_review(approve, command):
    assert approve(command).review == "allowed"
    assert approve(command).verdict is Verdict.ALLOW


def test_an_unreadable_file_asks(approve, monkeypatch):
    def refuse(path):  # Root can read any file.
        raise PermissionError(errno.EACCES, "Permission denied", path)

    monkeypatch.setattr(files, "_open", refuse)
    outcome = approve(REMOVAL)
    assert outcome.verdict is Verdict.ASK
    assert "notes.txt cannot be copied (Permission denied)" in outcome.reason


def test_a_full_disk_asks(approve, project, home):
    with vault_of(home.as_posix()).store.transaction() as database:
        database.execute("PRAGMA max_page_count = 100")
    (project / "film").write_bytes(os.urandom(MEGABYTE))
    outcome = approve("rm film")
    assert outcome.verdict is Verdict.ASK
    assert "cannot be undone" in outcome.reason and "disk is full" in outcome.reason
    assert copies(home) == []


def test_a_copy_never_fills_the_disk(approve, project, home, monkeypatch):
    monkeypatch.setattr(Vault, "free_bytes", lambda _: 2 * MEGABYTE)
    (project / "film").write_bytes(os.urandom(MEGABYTE))
    assert approve("rm film").reason.endswith("This cannot be undone: the disk is too full for a copy.")
    assert approve(REMOVAL).verdict is Verdict.ALLOW
    assert stored_bytes(home) < 100


def test_a_copy_that_is_half_dropped_is_not_listed_and_goes_later(session, project, home):
    (project / "film").write_bytes(os.urandom(10 * MEGABYTE))
    lose(session, "rm film")
    vault_of(home.as_posix()).drop(1, deadline=0)
    assert copies(home) == [] and stored_bytes(home) > 0
    undo(project)
    assert stored_bytes(home) == 0


def test_too_many_files_ask(approve, home, monkeypatch):
    monkeypatch.setattr(keeping, "MAX_ENTRIES", 3)
    write_files(home, {f"letters/{number}": "" for number in range(4)})
    assert "more than the 3 files" in approve("rm -r ../letters").reason


def test_no_time_left_asks(session):
    play(session, "cat notes.txt")
    outcome = session.decide(ToolCall.write("notes.txt", "new\n"), deadline=time.monotonic())
    assert (outcome.verdict, outcome.rule) == (Verdict.ASK, "no-undo-copy")
    assert outcome.reason == "This cannot be undone: copying it takes too long."


def test_a_newer_format_is_refused(approve, project, folder):
    approve(REMOVAL)
    database = sqlite3.connect(folder / "copies.db")
    database.execute("PRAGMA user_version = 99")
    database.close()
    assert "newer version" in approve(REMOVAL).reason
    assert "upgrade autopolicy" in undo(project, status=1)


def test_a_call_that_comes_back_approved_is_copied_as_it_is_then(session, store, project):
    grant(store, session.decide(REMOVAL, can_ask=False).code)
    (project / "notes.txt").write_text("written meanwhile\n")
    assert session.decide(REMOVAL, can_ask=False).verdict is Verdict.ALLOW
    (project / "notes.txt").unlink()
    undo(project, "--yes")
    assert (project / "notes.txt").read_text() == "written meanwhile\n"


@pytest.mark.parametrize("call", [REMOVAL, ToolCall.write("notes.txt", "new\n")], ids=["reviewed", "routine"])
def test_a_code_carries_the_warning_and_then_lets_the_call_through_once(session, store, home, call):
    play(session, "cat notes.txt")
    set_bounds(home, "max_copy_megabytes = 0.000001")
    denied = session.decide(call, can_ask=False)
    assert "cannot be undone" in denied.reason
    assert "cannot be undone" in grant(store, denied.code)
    assert session.decide(call, can_ask=False).verdict is Verdict.ALLOW
    assert session.decide(call, can_ask=False).verdict is Verdict.DENY


def test_an_approval_given_without_the_warning_does_not_cover_it(session, store, home):
    grant(store, session.decide(REMOVAL, can_ask=False).code)
    set_bounds(home, "max_copy_megabytes = 0.000001")
    again = session.decide(REMOVAL, can_ask=False)
    assert again.verdict is Verdict.DENY
    assert "cannot be undone" in grant(store, again.code)
    assert session.decide(REMOVAL, can_ask=False).verdict is Verdict.ALLOW


def test_the_oldest_copies_make_room(session, project, home, folder):
    set_bounds(home, "max_total_megabytes = 2.5")
    for number in range(4):
        (project / str(number)).write_bytes(os.urandom(MEGABYTE))
        lose(session, f"rm {number}")
    assert [copy.cause.call for copy in copies(home)] == ["rm 3", "rm 2"]
    vault_of(home.as_posix()).store.close()
    assert sum(path.stat().st_size for path in folder.iterdir()) < 2.5 * MEGABYTE


def test_old_copies_are_erased_but_not_while_the_policy_is_broken(session, project, home, wait, folder):
    lose(session, "rm notes.txt")
    wait(15 * 24 * 60 * 60)
    set_bounds(home, "max_age_days = 90 days")
    lose(session, "rm .env")
    assert "rm notes.txt" in undo(project)
    set_bounds(home, "")
    assert "rm notes.txt" not in undo(project)
    vault_of(home.as_posix()).store.close()
    assert b"the only copy" not in (folder / "copies.db").read_bytes()


def test_parallel_hooks_each_get_a_whole_copy(project):
    shared = os.urandom(9 * MEGABYTE)
    for number in range(4):
        (project / f"file{number}").write_bytes(shared + bytes([number]))
    before = tree(project)
    code = "print(session.decide(ToolCall.shell('rm file{}')).reason)"
    children = [in_a_process(project, code.format(number)) for number in range(4)]
    assert not any("cannot be undone" in child.communicate()[0] for child in children)
    sh(project, "rm file?")
    for _ in children:
        undo(project, "--yes")
    assert tree(project) == before


KILLED_AT_EACH_STATEMENT = """
import itertools, os, signal, sqlite3, sys
from autopolicy.session.undo import keeping, vault
vault._CHUNK_BYTES, vault._BATCH_BYTES = 4096, 8192
call = ToolCall.shell("rm -r drafts")
decision, connect = session.engine.decide(call), sqlite3.connect

def fatal(*arguments, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(lambda _: next(statements) == last and os.kill(os.getpid(), signal.SIGKILL))
    return database

sqlite3.connect = fatal
for last in itertools.count():
    statements = itertools.count()
    if not os.fork():
        keeping.keep(session._scope, "", decision.effects, decision.effects, asked=False, seconds=10, clean=str)
        os._exit(0)
    print(status := os.wait()[1], flush=True)
    if not status:
        break
"""


def test_a_kill_at_any_statement_leaves_no_half_copy(project, home, wait):
    contents = {name: os.urandom(10_000) for name in ("a", "b")}
    (project / "drafts").mkdir()
    for name, content in contents.items():
        (project / "drafts" / name).write_bytes(content)
    *killed, finished = map(int, in_a_process(project, KILLED_AT_EACH_STATEMENT).communicate()[0].split())
    assert (set(killed), finished) == ({signal.SIGKILL}, 0) and len(killed) > 30
    vault = vault_of(home.as_posix())
    with vault.store.transaction() as database:
        assert database.execute("SELECT count(*) FROM copies WHERE state = 'draft'").fetchone()[0] > 0
    assert copies(home)
    for copy in copies(home):
        entries = vault.contents(copy.id).entries
        held = {os.path.basename(path): b"".join(vault.read(entry.chunks)) for path, entry in entries.items()}
        assert held == {**contents, "drafts": b""}
    wait(15 * 24 * 60 * 60)
    undo(project)
    assert stored_bytes(home) == 0
