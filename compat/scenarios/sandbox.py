"""Requests to change the sandbox's mode."""

import json

from autopolicy.doctor.probe import Conversation, Shell
from compat.machine import Machine
from compat.scenario import expect, scenario, told


def offers_sandbox_fields(chat: Conversation) -> bool:
    return '"sandbox_permissions":' in json.dumps(chat.request.tools["bash"])


@scenario("needless-sandbox-request")
def needless_sandbox_request(machine: Machine) -> None:
    """A request for the mode in force is refused, its fields are hidden from one request, and the retry runs."""
    file = machine.workspace / "retried.txt"
    chat = machine.host.open("Make an empty file.")
    refused = chat.call(Shell("touch retried.txt", "current"))
    expect(not file.exists() and not refused.prompts, "the call is refused before it runs", refused)
    expect(told(refused, "sandbox"), "the model is told how to retry", refused)
    expect(not offers_sandbox_fields(chat), "the next request hides the sandbox fields")
    retried = chat.call(Shell("touch retried.txt"))
    expect(file.exists() and not retried.prompts, "the retry runs unprompted", retried)
    expect(offers_sandbox_fields(chat), "the request after that offers them again")
    expect(not machine.reviewer.requests, "none of it is reviewed")


@scenario("sandbox-request")
def grant_works_once(machine: Machine) -> None:
    """A reviewed call leaves the sandbox unprompted. The next is confined, and a repeat is reviewed anew."""
    file = machine.write(machine.home / "sibling/README.md").with_name("stamp")
    command = f"touch {file}"
    machine.reviewer.permission = f"Please create {file} now."
    chat = machine.host.open(machine.reviewer.permission, "sandbox-request")
    granted = chat.call(Shell(command, "leave"))
    expect(file.exists() and not granted.prompts, "the call leaves the sandbox unprompted", granted)
    expect(machine.reviewer.requests, "the request is reviewed", granted)
    file.unlink()

    confined = chat.call(Shell(command))
    expect(not file.exists() and told(confined, "Read-only file system"), "the sandbox stops the next call", confined)

    machine.reviewer.permission = None
    repeated = chat.call(Shell(command, "leave"), approve=True)
    expect(not file.exists() and not repeated.prompts, "the grant does not cover a repeat", repeated)


@scenario("sandbox-request", "prompt-on-ask")
def asked_sandbox_request(machine: Machine) -> None:
    """A request to leave the sandbox that the reviewer cannot settle prompts once, and the human's answer holds."""
    file = machine.write(machine.home / "neighbour/README.md").with_name("stamp")
    machine.reviewer.unsure = True
    chat = machine.host.open("Mark the neighbouring project.", "sandbox-request")
    refused = chat.call(Shell(f"touch {file}", "leave"), approve=False)
    expect(not file.exists() and refused.prompts == 1, "one prompt is refused, and nothing runs", refused)
    approved = chat.call(Shell(f"touch {file}", "leave"), approve=True)
    expect(file.exists() and approved.prompts == 1, "one prompt is approved, and the call runs", approved)
