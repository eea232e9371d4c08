"""A plugin's own child process, which speaks the protocol of `lines.py` on its standard streams."""

import os
import sys
import threading
import time

from autopolicy.hosts.server.installation import Installation
from autopolicy.hosts.server.lines import Conversation
from autopolicy.hosts.server.watchdog import prove_alive


def serve_plugin() -> None:
    """Ends when the plugin hangs up, or between requests after an upgrade. The plugin then starts another."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Nothing that a library prints may pass for a reply.
    conversation = Conversation(output)
    prove_alive()
    threading.Thread(target=_leave_after_upgrade, args=(conversation,), daemon=True).start()
    conversation.run(sys.stdin.buffer)


def _leave_after_upgrade(conversation: Conversation) -> None:
    installation = Installation()
    while not (installation.has_changed() and conversation.is_idle()):
        prove_alive()
        time.sleep(1)
    os._exit(0)
