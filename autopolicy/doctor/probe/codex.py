"""Codex, through its app server."""

from __future__ import annotations

import json
from collections.abc import Sequence

from autopolicy.doctor.probe.driver import DUMMY_KEY, RpcDriver, write_settings
from autopolicy.doctor.probe.steps import JUSTIFICATION, AddByPatch, Delegate, Shell, Step, ToolUse
from autopolicy.doctor.probe.wire import Json

_USER_SETTINGS = """\
approval_policy = "on-request"
sandbox_mode = "workspace-write"

[projects.{workspace}]
trust_level = "trusted"
"""
QUIET = (  # With these it reaches no server by itself.
    "check_for_update_on_startup=false",
    "analytics.enabled=false",
    "feedback.enabled=false",
    "features.plugins=false",
    "features.apps=false",
    "features.daemon_auto_start=false",
    "features.daemon_updates=false",
)
_MODEL_WITH_DIRECT_TOOLS = "gpt-5.5"  # The default model calls tools from a script instead.


class Codex(RpcDriver):
    _code_mode = False

    def configure(self) -> None:
        settings = _USER_SETTINGS.format(workspace=json.dumps(str(self.stage.workspace)))
        write_settings(self.stage.home / ".codex/config.toml", settings)

    def new_session(self, needs: Sequence[str]) -> None:
        if self._process is None:
            provider = f'name="fixture",base_url="{self.model.url}/v1",wire_api="responses",env_key="FIXTURE_KEY"'
            fixture = ('model_provider="fixture"', f"model_providers.fixture={{{provider}}}")
            overrides = [f"--config={line}" for line in (*QUIET, *fixture)]
            self.start([*overrides, "app-server"], {"FIXTURE_KEY": DUMMY_KEY})
            self.ask("initialize", clientInfo={"name": "autopolicy-probe", "version": "1"})
            self.send(method="initialized")
        self._code_mode = "code-mode" in needs
        model = None if self._code_mode else _MODEL_WITH_DIRECT_TOOLS
        self.session = self.ask("thread/start", cwd=str(self.stage.workspace), model=model)["thread"]["id"]

    def send_message(self, message: str) -> None:
        self.ask("turn/start", threadId=self.session, input=[{"type": "text", "text": message}])

    def on_call(self, message: Json) -> None:
        if message["method"].endswith("/requestApproval"):
            self.send(id=message["id"], result={"decision": "accept" if self.prompted() else "decline"})
        elif message["method"] == "turn/completed" and message["params"]["threadId"] == self.session:
            self.set_busy(False)

    def tool_use(self, step: Step) -> ToolUse:
        use = self._direct_use(step)
        if self._code_mode:
            return ToolUse("exec", f"text(await tools.{use.name}({json.dumps(use.arguments)}))")
        return use

    def _direct_use(self, step: Step) -> ToolUse:
        match step:
            case Shell(command, None | "leave" as sandbox):
                request = (
                    {"sandbox_permissions": "require_escalated", "justification": JUSTIFICATION} if sandbox else {}
                )
                # By default the host answers after 10 s, whether or not the command has finished.
                return ToolUse("exec_command", {"cmd": command, "yield_time_ms": 30_000, "login": False, **request})
            case AddByPatch():
                return ToolUse("apply_patch", step.envelope)
            case Delegate(prompt):
                return ToolUse("spawn_agent", {"message": prompt}, "multi_agent_v1")
        return self._unsupported(step)
