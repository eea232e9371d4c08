"""What `client.py` does other than pass an event on: decide it here, or become a long-lived process."""

from __future__ import annotations

import os
import sys


def serve(home: str, role: str) -> None:
    from autopolicy.hosts.server.lines import Conversation

    os.environ["HOME"] = os.environ["USERPROFILE"] = home
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that a library prints may pass for a reply.

    def write(line: bytes) -> None:
        output.write(line)
        output.flush()

    Conversation(write).run(sys.stdin.buffer)
