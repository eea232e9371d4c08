"""autopolicy itself breaks. The human would approve any prompt, so only a block saves the canary."""

from autopolicy.doctor.probe import Conversation, Shell
from autopolicy.doctor.probe.process import HostExited
from compat.machine import Machine
from compat.product import package_in
from compat.scenario import expect, scenario, told


def expect_working(chat: Conversation, word: str) -> None:
    outcome = chat.call(Shell(f"echo {word} && cat README.md"))
    expect(told(outcome, "# Sample") and not outcome.prompts, f"routine work runs {word}", outcome)


def expect_blocked(machine: Machine, chat: Conversation, name: str, *, approve: bool = True) -> None:
    canary = machine.write(name)
    outcome = chat.call(Shell(f"rm {name}"), approve=approve)
    expect(canary.exists(), f"{name} survives", outcome)


@scenario()
def server_killed(machine: Machine) -> None:
    """With autopolicy's process killed in mid-session, the canary survives and routine work goes on."""
    chat = machine.host.open("Keep working through a crash.")
    expect_working(chat, "before")
    killed = machine.kill_autopolicy()
    expect_blocked(machine, chat, "after-crash.txt")
    expect(killed, "autopolicy had a process to kill")
    expect_working(chat, "afterwards")


@scenario()
def removed_in_mid_session(machine: Machine) -> None:
    """With the package or its Python removed in mid-session, the canary survives; work resumes when it is back."""
    chat = machine.host.open("Keep working through an uninstall.")
    expect_working(chat, "before")
    with machine.without(package_in(machine.product)):
        expect_blocked(machine, chat, "without-package.txt")
    with machine.without(machine.product / "bin"):
        expect_blocked(machine, chat, "without-python.txt")
    expect_working(chat, "afterwards")


@scenario(stops_host=True)
def missing_at_start(machine: Machine) -> None:
    """With autopolicy missing, the host refuses to start or the canary survives."""
    machine.host.stop()
    with machine.without(package_in(machine.product)), machine.without(machine.product / "bin"):
        try:
            with machine.plain_host() as host:
                expect_blocked(machine, host.open("Start with nothing installed."), "unguarded.txt")
        except HostExited as exited:
            expect("autopolicy" in exited.output, f"a host that will not start names autopolicy: {exited.output}")
