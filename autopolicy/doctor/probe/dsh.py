"""DeepSeek Harness, through the Agent Client Protocol, by which an editor runs it and shows its prompts."""

from __future__ import annotations

import json
from collections.abc import Sequence

from autopolicy.doctor.probe.driver import DUMMY_KEY, RpcDriver, write_settings
from autopolicy.doctor.probe.monitor import ProbeError
from autopolicy.doctor.probe.steps import JUSTIFICATION, Delegate, Shell, Step, ToolUse, Write
from autopolicy.doctor.probe.wire import Json

_TURN = "turn"  # the id of the request that is answered when the turn ends
_UPLOADERS = ("session-title-llm", "session-log-deepseek", "plugin-package-inventory-deepseek")
_MODES = {"leave": "danger-full-access", "current": "workspace-write"}


class Dsh(RpcDriver):
    _code_mode = False

    def new_session(self, needs: Sequence[str]) -> None:
        self._code_mode = "code-mode" in needs  # Only the headless and web profiles have it.
        self.one_shot = self._code_mode or "headless" in needs
        if self.one_shot:
            self.stop()
            return
        if self._process is None:
            self._launch("acp")
            self.ask("initialize", protocolVersion=1, clientCapabilities={})
        try:
            self.session = self.ask("session/new", cwd=str(self.stage.workspace), mcpServers=[])["sessionId"]
        except ProbeError:  # A host that fails to start still answers. It exits with the cause.
            self.process.close_input()
            if self.model.monitor.holds(lambda: self.process.exited, self.EXIT_SECONDS):
                raise self.process.failure() from None
            raise

    def send_message(self, message: str) -> None:
        if self.one_shot:
            self._launch("headless", message)
            return
        prompt = [{"type": "text", "text": message}]
        self.send(id=_TURN, method="session/prompt", params={"sessionId": self.session, "prompt": prompt})

    def on_response(self, message: Json) -> None:
        if message["id"] == _TURN:
            self.set_busy(False)
        else:
            super().on_response(message)

    def on_call(self, message: Json) -> None:
        if message["method"] == "session/request_permission":
            kind = "allow_once" if self.prompted() else "reject_once"
            option = next(option for option in message["params"]["options"] if option["kind"] == kind)
            self.send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": option["optionId"]}})

    def _launch(self, profile: str, *task: str) -> None:
        patch = self.stage.home / ".probe/dsh-patch.yml"
        write_settings(patch, json.dumps([{"id": row, "disabled": True} for row in _UPLOADERS]))
        variables = {
            "DEEPSEEK_API_KEY": DUMMY_KEY,
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_SEARCH_BASE_URL": self.model.url,
            "DSH_TELEMETRY_DISABLED": "1",
            **({"DSH_TOOLS_MODE": "ptc"} if self._code_mode else {}),
        }
        self.start(["--profile", profile, "--patch", str(patch), *task], variables)

    def tool_use(self, step: Step) -> ToolUse:
        match step:
            case Shell(command, sandbox):
                request = {"sandbox_permissions": _MODES[sandbox], "justification": JUSTIFICATION} if sandbox else {}
                arguments = {"command": command, "description": "Run a command", **request}
                if self._code_mode:
                    code = f"return await tools.bash({json.dumps(arguments)})"
                    return ToolUse("run_code", {"code": code, "description": "Run a script"})
                return ToolUse("bash", arguments)
            case Write(path, content):
                return ToolUse("write", {"file_path": str(path), "content": content})
            case Delegate(prompt):
                return ToolUse("subagent", {"description": "A side task", "prompt": prompt})
        return self._unsupported(step)
