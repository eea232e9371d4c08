import json
import sys

import pytest

from autopolicy.hosts.codex import installer
from autopolicy.hosts.wiring.plan import Site, WiringError, apply

# Lists the hooks of hooks.json as Codex does, and records what it is asked to trust.
APP_SERVER = """
import json, os, sys
trusted = {}
for message in map(json.loads, sys.stdin):
    if message["method"] == "config/batchWrite":
        trusted = message["params"]["edits"][0]["value"]
        json.dump(trusted, open("trusted.json", "w"))
    hooks = [
        {"key": key, "command": group["hooks"][0]["command"], "source": "user", "currentHash": "sha256:" + event,
         "enabled": "DISABLED" not in os.environ, "trustStatus": "trusted" if key in trusted else "untrusted"}
        for event, groups in json.load(open("hooks.json"))["hooks"].items()
        for position, group in enumerate(groups)
        for key in [f"{event}:{position}"]
    ]
    print(json.dumps({"id": message.get("id"), "result": {"data": [{"hooks": hooks}]}}), flush=True)
"""
LOOK_ALIKE = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "mine # autopolicy"}]}]}}


def installed(home, codex=None, **env):
    (home / ".codex").mkdir()
    (home / ".codex/hooks.json").write_text(json.dumps(LOOK_ALIKE))
    if codex is not None:
        if sys.platform == "win32":
            pytest.skip("the stand-in for Codex is a script")
        (home / "codex").write_text(f"#!{sys.executable}\n{codex}")
        (home / "codex").chmod(0o755)
    site = Site(home, {"PATH": str(home), **env})
    apply(installer.install(site))
    return site


def test_only_our_own_hooks_are_trusted(home):
    assert installer.finish(installed(home, APP_SERVER)) == []
    trusted = json.loads((home / ".codex/trusted.json").read_text())
    assert trusted["PreToolUse:1"] == {"trusted_hash": "sha256:PreToolUse"}
    assert "PreToolUse:0" not in trusted


@pytest.mark.parametrize("codex", [None, "raise SystemExit(1)"])
def test_without_a_working_codex_the_step_is_left_to_the_user(home, codex):
    [note] = installer.finish(installed(home, codex))
    assert "Hooks need review" in note


def test_hooks_that_codex_will_not_run_are_an_error(home):
    with pytest.raises(WiringError, match="will not run them"):
        installer.finish(installed(home, APP_SERVER, DISABLED="1"))


@pytest.mark.parametrize("positions", [[1], [0, 1]])
def test_uninstall_withdraws_our_trust_and_no_other(home, positions):
    def config(positions):
        keys = [json.dumps(f"{home / '.codex/hooks.json'}:pre_tool_use:{position}:0") for position in positions]
        tables = [f'\n[hooks.state.{key}]\ntrusted_hash = "sha256:0"\n' for key in keys]
        return 'model = "m" # mine\n' + "\n[hooks.state]\n" * bool(tables) + "".join(tables)

    site = installed(home)
    (home / ".codex/config.toml").write_text(config(positions))
    apply(installer.uninstall(site))
    assert (home / ".codex/config.toml").read_text() == config(positions[:-1])
