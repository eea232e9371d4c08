import json
import os
import socket
import subprocess
import sys
import threading

import pytest

from autopolicy.hosts import dispatch
from autopolicy.hosts.server.lines import Conversation
from tests.support.hosts import FORBIDDEN, Host


class Plugin:
    def __init__(self, connection):
        connection.settimeout(20)
        self.stream = connection.makefile("rwb")

    def send(self, **message):
        self.stream.write(json.dumps(message).encode() + b"\n")
        self.stream.flush()

    def ask(self, id, event, **more):
        self.send(**{"v": 1, "id": id, "host": "dsh", "event": event, **more})

    def read(self):
        return json.loads(self.stream.readline())


@pytest.fixture
def plugin(monkeypatch):
    """Talks to an adapter that calls back if asked to, and otherwise gives the environment."""

    def answer(request):
        try:
            return request.callback({"say": 1}, request.event["wait"]) if request.event else request.env
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    monkeypatch.setattr(dispatch, "answer", answer)
    ours, theirs = socket.socketpair()
    with ours, theirs:
        server = threading.Thread(target=Conversation(ours.makefile("wb")).run, args=(ours.makefile("rb"),))
        server.start()
        yield Plugin(theirs)
        theirs.shutdown(socket.SHUT_WR)
        server.join(20)
        assert not server.is_alive()


def test_a_waiting_request_holds_up_no_other_and_the_environment_is_remembered(plugin):
    plugin.ask(1, {"wait": 20}, env={"A": "b"})
    assert plugin.read() == {"id": 1, "callback": 1, "request": {"say": 1}}
    plugin.ask(2, {})
    assert plugin.read() == {"id": 2, "reply": {"A": "b"}}
    plugin.send(callback=1, result="said")
    assert plugin.read() == {"id": 1, "reply": "said"}


@pytest.mark.parametrize(
    ("seconds", "message", "reply"),
    [
        (20, {"callback": 1, "error": "no model"}, "CallbackError: no model"),
        (20, {"cancel": 1}, "Cancelled: "),
        (0.05, {"callback": 99, "result": "for another"}, "CallbackError: no answer within 0.05 seconds"),
    ],
)
def test_a_callback_that_gets_no_result_raises(plugin, seconds, message, reply):
    plugin.ask(1, {"wait": seconds})
    plugin.read()
    plugin.send(**message)
    assert plugin.read() == {"id": 1, "reply": reply}


def test_hanging_up_ends_a_waiting_request(plugin):
    plugin.ask(1, {"wait": 600})
    assert "callback" in plugin.read()  # The fixture then hangs up, and waits for the server.


def test_bad_requests_get_errors(plugin):
    plugin.ask(1, {}, v=2)
    assert "autopolicy install" in plugin.read()["error"]
    plugin.send(id="one")
    assert plugin.read()["id"] is None


def test_a_child_answers_on_its_standard_streams_and_leaves_after_an_upgrade(package, home, project):
    argv = [sys.executable, "-I", "-S", package / "hosts/client.py", home, "--stdio"]
    event = Host("gemini", home).event("BeforeTool", tool_input={"command": FORBIDDEN})
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
        print(json.dumps({"v": 1, "id": 1, "host": "gemini", "event": event}), file=child.stdin, flush=True)
        assert json.loads(child.stdout.readline())["reply"]["decision"] == "deny"
        os.utime(package / "engine.py")
        assert child.wait(20) == 0
