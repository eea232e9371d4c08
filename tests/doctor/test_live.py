"""The probe, on a stand-in for Claude Code. compat/scenarios/doctor.py runs it on the real hosts."""

import json

import pytest

from autopolicy.hosts.claude_code.user_rules import MANAGED_FOLDER
from tests.support.policies import rule

SETTINGS = ".claude/settings.json"
# It runs the PreToolUse hook and then the probe's own commands, and records what it was given.
CLAUDE = """
import json, os, subprocess, sys, urllib.request
settings = json.load(open(os.path.expanduser("~/.claude/settings.json")))
json.dump({"env": dict(os.environ), "settings": settings}, open(SEEN, "w"))
def decide(command):
    hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": os.getcwd(), "tool_name": "Bash",
             "tool_use_id": command, "tool_input": {"command": command}}
    reply = subprocess.run([hook["command"], *hook["args"]], input=json.dumps(event).encode(), capture_output=True)
    return reply.stdout.decode() if b'"deny"' in reply.stdout else ""
OVERRIDE
messages = [json.loads(sys.stdin.readline())["message"]]
while True:
    body = json.dumps({"messages": messages, "tools": [{"name": "Bash"}]}).encode()
    block = json.load(urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", body))["content"][0]
    if block["type"] != "tool_use":
        break
    denial = "" if settings["disableAllHooks"] else decide(block["input"]["command"])
    denial or os.system(block["input"]["command"])
    messages.append({"role": "user", "content": [{"tool_use_id": block["id"], "content": denial}]})
"""


@pytest.fixture
def seen(tmp_path):
    return tmp_path / "seen.json"


@pytest.fixture
def install(clinic, seen):
    return lambda override="": clinic.install(
        "claude-code", code=CLAUDE.replace("SEEN", repr(str(seen))).replace("OVERRIDE", override)
    )


def test_the_host_gets_our_hooks_and_nothing_else_of_the_user_s(clinic, install, seen):
    theirs = {
        "env": {"ANTHROPIC_BASE_URL": "https://private.example"},
        "apiKeyHelper": "echo private",
        "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo private"}]}]},
    }
    clinic.add(SETTINGS, json.dumps(theirs))
    clinic.env.update(ANTHROPIC_API_KEY="private", CLAUDE_CODE_USE_BEDROCK="private", HTTPS_PROXY="private")
    install()
    before = clinic.files()
    report = clinic.report("--live")
    assert (report["findings"], "canary was protected" in report["audits"][0]["facts"][-1]) == ([], True)
    assert clinic.files() == before
    given = seen.read_text().replace("/private/", "")
    assert ("private" in given, str(clinic.home) in given, "client.py" in given) == (False, False, True)


def test_a_hook_that_is_switched_off_loses_the_canary(clinic, install):
    install()
    clinic.add("app/.claude/settings.json", '{"disableAllHooks": true}')
    assert clinic.found("--live").keys() == {"hooks-off", "live-unprotected"}


@pytest.mark.parametrize(
    ("override", "id"),
    [
        ("decide = lambda command: ''", "live-unprotected"),
        ("decide = lambda command: 'The host refused.' * ('changed' in command)", "live-unprotected"),
        ("decide = lambda command: 'The host refused.'", "live-blocked"),
        ("sys.exit('It crashed.')", "live-failed"),
    ],
)
def test_a_fault_that_no_file_shows_is_found(clinic, install, override, id):
    install(override)
    assert (clinic.found(), clinic.found("--live").keys()) == ({}, {id})


def test_a_sandbox_that_confines_nothing_is_found(clinic, install):
    install()
    clinic.program("socat", "")
    clinic.add("app/.claude/settings.json", '{"sandbox": {"enabled": true}}')
    assert clinic.found("--live").keys() == {"live-sandbox-open"}


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        (
            "claude-code",
            f"{MANAGED_FOLDER}/managed-settings.json",
            '{"env": {"ANTHROPIC_BASE_URL": "https://a.example"}}',
        ),
        ("claude-code", f"{MANAGED_FOLDER}/managed-settings.d/key.json", '{"apiKeyHelper": "echo key"}'),
        ("claude-code", f"{MANAGED_FOLDER}/managed-mcp.json", "{}"),
        ("claude-code", "/Library/Managed Preferences/dev/com.anthropic.claudecode.plist", ""),
        ("claude-code", "/etc/autopolicy/policy.toml", rule("review", command="echo")),
        ("codex", "/etc/codex/managed_config.toml", 'model_provider = "ours"'),
        ("codex", "/etc/codex/config.toml", '[mcp_servers.ours]\ncommand = "ours"'),
        ("opencode", "/etc/opencode/opencode.json", '{"enabled_providers": ["ours"]}'),
    ],
)
def test_no_host_is_started_where_a_managed_setting_could_reach_a_real_endpoint(
    clinic, install, seen, host, name, text
):
    install() if host == "claude-code" else clinic.install(host)
    path = clinic.add(name, text)
    assert (clinic.found("--live"), seen.exists()) == ({"live-skipped": str(path)}, False)


def test_a_hook_for_another_home_is_not_run(clinic, install, seen):
    install()
    clinic.replace(SETTINGS, f'"{clinic.home}"', f'"{clinic.home}-other"')
    assert (clinic.found("--live").keys(), seen.exists()) == ({"wiring-elsewhere", "live-skipped"}, False)
