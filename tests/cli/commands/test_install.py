import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from autopolicy.cli.group import autopolicy

HOOK_HOSTS = ["claude-code", "codex", "gemini"]
FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
THEIRS = '{\r\n\t"hooks": {\r\n\t\t"PreToolUse": [{"hooks": [{"type": "command", "command": "mine"}]}]\r\n\t}\r\n}'


@pytest.fixture
def run(home, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("PATH", str(home / "bin"))  # No real host is started.
    return lambda *arguments: CliRunner().invoke(autopolicy, arguments)


def files(home):
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in home.rglob("*") if path.is_file()}


def save(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_bytes(text.encode())


@pytest.mark.parametrize("host", HOOK_HOSTS)
def test_install_twice_changes_nothing_and_uninstall_leaves_nothing(run, home, host):
    first = run("install", host, "--yes")
    assert (first.exit_code, "not a sandbox" in first.output) == (0, True)
    installed = files(home)
    assert any(b"client.py" in content for content in installed.values())
    assert "already installed" in run("install", host).output
    assert files(home) == installed
    assert "is removed" in run("uninstall", host).output
    assert files(home) == {}
    assert "was not installed" in run("uninstall", host).output


@pytest.mark.parametrize("host", HOOK_HOSTS)
def test_a_dry_run_shows_a_diff_and_writes_nothing(run, home, host):
    result = run("install", host, "--dry-run")
    assert any(line.startswith("+") and "client.py" in line for line in result.output.splitlines())
    assert not any(home.iterdir())


def test_without_a_terminal_or_yes_nothing_is_installed(run, home):
    result = run("install", "claude-code")
    assert (result.exit_code, "--yes" in result.stderr, files(home)) == (2, True, {})


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "installed"), [(b"y\n", True), (b"\n", False)])
def test_in_a_terminal_the_user_acknowledges_the_limits(run, home, answer, installed):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    isolate = "import pathlib, autopolicy.doctor.scene as scene; scene.SYSTEM_ROOT = pathlib.Path.home() / 'system'"
    argv = [sys.executable, "-c", f"{isolate}; from autopolicy.cli import main; main()", "install", "claude-code"]
    done = subprocess.run(argv, stdin=terminal, capture_output=True, text=True, timeout=30)
    os.close(keyboard)
    os.close(terminal)
    assert "not a sandbox" in done.stdout
    assert bool(files(home)) is installed


@pytest.mark.parametrize(("host", "text"), [("claude-code", "\ufeff" + THEIRS), ("codex", THEIRS)])
def test_the_user_s_own_bytes_survive(run, home, host, text):
    save(home, FILES[host], text)
    run("install", host, "--yes")
    theirs, ours = json.loads((home / FILES[host]).read_bytes())["hooks"]["PreToolUse"]
    assert theirs["hooks"][0]["command"] == "mine"
    assert (list(ours), ours["hooks"][0]["onFailure"]) == (["hooks"], "block")
    run("uninstall", host)
    assert files(home) == {FILES[host]: text.encode()}


@pytest.mark.parametrize(
    ("host", "text", "cause"),
    [
        ("claude-code", '{"model": }', "not valid JSON"),
        ("claude-code", '{\n// mine\n"model": "m"}', "a comment or a trailing comma (line 2), so Claude Code ignores"),
        ("claude-code", '{"disableAllHooks": true}', "disableAllHooks"),
        ("codex", "\ufeff{}", "a byte order mark, so Codex ignores"),
    ],
)
def test_a_file_in_which_the_hook_would_not_run_is_refused(run, home, host, text, cause):
    save(home, FILES[host], text)
    result = run("install", host, "--yes")
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert files(home) == {FILES[host]: text.encode()}


def test_install_ends_with_the_audit(run, home, monkeypatch):
    save(home, "app/.claude/settings.json", '{"disableAllHooks": true}')
    monkeypatch.chdir(home)
    assert "harness-doctor: No faults" in run("install", "claude-code", "--yes").stdout
    monkeypatch.chdir(home / "app")
    result = run("install", "claude-code")
    assert (result.exit_code, "[hooks-off]" in result.stdout, "1 fault" in result.stdout) == (0, True, True)


def test_uninstall_keeps_a_comment_added_since(run, home):
    run("install", "claude-code", "--yes")
    path = home / FILES["claude-code"]
    path.write_bytes(b"// mine\n" + path.read_bytes())
    run("uninstall", "claude-code")
    assert path.read_bytes() == b"// mine\n{}\n"


@pytest.mark.parametrize(
    ("host", "variable"), list(zip(HOOK_HOSTS, ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"], strict=True))
)
def test_a_moved_host_home_is_followed(run, home, monkeypatch, host, variable):
    monkeypatch.setenv(variable, str(home / "moved"))
    run("install", host, "--yes")
    assert {name.split("/")[0] for name in files(home)} == {"moved"}
