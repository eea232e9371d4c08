"""When a nudge arrives, on a host that takes a message at any time."""

import time
from concurrent.futures import ThreadPoolExecutor

from autopolicy.doctor.probe import Conversation, Shell
from autopolicy.doctor.probe.monitor import PATIENCE
from compat.machine import Machine
from compat.scenario import expect, scenario, told


def nudge(machine: Machine, text: str) -> None:
    output = machine.autopolicy("nudge", text)
    expect("Delivered" in output, f"the session takes the nudge at once: {output}")


def expect_received(chat: Conversation, *texts: str) -> None:
    for text in texts:
        expect(chat.request.mentions(text), f"the model's next request has {text!r}")


@scenario("live-nudge")
def nudge_when_idle(machine: Machine) -> None:
    """A nudge to an idle session opens a new turn."""
    chat = machine.host.open("Do nothing yet.")
    chat.end_turn()
    nudge(machine, "Now write the changelog.")
    expect_received(chat, "Now write the changelog.")


@scenario("live-nudge")
def nudge_during_a_tool(machine: Machine) -> None:
    """A nudge while a tool runs lets it finish, and arrives with its result."""

    def nudge_and_release() -> None:
        deadline = time.monotonic() + PATIENCE
        while not (machine.workspace / "tool.started").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        try:
            nudge(machine, "Skip the slow tests.")
        finally:
            machine.write("tool.released")

    chat = machine.host.open("Run something slow.")
    with ThreadPoolExecutor(1) as pool:
        nudging = pool.submit(nudge_and_release)
        outcome = chat.call(Shell("touch tool.started; until [ -e tool.released ]; do sleep 0.05; done; echo finished"))
        nudging.result()
    expect(told(outcome, "finished"), "the tool runs to its end", outcome)
    expect_received(chat, "Skip the slow tests.")


@scenario("live-nudge")
def nudge_while_streaming(machine: Machine) -> None:
    """A nudge interrupts an answer only once its text streams, and keeps that text and the queued messages."""
    chat = machine.host.open("Explain it at length.")
    nudge(machine, "Mention the licence too.")  # The model has said nothing yet, so this one waits in the queue.
    chat.begin_answer("In the beginning")
    nudge(machine, "Be brief.")
    expect_received(chat, "In the beginning", "Mention the licence too.", "Be brief.")
