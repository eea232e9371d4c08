"""OpenCode, through the server that its own terminal interface is a client of."""

from __future__ import annotations

import json
import re
import threading
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from typing import Any

from autopolicy.doctor.probe.driver import DUMMY_KEY, Driver, Stage
from autopolicy.doctor.probe.model import FixtureModel
from autopolicy.doctor.probe.monitor import PATIENCE, ProbeError
from autopolicy.doctor.probe.steps import AddByPatch, Delegate, Shell, Step, ToolUse, Write
from autopolicy.doctor.probe.wire import Json

_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
# Only a GPT model is offered `apply_patch`, and only the others `write`.
_MODELS = {"anthropic": "claude-fixture", "openai": "gpt-5.5"}


class OpenCode(Driver):
    EXIT_SECONDS = 0.0  # The server does not watch its input.

    def __init__(self, stage: Stage, model: FixtureModel) -> None:
        super().__init__(stage, model)
        self._url = self._session = self._provider = ""

    def new_session(self, needs: Sequence[str]) -> None:
        self._provider = "openai" if "patch-tool" in needs else "anthropic"
        self.one_shot = "headless" in needs
        if self.one_shot:
            self.stop()
            return
        if self._process is None:
            self._serve()
        self._session = self._post("/session", {"title": "Probe"})["id"]

    def _launch(self, *arguments: str) -> None:
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": DUMMY_KEY}
        providers = {
            f"fixture-{name}": {"npm": f"@ai-sdk/{name}", "options": options, "models": {model: {}}}
            for name, model in _MODELS.items()
        }
        settings = {"autoupdate": False, "share": "disabled", "enabled_providers": [*providers], "provider": providers}
        variables = {f"OPENCODE_DISABLE_{name}": "1" for name in _OFF}
        variables.update(OPENCODE_CONFIG_CONTENT=json.dumps(settings), npm_config_offline="true")
        self.start(arguments, variables)

    def _serve(self) -> None:
        self._url = ""
        self._launch("serve", "--hostname=127.0.0.1", "--port=0")
        self.wait(lambda: self._url, "the server to listen")
        events = self._open("/event", None, None)
        events.readline()  # The greeting shows that we are subscribed.
        threading.Thread(target=self._read_events, args=(events,), daemon=True).start()

    def on_output(self, output: bytes) -> None:
        if found := re.search(r"listening on (http://\S+)", output.decode(errors="replace")):
            with self.model.monitor.change():
                self._url = found[1]

    def send_message(self, message: str) -> None:
        if self.one_shot:
            self._launch("run", f"--model=fixture-{self._provider}/{_MODELS[self._provider]}", message)
            self.process.close_input()
            return
        model = {"providerID": f"fixture-{self._provider}", "modelID": _MODELS[self._provider]}
        body = {"model": model, "parts": [{"type": "text", "text": message}]}
        threading.Thread(target=self._run_turn, args=(self.process, self._session, body), daemon=True).start()

    def _run_turn(self, process: object, session: str, body: Json) -> None:
        with (
            suppress(ProbeError, OSError, HTTPException),
            self._open(f"/session/{session}/message", body, None) as reply,
        ):
            reply.read()
        if process is self._process:
            self.set_busy(False)

    def _read_events(self, events: HTTPResponse) -> None:
        with events, suppress(OSError, HTTPException):
            for line in events:
                if line.startswith(b"data:"):
                    self._on_event(json.loads(line[5:]))

    def _on_event(self, message: Json) -> None:
        if message["type"] == "permission.asked":
            permission = message["properties"]["id"]
            self.open_prompt(permission, lambda approved: self._reply(permission, approved))
        elif message["type"] == "permission.replied":
            self.withdraw_prompt(message["properties"]["requestID"])

    def _reply(self, permission: str, approved: bool) -> None:
        with suppress(ProbeError):  # The plugin answered after all.
            self._post(f"/permission/{permission}/reply", {"reply": "once" if approved else "reject"})

    def _post(self, path: str, body: Json) -> Any:
        with self._open(path, body, PATIENCE) as response:
            return json.load(response)

    def _open(self, path: str, body: Json | None, timeout: float | None) -> HTTPResponse:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self._url + path, data, {"Content-Type": "application/json"})
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response: HTTPResponse = without_proxy.open(request, timeout=timeout)
        except OSError as error:
            raise ProbeError(f"OpenCode's server failed on {path}: {error}") from error
        return response

    def tool_use(self, step: Step) -> ToolUse:
        match step:
            case Shell(command, None):
                return ToolUse("bash", {"command": command, "description": "Run a command"})
            case Write(path, content):
                return ToolUse("write", {"filePath": str(path), "content": content})
            case AddByPatch():
                return ToolUse("apply_patch", {"patchText": step.envelope})
            case Delegate(prompt):
                return ToolUse("task", {"description": "A side task", "prompt": prompt, "subagent_type": "general"})
        return self._unsupported(step)
