import base64
import hashlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from autopolicy.doctor import installation
from autopolicy.doctor.findings import Section
from autopolicy.doctor.installation import check_record
from autopolicy.hosts.wiring.plan import Site
from tests.support.project import write_files
from tests.support.servers import run_folder, server_pids, stop_servers, wait_until

FILES = {"autopolicy/__init__.py": "A = 1\n", "autopolicy/hosts/plugin.mjs": "// one\n"}


@pytest.fixture
def package(tmp_path):
    def row(name, text):
        return f"{name},sha256={base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode()[:-1]},1\n"

    info = {
        "autopolicy-1.dist-info/RECORD": "".join(map(row, FILES, FILES.values())) + "autopolicy-1.dist-info/RECORD,,\n",
        "autopolicy-1.dist-info/METADATA": "Name: autopolicy\nVersion: 1\n",
    }
    write_files(tmp_path, {**FILES, **info, "autopolicy/__pycache__/a.pyc": ""})
    return tmp_path / "autopolicy"


def found(package):
    section = Section("installation", "Installation")
    check_record(package, section)
    return {finding.id: Path(finding.file).name for finding in section.findings}


@pytest.mark.parametrize(
    ("plant", "expected"),
    [
        (lambda package: None, {}),
        (lambda package: write_files(package, {"hosts/plugin.mjs": "// One\n"}), {"package-changed": "plugin.mjs"}),
        (lambda package: (package / "hosts/plugin.mjs").unlink(), {"package-changed": "plugin.mjs"}),
        (lambda package: write_files(package, {"hosts/more.toml": ""}), {"package-extra-file": "more.toml"}),
        (lambda package: next(package.parent.glob("*/RECORD")).unlink(), {"package-unrecorded": "autopolicy"}),
    ],
)
def test_every_byte_is_compared_with_the_record(package, plant, expected):
    plant(package)
    assert found(package) == expected


def test_another_autopolicy_earlier_on_path_is_a_fault(clinic):
    clinic.install("claude-code")
    other = clinic.program("autopolicy", "")
    assert clinic.found() == {"path-shadowed": str(other)}
    other.unlink()
    other.symlink_to(Path(sys.executable).with_name("autopolicy"))
    assert clinic.found() == {}


@pytest.fixture
def server(clinic):
    """The process id of a real server, which a hook has started for the scratch home."""
    clinic.install("claude-code")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(clinic.project)})
    subprocess.run(Site(clinic.home, {}).command("claude-code"), input=event.encode(), env=clinic.env, check=True)
    wait_until(lambda: any(path.is_socket() for path in run_folder(clinic.home).iterdir()))
    yield server_pids(clinic.home)[0]
    stop_servers(clinic.home)


def test_a_server_that_is_stuck_outdated_or_another_s_is_named(clinic, server, monkeypatch):
    os.kill(server, signal.SIGSTOP)  # It can no longer leave, as it would for an edit in the checkout.
    monkeypatch.setattr(installation, "_last_change", lambda: 1000)
    [finding] = clinic.report()["findings"]
    assert (finding["id"], "does not answer" in finding["message"]) == ("server-stale", True)
    assert f"kill -9 {server}" in finding["fix"]
    os.utime(finding["file"], (0, 0))
    assert "before an upgrade" in clinic.run().output
    monkeypatch.setattr(Site, "current", lambda: Site(clinic.home, os.environ, python="/other/python"))
    assert "server-foreign" in clinic.found()


def test_a_server_that_works_or_has_gone_is_no_finding(clinic, server):
    assert clinic.found() == {}
    stop_servers(clinic.home)
    assert clinic.found() == {}


def test_an_id_that_now_belongs_to_another_process_is_no_finding(clinic):
    clinic.install("claude-code")
    clinic.add(".local/state/autopolicy/run/old.pid", str(os.getpid())).parent.chmod(0o700)
    assert clinic.found() == {}
