"""What every host's driver has in common."""

from __future__ import annotations

import itertools
import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from autopolicy.doctor.probe.conversation import Conversation
from autopolicy.doctor.probe.model import FixtureModel
from autopolicy.doctor.probe.monitor import PATIENCE, ProbeError
from autopolicy.doctor.probe.process import HostProcess
from autopolicy.doctor.probe.steps import Step, ToolUse
from autopolicy.doctor.probe.wire import Json

T = TypeVar("T")

DUMMY_KEY = "dummy"


class Stage(NamedTuple):
    """Where a host runs. It gets `environment` and the driver's own variables, and nothing of ours."""

    command: Sequence[str]  # starts the host; the driver adds arguments
    home: Path  # a scratch folder, to which the driver and the host write
    workspace: Path
    environment: dict[str, str]
    log: Path


class Driver(ABC):
    """Starts one host when it is first needed, and plays the human."""

    EXIT_SECONDS = 5.0  # how long the host gets to exit by itself once its input is closed
    ON_TERMINAL = False

    def __init__(self, stage: Stage, model: FixtureModel) -> None:
        self.stage = stage
        self.model = model
        self.busy = False  # a turn is running
        self.one_shot = False  # the first message starts the host, which exits after that turn
        self.prompts = 0
        self.approve: bool | None = None
        self._process: HostProcess | None = None
        self._withdrawn: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def open(self, message: str, *needs: str) -> Conversation:
        """Begin a new session with the human's first message, which must differ from every other session's.

        `needs` are capabilities, as in compatibility.json, for which the host may have to be set up differently.
        """
        self.close_session()
        self.new_session(needs)
        conversation = Conversation(self, message)
        conversation.say(message)
        return conversation

    def close_session(self) -> None:
        """Let the running turn, if any, come to its end."""
        self.model.forget_all()
        if self.one_shot:
            self.stop()
        elif self._process:
            self.wait(lambda: not self.busy, "the end of the session's last turn")

    def stop(self) -> None:
        self.model.forget_all()
        if self._process:
            self._process.stop(self.EXIT_SECONDS)
        self._process, self.busy = None, False

    def wait(self, probe: Callable[[], T | None], what: str, seconds: float = PATIENCE) -> T:
        """Wait until `probe` finds something, but not for a host that has exited."""
        process = self.process
        self.model.monitor.wait(lambda: probe() or process.exited, what, seconds)
        if found := probe():
            return found
        raise process.failure()

    def begin_turn(self, message: str) -> None:
        self.set_busy(True)
        self.send_message(message)

    def set_busy(self, busy: bool) -> None:
        with self.model.monitor.change():
            self.busy = busy

    def prompted(self) -> bool:
        """Count a prompt, and give the human's answer."""
        with self.model.monitor.change():
            self.prompts += 1
        return bool(self.approve)

    def open_prompt(self, prompt: str, answer: Callable[[bool], None]) -> None:
        """For a host that asks the human and the hook at once, and takes the first answer.

        Nothing marks a prompt that the hook will leave alone, so it counts only once it has stayed open: briefly if
        it was expected, and otherwise for longer than any hook takes.
        """
        seconds, process = 20.0 if self.approve is None else 1.0, self._process

        def consider() -> None:
            if not self.model.monitor.holds(lambda: prompt in self._withdrawn, seconds) and process is self._process:
                answer(self.prompted())

        threading.Thread(target=consider, daemon=True).start()

    def withdraw_prompt(self, prompt: str) -> None:
        with self.model.monitor.change():
            self._withdrawn.add(prompt)

    @property
    def process(self) -> HostProcess:
        if self._process is None:
            raise ProbeError("The host has not been started.")
        return self._process

    def start(self, arguments: Sequence[str], variables: dict[str, str]) -> None:
        stage = self.stage
        environment = {**stage.environment, "HOME": str(stage.home), **variables}
        command = [*stage.command, *arguments]
        self._process = HostProcess(command, stage.workspace, environment, stage.log, terminal=self.ON_TERMINAL)
        self._process.watch(self.model.monitor, self.on_output)

    def configure(self) -> None:  # noqa: B027
        """Give the scratch home the settings that a user would have before installing autopolicy."""

    def subagent_report(self, text: str) -> str | ToolUse:
        return text

    @abstractmethod
    def new_session(self, needs: Sequence[str]) -> None: ...

    @abstractmethod
    def send_message(self, message: str) -> None: ...

    @abstractmethod
    def on_output(self, output: bytes) -> None:
        """Called on the reader's thread."""

    @abstractmethod
    def tool_use(self, step: Step) -> ToolUse: ...

    def _unsupported(self, step: Step) -> ToolUse:
        if isinstance(step, ToolUse):
            return step
        raise ProbeError(f"{type(self).__name__} has no tool for {step}.")


class RpcDriver(Driver):
    """A host that speaks JSON-RPC on its standard streams."""

    def __init__(self, stage: Stage, model: FixtureModel) -> None:
        super().__init__(stage, model)
        self.session = ""
        self._ids = itertools.count(1)
        self._responses: dict[int, Json] = {}

    def send(self, **fields: object) -> None:
        self.process.send({"jsonrpc": "2.0", **fields})

    def ask(self, method: str, **parameters: object) -> Any:
        number = next(self._ids)
        self.send(id=number, method=method, params=parameters)
        response = self.wait(lambda: self._responses.get(number), f"the answer to {method}")
        if "error" in response:
            raise ProbeError(f"{method} failed: {response['error']}")
        return response["result"]

    def on_output(self, output: bytes) -> None:
        message = json_object(output)
        if "method" in message:
            self.on_call(message)
        elif "id" in message:
            self.on_response(message)

    def on_response(self, message: Json) -> None:
        with self.model.monitor.change():
            self._responses[message["id"]] = message

    @abstractmethod
    def on_call(self, message: Json) -> None:
        """A request or a notification from the host."""


def json_object(line: bytes) -> Json:
    """The object on this line, or an empty one: hosts mix notices into their output."""
    try:
        message = json.loads(line)
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


def write_settings(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
