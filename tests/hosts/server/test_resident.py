import os
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from autopolicy.facts.locations import state_folder
from autopolicy.hosts import relay
from tests.support.hook_client import changed, outcome
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, reviewer_for
from tests.support.project import write_files
from tests.support.servers import is_running, run_folder, server_pids, wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no resident server")


@pytest.fixture
def home(home, monkeypatch):
    """Too deep for a socket's path."""
    deep = home / ("long" * 30)
    deep.mkdir()
    monkeypatch.setenv("HOME", str(deep))
    return deep


def test_the_first_hook_decides_for_itself_and_starts_a_private_server(hook, home):
    assert hook.run(FORBIDDEN) == ("deny", "hook")
    hook.server()
    assert [hook.run(FORBIDDEN), hook.run(ROUTINE)] == [("deny", "server"), ("pass", "server")]
    assert run_folder(home).stat().st_mode & 0o777 == 0o700
    assert str(home) + relay.RUN_FOLDER == f"{state_folder(str(home))}/run"


def test_the_client_imports_next_to_nothing(hook):
    def imported(report):
        return {line.split("|")[-1].strip() for line in report.splitlines()}

    hook.start_server()
    bare = subprocess.run([*hook.argv[:5], "-c", "pass"], capture_output=True, text=True).stderr
    assert imported(hook.begin().communicate()[1]) - imported(bare) <= {"_socket"}


def test_racing_hooks_start_one_server(hook):
    racers = [hook.begin(FORBIDDEN) for _ in range(6)]
    assert {outcome(racer)[0] for racer in racers} == {"deny"}
    pid = hook.server()
    processes, ending = psutil.process_iter(["cmdline"]), [str(hook.home), "--resident"]
    assert [process.pid for process in processes if (process.info["cmdline"] or [])[-2:] == ending] == [pid]


def test_a_policy_edit_is_seen_at_once_and_the_environment_chooses_none(hook, home, tmp_path):
    hook.run(env={"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)})
    hook.server()
    assert hook.run("pwd") == ("pass", "server")
    write_files(home, {".config/autopolicy/policy.toml": 'version = 1\n[[rules]]\ncommand = "pwd"\nverdict = "deny"\n'})
    assert hook.run("pwd", env={"HOME": str(tmp_path)}) == ("deny", "server")


def test_each_request_s_environment_expands_its_command(hook, home):
    hook.start_server()
    assert hook.run('cat "$FILE"', env={"FILE": "README.md"}) == ("pass", "server")
    assert hook.run('cat "$FILE"', env={"FILE": ".env"}) == ("deny", "server")


def test_an_upgrade_is_seen_at_once(hook, package):
    old = hook.start_server()
    os.replace(shutil.copy(package / "__init__.py", package / "new"), package / "__init__.py")
    assert hook.run(FORBIDDEN) == ("deny", "hook")
    wait_until(lambda: not is_running(old))
    assert hook.server() != old
    assert hook.run(FORBIDDEN) == ("deny", "server")


def test_a_slow_review_holds_up_no_other_call_and_survives_a_killed_server(hook, home):
    with reviewer_for(home, 'key_variable = "REVIEW_KEY"') as reviewer:
        pid = hook.start_server()
        reviewer.released.clear()
        waiting = hook.begin(REVIEWED, env={"REVIEW_KEY": "from-the-host"})
        wait_until(lambda: reviewer.requests)
        assert hook.run(ROUTINE) == ("pass", "server")
        os.kill(pid, signal.SIGKILL)
        reviewer.released.set()
        assert outcome(waiting) == ("pass", "hook")
    assert [request["key"] for request in reviewer.requests] == ["Bearer from-the-host"] * 2
    assert server_pids(home) != [pid]


def test_a_stuck_server_is_passed_over(hook):
    os.kill(hook.start_server(), signal.SIGSTOP)
    assert hook.run(FORBIDDEN) == ("deny", "hook")


def test_a_socket_that_others_could_have_placed_is_not_used(hook, home):
    hook.start_server()
    run_folder(home).chmod(0o777)
    assert hook.run(FORBIDDEN) == ("deny", "hook")


def test_with_no_room_for_a_server_the_hook_still_decides(hook, home):
    write_files(home, {".local/state": "a file where a folder should be"})
    assert [hook.run(FORBIDDEN), hook.run(ROUTINE)] == [("deny", "hook"), ("pass", "hook")]


def test_garbled_requests_get_no_answer(hook):
    hook.start_server()
    for garbled in (b"", b"hook codex 1 0 99\ncut short", b"hook codex 1 0 -1\n", b"GET / HTTP/1.1\n\n"):
        with hook.connect() as connection:
            connection.sendall(garbled)
            connection.shutdown(socket.SHUT_WR)
            assert connection.recv(10) == b""


def test_another_user_gets_no_answer(monkeypatch):
    from autopolicy.hosts.server import resident

    ours, theirs = socket.socketpair()
    assert resident.peer_uid(ours) == os.geteuid()
    theirs.sendall(b"hook codex 1 0 0\n")
    monkeypatch.setattr(resident, "peer_uid", lambda connection: os.geteuid() + 1)
    resident._attend(ours)
    with theirs, pytest.raises(OSError):
        theirs.recv(1) or theirs.send(b"closed")


@pytest.mark.parametrize("limit", [{"IDLE_SECONDS": 0.5}, {"MAX_MEMORY_BYTES": 1}])
def test_the_server_leaves_when_idle_or_grown(hook, package, home, limit):
    with changed(package / "hosts/server/resident.py", **limit):
        hook.run()
        wait_until(lambda: not server_pids(home))
    assert [path.read_text() for path in run_folder(home).iterdir()] == [""]


def test_a_missed_deadline_is_a_failure(hook, package, tmp_path):
    hasty = shutil.copy(package / "hosts/client.py", tmp_path)
    (tmp_path / "relay.py").write_text(
        (package / "hosts/relay.py").read_text().replace("DEADLINE = 50", "DEADLINE = 1")
    )
    with subprocess.Popen([sys.executable, hasty, hook.home, "codex"], stdin=subprocess.PIPE) as never_given_its_event:
        assert never_given_its_event.wait(20) == -signal.SIGALRM
