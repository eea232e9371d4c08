"""Reminders without a host: steps in, the ids that fire out."""

import re

from autopolicy.guidance.firing import fire
from autopolicy.guidance.message import Message
from autopolicy.guidance.reminder import Reminder
from autopolicy.guidance.steps import Step, imagined_call
from autopolicy.guidance.triggers import Progress, Triggers
from tests.support.command_line import invoke


class Agent:
    def __init__(self, *reminders, workspace="/work/app", session="one"):
        self.triggers = Triggers(one._replace(id=id, text=one.text or f"{id}") for id, one in enumerate(reminders, 1))
        self.progress, self.scope = Progress(), (workspace, session)

    def take(self, step):
        return fire(Message(), self.progress, step, self.triggers.sight(step, *self.scope), {})

    def prompt(self, text):
        return self.take(Step("prompt", text))

    def call(self, tool, text=""):
        return self.take(imagined_call(tool, text))

    def calls_that_fire(self, *calls):
        """Each call is a tool's name, then perhaps a space and its argument. They count from 1."""
        return [number for number, call in enumerate(calls, 1) if self.call(*call.split(" ", 1))]


def guarded(**fields):
    return Agent(Reminder(kind="guard", **fields))


def add(*options):
    result = invoke("remind", "add", *options)
    assert result.exit_code == 0, result.output
    return int(re.search(r"\d+", result.stdout)[0])


def context_of(reply):
    """What a hook's reply has for the model."""
    return (reply or {}).get("hookSpecificOutput", {}).get("additionalContext", "") or (reply or {}).get("reason", "")
