"""What the hook does when it has no answer from a server: decide the event here, or become a long-lived process."""

from __future__ import annotations

import _thread
import gc
import os
import sys
import time
from contextlib import suppress

from autopolicy.hosts import client, dispatch, relay

# A project can set the variables that a hook inherits, so our own process keeps only these.
KEPT = {"LANG", "LC_ALL", "LC_CTYPE", "TMPDIR", "TEMP", "TMP", "HTTPS_PROXY", "NO_PROXY"}
KEPT_ON_WINDOWS = {"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "PATHEXT", "PROGRAMFILES", "LOCALAPPDATA", "APPDATA"}


def run(home: str, role: str, event: bytes) -> bytes:
    """The exit status as one byte, then the text to print."""
    host_env = dict(os.environ)
    _isolate(home)
    if role == "--resident":
        from autopolicy.hosts.server.resident import serve

        serve(home)
    elif role == "--stdio":
        from autopolicy.hosts.server.child import serve_plugin

        serve_plugin()
    else:
        return _decide_here(home, role, event, host_env)
    return b"\0"


def _isolate(home: str) -> None:
    kept = KEPT | KEPT_ON_WINDOWS if sys.platform == "win32" else KEPT
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    for name in [name for name in os.environ if name and name.upper() not in kept]:
        del os.environ[name]
    os.environ.update(HOME=home, USERPROFILE=home, PATH=path)
    os.chdir(os.path.abspath(os.sep) if sys.platform != "win32" else home)  # The host's folder may be deleted.


def _decide_here(home: str, host: str, event: bytes, host_env: dict[str, str]) -> bytes:
    gc.disable()  # Collecting slows the imports, and this process is about to end.
    if sys.platform == "win32":  # Elsewhere the client has set an alarm.
        _thread.start_new_thread(_give_up_later, ())
    reply = dispatch.answer_hook(host, event, host_env, os.getppid())
    with suppress(OSError):  # With a read-only home, every hook decides for itself.
        _start_server(home)
    return reply


def _give_up_later() -> None:
    time.sleep(relay.DEADLINE)
    os.write(2, b"autopolicy did not decide in time.\n")
    os._exit(dispatch.BLOCK)


def _start_server(home: str) -> None:
    if sys.platform == "win32":
        return
    from autopolicy.hosts.server.claim import claim

    if (lock := claim(home)) is None:
        return
    # The server inherits the lock, so of many hooks that find no server, one starts it.
    actions = [(os.POSIX_SPAWN_DUP2, lock, 0), (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    argv = [sys.executable, "-I", "-S", client.__file__, home, "--resident"]
    pid = os.posix_spawn(argv[0], argv, os.environ, file_actions=[*actions, (os.POSIX_SPAWN_DUP2, 1, 2)], setsid=True)
    os.write(lock, b"%d\n" % pid)
    os.close(lock)
