"""Playing a losing call to its end, and comparing all of a tree and its repository before and after."""

import os
import stat
import subprocess
from contextlib import chdir

from autopolicy import ToolCall, Verdict
from autopolicy.session import Ending
from autopolicy.session.undo.vault import vault_of
from tests.support.command_line import invoke


def sh(folder, command):
    """Only for the harmless commands that the tests aim at their scratch home."""
    done = subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return os.fsdecode(done.stdout)


def lose(session, command, *, settle=True):
    """The human says yes, if asked."""
    call = ToolCall.shell(command)
    outcome = session.decide(call)
    assert outcome.verdict is not Verdict.DENY, outcome.reason
    sh(session.engine.workspace, command)
    if settle:
        session.settle(call, Ending.RAN)
    return outcome


def undo(folder, *arguments, status=0):
    with chdir(folder):
        result = invoke("undo", *arguments)
    assert result.exit_code == status, result.output
    return result.output


def copies(home):
    return vault_of(home.as_posix()).copies()


def tree(top, *, skip=(".git",)):
    found = {}
    for folder, folders, files in os.walk(top):
        folders[:] = [name for name in folders if name not in skip]
        for path in (os.path.join(folder, name) for name in (*folders, *files)):
            mode, content = os.lstat(path).st_mode, None
            if stat.S_ISLNK(mode):
                content = os.readlink(path)
            elif stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            found[os.path.relpath(path, top)] = (stat.filemode(mode), content)
    return found


def repository(top):
    """With every object that these need, or it fails."""
    questions = "git for-each-ref; git symbolic-ref -q HEAD; git rev-parse HEAD; git ls-files -s; git status -s"
    stashes = "git stash list --format='%H %gs' | sort"
    return sh(top, f"{questions}; {stashes}; git rev-list --objects --all --indexed-objects --quiet")


def forget_unreachable(top):
    """The stash list is a reflog too, and stays."""
    sh(top, "rm -rf .git/logs/HEAD .git/logs/refs/heads && git gc -q --prune=now")
