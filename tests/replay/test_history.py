import json
import os
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autopolicy.replay import history
from tests.support.command_line import invoke
from tests.support.histories import (
    claude_history,
    claude_rows,
    codex_call,
    codex_rows,
    replayed,
    summary,
    write_rows,
)

COMMANDS = ["ls", "echo 'é\u2028'", "rm -rf ~"]
CAPTURED = Path(__file__).parents[2] / "fixtures/history"


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b"\n \n").rstrip(),
        lambda data: data.replace(b"\\u00e9\\u2028", "é\u2028".encode()),
        history.zstd.compress,
    ],
)
def test_a_file_however_it_was_saved(home, saved):
    file = home / "copy.txt"
    file.write_bytes(saved(write_rows(file, claude_rows(home, COMMANDS)).read_bytes()))
    assert [row["call"] for row in replayed(file)] == COMMANDS
    assert summary(file)["gaps"] == {}


def test_damaged_rows_are_skipped_and_counted(project, home, monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENT_BYTES", 20_000)
    file = claude_history(home, project, ["ls", ("Bash", {"command": 1}), ("Read", None), "x" * 50_000, "pwd"])
    file.write_bytes(b'{"type": "us\n\xff\xfe\n[1]\n' + b"[" * 9000 + b"\n" + file.read_bytes() + b'{"torn')
    assert [row["call"] for row in replayed()] == ["ls", "pwd"]
    assert "Skipped: 8 damaged rows." in invoke("replay").stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no history"),
        (b"plain text\n", "holds no history"),
        (b'{"other": 1}\n', "holds no history"),
        ('{"type": "user", "sessionId": "s"}\n{}\n'.encode("utf-16"), "UTF-8"),
        (b"SQLite format 3\0" + b"\0" * 200, "not OpenCode's database"),
        (history.zstd.compress(b"text" * 100)[:-4], "cannot be read"),
    ],
)
def test_a_named_file_that_is_no_transcript(home, content, cause):
    (home / "file").write_bytes(content)
    result = invoke("replay", home / "file")
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert summary(home / "file", claude_history(home, home, ["ls"]))["unread_files"] == 1


def test_a_forks_copy_of_a_call_counts_once_but_a_repeat_counts_again(project, home):
    first = claude_history(home, project, ["ls", "ls"])
    fork = [{**json.loads(line), "sessionId": "fork"} for line in first.read_text().splitlines()]
    write_rows(first.with_name("the-fork.jsonl"), [*fork, *claude_rows(project, ["ls"], session="fork")])
    report = summary(first, first.parent)
    assert (report["calls"], report["sessions"], report["gaps"]) == (3, 2, {"repeated_calls": 2})


def test_hosts_their_moved_homes_and_ages(project, home, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(home / "moved"))
    write_rows(home / "moved/archived_sessions/a.jsonl", codex_rows(project, [codex_call("exec_command", cmd="pwd")]))
    claude_history(home, project, ["ls old", "ls new"], start=time.time() - 7200, step=7000)
    assert summary()["hosts"] == {"claude-code": 2, "codex": 1}
    assert summary("--host", "codex")["hosts"] == summary("--host", "codex", home)["hosts"] == {"codex": 1}
    assert [row["call"] for row in replayed("--since", "1h")] == ["ls new"]


@pytest.mark.skipif(os.name == "nt", reason="a drive's path is at home there")
def test_a_call_from_another_kind_of_system_is_not_judged_here(home):
    claude_history(home, "C:\\Users\\dev\\project", ["ls"])
    assert (summary()["calls"], summary()["gaps"]) == (0, {"calls_from_another_system": 1})


def _slots(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _slots(value[key])


@given(st.sampled_from(sorted(CAPTURED.rglob("*.jsonl"))), st.randoms(use_true_random=False))
def test_no_change_of_shape_stops_a_replay(tmp_path_factory, file, random):
    odd = [None, 0, 1e308, True, "", "\0", "\ud800", "/\0", "/\ud800", [], [None], {}, {"type": []}, "0001-01-01"]
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    slots = list(_slots(rows))
    for holder, key in random.sample(slots, len(slots) // 15):
        holder[key] = random.choice(odd)
    home = tmp_path_factory.mktemp("home")
    write_rows(home / ".claude/projects/a.jsonl", rows)
    elsewhere = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"])
    environment = {**elsewhere, "HOME": str(home), "USERPROFILE": str(home)}
    assert invoke("replay", "--list", env=environment).exit_code == 0
