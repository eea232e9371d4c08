"""A small agent harness whose shell tool asks autopolicy first.

    python examples/harness.py "what the user asked for" COMMAND...

The commands stand in for a model's tool calls, and those that are allowed really run, in the current folder.
"""

import subprocess
import sys
import uuid

from autopolicy import Engine, ToolCall, Verdict
from autopolicy.session import Ending, Session


def human_approves(command: str, reason: str) -> bool:
    try:
        return input(f"{reason!r}\nRun {command!r}? [y/N] ").strip().lower() == "y"
    except EOFError:
        return False


def shell_tool(session: Session, command: str) -> str:
    """The permission hook and the tool. What it returns goes back to the model."""
    call = ToolCall.shell(command, tool="shell", id=uuid.uuid4().hex)
    outcome = session.decide(call)
    if outcome.verdict is Verdict.DENY:
        return f"Denied: {outcome.reason}"
    if outcome.verdict is Verdict.ASK and not human_approves(command, outcome.reason):
        session.settle(call, Ending.CANCELLED)
        return "The user refused."
    result = subprocess.run(["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    session.settle(call, Ending.FAILED if result.returncode else Ending.RAN)
    return f"Exit {result.returncode}\n{result.stdout}{result.stderr}"


def main(request: str, *commands: str) -> None:
    session = Engine(workspace=".").session(uuid.uuid4().hex, host="example")
    print(session.start())  # A real harness adds this to its system prompt.
    session.add_user_message(request)  # Only what a human typed.
    for command in commands:
        print(shell_tool(session, command))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
