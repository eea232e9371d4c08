import subprocess

from tests.support.oracles import ROOT, program


def test_actionlint_accepts_the_workflows():
    workflows = sorted((ROOT / ".github/workflows").glob("*.yml"))
    assert workflows
    command = [program("actionlint"), "-shellcheck", program("shellcheck"), *workflows]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
