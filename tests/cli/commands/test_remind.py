import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from autopolicy.facts.locations import reminders_file
from tests.support.command_line import invoke
from tests.support.guidance import add
from tests.support.hosts import Host

pytestmark = pytest.mark.usefixtures("home")


def rows(*arguments):
    return [json.loads(line) for line in invoke("remind", *arguments, "--json").stdout.splitlines()]


def test_list_shows_what_a_phrase_matches_on_and_a_short_one_is_warned_of():
    assert "matches as `c`" in invoke("remind", "add", "--keyword", "c++", "--text", "a").stderr
    assert not invoke(
        "remind", "add", "--keyword", "Node.js", "--keyword", "go", "--keyword", "部署", "--text", "b"
    ).stderr
    listed = invoke("remind", "list").stdout
    assert "`c++` (matches `c`)" in listed and "`Node.js` (matches `node js`)" in listed and "`部署`\n" in listed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--keyword ++ --text a", "could never fire"),
        ("--keyword 🚀 --text a", "could never fire"),
        ("--keyword a", "says nothing"),
        ("--text a", "no trigger"),
        ("--on call --text a", "no trigger"),
        ("--contains= --text a", "empty"),
        ("--regex ( --text a", "unclosed group"),
        (r"--arguments (a)\1 --text a", "backreferences"),
        ("--any-of Edit --none-of edit --text a", "could never fire"),
        ("--keyword a --session-start --text a", "one kind of trigger"),
        ("--keyword a --last 3 --text a", "for a guard"),
        ("--tool edit --on prompt --text a", "for calls"),
        ("--keyword a --skill `x`", "no skill's name"),
        ("--keyword a --text " + "a" * 2001, "--note"),
        ("--keyword a --text a --project missing", "does not exist"),
    ],
    ids=lambda value: value[:30],
)
def test_a_reminder_that_cannot_work_is_refused(options, cause):
    result = invoke("remind", "add", *options.split())
    assert result.exit_code and cause in result.stderr and rows("list") == []


def test_update_changes_only_what_is_given_and_loses_nothing_when_refused():
    id = add("--tool", "shell", "--keyword", "push", "--text", "Old.")
    invoke("remind", "update", id, "--keyword", "merge", "--disable")
    assert invoke("remind", "update", id, "--keyword", "++").exit_code == 1
    [row] = rows("list")
    assert (row["tools"], row["keywords"], row["text"], row["enabled"]) == (["shell"], ["merge"], "Old.", False)
    invoke("remind", "update", id, "--none-of", "todo")
    [row] = rows("list")
    assert (row["kind"], row["keywords"], row["cooldown"], row["enabled"]) == ("guard", [], 24, False)


def test_an_id_is_never_used_again_and_a_wrong_one_removes_nothing():
    id = add("--keyword", "a", "--text", "a")
    assert "no reminder 7" in invoke("remind", "remove", id, 7).stderr
    assert invoke("remind", "remove", id).exit_code == 0
    assert add("--keyword", "a", "--text", "a") == id + 1


def test_a_door_sends_its_first_line_and_show_gives_the_rest(tmp_path):
    note = tmp_path / "note.md"
    note.write_bytes("\ufeff# Releasing\r\n\r\nTag it \x1b[2Jfirst.\r\n".encode())
    id = add("--keyword", "release", "--note-file", note)
    [fired] = rows("test", "release it")
    assert "- Releasing (" in fired["message"] and f"remind show {id}`" in fired["message"]
    assert "Tag it" not in fired["message"]
    assert invoke("remind", "show", id).stdout.endswith("\n\n# Releasing\n\nTag it first.\n")
    note.write_bytes("发布".encode("gbk"))
    assert "not UTF-8" in invoke("remind", "update", id, "--note-file", note).stderr


def test_a_project_is_the_repository_around_the_folder(project, home, monkeypatch):
    monkeypatch.chdir(project / "src")
    id = add("--project", "--keyword", "go", "--text", "Here.")
    assert rows("test", "go")
    monkeypatch.chdir(home)
    assert invoke("remind", "test", "go").stdout == "Nothing fires.\n"
    invoke("remind", "update", id, "--everywhere")
    assert rows("test", "go")


def test_test_plays_a_session_and_counts_nothing():
    add("--any-of", "edit", "--cooldown", 2, "--text", "Test it.")
    add("--session-start", "--text", "Hello.")
    steps = [row["step"] for row in rows("test", "hi", "--call", "edit", "a.py", "--repeat", 8)]
    assert steps == ["call 1 (edit)", "call 3 (edit)", "call 7 (edit)"]
    assert [row["reminders"] for row in rows("test", "--session-start")] == [[2]]
    assert all(row["never_fired"] for row in rows("stats"))


def test_since_narrows_the_counts_but_not_never_fired(home, project, monkeypatch):
    for word in ("old", "new", "unused"):
        add("--keyword", word, "--text", word)
    host, last_week = Host("claude-code", home), time.time() - 7 * 86_400
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: last_week)
        host.send("UserPromptSubmit", prompt="old new")
    host.send("UserPromptSubmit", prompt="new")
    assert [row["count"] for row in rows("stats")] == [1, 2, 0]
    recent = [(row["count"], row["never_fired"]) for row in rows("stats", "--since", "1d")]
    assert recent == [(0, False), (1, False), (0, True)]
    assert invoke("remind", "stats", "--since", "1d").stdout.count("never fired") == 1
    invoke("remind", "reset", 2, "--stats")
    assert [row["count"] for row in rows("stats")] == [1, 0, 0]


def test_8_parallel_writers_leave_8_reminders():
    command = [sys.executable, "-c", "from autopolicy.cli import main; main()", "remind", "add", "--keyword", "go"]
    writers = [subprocess.Popen([*command, "--text", str(number)], stdout=subprocess.DEVNULL) for number in range(8)]
    assert [writer.wait(60) for writer in writers] == [0] * 8
    assert sorted(row["text"] for row in rows("list")) == list("01234567")


@pytest.mark.parametrize(("content", "cause"), [("{nope", "damaged"), ('{"version": 2}', "newer version")])
def test_a_file_that_cannot_be_read_is_never_overwritten(home, content, cause):
    add("--keyword", "a", "--text", "a")
    file = Path(reminders_file(str(home)))
    file.write_text(content)
    assert cause in invoke("remind", "add", "--keyword", "b", "--text", "b").stderr
    assert file.read_text() == content


def test_a_reminders_text_cannot_steer_the_terminal():
    id = add("--contains", "\x1b]0;a\x07", "--text", "b\x1b[2J\nc\x9b")
    shown = "".join(invoke("remind", *words, color=True).stdout for words in (["list"], ["show", id], ["stats"]))
    assert not any(sequence in shown for sequence in ("\x1b]", "\x1b[2J", "\x9b"))
