"""The command line. Only this package, and the hook's client, print or exit."""

import os
import sys


def main() -> None:
    if len(sys.argv) == 3 and sys.argv[1] == "hook":  # A tool call is waiting, so click is not imported.
        from autopolicy.hosts import HOSTS, relay

        if sys.argv[2] in HOSTS:
            relay.main(os.path.expanduser("~"), sys.argv[2])
    from autopolicy.cli.group import autopolicy

    autopolicy()
