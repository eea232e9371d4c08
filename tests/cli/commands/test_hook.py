import json
import subprocess
import sys

import pytest

from tests.support.hosts import FORBIDDEN, Host
from tests.support.servers import stop_servers


@pytest.fixture
def hook(home):
    argv = [sys.executable, "-X", "importtime", "-c", "from autopolicy.cli import main; main()", "hook"]
    yield lambda host, event="": subprocess.run([*argv, host], input=event, capture_output=True, text=True, timeout=40)
    stop_servers(home)


def test_an_event_is_answered_without_the_slow_libraries(hook, home, project):
    done = hook(
        "claude-code", json.dumps(Host("claude-code", home).event("PreToolUse", tool_input={"command": FORBIDDEN}))
    )
    assert (done.returncode, json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"]) == (0, "deny")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"autopolicy.engine", "click", "pydantic", "psutil", "dataclasses"} == {"autopolicy.engine"}


def test_a_malformed_event_blocks_with_a_reason(hook):
    done = hook("claude-code", "{nope")
    assert (done.returncode, done.stdout, "not valid JSON" in done.stderr) == (2, "", True)


def test_an_unknown_host_is_a_usage_error(hook):
    done = hook("novel")
    assert (done.returncode, "is not one of" in done.stderr) == (2, True)
