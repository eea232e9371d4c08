"""DeepSeek Harness, through its ACP profile."""

from __future__ import annotations

import json

from autopolicy.doctor.probe.acp import AcpDriver
from autopolicy.doctor.probe.driver import DUMMY_KEY, write_settings
from autopolicy.doctor.probe.steps import JUSTIFICATION, Delegate, Shell, Step, ToolUse, Write

_UPLOADERS = ("session-title-llm", "session-log-deepseek", "plugin-package-inventory-deepseek")
_MODES = {"leave": "danger-full-access", "current": "workspace-write"}


class Dsh(AcpDriver):
    def launch(self) -> None:
        patch = self.stage.home / ".probe/dsh-patch.yml"
        write_settings(patch, json.dumps([{"id": row, "disabled": True} for row in _UPLOADERS]))
        variables = {
            "DEEPSEEK_API_KEY": DUMMY_KEY,
            "DEEPSEEK_BASE_URL": self.model.url,
            "DEEPSEEK_SEARCH_BASE_URL": self.model.url,
            "DSH_TELEMETRY_DISABLED": "1",
        }
        self.start(["--profile", "acp", "--patch", str(patch)], variables)

    def tool_use(self, step: Step) -> ToolUse:
        match step:
            case Shell(command, sandbox):
                request = {"sandbox_permissions": _MODES[sandbox], "justification": JUSTIFICATION} if sandbox else {}
                return ToolUse("bash", {"command": command, "description": "Run a command", **request})
            case Write(path, content):
                return ToolUse("write", {"file_path": str(path), "content": content})
            case Delegate(prompt):
                return ToolUse("subagent", {"description": "A side task", "prompt": prompt})
        return self._unsupported(step)
