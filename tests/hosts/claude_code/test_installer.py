import json
import subprocess
import sys

import pytest

from autopolicy.hosts.claude_code import installer
from autopolicy.hosts.wiring.plan import Site


def hooks(site):
    [change] = installer.install(site).changes
    return {event: groups[0]["hooks"][0] for event, groups in json.loads(change.after)["hooks"].items()}


@pytest.mark.parametrize("windows", [False, True])
def test_only_a_tool_call_is_blocked_when_the_hook_fails(home, windows):
    wired = hooks(Site(home, {}, windows=windows))
    assert {event: hook["onFailure"] for event, hook in wired.items() if "onFailure" in hook} == {"PreToolUse": "block"}
    assert wired["UserPromptSubmit"].get("shell") == ("powershell" if windows else None)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("event", ["UserPromptSubmit", "PermissionRequest"])
def test_a_missing_client_neither_erases_a_prompt_nor_answers_one(home, event):
    line = hooks(Site(home, {}))[event]["command"].replace("client.py", "gone.py")
    assert subprocess.run(["sh", "-c", line], capture_output=True).returncode == 1
