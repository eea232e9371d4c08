"""One running program or interpreter, as its handler sees it.

A handler describes what the program does by calling `files`, `network` and `launch` with its process, and this class's
own `act`, `unknown` and `print`. None of them runs anything.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum
from typing import TypeAlias

from autopolicy.effects import holes
from autopolicy.effects.model import Act, Deed, Gap, Origin, Unknown
from autopolicy.effects.overlay import Branch
from autopolicy.effects.trace import Stream, Trace
from autopolicy.facts import names, paths

Environment: TypeAlias = Mapping[str, str | None]  # changes to the inherited one; None unsets
START = Origin()
CLEARED = ""  # as a key of an Environment: nothing is inherited

_IMPERSONAL_VARIABLES = frozenset({"HOME", "PATH", "PWD", "SHELL", "TMPDIR", "USER"})
# A script from before the session may be unclear, but a limit and a destructive stranger are never waved through.
_NEVER_VETTED = (Gap.LIMIT, Gap.RISKY_PROGRAM)


class Status(Enum):
    SUCCEEDS = 0
    FAILS = 1
    EITHER = 2


_EITHER = Status.EITHER  # An enum's members are slow to look up in Python 3.11.


class Process:
    __slots__ = ("attempt", "branch", "cwd", "depth", "env", "lenient", "origin", "root", "status", "streams", "trace")

    def __init__(self, parent: Process, branch: Branch) -> None:
        self.trace: Trace = parent.trace
        self.cwd: str = parent.cwd
        self.env: Environment = parent.env  # shared, so replace it and never change it
        self.streams: Mapping[str, Stream] = parent.streams  # likewise; with no "1", output goes to the agent
        self.origin: Origin = parent.origin
        self.depth: int = parent.depth
        self.root: str | None = parent.root  # set on another machine or in a container
        self.lenient: bool = parent.lenient  # gaps are vetted whatever the script
        self.branch = branch
        self.attempt: Branch | None = None  # the branch on which this process succeeded, once that matters
        self.status = _EITHER

    @staticmethod
    def of_host(trace: Trace) -> Process:
        """The one that every other descends from."""
        host = object.__new__(Process)
        host.trace, host.cwd, host.origin = trace, trace.places.workspace, START
        host.env, host.streams = {}, {}
        host.depth, host.root, host.lenient = 0, None, False
        host.branch, host.attempt, host.status = (0,), None, _EITHER
        return host

    def child(self) -> Process:
        """A copy to adjust. What it does is sure only where this process has succeeded."""
        return Process(self, self.if_it_succeeds())

    def perhaps(self) -> Process:
        """A copy for work that may never happen, even if this process succeeds."""
        child = self.child()
        child.branch = self.trace.overlay.fork(child.branch)
        return child

    def piped(self, stdin: str | None = None) -> Process:
        """A copy whose output is kept for `output`, and that reads `stdin` if it is given."""
        child = self.child()
        child.streams = {**self.streams, "1": Stream(), **({} if stdin is None else {"0": Stream(stdin)})}
        return child

    def elsewhere(self, label: str, cwd: str = "/home/user") -> Process:
        """A copy on another machine or in a container, of whose disk and environment we know nothing."""
        child = self.perhaps()
        child.root = paths.elsewhere_root(label)
        child.cwd = child.root + cwd.strip("/")
        child.env = {CLEARED: "", "HOME": "/home/user"}
        return child

    def if_it_succeeds(self) -> Branch:
        """The branch for a change that may fail. Such a change is sure after `&&`, but not after `;`."""
        if self.attempt is None:
            self.attempt = self.trace.overlay.fork(self.branch)
        return self.attempt

    @property
    def view(self) -> Branch:
        """The branch from which this process sees the disk."""
        return self.attempt or self.branch

    def getenv(self, name: str) -> str | None:
        """None if the variable is not known to be set."""
        if name in self.env:
            return self.env[name]
        if name == "PWD":
            return self.cwd
        if CLEARED in self.env and (self.root is None or not names.is_secret_variable(name)):
            return None
        if name not in _IMPERSONAL_VARIABLES and names.is_secret_variable(name):
            return holes.hole(holes.CREDENTIAL | holes.UNSET)
        value = self.trace.environment.get(name)
        if name == "HOME":
            return value or self.trace.facts.home
        if value and name not in _IMPERSONAL_VARIABLES:
            self.trace.sources.disclosed.append(value)
        return value

    @property
    def stdin(self) -> str:
        stream = self.streams.get("0")
        return "" if stream is None else self.trace.text_of(stream, self.view)

    def output(self) -> str:
        """What a process from `piped` has printed."""
        return self.trace.text_of(self.streams["1"], self.view)

    def print(self, text: str, descriptor: str = "1") -> None:
        stream = self.streams.get(descriptor)
        if stream is None:
            if text is not holes.OUTPUT and holes.taint_of(text) & holes.CREDENTIAL:
                self.act(Deed.PRINT_SECRET)
        elif stream.path is None:
            stream.pieces.append((self.branch[-1], text))
        else:
            from autopolicy.effects.files import write_through  # It imports this module.

            write_through(self, stream, text)

    def act(self, deed: Deed, target: str = "") -> None:
        is_project_code = deed is Deed.RUN_PROJECT or deed is Deed.INSTALL_PROJECT
        self.trace.has_run_project |= is_project_code
        if is_project_code and self.trace.overlay.change_count:
            contents = "".join(node.content or "" for node in self.trace.overlay.nodes(self.cwd, self.view))
            deed = Deed.RUN_DOWNLOADED if holes.taint_of(contents) & holes.FOREIGN else deed
        self.trace.effects.append(Act(deed, self.origin, target))

    def unknown(self, gap: Gap, detail: str = "", *, may_replace: bool = True) -> None:
        vetted = gap not in _NEVER_VETTED and self.is_vetted()
        self.trace.effects.append(Unknown(gap, self.origin, detail, vetted, may_replace))

    def is_vetted(self) -> bool:
        """Whether this code is in a script that was committed, and has not changed, since before the session."""
        script, trace = self.origin.script, self.trace
        if self.lenient or script is None:
            return self.lenient
        identity, started = trace.facts.identity(script), trace.memory.started_ns
        if identity is None or (started is not None and identity.changed_ns >= started):
            return False
        is_untouched = [node.source for node in trace.overlay.nodes(script, self.view)] == [script]
        if not is_untouched or trace.overlay.is_planted(script) or trace.may_have_gained(script):
            return False
        return trace.places.in_workspace(script) and trace.appraiser.is_committed(script)
