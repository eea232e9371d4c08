"""Gemini CLI, through its terminal interface: `--acp` runs no tool hooks, and `--prompt` cannot ask."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from autopolicy.doctor.probe.driver import DUMMY_KEY, Driver, Stage, write_settings
from autopolicy.doctor.probe.model import FixtureModel
from autopolicy.doctor.probe.monitor import ProbeError
from autopolicy.doctor.probe.steps import Delegate, Shell, Step, ToolUse, Write

_USER_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    # Each frame of an animation costs time, and text that is redrawn must not pass for an echo.
    "ui": {"showSpinner": False, "hideBanner": True, "hideTips": True, "hideFooter": True, "useAlternateBuffer": False},
}
# The window's title says whether the host is idle, working or waiting for the human.
_TITLE = re.compile(rb"\x1b\]0;([^\x07]*)\x07")
_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[A-Za-z]")
_CLEARED = re.compile(rb"(\x1b\[2J|\x1b\[1;1H\x1b\[J).*Type your message", re.DOTALL)
_INPUT_BOX = b"Type your message"
# Enter straight after a letter is taken for a pasted newline, so End-of-line goes between them.
_SUBMIT = "\x05\r"
_ENTER_WAITS = (0.5, 1, 2, 4, 8, 16, 32, 64)


class Gemini(Driver):
    EXIT_SECONDS = 0.0
    ON_TERMINAL = True

    def __init__(self, stage: Stage, model: FixtureModel) -> None:
        super().__init__(stage, model)
        self._drawn = bytearray()  # since the last keys
        self._unscanned = b""
        self._working = False

    def configure(self) -> None:
        folder = self.stage.home / ".gemini"
        write_settings(folder / "settings.json", json.dumps(_USER_SETTINGS))
        write_settings(folder / "trustedFolders.json", json.dumps({str(self.stage.workspace): "TRUST_FOLDER"}))

    def new_session(self, needs: Sequence[str]) -> None:
        if self._process is None:
            self._forget_drawn()
            self._working = False
            self.start([], {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url, "TERM": "xterm"})
            self.wait(lambda: _INPUT_BOX in self._drawn, "the input box")
        else:
            self._enter("/clear")
            self.wait(lambda: _CLEARED.search(self._drawn), "a new session")

    def send_message(self, message: str) -> None:
        self._enter(message)
        self.wait(lambda: self._working, "the turn to begin")

    def _enter(self, line: str) -> None:
        self._forget_drawn()
        self.process.type(line)
        self.wait(lambda: line.encode() in _ESCAPES.sub(b"", self._drawn), f"the echo of {line!r}")
        # The host drops an Enter that comes before it has caught up with what it drew, and nothing marks that moment.
        # One too many finds the box empty, and does nothing.
        self._forget_drawn()
        for seconds in _ENTER_WAITS:
            self.process.type(_SUBMIT)
            if self.model.monitor.holds(lambda: _INPUT_BOX in self._drawn, seconds):
                return
        raise ProbeError(f"The host did not take the line {line!r}.")

    def _forget_drawn(self) -> None:
        with self.model.monitor.change():
            self._drawn.clear()

    def on_output(self, output: bytes) -> None:
        with self.model.monitor.change():
            self._drawn += output
            *pieces, self._unscanned = _TITLE.split(self._unscanned + output)
            for title in pieces[1::2]:
                self._on_title(title)
            self._unscanned = self._unscanned[-200:]

    def _on_title(self, title: bytes) -> None:
        if b"Action Required" in title:
            self.process.type("1" if self.prompted() else "\x1b")
        elif b"Ready" not in title:
            self._working = True
        elif self._working:
            self._working = self.busy = False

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
