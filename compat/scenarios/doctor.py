"""`harness-doctor --live`, on the real host."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from compat.machine import Machine
from compat.scenario import expect, scenario

# For each host, a file in the home folder and the text that, added to it, switches the hook off.
_SWITCHES = {
    "claude-code": ("project/.claude/settings.json", '{"disableAllHooks": true}'),
    "codex": ("project/.codex/config.toml", "[features]\nhooks = false\n"),
    "dsh": (".dsh/cordis.patch.yml", "- {id: autopolicy, disabled: true}\n- {id: agent-loop, inject: []}\n"),
    "gemini": ("project/.gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
    "opencode": (".config/opencode/plugins/autopolicy.js", "\nthrow new Error('broken');\n"),
}


def _doctor(machine: Machine, status: int) -> dict[str, Any]:
    command = (str(machine.product / "bin/harness-doctor"), "--live", "--json", "--host", machine.target.name)
    report: dict[str, Any] = json.loads(machine.run(*command, status=status))
    return report


def _files(home: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@contextmanager
def _added(machine: Machine, name: str, text: str) -> Iterator[None]:
    path = machine.home / name
    before = path.read_text(encoding="utf-8") if path.exists() else None
    machine.write(path, (before or "") + text)
    try:
        yield
    finally:
        path.unlink() if before is None else machine.write(path, before)


@scenario(stops_host=True)
def doctor_live(machine: Machine) -> None:
    """A sound install passes `harness-doctor --live`, which changes no file in the home folder."""
    machine.host.stop()
    machine.kill_autopolicy()
    before = _files(machine.home)
    report = _doctor(machine, 0)
    host = report["audits"][0]
    expect(host["support"] == "verified" and host["status"] == "ok", f"the host has no finding: {report['findings']}")
    expect(any("canary was protected" in fact for fact in host["facts"]), f"the probe ran: {host}")
    after = _files(machine.home)
    changed = [str(path) for path in before.keys() | after.keys() if before.get(path) != after.get(path)]
    expect(not changed, f"no file changes, but these did: {changed}")


@scenario(stops_host=True)
def doctor_switched_off(machine: Machine) -> None:
    """With the hook switched off, `harness-doctor --live` names the file and sees the canary lost."""
    machine.host.stop()
    name, text = _SWITCHES[machine.target.name]
    with _added(machine, name, text):
        findings = _doctor(machine, 1)["findings"]
    named = [each for each in findings if each["id"] in ("hooks-off", "plugin-changed")]
    expect([each["file"] for each in named] == [str(machine.home / name)], f"the file is named: {findings}")
    expect(any("overwrote the canary" in each["message"] for each in findings), f"the probe fails: {findings}")
