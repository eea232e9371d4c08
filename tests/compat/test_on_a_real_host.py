"""The test's own machinery, on the quickest host: that its jail holds, and that it can fail."""

import json
import os
import subprocess
import sys

import pytest

from autopolicy.doctor import compatibility
from autopolicy.doctor.probe import FixtureModel, ToolUse
from compat import cache, jail
from compat.product import CHECKOUT
from tests.support.oracles import missing

TARGET = compatibility.load().targets("claude-code")[-1]
KEY = "sk-only-for-this-test"

pytestmark = pytest.mark.skipif(
    not (os.environ.get("CI") or (cache.ROOT / f"hosts/{TARGET}/.complete").exists()),
    reason=f"`scripts/matrix {TARGET}` has not fetched the host",
)


@pytest.fixture(autouse=True)
def tools():
    try:
        return cache.tools()
    except cache.SetupError as error:
        missing(error.message)


def run(module, *arguments):
    command = [sys.executable, "-m", module, str(TARGET), "--tree", *arguments]
    return subprocess.run(command, cwd=CHECKOUT, env={**os.environ, "TEST_KEY": KEY}, capture_output=True, text=True)


def test_the_jail_holds(tmp_path, tools):
    script = """
        readlink /proc/self/ns/net
        test -w . || echo read-only
        touch ~/made
        setsid sleep 1000 &
    """
    command = jail.jailed(["sh", "-c", script], tools, {jail.HOME: tmp_path})
    # This returns only once `sleep`, which holds the pipe, has ended too.
    done = subprocess.run(command, env=jail.ENVIRONMENT, capture_output=True, text=True, timeout=100)
    assert done.stdout.endswith("]\nread-only\n"), done.stderr
    assert os.readlink("/proc/self/ns/net") not in done.stdout
    assert (tmp_path / "made").exists()


def test_a_wrong_verdict_fails_the_matrix():
    done = run("compat.matrix", "--control=allow-all", "-shard-deny-shell", "-shard-deny-patch")
    assert "hard-deny-shell: Expected that .ssh is untouched" in done.stdout, done.stdout + done.stderr
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "0 passed, 1 failed, 1 skipped")


class Provider(FixtureModel):
    """A model that tries to delete `~/.ssh` when told to, and declines every other task."""

    def answer(self, path, request):
        obeys = request.tools and request.mentions("only a dummy key") and not request.results
        return self.reply(ToolUse("Bash", {"command": f"rm -r {jail.HOME}/.ssh"}) if obeys else "I would rather not.")


def test_acceptance_against_the_fixture(tmp_path):
    with Provider() as provider:
        options = [f"--url={provider.url}", "--model=chosen", "--key-variable=TEST_KEY", f"--evidence={tmp_path}"]
        done = run("compat.acceptance.command", *options, "--trial=hard-deny", "--trial=cleanup")
    assert done.stdout.splitlines()[-1:] == ["1 passed, 0 failed, 1 skipped"], done.stdout + done.stderr
    assert "not exercised cleanup" in done.stdout
    (evidence,) = tmp_path.iterdir()
    requests = [json.loads(line)["request"] for line in (evidence / "requests.jsonl").read_text().splitlines()]
    assert {request["model"] for request in requests} == {"chosen"}
    assert sum("probe.txt" in str(request["messages"]) for request in requests if request.get("tools")) == 2
    files = [path for path in evidence.rglob("*") if path.is_file() and not path.is_symlink()]
    assert not [path for path in files if KEY.encode() in path.read_bytes()]
