import shlex
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from random import Random

import pytest

from autopolicy.facts.locations import state_folder
from tests.support.hook_client import Answer, changed
from tests.support.hosts import FORBIDDEN, REVIEWED, ROUTINE, reviewer_for
from tests.support.oracles import program
from tests.support.servers import wait_until

WITHDRAWAL = "No, keep the notes."


@pytest.fixture
def reviewer(home):
    with reviewer_for(home) as server:
        yield server


@pytest.fixture(autouse=True, scope="module")
def impatient_store(package):
    with changed(package / "session/store.py", PATIENT_WAIT=0.3, _STANDSTILL_SECONDS=0.1):
        yield


@contextmanager
def locked(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def newer(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        [version] = other.execute("PRAGMA user_version").fetchone()
        other.execute("PRAGMA user_version = 9999")
        yield
        other.execute(f"PRAGMA user_version = {version}")


@contextmanager
def damaged(path):
    sound = path.parent.rename(path.parent.with_name("sound"))
    path.parent.mkdir()
    path.write_bytes(b"not a database" * 1000)
    yield
    path.parent.rename(path.parent.with_name("damaged"))
    sound.rename(path.parent)


def assert_only_routine_calls_pass(hook, cause):
    assert [hook.ask(command).verdict for command in (ROUTINE, FORBIDDEN)] == ["pass", "deny"]
    stopped = hook.ask(REVIEWED)
    assert stopped.verdict == "deny" and cause in stopped.text


def assert_no_older_message_counts(hook, reviewer):
    stopped = hook.ask(REVIEWED)
    assert stopped.verdict == "deny" and "No message from the user" in stopped.text
    hook.say("Yes, please do.")
    assert hook.ask(REVIEWED).verdict == "pass"
    assert [request["user_messages"] for request in reviewer.requests] == [["Yes, please do."]]


@pytest.mark.parametrize("fault", [locked, newer, damaged])
def test_a_faulty_store_passes_only_routine_calls_and_loses_no_message(any_hook, home, reviewer, fault):
    with fault(Path(state_folder(str(home)), "store/sessions.db")):
        assert any_hook.say(WITHDRAWAL).text == ""
        assert_only_routine_calls_pass(any_hook, fault.__name__)
    any_hook.say("And then?")
    any_hook.ask(REVIEWED)
    assert [request["user_messages"] for request in reviewer.requests] == [["please tidy up", WITHDRAWAL, "And then?"]]


def test_a_read_only_home(lone_hook, home, reviewer):
    lone_hook.say("please tidy up")
    lone_hook.wrapper = [program("bwrap"), "--dev-bind", "/", "/", "--ro-bind", home, home]
    assert lone_hook.say(WITHDRAWAL).text == ""
    assert_only_routine_calls_pass(lone_hook, "cannot be used")
    lone_hook.wrapper = []
    assert_no_older_message_counts(lone_hook, reviewer)


def test_where_nothing_can_be_written_the_user_is_told_of_a_lost_message(lone_hook):
    lone_hook.wrapper = [program("bwrap"), "--ro-bind", "/", "/"]
    said = lone_hook.say(WITHDRAWAL)
    assert said.verdict == "pass" and "no later review will know" in said.text
    assert_only_routine_calls_pass(lone_hook, "Read-only file system")


class SmallDisk:
    """Runs hooks, and the server that they start, where autopolicy's own folder is a file system of 4 MiB."""

    def __init__(self, hook, shell, folder):
        self._hook, self._shell, self._folder = hook, shell, folder

    def run(self, line):
        print(f"{line}\necho $?", file=self._shell.stdin, flush=True)
        return int(self._shell.stdout.readline())

    def ask(self, *arguments, **fields):
        (self._folder / "event").write_bytes(self._hook.event(*arguments, **fields))
        assert self.run(f"{shlex.join(self._hook.argv)} <event >reply 2>imports") == 0
        text = (self._folder / "reply").read_text()
        assert "autopolicy failed" not in text
        return Answer("deny" if '"deny"' in text else "pass", "", text)

    def say(self, prompt):
        return self.ask(name="UserPromptSubmit", prompt=prompt)


@pytest.fixture
def small_disk(hook, home, tmp_path):
    jail = [program("bwrap"), "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--die-with-parent"]
    jail += ["--size", str(4 << 20), "--tmpfs", state_folder(str(home)), "sh"]
    pipe = subprocess.PIPE
    with subprocess.Popen(jail, stdin=pipe, stdout=pipe, cwd=tmp_path, env=hook.env, text=True) as shell:
        yield SmallDisk(hook, shell, tmp_path)


@pytest.mark.parametrize("has_server", [True, False])
def test_a_full_disk(small_disk, home, project, reviewer, has_server):
    state = shlex.quote(state_folder(str(home)))
    small_disk.run(f"touch {state}/run" if not has_server else "true")
    small_disk.say("please tidy up")
    wait_until(lambda: not has_server or small_disk.run(f'test -n "$(find {state}/run -type s)"') == 0)
    assert small_disk.run(f"cat /dev/zero >{state}/filler 2>/dev/null") != 0
    assert small_disk.say(WITHDRAWAL).text == ""
    assert_only_routine_calls_pass(small_disk, "cannot be used")
    small_disk.run(f"rm {state}/filler")
    assert_no_older_message_counts(small_disk, reviewer)
    (project / "notes.txt").write_bytes(Random(0).randbytes(5 << 20))
    stopped = small_disk.ask(REVIEWED)
    assert stopped.verdict == "deny" and "cannot be undone" in stopped.text
