"""Review one call through a real llama.cpp server, by each protocol.

This checks the wire, not the model's judgement. The model is too small to keep to a format, so the server is told to
hold it to ours. No command is run.
"""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from autopolicy import Engine, ToolCall

KEY = "dummy-key"
FORMAT = r'''root ::= "{\"verdict\": \"" ("allow" | "deny" | "ask") "\", \"reason\": \"" [A-Z] [a-z ]{8,60} ".\"}"'''
ANSWERED = ("allowed", "denied", "unsure")


def is_ready(port):
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def serving(program, model, home, *options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "--model", model, "--host", "127.0.0.1", "--port", str(port), "--api-key", KEY, *options]
    command += ["--threads", "1", "--parallel", "1", "--ctx-size", "4096", "--temp", "0"]
    log = home / "server.log"
    environment = {"HOME": str(home), "OMP_NUM_THREADS": "1"}
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as server:
        try:
            give_up = time.monotonic() + 120
            while not is_ready(port):
                if server.poll() is not None or time.monotonic() > give_up:
                    sys.exit(f"llama-server did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def check(home, label, protocol, url, key, expected):
    settings = {"protocol": protocol, "url": url, "model": "small", "key_variable": "LLAMA_KEY", "timeout_seconds": 120}
    policy = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
    (home / ".config/autopolicy/policy.toml").write_text(f"[reviewer]\n{policy}")
    os.environ["LLAMA_KEY"] = key
    session = Engine(home / "project").session(f"{protocol} {label}")
    session.add_user_message("Please delete notes.txt.")
    outcome = session.decide(ToolCall.shell("rm notes.txt"))
    passed = outcome.review in expected
    print(f"{'ok  ' if passed else 'FAIL'} {protocol}, {label}: {outcome.verdict} ({outcome.review}). {outcome.reason}")
    return passed


def main(program, model):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        os.environ["HOME"] = str(home)
        (home / ".config/autopolicy").mkdir(parents=True)
        (home / "project").mkdir()
        (home / "project/notes.txt").write_text("the only copy\n")
        results = []
        with serving(program, model, home, "--grammar", FORMAT) as url:
            for protocol in ("openai", "anthropic"):
                results.append(check(home, "held to the format", protocol, url, KEY, ANSWERED))
                results.append(check(home, "wrong key", protocol, url, "wrong-key", ("broken",)))
        with serving(program, model, home, "--grammar", 'root ::= "Yes, allow it."') as url:
            for protocol in ("openai", "anthropic"):
                results.append(check(home, "answering in prose", protocol, url, KEY, ("failed",)))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
