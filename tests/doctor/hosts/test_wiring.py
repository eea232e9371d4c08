import sys

import pytest

from autopolicy.hosts import HOSTS
from autopolicy.hosts.claude_code import installer
from autopolicy.hosts.wiring.plan import Site, apply
from tests.support.clinic import VERSIONS

HOOKS = {
    "claude-code": (".claude/settings.json", "PreToolUse"),
    "codex": (".codex/hooks.json", "PreToolUse"),
    "gemini": (".gemini/extensions/autopolicy/hooks/hooks.json", "BeforeTool"),
}
PLUGINS = {"dsh": ".dsh/autopolicy/plugin.mjs", "opencode": ".config/opencode/plugins/autopolicy.js"}
PATCH = ".dsh/cordis.patch.yml"


def hook(groups):
    return groups[0]["hooks"][0]


def without_guard(groups):
    hook(groups).pop("onFailure", None)
    hook(groups)["command"] = hook(groups)["command"].partition(" ||")[0]


def expect_repair(clinic, id, path):
    assert clinic.found().get(id) == str(path)
    report = clinic.report("--fix")
    assert (report["findings"], id in [each["id"] for each in report["repaired"]]) == ([], True)


@pytest.mark.parametrize("host", HOSTS)
def test_a_sound_install_has_no_finding(clinic, host):
    clinic.install(host)
    report = clinic.report()
    audit = report["audits"][0]
    assert report["findings"] == []
    assert (audit["name"], audit["version"], audit["support"]) == (host, VERSIONS[host], "verified")


@pytest.mark.parametrize("host", HOOKS)
@pytest.mark.parametrize(
    ("id", "plant"),
    [
        ("wiring-incomplete", list.clear),
        ("wiring-narrowed", lambda groups: groups[0].update(matcher="Bash")),
        ("wiring-elsewhere", lambda groups: hook(groups).update(command="/gone" + hook(groups)["command"])),
        ("wiring-fails-open", without_guard),
        ("wiring-fails-open", lambda groups: hook(groups).update(timeout=5)),
        ("wiring-changed", lambda groups: groups.append(groups[0])),
    ],
)
def test_a_fault_in_a_hook_is_named_and_repaired(clinic, host, id, plant):
    clinic.install(host)
    name, gate = HOOKS[host]
    path = clinic.edit(name, lambda settings: plant(settings["hooks"][gate]))
    assert clinic.found().keys() - {"hook-untrusted"} == {id}
    expect_repair(clinic, id, path)


@pytest.mark.parametrize("host", HOOKS)
def test_a_file_that_is_only_laid_out_anew_is_sound(clinic, host):
    clinic.install(host)
    path = clinic.path(HOOKS[host][0])
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n").replace(b"  ", b"\t"))
    assert clinic.found() == {}


@pytest.mark.parametrize("host", PLUGINS)
@pytest.mark.parametrize(
    ("id", "plant"),
    [
        ("wiring-incomplete", lambda clinic, name: clinic.path(name).unlink()),
        ("plugin-changed", lambda clinic, name: clinic.add(name, "// edited\n")),
        ("wiring-elsewhere", lambda clinic, name: clinic.replace(name, sys.executable, "/gone/python")),
    ],
)
def test_a_fault_in_a_plugin_is_named_and_repaired(clinic, host, id, plant):
    clinic.install(host)
    plant(clinic, PLUGINS[host])
    expect_repair(clinic, id, clinic.path(PLUGINS[host]))


@pytest.mark.parametrize(
    ("host", "name", "old", "new", "id"),
    [
        ("dsh", PATCH, "inject: [autopolicy]", "inject: []", "wiring-fails-open"),
        ("dsh", PATCH, "{id: autopolicy, name", "{id: other, name", "wiring-incomplete"),
        ("dsh", PATCH, "autopolicy/plugin.mjs", "old/plugin.mjs", "wiring-elsewhere"),
        ("dsh", PATCH, "approval: ask, name", "approval: never, name", "wiring-changed"),
        ("opencode", ".config/opencode/opencode.json", '"bash**": "ask"', '"bash**": "deny"', "wiring-fails-open"),
        ("gemini", ".gemini/extensions/autopolicy/gemini-extension.json", '"name"', '"title"', "wiring-changed"),
        ("gemini", HOOKS["gemini"][0], '"BeforeTool":', '"BeforeTool"', "wiring-changed"),
    ],
)
def test_a_fault_in_the_rest_of_our_wiring_is_named_and_repaired(clinic, host, name, old, new, id):
    clinic.install(host)
    expect_repair(clinic, id, clinic.replace(name, old, new))


def test_a_row_of_the_user_s_after_ours_is_sound(clinic):
    clinic.install("dsh")
    clinic.add(PATCH, "- {id: session-title-llm, disabled: true}\n")
    assert clinic.found() == {}


@pytest.mark.parametrize("trust", ["", "sha256:1"])
def test_codex_must_trust_each_hook_as_it_stands(clinic, trust):
    clinic.install("codex")
    config = clinic.path(".codex/config.toml")
    config.write_text(config.read_text().replace("sha256:", trust) if trust else "")
    expect_repair(clinic, "hook-untrusted", config)


def test_trust_goes_by_the_name_under_which_codex_knows_its_home(clinic):
    clinic.path("dotfiles").mkdir()
    clinic.path(".codex").symlink_to("dotfiles")
    clinic.install("codex")
    assert clinic.found() == {}
    clinic.env["CODEX_HOME"] = str(clinic.path(".codex"))
    assert clinic.found().keys() == {"hook-untrusted"}


def test_without_codex_a_missing_trust_is_still_seen(clinic):
    clinic.install("codex")
    (clinic.bin / "codex").unlink()
    assert clinic.found().keys() == {"host-not-found"}
    clinic.path(".codex/config.toml").unlink()
    assert "Hooks need review" in clinic.run().output


def test_fix_keeps_what_is_not_ours(clinic):
    theirs = '{\n\t"model": "m",\n\t"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "mine"}]}]}\n}'
    clinic.add(".claude/settings.json", theirs)
    clinic.add("app/.claude/settings.json", '{"disableAllHooks": true}')
    clinic.install("claude-code")
    clinic.host("gemini")
    clinic.replace(".claude/settings.json", '"block"', '"allow"')
    assert clinic.found("--fix").keys() == {"hooks-off", "host-unguarded"}
    apply(installer.uninstall(Site(clinic.home, {})))
    assert clinic.path(".claude/settings.json").read_text() == theirs
    assert not clinic.path(".gemini").exists()


def test_a_repair_that_fails_says_why(clinic):
    clinic.install("codex")
    clinic.path(".codex/config.toml").unlink()
    clinic.replace("../bin/codex.py", '"enabled": True', '"enabled": False')
    assert "repair-failed" in clinic.found("--fix")


def test_a_host_without_our_wiring_is_a_fault_unless_another_is_guarded(clinic):
    assert clinic.found() == {"no-host": None}
    clinic.host("claude-code")
    settings = str(clinic.path(".claude/settings.json"))
    assert clinic.found("--fix") == {"wiring-missing": settings}
    clinic.install("opencode")
    assert clinic.found() == {"host-unguarded": settings}
    assert clinic.found("--host", "claude-code") == {"wiring-missing": settings}


@pytest.mark.parametrize(
    ("host", "version", "id", "status"),
    [
        ("claude-code", "2.1.1000", "version-untested", 0),
        ("claude-code", "2.1.221", "version-unsupported", 1),
        ("codex", "0.150.0", "version-unsupported", 1),
        ("gemini", "0.73.0-preview.1", "version-untested", 0),
        ("opencode", "2.0.0-beta.3", "version-unsupported", 1),
        ("dsh", "0.2.1-rc.3", "version-unsupported", 1),
        ("gemini", "unknown", "version-unknown", 0),
    ],
)
def test_the_version_is_the_one_that_the_host_reports(clinic, host, version, id, status):
    clinic.bin = clinic.bin.rename(clinic.bin.with_name(VERSIONS[host]))
    clinic.env["PATH"] = str(clinic.bin)
    clinic.install(host, version=version)
    assert (id in clinic.found(), clinic.run().exit_code) == (True, status)
