import sys

import pytest

from autopolicy.hosts.claude_code.user_rules import MANAGED_FOLDER as CLAUDE
from autopolicy.hosts.gemini.settings import SYSTEM_FOLDER as GEMINI

NO_HOOKS = '{"disableAllHooks": true}'
RIVAL = '{"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "mine"}]}]}}'
PATCH = ".dsh/cordis.patch.yml"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs bubblewrap")

PLANTED = {
    "hooks-off": [
        ("claude-code", "app/.claude/settings.json", NO_HOOKS),
        ("claude-code", "app/.claude/settings.local.json", "\ufeff" + NO_HOOKS),
        ("claude-code", ".claude/remote-settings.json", '{"allowManagedHooksOnly": true}'),
        ("claude-code", f"{CLAUDE}/managed-settings.json", '{"allowManagedHooksOnly": true}'),
        ("claude-code", f"{CLAUDE}/managed-settings.d/10.json", '{"strictPluginOnlyCustomization": ["hooks"]}'),
        ("claude-code", "app/.claude/settings.json", '{"env": {"CLAUDE_CODE_SIMPLE": "1"}}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("codex", ".codex/config.toml", "enabled = false\n"),  # It joins the table of the last hook.
        ("codex", "app/.codex/config.toml", "features.codex_hooks = false\n"),
        ("codex", ".codex/work.config.toml", "features.hooks = false\n"),
        ("codex", "/etc/codex/managed_config.toml", "features.hooks = false\n"),
        ("codex", "/etc/codex/requirements.toml", "allow_managed_hooks_only = true\n"),
        ("gemini", "app/.gemini/settings.json", '// off\n{"hooksConfig": {"enabled": false}}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["autopolicy"]}}'),
        ("gemini", f"{GEMINI}/settings.json", '{"admin": {"extensions": {"enabled": false}}}'),
        ("gemini", ".gemini/extensions/extension-enablement.json", '{"autopolicy": {"overrides": ["!/*"]}}'),
        ("gemini", "app/.env", "export GEMINI_CLI_HOME=elsewhere\n"),
        ("dsh", PATCH, "- {id: autopolicy, disabled: true}\n"),
        ("dsh", ".dsh/settings.yaml", "permission: {defaultPreset: danger-full-access}\n"),
    ],
    "hook-rival": [("claude-code", "app/.claude/settings.json", RIVAL), ("codex", "app/.codex/hooks.json", RIVAL)],
    "standing-allow": [
        ("gemini", ".gemini/policies/a.toml", '[[rule]]\ntoolName = "run_shell_command"\ndecision = "allow"\n'),
        ("opencode", "app/opencode.json", '{"permission": "allow"}'),
        ("opencode", "app/.opencode/opencode.jsonc", '{"agent": {"build": {"permission": {"bash": {"*": "allow"}}}}}'),
        ("opencode", "/etc/opencode/opencode.json", '{"permission": {"edit": "allow"}}'),
    ],
    "preset-not-default": [("dsh", ".dsh/settings.yaml", "permission: {defaultPreset: read-only}\n")],
    "sandbox-off": [
        ("codex", "app/.codex/config.toml", 'sandbox_mode = "danger-full-access"\n'),
        ("dsh", PATCH, "- {id: bash-sandbox, disabled: true}\n"),
    ],
    "sandbox-bypassed": [
        ("codex", ".codex/rules/default.rules", 'prefix_rule(pattern=["git"], decision="allow")\n'),
        ("claude-code", "app/.claude/settings.json", '{"sandbox": {"enabled": true, "excludedCommands": ["git *"]}}'),
    ],
}
HARMLESS = [
    ("claude-code", "app/.claude/settings.json", '{"disableAllHooks": false, "allowManagedHooksOnly": true}'),
    ("claude-code", "app/.claude/settings.json", '{"env": {"CLAUDE_CODE_SIMPLE": "0"}, "hooks": 3, "sandbox": []}'),
    ("codex", "app/.codex/config.toml", "[features]\ncodex_hooks = false\nhooks = true\n"),
    ("codex", ".codex/rules/default.rules", 'prefix_rule(pattern=["git"], decision="prompt")\n'),
    ("gemini", ".gemini/policies/a.toml", '[[rule]]\ncommandPrefix = "git"\ndecision = "allow"\n'),
    ("opencode", "app/opencode.json", '{"permission": {"*": "allow", "bash": {"*": "ask"}, "edit": "ask"},}'),
]
SETTINGS = [
    ("claude-code", ".claude/settings.json"),
    ("claude-code", "app/.claude/settings.json"),
    ("claude-code", f"{CLAUDE}/managed-settings.json"),
    ("codex", ".codex/hooks.json"),
    ("codex", ".codex/config.toml"),
    ("gemini", ".gemini/settings.json"),
    ("gemini", ".gemini/extensions/extension-enablement.json"),
    ("dsh", PATCH),
    ("opencode", ".config/opencode/opencode.json"),
    ("opencode", "app/opencode.jsonc"),
]


@pytest.mark.parametrize(("id", "host", "name", "text"), [(id, *row) for id, rows in PLANTED.items() for row in rows])
def test_a_setting_that_undercuts_the_guard_is_named(clinic, id, host, name, text):
    clinic.install(host)
    clinic.program("socat", "")
    path = clinic.add(name, text)
    before = clinic.files()
    assert clinic.found("--fix") == {id: str(path)}
    assert clinic.files() == before


@pytest.mark.parametrize(("host", "name", "text"), HARMLESS)
def test_a_near_miss_is_no_finding(clinic, host, name, text):
    clinic.install(host)
    clinic.add(name, text)
    assert clinic.found() == {}


def test_the_strongest_file_decides(clinic):
    clinic.install("claude-code")
    user = clinic.edit(".claude/settings.json", lambda settings: settings.update(sandbox={"enabled": True}))
    clinic.add("app/.claude/settings.json", NO_HOOKS)
    local = clinic.add("app/.claude/settings.local.json", '{"disableAllHooks": false, "sandbox": {"enabled": false}}')
    assert clinic.found() == {"sandbox-off": str(local)}
    local.write_text('{"sandbox": {"enabled": false}}')
    clinic.path("app/.claude/settings.json").unlink()
    clinic.edit(".claude/settings.json", lambda settings: settings.update(disableAllHooks=True, sandbox={}))
    assert clinic.found() == {"hooks-off": str(user)}


@pytest.mark.parametrize(
    ("host", "variable", "value", "id"),
    [
        ("claude-code", "CLAUDE_CODE_SAFE_MODE", "1", "hooks-off"),
        ("opencode", "OPENCODE_PURE", "true", "hooks-off"),
        ("opencode", "OPENCODE_PERMISSION", '{"bash": "allow"}', "standing-allow"),
        ("opencode", "OPENCODE_CONFIG_CONTENT", "{", "settings-malformed"),
        ("dsh", "DSH_PERMISSION_MODE", "read-only", "preset-not-default"),
    ],
)
def test_a_variable_that_undercuts_the_guard_is_named(clinic, host, variable, value, id):
    clinic.install(host)
    clinic.env[variable] = value
    assert clinic.found() == {id: None}


@pytest.mark.parametrize(
    ("complaint", "is_off"),
    [
        ("model: Expected string, but received number", True),
        ('permissions.deny: Invalid permission rule "Bash(" was skipped: Malformed Tool(content) rule.', False),
    ],
)
def test_a_value_for_which_claude_code_drops_the_file_is_named(clinic, tmp_path, complaint, is_off):
    path = clinic.add(".claude/settings.json", '{"env": {"KEY": "private"}}')
    clinic.install("claude-code")
    record = f"/bin/cp .claude/settings.json {tmp_path}/seen"
    clinic.replace(
        "../bin/claude",
        "doctor ] &&",
        f"doctor ] && {record} && echo - $PWD/.claude/settings.json \u203a '{complaint}' &&",
    )
    assert clinic.found() == ({"hooks-off": str(path)} if is_off else {})
    assert '"env": {"KEY": ""}' in (tmp_path / "seen").read_text()


def test_an_entry_for_which_codex_drops_the_file_is_named(clinic):
    clinic.install("codex")
    path = clinic.edit(".codex/hooks.json", lambda file: file["hooks"].update(Stop=[{"hooks": [{"type": "http"}]}]))
    assert clinic.found() == {"hooks-off": str(path)}


@linux_only
@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", "app/.claude/settings.json", '{"sandbox": {"enabled": true}}'),
        ("gemini", ".gemini/settings.json", '{"security": {"toolSandboxing": true}}'),
        ("dsh", PATCH, ""),
    ],
)
def test_a_sandbox_that_cannot_work_is_a_fault(clinic, host, name, text):
    clinic.install(host)
    clinic.add(name, text)
    clinic.program("socat", "")
    assert "sandbox on" in clinic.facts(host)
    bwrap = clinic.program("bwrap", "exit 1")
    assert clinic.found().keys() == {"sandbox-unavailable"}
    bwrap.unlink()
    assert "PATH has no bwrap" in clinic.run().output


@pytest.mark.parametrize(("host", "name"), SETTINGS)
def test_a_malformed_file_is_a_finding(clinic, host, name):
    clinic.install(host)
    path = clinic.add(name, "")
    for content in (b'{"a": [', '{"a": 1}'.encode("utf-16"), b"[" * 5000, b"3", None):
        path.unlink()
        path.mkdir() if content is None else path.write_bytes(content)
        before = clinic.files()
        assert clinic.found("--fix", "--host", host) == {"settings-malformed": str(path)}, content
        assert clinic.files() == before


@pytest.mark.parametrize(
    ("host", "name", "text", "cause"),
    [
        ("claude-code", "app/.claude/settings.json", "{\n// mine\n}", "a comment or a trailing comma (line 2)"),
        ("claude-code", ".claude/settings.json", '{"hooks": []}', '"hooks" must be an object'),
        ("codex", ".codex/hooks.json", '{"hooks": {"PreToolUse": 1}}', '"hooks.PreToolUse" must be an array'),
        ("gemini", ".gemini/settings.json", '{\n"a": [1,\n]}', "a trailing comma (line 2), so Gemini CLI will not"),
        ("gemini", ".gemini/settings.json", "\n", "is empty"),
        ("gemini", ".gemini/settings.json", "\ufeff{}", "a byte order mark"),
        ("opencode", "app/opencode.json", '{"permission": {"bash": "Allow"}}', "none of allow, ask and deny"),
        ("dsh", PATCH, "- {id: permission, config: {presets: {auto: {}}}}", "named `auto`"),
    ],
)
def test_a_file_that_the_host_would_not_load_is_a_finding(clinic, host, name, text, cause):
    clinic.install(host)
    clinic.add(name, "").write_text(text)
    [message] = [each["message"] for each in clinic.report()["findings"] if each["id"] == "settings-malformed"]
    assert cause in message
