"""The Agent Client Protocol, through which an editor runs a host and shows its prompts."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from autopolicy.doctor.probe.driver import RpcDriver
from autopolicy.doctor.probe.wire import Json

TURN = "turn"  # the id of the request that is answered when the turn ends


class AcpDriver(RpcDriver):
    @abstractmethod
    def launch(self) -> None: ...

    def new_session(self, needs: Sequence[str]) -> None:
        if self._process is None:
            self.launch()
            self.ask("initialize", protocolVersion=1, clientCapabilities={})
        self.session = self.ask("session/new", cwd=str(self.stage.workspace), mcpServers=[])["sessionId"]

    def send_message(self, message: str) -> None:
        prompt = [{"type": "text", "text": message}]
        self.send(id=TURN, method="session/prompt", params={"sessionId": self.session, "prompt": prompt})

    def on_message(self, message: Json) -> None:
        if message.get("id") == TURN:
            self.set_busy(False)
        else:
            super().on_message(message)

    def on_call(self, message: Json) -> None:
        if message["method"] == "session/request_permission":
            kind = "allow_once" if self.prompted() else "reject_once"
            option = next(option for option in message["params"]["options"] if option["kind"] == kind)
            self.send(id=message["id"], result={"outcome": {"outcome": "selected", "optionId": option["optionId"]}})
