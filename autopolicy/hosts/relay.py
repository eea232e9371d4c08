"""Passes a hook's event to the resident server unread; `server/resident.py` describes the exchange.

Every tool call waits for this, so it imports only what is built in. With no server, `process.py` takes over.
"""

import sys

DEADLINE = 50  # seconds; shorter than the host's, since hosts run the call when a hook times out
RUN_FOLDER = "/.local/state/autopolicy/run"  # in the home folder
_OS = sys.modules["nt" if sys.platform == "win32" else "posix"]
# One server for each installation, and for each container that shares the home folder: it must see the hook's disk.
_VIEW = [_OS.readlink(link) for link in ("/proc/self/ns/mnt", "/proc/self/ns/net") if _OS.access(link, 0)]
SOCKET = "%x" % (int.from_bytes(ascii((sys.executable, __file__, _VIEW)).encode()) % (2**61 - 1))


def ask_server(home: str, host: str, event: bytes) -> bytes:
    """The exit status as one byte, then the text to print. Empty if no server answered."""
    if sys.platform == "win32":
        return b""
    # Under `-I -S` the path is the standard library's alone, and searching it from the end spares listing its modules.
    usual_path = sys.path
    sys.path = usual_path[::-1] if sys.flags.isolated and sys.flags.no_site else usual_path
    import _socket

    sys.path = usual_path
    server = _socket.socket(_socket.AF_UNIX)
    try:
        _OS.chdir(home + RUN_FOLDER)  # A socket's path has room for only about 100 bytes.
        folder = _OS.stat(".")
        if folder.st_uid != _OS.geteuid() or folder.st_mode & 0o77:
            return b""
        server.settimeout(2)
        server.connect(SOCKET)
        env = b"\0".join(map(b"=".join, _OS.environ.items()))
        server.sendall(b"hook %b %d %d %d\n%b%b" % (host.encode(), _OS.getppid(), len(env), len(event), env, event))
        reply = server.recv(1)
        server.settimeout(None)
        while not reply.endswith(b"\xff") and (part := server.recv(65536)):
            reply += part
    except OSError:
        return b""
    finally:
        server.close()
    return reply[1:-1] if reply.endswith(b"\xff") else b""


def main(home: str, role: str) -> None:
    """Ends the process. Besides a host, `role` may be `--stdio` or `--resident`."""
    event = reply = b""
    if not role.startswith("--"):
        if sys.platform != "win32":
            __import__("_signal").alarm(DEADLINE)  # It kills this process, which the wiring turns into a block.
        event = sys.stdin.buffer.read((32 << 20) + 1)
        reply = ask_server(home, role, event)
    if not reply:
        if sys.flags.no_site:
            sys.path.append(__file__[: -len("/autopolicy/hosts/relay.py")])
            __import__("site").main()
        from autopolicy.hosts import process

        reply = process.run(home, role, event)
    stream = sys.stderr if reply[0] else sys.stdout
    stream.buffer.write(reply[1:])
    stream.flush()
    _OS._exit(reply[0])
