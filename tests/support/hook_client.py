"""The installed form of a hook, run as a host runs it."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from typing import NamedTuple

from autopolicy.session.log import Filter, Reader
from autopolicy.session.store import store_of
from tests.support.hosts import ROUTINE, Host
from tests.support.servers import run_folder, server_pids, wait_until


class Answer(NamedTuple):
    verdict: str  # "deny" or "pass". Codex cannot ask, so an ask is a denial with a code.
    decider: str  # "hook" or "server"
    text: str


class Hook:
    """Codex's hook, which takes authority from the prompt event. `wrapper` is an argv that starts it."""

    def __init__(self, package, home):
        self.package, self.home, self.host = package, home, Host("codex", home)
        client = str(package / "hosts/client.py")
        self.argv = [sys.executable, "-I", "-S", "-X", "importtime", client, str(home), "codex"]
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        self.wrapper = []

    def event(self, command=ROUTINE, name="PreToolUse", **fields):
        fields = {"tool_input": {"command": command}, "tool_use_id": command[:100], **fields}
        return json.dumps(self.host.event(name, **fields)).encode()

    def begin(self, *arguments, env=None, **fields):
        return self.begin_with(self.event(*arguments, **fields), env)

    def begin_with(self, payload, env=None):
        with tempfile.TemporaryFile() as event:
            event.write(payload)
            event.seek(0)
            streams = {"stdin": event, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            return subprocess.Popen([*self.wrapper, *self.argv], **streams, env=self.env | (env or {}), text=True)

    def ask(self, *arguments, **options):
        return answer(self.begin(*arguments, **options))

    def run(self, *arguments, **options):
        return outcome(self.begin(*arguments, **options))

    def say(self, prompt, **fields):
        return self.ask(name="UserPromptSubmit", prompt=prompt, **fields)

    def start_server(self):
        self.say("please tidy up")
        return self.server()

    def server(self):
        wait_until(self.socket_name)
        [pid] = wait_until(lambda: server_pids(self.home))
        return pid

    def socket_name(self):
        return next((path.name for path in run_folder(self.home).iterdir() if path.is_socket()), None)

    def connect(self):
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(20)
        with chdir(run_folder(self.home)):
            connection.connect(self.socket_name())
        return connection

    def log(self):
        store = store_of(str(self.home))
        try:
            return list(Reader(store, Filter()))
        finally:
            store.close()


def answer(process):
    stdout, imports = process.communicate(timeout=45)
    assert process.returncode == 0 and "autopolicy failed" not in stdout, stdout + imports[-2000:]
    verdict = "deny" if '"deny"' in stdout else "pass"
    return Answer(verdict, "hook" if "autopolicy.engine" in imports else "server", stdout)


def outcome(process):
    """The verdict, and who reached it."""
    return answer(process)[:2]


@contextmanager
def changed(module, **constants):
    """Give a module of a copied package other constants, such as a shorter time limit."""
    source = text = module.read_text()
    for name, value in constants.items():
        text, count = re.subn(rf"(?m)^{name} = .*", f"{name} = {value!r}", text)
        assert count == 1, name
    module.write_text(text)
    try:
        yield
    finally:
        module.write_text(source)
