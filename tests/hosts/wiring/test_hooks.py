import json
import subprocess
import sys

import pytest

from autopolicy.hosts.wiring.hooks import set_hooks, shell_command
from autopolicy.hosts.wiring.json_file import JsonFile
from autopolicy.hosts.wiring.plan import Site
from tests.support.oracles import program

OURS = {"command": "python /new/autopolicy/hosts/client.py"}
STALE = {"command": "python.exe", "args": ["C:\\old\\autopolicy\\hosts\\client.py"]}
THEIRS = {"command": "notify autopolicy"}


def group(*hooks, **fields):
    return {**fields, "hooks": list(hooks)}


def after_setting(folder, events, wanted, **options):
    (folder / "hooks.json").write_text(json.dumps({"other": 1, "hooks": events}, indent=2))
    file = JsonFile(folder / "hooks.json")
    set_hooks(file, wanted, **options)
    return file.get(["hooks"])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([group(THEIRS)], [group(THEIRS), group(OURS)]),
        ([group(STALE, matcher="Bash"), group(THEIRS)], [group(OURS), group(THEIRS)]),
        ([group(STALE, THEIRS, STALE)], [group(THEIRS), group(OURS)]),
        ([group(STALE, STALE), group(THEIRS), group(STALE), group(OURS)], [group(THEIRS), group(OURS)]),
        (["odd", {"hooks": None}], ["odd", {"hooks": None}, group(OURS)]),
    ],
)
def test_ours_ends_up_once_in_a_group_of_its_own(tmp_path, before, after):
    assert after_setting(tmp_path, {"Pre": before, "Old": [group(STALE)]}, {"Pre": OURS}) == {"Pre": after}


def test_positions_can_be_kept_through_removal_and_return(tmp_path):
    events = {"Pre": [group(OURS), group(THEIRS)], "Post": [group(THEIRS), group(OURS)]}
    removed = after_setting(tmp_path, events, {}, keep_positions=True)
    assert removed == {"Pre": [group(), group(THEIRS)], "Post": [group(THEIRS)]}
    assert after_setting(tmp_path, removed, {"Pre": OURS, "Post": OURS}, keep_positions=True) == events


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for Python is a shell script")
@pytest.mark.parametrize("shell", ["sh", "bash", "pwsh"])
@pytest.mark.parametrize(
    ("body", "gate", "status"),
    [(None, True, 2), ("exit 1", True, 2), ("kill -9 $$", True, 2), ("exit 2", False, 1), ("cat", True, 0)],
)
def test_every_failure_gets_the_status_that_its_event_needs(tmp_path, shell, body, gate, status):
    python = tmp_path / "it's a $(python) \u2019"
    if body:
        python.write_text(f"#!/bin/sh\n{body}\n")
        python.chmod(0o755)
    line = shell_command(Site(tmp_path, {}, str(python), windows=shell == "pwsh"), "codex", gate=gate)
    argv = [program(shell), *(["-NoProfile"] if shell == "pwsh" else []), "-c", line]
    done = subprocess.run(argv, input="the event", capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == status
    assert "autopolicy install codex" in done.stderr if status else done.stdout == "the event"
