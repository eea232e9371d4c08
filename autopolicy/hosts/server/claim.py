"""The right to be an installation's one server: a lock on the file that holds its process id."""

import fcntl
import os

from autopolicy.facts.locations import state_folder
from autopolicy.hosts import relay

PID_FILE = f"{relay.SOCKET}.pid"


def claim(home: str) -> int | None:
    """The locked and emptied file, or None if a server has it. The system frees the lock when its holder dies."""
    folder = home + relay.RUN_FOLDER
    for private in (state_folder(home), folder):
        os.makedirs(private, 0o700, exist_ok=True)
    if os.stat(folder).st_uid != os.geteuid():
        return None
    os.chmod(folder, 0o700)
    lock = os.open(f"{folder}/{PID_FILE}", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(lock)
        return None
    os.ftruncate(lock, 0)
    return lock
