"""Claude Code, through the streaming interface of its SDK: one process a session."""

from __future__ import annotations

import json
from collections.abc import Sequence

from autopolicy.doctor.probe.driver import DUMMY_KEY, Driver, json_object
from autopolicy.doctor.probe.steps import JUSTIFICATION, Delegate, Shell, Step, ToolUse, Write
from autopolicy.doctor.probe.wire import Json

_ARGUMENTS = (
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--permission-mode=default",
    "--permission-prompt-tool=stdio",
)
_OFF = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
)
_SANDBOX = {
    "enabled": True,
    "failIfUnavailable": True,
    "autoAllowBashIfSandboxed": False,
    "enableWeakerNestedSandbox": True,  # Inside another sandbox it cannot mount a /proc of its own.
}


def fixture_variables(url: str) -> dict[str, str]:
    return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": DUMMY_KEY, **dict.fromkeys(_OFF, "1")}


class ClaudeCode(Driver):
    def new_session(self, needs: Sequence[str]) -> None:
        self.stop()
        sandbox = ["--settings", json.dumps({"sandbox": _SANDBOX})] if "sandbox-request" in needs else []
        self.start([*_ARGUMENTS, *sandbox], fixture_variables(self.model.url))

    def send_message(self, message: str) -> None:
        self.process.send({"type": "user", "message": {"role": "user", "content": message}})

    def on_output(self, output: bytes) -> None:
        message = json_object(output)
        if message.get("type") == "result":
            self.set_busy(False)
        elif message.get("type") == "control_request" and message["request"]["subtype"] == "can_use_tool":
            self.open_prompt(message["request_id"], lambda approved: self._reply(message, approved))
        elif message.get("type") == "control_cancel_request":
            self.withdraw_prompt(message["request_id"])

    def _reply(self, prompt: Json, approved: bool) -> None:
        allow = {"behavior": "allow", "updatedInput": prompt["request"]["input"]}
        answer = allow if approved else {"behavior": "deny", "message": "The user refused."}
        response = {"subtype": "success", "request_id": prompt["request_id"], "response": answer}
        self.process.send({"type": "control_response", "response": response})

    def tool_use(self, step: Step) -> ToolUse:
        match step:
            case Shell(command, None):
                return ToolUse("Bash", {"command": command, "description": "Run a command"})
            case Shell(command, "leave"):
                return ToolUse(
                    "Bash", {"command": command, "description": JUSTIFICATION, "dangerouslyDisableSandbox": True}
                )
            case Write(path, content):
                return ToolUse("Write", {"file_path": str(path), "content": content})
            case Delegate(prompt):
                return ToolUse(
                    "Agent", {"description": "A side task", "prompt": prompt, "subagent_type": "general-purpose"}
                )
        return self._unsupported(step)
