import json
import re
from pathlib import Path

import pytest

from autopolicy.doctor import stores
from autopolicy.doctor.attestation import Result
from autopolicy.doctor.findings import KINDS
from autopolicy.hosts import HOSTS
from tests.support.evidence import ONE_PASS, Evidence
from tests.support.oracles import ROOT
from tests.support.policies import rule

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_the_page_lists_every_finding_with_its_severity():
    rows = re.findall(r"^\| `([a-z-]+)` \| (fault|warning) \|", (ROOT / "docs/doctor.md").read_text("utf-8"), re.M)
    assert sorted(rows) == sorted((id, kind.severity) for id, kind in KINDS.items())


def test_every_finding_is_planted_in_some_test():
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.rglob("test_*.py"))
    assert [id for id in KINDS if f'"{id}"' not in tests] == []


def test_a_sound_machine_gets_a_line_for_each_audit_and_no_change(clinic):
    for host in HOSTS:
        clinic.install(host)
    before = clinic.files()
    result = clinic.run()
    *lines, gap, summary = result.output.splitlines()
    assert ([line.split()[0] for line in lines], gap, summary) == (["ok"] * 9, "", "No faults.")
    assert (result.exit_code, clinic.files()) == (0, before)


def test_a_fault_is_shown_with_its_file_and_fix_and_left_as_it_is(clinic):
    clinic.install("claude-code", version="9.0.0")
    path = clinic.replace(".claude/settings.json", '"block"', '"allow"')
    before = clinic.files()
    result = clinic.run()
    assert [line.strip() for line in result.output.splitlines()[1:4]] == [
        "[wiring-fails-open] If our hook for PreToolUse fails or is slow, the call runs.",
        f"File: {path}",
        "Fix: Run `harness-doctor --fix`.",
    ]
    assert (result.exit_code, result.output.endswith("\n1 fault, 1 warning.\n"), clinic.files()) == (1, True, before)


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_no_secret_and_no_control_character_is_printed(clinic, form):
    for host in HOSTS:
        clinic.install(host)
    clinic.env.update(ANTHROPIC_API_KEY=TOKEN, OPENCODE_CONFIG_CONTENT=TOKEN)
    clinic.add("app/.claude/settings.json", f'{{"env": {{"TOKEN": {TOKEN}}}}}')
    clinic.add("app/.codex/config.toml", f"token = {TOKEN}")
    clinic.add(".dsh/settings.yaml", f"token: *{TOKEN}")
    clinic.add("app/.env", f"GEMINI_CLI_HOME={TOKEN}")
    clinic.add("app/.autopolicy.toml", rule("deny", command="git", matches=[f"echo {TOKEN} \x1b[2J"]))
    clinic.add(".config/autopolicy/policy.toml", f'[reviewer]\nkey = "{TOKEN}"\nurl = "https://u:{TOKEN}@a.example"')
    output = clinic.run(*form).output
    assert output.count("settings-malformed") == 4 and "policy-example-fails" in output and "policy-broken" in output
    assert (TOKEN[4:16] in output, "\x1b" in output) == (False, False)


def test_a_crash_in_one_audit_is_a_fault_and_hides_no_other(clinic, monkeypatch):
    monkeypatch.setattr(stores, "audit", lambda scene, section: int(TOKEN))
    report = clinic.report()
    assert [finding["id"] for finding in report["findings"]] == ["no-host", "audit-failed"]
    assert (report["audits"][-1]["name"], TOKEN in json.dumps(report)) == ("reviewer", False)


def verify(clinic, evidence):
    return clinic.found("--attestation", evidence.file, "--public-key", evidence.public_key, "--wheel", evidence.wheel)


@pytest.mark.parametrize("part", ["wheel", "file"])
def test_a_changed_byte_in_a_wheel_or_an_attestation_is_refused(clinic, tmp_path, part):
    evidence = Evidence(tmp_path / "release")
    assert verify(clinic, evidence) == {}
    content = bytearray(getattr(evidence, part).read_bytes())
    content[40] ^= 1
    getattr(evidence, part).write_bytes(content)
    assert verify(clinic, evidence).keys() == {"attestation-refused"}


@pytest.mark.parametrize(("status", "others"), [("failed", ONE_PASS), ("not exercised", ())])
def test_a_signed_record_of_failure_is_no_pass(clinic, tmp_path, status, others):
    result = Result(host="codex", version="0.177.4", scenario="cleanup", status=status, reason="A reason.")
    assert verify(clinic, Evidence(tmp_path / "release", results=(*others, result))).keys() == {"attestation-failures"}


def test_an_attestation_needs_its_key_and_its_wheel(clinic):
    assert clinic.run("--attestation", "attestation.json").exit_code == 2
