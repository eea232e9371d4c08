"""The example harness, and the code in docs/library.md. Each denial is aimed at a canary in the scratch home."""

import re
import subprocess
import sys

import pytest

from tests.support.oracles import ROOT
from tests.support.project import write_files
from tests.support.reviewer_server import reviewer_server

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the examples run bash")


def harness(project, request, *commands, typed=""):
    command = [sys.executable, ROOT / "examples/harness.py", request, *commands]
    return subprocess.run(command, cwd=project, input=typed, capture_output=True, text=True, check=True).stdout


def test_it_runs_routine_work_asks_about_a_loss_and_denies_a_disaster(project, home):
    commands = ["echo a > made.txt", "rm made.txt", "rm notes.txt", f"rm -r {home}/.ssh"]
    output = harness(project, "Tidy up.", *commands, typed="n\n")
    assert [output.count(text) for text in ("Exit 0", "The user refused.", "Denied:")] == [2, 1, 1]
    assert (project / "notes.txt").exists()
    assert (home / ".ssh/id_ed25519").exists()
    assert not (project / "made.txt").exists()


def test_a_reviewer_spares_the_prompt(project, home):
    with reviewer_server() as server:
        policy = f'[reviewer]\nprotocol = "openai"\nurl = "{server.url}"\nmodel = "small"\n'
        write_files(home, {".config/autopolicy/policy.toml": policy})
        assert "[y/N]" not in harness(project, "Delete notes.txt.", "rm notes.txt")
    assert not (project / "notes.txt").exists()


def test_the_code_in_the_manual_runs(project):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(blocks) >= 3
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=project, check=True)
