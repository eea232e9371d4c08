"""The installed hook: `python -I -S client.py HOME HOST`, with the event on standard input.

It passes the event to the resident server unread. Every tool call waits for this file to be compiled and run, so it is
short and imports only what is built in. All else is in `process.py`.
"""

import sys

DEADLINE = 50  # seconds; shorter than the host's, since hosts run the call when a hook times out
MAX_EVENT = 32 << 20


def socket_name() -> str:
    """One server for each installation."""
    return "%x" % (int.from_bytes(f"{sys.prefix}\0{__file__}".encode(errors="replace")) % (2**61 - 1))


def ask_server(home: str, host: str, event: bytes) -> tuple[int, bytes] | None:
    """The exit status and the text to print, or None if no server answered."""
    if sys.platform == "win32":
        return None
    import _socket
    import posix

    connection = _socket.socket(_socket.AF_UNIX)
    try:
        posix.chdir(home + "/.local/state/autopolicy/run")  # A socket's path has room for only about 100 bytes.
        folder = posix.stat(".")
        if folder.st_uid != posix.geteuid() or folder.st_mode & 0o77:
            return None
        env = b"\0".join([name + b"=" + value for name, value in posix.environ.items()])
        connection.settimeout(2)
        connection.connect(socket_name())
        connection.sendall(
            b"hook %b %d %d %d\n%b%b" % (host.encode(), posix.getppid(), len(env), len(event), env, event)
        )
        if connection.recv(1) != b"+":
            return None
        connection.settimeout(None)
        reply = b""
        while not reply.endswith(b"\0"):
            if not (part := connection.recv(65536)):
                return None
            reply += part
    except OSError:
        return None
    finally:
        connection.close()
    return reply[0], reply[1:-1]


def hook(home: str, host: str) -> None:
    """Never returns."""
    if sys.platform != "win32":
        import _signal  # type: ignore[import-not-found]

        _signal.alarm(DEADLINE)  # It kills this process, which the wiring turns into a block.
    event = sys.stdin.buffer.read(MAX_EVENT + 1)
    status, text = ask_server(home, host, event) or load().decide_here(home, host, event)
    stream = sys.stderr if status else sys.stdout
    stream.buffer.write(text)
    stream.flush()
    sys.modules["nt" if sys.platform == "win32" else "posix"]._exit(status)


def load():  # type: ignore[no-untyped-def]
    if sys.flags.no_site:
        import os
        import site

        sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(__file__))))
        site.main()
    from autopolicy.hosts import process

    return process


if __name__ == "__main__":
    if sys.argv[2].startswith("--"):
        load().serve(*sys.argv[1:3])  # type: ignore[no-untyped-call]
    else:
        hook(*sys.argv[1:3])
