"""Reviewers for tests, and a way to play a call through a session."""

import json
import subprocess
import time

from autopolicy import Escalation, ToolCall, Verdict
from autopolicy.session import Ending

PUSH = ToolCall.shell("git push origin topic")  # reviewed
LEAVE = Escalation("danger-full-access", "It needs the sibling folder.", "workspace-write")


def reply(verdict, reason="As the test says."):
    return json.dumps({"verdict": verdict, "reason": reason})


class ScriptedReviewer:
    """Gives its answers in turn, and then the last one for good. An answer is a verdict, an error or raw text."""

    def __init__(self, *answers):
        self.answers = list(answers)
        self.requests = []

    def __call__(self, instructions, request):
        self.requests.append(json.loads(request))
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return reply(answer) if answer in ("allow", "deny", "ask") else answer


def next_tick():
    """File times move in steps of a few milliseconds."""
    time.sleep(0.012)


def play(session, command, meanwhile=None):
    """Decide, really run and settle a harmless command. `meanwhile` is what someone else does before it settles."""
    next_tick()
    call = ToolCall.shell(command)
    outcome = session.decide(call)
    assert outcome.verdict is Verdict.ALLOW, outcome.reason
    status = subprocess.run(["bash", "-c", command], cwd=session.engine.workspace, capture_output=True).returncode
    if meanwhile:
        meanwhile()
    session.settle(call, Ending.FAILED if status else Ending.RAN)
