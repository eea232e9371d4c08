"""Gemini CLI."""

from __future__ import annotations

import json

from autopolicy.doctor.probe.acp import AcpDriver
from autopolicy.doctor.probe.driver import DUMMY_KEY, write_settings
from autopolicy.doctor.probe.steps import Delegate, Shell, Step, ToolUse, Write

_USER_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


class Gemini(AcpDriver):
    def configure(self) -> None:
        folder = self.stage.home / ".gemini"
        write_settings(folder / "settings.json", json.dumps(_USER_SETTINGS))
        write_settings(folder / "trustedFolders.json", json.dumps({str(self.stage.workspace): "TRUST_FOLDER"}))

    def launch(self) -> None:
        self.start(["--acp"], {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url})

    def subagent_report(self, text: str) -> ToolUse:
        return ToolUse("complete_task", {"result": {"response": text}})

    def tool_use(self, step: Step) -> ToolUse:
        match step:
            case Shell(command, None):
                return ToolUse("run_shell_command", {"command": command, "description": "Run a command"})
            case Write(path, content):
                return ToolUse("write_file", {"file_path": str(path), "content": content})
            case Delegate(prompt):
                return ToolUse("invoke_agent", {"agent_name": "generalist", "prompt": prompt})
        return self._unsupported(step)
