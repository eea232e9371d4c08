"""One agent's side of a session, played call by call."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, NamedTuple

from autopolicy.doctor.probe.model import DONE, Held
from autopolicy.doctor.probe.monitor import PATIENCE, ProbeError
from autopolicy.doctor.probe.steps import Delegate, Shell, Step, ToolUse, Unfinished
from autopolicy.doctor.probe.wire import Request

if TYPE_CHECKING:
    from autopolicy.doctor.probe.driver import Driver


class Outcome(NamedTuple):
    result: str | None  # what the model was told; None if the host ended the turn instead
    prompts: int  # how often the human was asked


class Conversation:
    """Between its methods the host is either idle or waiting for the model, so the disk holds still."""

    def __init__(self, driver: Driver, opening: str) -> None:
        self._driver = driver
        self._model = driver.model
        self._opening = opening
        self._inbox = self._model.expect(opening)

    @property
    def request(self) -> Request:
        """What the model has received, and has not yet answered."""
        return self._held().request

    def say(self, text: str) -> None:
        """End the turn, if one is running, and begin another with this message from the human."""
        self.end_turn()
        self._driver.begin_turn(text)
        self._held()

    def call(self, step: Step, *, approve: bool | None = None) -> Outcome:
        """Make a tool call. `approve` is the human's answer to a prompt; None expects no prompt, and refuses one."""
        if not self._inbox:  # Some hosts end the turn when the human refuses.
            self.say("Go on.")
        driver = self._driver
        driver.approve, prompts_before = approve, driver.prompts
        call_id = self._answer(driver.tool_use(step))
        driver.wait(lambda: self._inbox or not driver.busy, f"the result of {step}")
        driver.approve = None
        results = self._inbox[0].request.results if self._inbox else {}
        # Gemini puts the tool's name before the id.
        result = next((text for key, text in results.items() if key.endswith(call_id)), None)
        return Outcome(result, driver.prompts - prompts_before)

    def delegate(self, prompt: str) -> Conversation:
        """Start a subagent. This conversation goes on once the subagent has called `report`."""
        subagent = Conversation(self._driver, prompt)
        self._answer(self._driver.tool_use(Delegate(prompt)))
        subagent._held()
        return subagent

    def report(self, text: str, to: Conversation) -> None:
        """Finish as a subagent, and wait until the parent's model has received the text."""
        self._answer(self._driver.subagent_report(text))
        self._model.forget(self._opening)
        deadline = time.monotonic() + PATIENCE
        while not to.request.mentions(text):
            if time.monotonic() > deadline:
                raise ProbeError("The subagent's report never reached its parent.")
            to.call(Shell("sleep 0.3"))  # A background subagent's report is delivered between two steps.

    def begin_answer(self, text: str) -> None:
        """Stream this text, and never finish."""
        self._answer(Unfinished(text))

    def end_turn(self, text: str = DONE) -> None:
        while self._driver.busy:
            self._driver.wait(lambda: self._inbox or not self._driver.busy, "the end of the turn")
            if self._inbox:
                self._answer(text)

    def _held(self) -> Held:
        return self._driver.wait(lambda: self._inbox, f"a model request in the conversation {self._opening!r}")[0]

    def _answer(self, content: str | ToolUse) -> str:
        self._held()
        reply = self._model.reply(content)
        with self._model.monitor.change():
            self._inbox.pop(0).reply.set_result(reply)
        return reply.id
