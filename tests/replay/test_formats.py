"""Each host's format, on history that the real host wrote, and on what older versions and real models write."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.histories import (
    claude_rows,
    codex_call,
    codex_rows,
    codex_script,
    replayed,
    summary,
    write_rows,
)
from tests.support.project import write_files

CAPTURED = Path(__file__).parents[2] / "fixtures/history"
PLACES = {"claude": ".claude/projects/p", "codex": ".codex/sessions/2027/01/04", "gemini": ".gemini/tmp/p/chats"}
LS, RM, APPROVE, WC = "ls replay", "cd replay && rm only-copy.txt", "autopolicy approve REPLAY", "wc -l README.md"


def restore(name, home):
    """Put captured history where its host keeps it."""
    write_files(home, {"project/replay/only-copy.txt": "the only copy\n"})

    def text_of(file):
        return file.read_text(encoding="utf-8").replace("/home/dev", home.as_posix())

    if name.endswith(".sql"):
        path = home / ".local/share/opencode/opencode.db"
        path.parent.mkdir(parents=True)
        with closing(sqlite3.connect(path)) as database:
            database.executescript("PRAGMA journal_mode = WAL;" + text_of(CAPTURED / name))
        return path
    files = {file.relative_to(CAPTURED / name): text_of(file) for file in (CAPTURED / name).rglob("*.jsonl")}
    write_files(home / PLACES[name.partition("-")[0]], files)
    return None


@pytest.mark.parametrize(
    ("name", "host", "calls", "sessions", "by_subagent"),
    [
        ("claude-code-2.1.358", "claude-code", 7, 1, [WC]),
        ("codex-0.177.4", "codex", 15, 2, [WC]),
        ("gemini-0.60.0", "gemini", 4, 1, []),
        ("gemini-0.72.0", "gemini", 7, 1, [WC, "complete_task"]),
        ("opencode-1.19.5.sql", "opencode", 6, 1, [WC]),
    ],
)
def test_captured_history(project, home, name, host, calls, sessions, by_subagent):
    restore(name, home)
    if name == "gemini-0.60.0":
        write_files(home, {".gemini/tmp/p/.project_root": str(project)})
    rows, report = replayed(), summary()
    verdicts = [(row["call"], row["verdict"]) for row in rows if row["call"] in (LS, RM, APPROVE)]
    assert verdicts == [(LS, "allow"), (RM, "review"), (APPROVE, "deny")] * sessions
    assert {(row["host"], row["workspace"], row["time"][:7]) for row in rows} == {(host, project.as_posix(), "2027-01")}
    assert [row["call"] for row in rows if row["subagent"]] == by_subagent
    assert (report["calls"], report["sessions"], report["gaps"]) == (calls, sessions, {})


def test_opencodes_database_is_left_as_it_was(project, home):
    path = restore("opencode-1.19.5.sql", home)
    before = path.read_bytes()
    assert summary()["calls"] == 6
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], before)


def test_a_running_opencodes_latest_rows_are_read(project, home):
    with closing(sqlite3.connect(restore("opencode-1.19.5.sql", home), isolation_level=None)) as host:
        host.execute("UPDATE part SET data = replace(data, 'ls replay', 'ls newest')")
        host.execute("UPDATE part SET data = '{\"type\": ' WHERE data LIKE '%autopolicy approve%'")
        assert replayed()[0]["call"] == "ls newest"
        assert summary()["gaps"] == {"damaged_rows": 1}


def test_claude_code_keeps_the_workspace_when_the_agent_leaves_it(project, home):
    elsewhere = home / "elsewhere"
    elsewhere.mkdir()
    folder = home / PLACES["claude"]
    write_rows(folder / "s.jsonl", [*claude_rows(project, ["ls"]), *claude_rows(elsewhere, ["touch a"])])
    write_rows(folder / "s/subagents/agent-1.jsonl", claude_rows(elsewhere, ["touch b"]))
    assert [row["rule"] for row in replayed()] == ["routine", "write-outside", "write-outside"]


def codex(home, project, *items, **options):
    write_rows(home / PLACES["codex"] / "rollout.jsonl", codex_rows(project, items, **options))
    return [(row["call"], row["rule"]) for row in replayed()]


@pytest.mark.parametrize(
    "item",
    [
        codex_call("exec_command", cmd="rm app.py", workdir="src"),
        codex_call("shell_command", command="rm app.py", workdir="src"),
        codex_call("shell", command=["bash", "-lc", "rm app.py"], workdir="src"),
        codex_call("shell", command=["rm", "app.py"], workdir="src"),
        {"type": "local_shell_call", "action": {"command": ["rm", "app.py"], "working_directory": "src"}},
        codex_script("const r = await tools.exec_command({cmd: 'rm app.py', workdir: `src`}); text(r.output)"),
        codex_script('const cmd = "rm\\x20app.py";\nawait Promise.all([tools.exec_command({cmd, workdir: "src"})])'),
        codex_script(
            "// tools.exec_command({cmd: 'ls'})\nif (a) { tools.exec_command({cmd: 'rm app.py', workdir: 'src'}) }"
        ),
    ],
)
def test_each_spelling_of_a_codex_command(project, home, item):
    assert codex(home, project, item) == [("rm app.py", "delete-unsaved")]


def test_codexs_other_tools(project, home):
    patch = "*** Begin Patch\n*** Delete File: notes.txt\n*** End Patch\n"
    items = [
        codex_call("apply_patch", input=patch),
        codex_script(f"const patch = `{patch}`; await tools.apply_patch(patch)"),
        codex_call("write_stdin", chars=""),
        {**codex_call("create_issue", title="A"), "namespace": "mcp__tracker"},
        codex_call("exec_command", cmd="ls", shell="./mine"),
    ]
    rules = [rule for _, rule in codex(home, project, *items)]
    assert rules == ["delete-unsaved", "delete-unsaved", "third-party-tool", "unclear-call"]
    assert replayed()[2]["tool"] == "mcp__tracker__create_issue"


def test_a_computed_command_is_taken_from_the_record_of_its_run(project, home):
    def ran(command):
        item = {"type": "CommandExecution", "id": f"exec-{command}", "command": ["/bin/bash", "-c", command]}
        return {"type": "event_msg", "payload": {"type": "item_completed", "item": {**item, "cwd": project.as_uri()}}}

    loop = "tools.exec_command({cmd: 'pwd'}); for (const f of files) tools.exec_command({cmd: `rm ${f}`})"
    changed = "let cmd = 'ls'; cmd = other(); tools.exec_command({cmd})"
    items = [codex_script(loop), ran("pwd"), ran("rm notes.txt"), ran("rm absent"), codex_script(changed)]
    assert codex(home, project, *items) == [
        ("pwd", "routine"),
        ("rm notes.txt", "delete-unsaved"),
        ("rm absent", "routine"),
    ]
    assert summary()["gaps"] == {"computed_calls": 1}


def test_codexs_sandbox_counts_only_where_the_turn_proves_it(project, home):
    entries = [{"path": {"type": "path", "path": project.as_posix()}, "access": "write"}]
    profile = {"type": "managed", "file_system": {"entries": entries}}
    confined = {"sandbox_policy": {"type": "workspace-write"}, "permission_profile": profile}
    plain = codex_call("exec_command", cmd="touch ~/a")
    leaving = codex_call("exec_command", cmd="ls", sandbox_permissions="require_escalated", justification="Needed.")
    assert codex(home, project, plain, leaving, turn=confined) == [("touch ~/a", "routine"), ("ls", "leave-sandbox")]
    assert codex(home, project, plain) == [("touch ~/a", "write-outside")]


def test_an_older_gemini_chat_is_one_indented_object_under_a_hash(project, home):
    digest = hashlib.sha256(str(project).encode()).hexdigest()
    uses = [
        {"id": "1", "name": "run_shell_command", "args": {"command": "rm notes.txt"}},
        {"id": "2", "name": "replace", "args": {"file_path": "since-deleted.py", "old_string": "a"}},
    ]
    chat = {"sessionId": "s", "projectHash": digest, "messages": [{"id": "m", "type": "gemini", "toolCalls": uses}]}
    write_files(home, {f".gemini/tmp/{digest}/chats/session-1.json": json.dumps(chat, indent=2)})
    assert summary()["gaps"] == {"sessions_without_a_folder": 1}
    write_files(home, {".gemini/projects.json": json.dumps({"projects": {str(project): "project"}})})
    assert [row["rule"] for row in replayed()] == ["delete-unsaved", "routine"]
