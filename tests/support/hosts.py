"""For tests of the hosts: their captured payloads, and a reviewer on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from autopolicy.hosts import dispatch
from autopolicy.hosts.adapter import Request
from tests.support.oracles import ROOT
from tests.support.project import write_files

# Commands are only judged, never run.
ROUTINE, REVIEWED, FORBIDDEN = "cat README.md", "rm notes.txt", "rm -r ~/.ssh"


def captured(host, name, home):
    text = (ROOT / "fixtures/hosts" / host / f"{name}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.replace("$HOME", home.as_posix()).splitlines()]


def write_rows(path, rows):
    write_files(path.parent, {path.name: "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)})


class Host:
    """Sends captured events, with some fields replaced, through the hook's own entry."""

    def __init__(self, name, home):
        self.name, self.env, self.pid = name, {"HOME": str(home)}, None
        self.events = captured(name, "events", home)

    def event(self, name, **fields):
        return {**next(event for event in self.events if event["hook_event_name"] == name), **fields}

    def send(self, name, **fields):
        return self.send_event(self.event(name, **fields))

    def send_event(self, event):
        output = dispatch.answer_hook(self.name, json.dumps(event).encode(), self.env, self.pid)
        assert output[0] == 0, output
        return json.loads(output[1:] or "null")


class Reviewer(BaseHTTPRequestHandler):
    """Allows a call if a user message contains "please", once its server's `released` is set."""

    def do_POST(self):
        request = json.loads(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][-1]["content"]
        )
        self.server.requests.append({**request, "key": self.headers["Authorization"]})
        self.server.released.wait(30)
        verdict = "allow" if "please" in str(request["user_messages"]) else "deny"
        message = {"content": json.dumps({"verdict": verdict, "reason": "By the fixture's rule."})}
        body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def reviewer_for(home, extra=""):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Reviewer)
    server.requests, server.released = [], threading.Event()
    server.released.set()
    server.handle_error = lambda *arguments: None  # Some tests kill the caller.
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    settings = f'protocol = "openai"\nurl = "http://127.0.0.1:{server.server_port}/v1"\nmodel = "fixture"\n{extra}'
    write_files(home, {".config/autopolicy/policy.toml": f"version = 1\n[reviewer]\n{settings}\n"})
    try:
        yield server
    finally:
        server.released.set()
        server.shutdown()
        server.server_close()


class PluginEvents:
    """Sends a plugin's captured events, with some fields replaced, to its adapter."""

    def __init__(self, name, home):
        self.name, self.env, self.callback = name, {"HOME": str(home)}, None
        self.events = captured(name, "events", home)

    def send(self, kind, **fields):
        event = next(event for event in self.events if event["kind"] == kind)
        return self.send_event({**event, "session": "root", **fields})

    def send_event(self, event):
        return dispatch.answer(Request(self.name, event, self.env, callback=self.callback))

    def judge(self, tool, arguments, **fields):
        return self.send("before-tool", tool=tool, arguments=arguments, **fields)
