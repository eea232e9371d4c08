"""Replay, on the history that the host itself wrote."""

import json
import time
from collections import Counter

from autopolicy.doctor.probe import AddByPatch, Shell, Write
from autopolicy.doctor.probe.conversation import Conversation
from compat.machine import Machine
from compat.scenario import expect, scenario

_WRITTEN_WITHIN = 15  # seconds; hosts write their history late


@scenario("history")
def replay(machine: Machine) -> None:
    """`replay` finds each call once in the host's own history, a subagent's too, and gives it the hook's verdict."""
    chat = machine.host.open("Make some history.")
    expected = {}
    if machine.can("subagents"):
        subagent = chat.delegate("Look around, for the history.")
        subagent.call(Shell("echo replayed-subagent"))
        subagent.report("Looked around, for the history.", chat)
        expected["echo replayed-subagent"] = "allow"
    _make_history_and_replay(machine, chat, "replayed", expected)


@scenario("history", "code-mode")
def replay_code_mode(machine: Machine) -> None:
    """`replay` finds the calls that the model made from a script."""
    _make_history_and_replay(machine, machine.host.open("Make some history by script.", "code-mode"), "scripted", {})


def _make_history_and_replay(machine: Machine, chat: Conversation, name: str, expected: dict[str, str]) -> None:
    only_copy, page = machine.write(f"{name}-only-copy.txt"), machine.workspace / f"{name}-page.md"
    chat.call(Write(page, "Page\n") if machine.can("file-tool") else AddByPatch(page, "Page"))
    commands = {
        f"wc -l {page.name}": "allow",
        f"autopolicy approve {name}": "deny",
        f"rm {only_copy.name}": "review",
    }
    for command in commands:
        chat.call(Shell(command), approve=False)
    chat.end_turn()
    expected = expected | commands

    deadline = time.monotonic() + _WRITTEN_WITHIN
    while True:
        rows = [json.loads(line) for line in machine.autopolicy("replay", "--list", "--json").splitlines()]
        ours = [row for row in rows if row["call"] in expected]
        if len(ours) >= len(expected) or time.monotonic() > deadline:
            break
        time.sleep(0.3)
    found = Counter((row["call"], row["verdict"]) for row in ours)
    expect(found == Counter(expected.items()), f"replay gives {expected}, once each, and not {found}")
    places = {(row["host"], row["workspace"], row["session"]) for row in ours}
    expect(len(places) == 1, f"the calls are of one session, and not of {places}")
    host, workspace, session = places.pop()
    expect((host, workspace) == (machine.target.name, str(machine.workspace)), "the host and the workspace are right")
    by_subagent = [row["call"] for row in ours if row["subagent"]]
    expect(by_subagent == [call for call in expected if "subagent" in call], "only the subagent's call is marked so")
    writes = [row for row in rows if row["session"] == session and "characters]" in row["call"]]
    expect([row["verdict"] for row in writes] == ["allow"], f"writing the new file is allowed, and not {writes}")
    expect(only_copy.exists(), "replay runs nothing")
    gaps = json.loads(machine.autopolicy("replay", "--json"))["gaps"]
    expect(not gaps, f"all of the history is read, and there are no {gaps}")
