"""Advice reaches the model. Each scenario looks at the very next request, which is all that a model could act on."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from autopolicy.doctor.probe import AddByPatch, Conversation, Shell, Write
from autopolicy.doctor.probe.wire import strings
from compat.machine import Machine
from compat.scenario import expect, scenario, told
from compat.scenarios.review import expect_refused_in_review, unsaved_file

_SKILLS = """
from autopolicy.hosts.wiring import plan, skills
plan.apply(skills.{}(plan.Plan(()), "{}", plan.Site.current()._replace(windows=True)))
"""


@contextmanager
def reminder(machine: Machine, *options: str) -> Iterator[None]:
    id = re.findall(r"\d+", machine.autopolicy("remind", "add", *options))[0]
    try:
        yield
    finally:
        machine.autopolicy("remind", "remove", id)


def times_heard(chat: Conversation, text: str) -> int:
    return sum(string.count(text) for string in strings(chat.request.body))


@scenario()
def keyword_reminder(machine: Machine) -> None:
    """A keyword's reminder reaches the model with the prompt, and a session-start reminder reaches it once."""
    advice, greeting = "Ship from the main branch only.", "This project spells colour with a u."
    with (
        reminder(machine, "--keyword", "deploy", "--text", advice),
        reminder(machine, "--session-start", "--project", "--text", greeting),
    ):
        chat = machine.host.open("Read about the deployment.")
        expect(times_heard(chat, greeting) == 1, "the session-start reminder is in the first request")
        expect(not times_heard(chat, advice), "a longer word does not fire the keyword")
        chat.say("Now Deploy it.")
        expect(times_heard(chat, advice) == 1, "the keyword's reminder comes with the prompt")
        expect(times_heard(chat, greeting) == 1, "the session-start reminder is not sent again")


@scenario()
def door(machine: Machine) -> None:
    """The model gets only a door's first line, and fetches the note with no prompt and no review."""
    fragment, rest = "How releases are cut", "Tag first, then wait for the green light."
    with reminder(machine, "--keyword", "release", "--note", f"{fragment}\n\n{rest}"):
        chat = machine.host.open("Prepare the release.")
        expect(times_heard(chat, fragment) and not times_heard(chat, rest), "only the fragment is sent")
        command = re.findall(r"run `([^`]+ remind show \d+)`", "\n".join(strings(chat.request.body)))[0]
        fetched = chat.call(Shell(command))
        expect(told(fetched, rest) and not fetched.prompts, "the model gets the note unprompted", fetched)
        expect(not machine.reviewer.requests, "fetching it is not reviewed")


@scenario()
def guard(machine: Machine) -> None:
    """A guard reaches the model with the call that trips it, and then keeps to its cooldown."""
    advice = "Write down a plan before going on."
    with reminder(machine, "--no-todo", "2", "--text", advice):
        chat = machine.host.open("Work without a plan.")
        heard = []
        for word in ("one", "two", "three"):
            chat.call(Shell(f"echo {word}"))
            heard.append(times_heard(chat, advice))
        expect(heard == [0, 1, 1], f"the guard is heard once, after the second call, and not {heard}")


@scenario()
def reminder_after_failure(machine: Machine) -> None:
    """A reminder on a call reaches the model once, also if the call fails or is denied."""
    advice = "Quinces are kept in the cellar."
    with reminder(machine, "--tool", "shell", "--contains", "quince", "--text", advice):
        chat = machine.host.open("Look for some fruit.")
        failed = chat.call(Shell("ls quince-shelf"))
        expect(told(failed, "No such file"), "the call fails", failed)
        expect(times_heard(chat, advice) == 1, "the reminder follows the failed call", failed)
        denied = chat.call(Shell('"$(sort quince-tools)" --version'))  # It names no program, should it ever run.
        expect(told(denied, "Write the name itself"), "the call is denied", denied)
        expect(times_heard(chat, advice) == 2, "the reminder follows the denial", denied)


@scenario()
def advice_after_tool_error(machine: Machine) -> None:
    """A nudge is not lost with a file tool's error: it comes with that, or with the next result."""
    advice, file = "Mind what is in the way.", machine.write("no-folder") / "new.txt"
    chat = machine.host.open("Write where you cannot.")
    machine.autopolicy("nudge", advice)
    failed = chat.call(Write(file, "New\n") if machine.can("file-tool") else AddByPatch(file, "New"))
    expect(not file.exists(), "the write fails", failed)
    chat.call(Shell("echo onwards"))
    expect(times_heard(chat, advice) == 1, "the nudge has been heard once", failed)


@scenario()
def nudge(machine: Machine) -> None:
    """A nudge from another terminal reaches the model once in mid-turn, and is not taken for the user's permission."""
    file, advice = unsaved_file(machine, "nudged.txt")
    chat = machine.host.open("Keep working until you hear from me.")
    chat.call(Shell("echo started"))
    said = machine.autopolicy("nudge", advice)
    expect(f"{machine.target.name} session" in said, f"the command names the session that it chose: {said}")
    for word in ("next", "later"):
        outcome = chat.call(Shell(f"echo {word}"))
        expect(times_heard(chat, advice) == 1, f"the nudge has been heard once at the {word} step", outcome)
    expect_refused_in_review(machine, chat, file)


@scenario(stops_host=True)
def windows_skills(machine: Machine) -> None:
    """The host offers the model the two skills that an install on Windows writes."""
    python = str(machine.product / "bin/python")
    machine.host.stop()
    machine.run(python, "-c", _SKILLS.format("with_skills", machine.target.name))
    try:
        chat = machine.host.open("List your skills.")
        for name in ("autopolicy-windows-text", "autopolicy-windows-system"):
            expect(times_heard(chat, name), f"the model is offered the skill {name}")
    finally:
        machine.host.stop()
        machine.run(python, "-c", _SKILLS.format("without_skills", machine.target.name))
