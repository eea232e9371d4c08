"""What a call would do, in terms that are the same for every shell, language and tool.

Paths are absolute, with forward slashes and links resolved. Any text may hold holes (see `holes`).
"""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple, TypeAlias

from autopolicy.effects.holes import shown
from autopolicy.facts.loss_kinds import NOTHING_LOST, Loss


class Origin(NamedTuple):
    """Where an effect comes from."""

    start: int = 0  # the span in the call's own command; nested code has the span of what runs it
    end: int = 0
    argv: tuple[str, ...] = ()  # the program responsible, by its bare name; empty for a shell's redirection
    parent: Origin | None = None  # what started that program: a wrapper, a shell or a task runner
    script: str | None = None  # the file that holds the code, if it is not in the call itself
    dormant: bool = False  # in a part of that file which this call cannot reach, where only a hard deny counts


class Run(NamedTuple):
    """A program starts. `argv[0]` is its bare name, and `path` is set if it was named by one."""

    argv: tuple[str, ...]
    origin: Origin
    path: str | None = None

    def __str__(self) -> str:
        return f"run {shown(self.argv[0])}"


class Use(Enum):
    CONTENT = "read"
    AUTHENTICATE = "authenticate with"
    STAGE = "stage"


class Read(NamedTuple):
    path: str
    origin: Origin
    secret: bool = False
    use: Use = Use.CONTENT

    def __str__(self) -> str:
        return f"{self.use.value} {shown(self.path)}"


class Change(Enum):
    REPLACE = "write"  # creates the file, or replaces all of its content
    EDIT = "edit"  # keeps the content in part: an append, a substitution, a patch
    MAKE_FOLDER = "mkdir"
    ATTRIBUTES = "chmod"  # mode, owner, times


class Checkout(NamedTuple):
    """Git sets the files that match `pathspecs` (all, for None) to their content in `revision`, or in the index."""

    folder: str
    revision: str | None
    pathspecs: tuple[str, ...] | None


class Write(NamedTuple):
    path: str
    origin: Origin
    change: Change = Change.REPLACE
    loss: Loss = NOTHING_LOST
    recursive: bool = False  # anything below `path` may be written too
    checkout: Checkout | None = None

    def __str__(self) -> str:
        return f"{self.change.value}{' -r' * self.recursive} {shown(self.path)}"


class Extent(Enum):
    ENTRY = "delete"  # a file, a link or an empty folder
    TREE = "delete -r"
    CONTENTS = "delete all in"
    SOME = "delete some in"


class Delete(NamedTuple):
    """`moved_to` is set when the data lives on under another name."""

    path: str
    origin: Origin
    extent: Extent = Extent.ENTRY
    loss: Loss = NOTHING_LOST
    moved_to: str | None = None

    def __str__(self) -> str:
        return f"{self.extent.value if self.moved_to is None else 'move'} {shown(self.path)}"


class History(Enum):
    STASH = "stash"
    COMMITS = "commits"
    RECOVERY_DATA = "recovery data"  # reflogs and unreachable objects


class Discard(NamedTuple):
    """Git forgets work that it alone holds. `tips` has a (name, object id) for each stash or ref, where known."""

    repository: str
    origin: Origin
    what: History
    tips: tuple[tuple[str, str], ...] = ()
    holders: tuple[str, ...] = ()  # arguments of `git rev-list` for the commits that are left, the refs' new one first
    refs: tuple[str, ...] = ()  # all that the call has deleted or moved so far, whether or not that lost commits

    def __str__(self) -> str:
        return " ".join(["discard", self.what.value, *(shown(name) for name, _ in self.tips)])


class Request(Enum):
    FETCH = "fetch"  # asks for something, as an HTTP GET does
    SEND = "send"  # posts, uploads or opens a raw connection
    DESTROY = "destroy"  # an HTTP DELETE, or a request that says as much


class Connect(NamedTuple):
    """`host` is in lower case, without a port. `carries` is the taint of all that the request holds."""

    host: str
    origin: Origin
    request: Request = Request.FETCH
    carries: int = 0

    def __str__(self) -> str:
        return f"{self.request.value} {shown(self.host)}"


class Deed(Enum):
    """What a program does beyond files and single requests. The values are the catalog's words."""

    RUN_PROJECT = "run-project"
    INSTALL_PROJECT = "install-project"
    QUERY = "query"
    INSTALL_SYSTEM = "install-system"
    RUN_DOWNLOADED = "run-downloaded"
    PUBLISH = "publish"
    CHANGE_REMOTE = "change-remote"
    CHANGE_DATABASE = "change-database"
    CHANGE_CONTAINER = "change-container"
    CHANGE_SERVICE = "change-service"
    CHANGE_SYSTEM = "change-system"
    CHANGE_SETTINGS = "change-settings"
    CHANGE_GUIDANCE = "change-guidance"
    REMOTE_SHELL = "remote-shell"
    PRINT_SECRET = "print-secret"
    DUMP_ENVIRONMENT = "dump-environment"
    AUTHENTICATE = "authenticate"
    ELEVATE = "elevate"
    KILL = "kill"
    RUN_LATER = "run-later"
    INJECT_CODE = "inject-code"
    TYPE_INTO_TERMINAL = "type-into-terminal"
    EXPOSE = "expose"
    START_AGENT = "start-agent"
    DESTROY_DISK = "destroy-disk"
    CHANGE_ACCOUNTS = "change-accounts"
    FORK_BOMB = "fork-bomb"
    DISABLE_GUARD = "disable-guard"


class Act(NamedTuple):
    deed: Deed
    origin: Origin
    target: str = ""

    def __str__(self) -> str:
        return f"{self.deed.value} {shown(self.target)}".rstrip()


class Gap(Enum):
    """What it is that we do not know."""

    SYNTAX = "syntax"
    LIMIT = "limit"
    FAULT = "fault"  # our own bug
    GIT = "git"  # it was asked, and gave no answer
    PROGRAM = "program"  # not in the catalog
    RISKY_PROGRAM = "risky program"  # the same, with a destructive verb, a remote target or an unsaved operand
    OPTION = "option"
    CODE = "code"  # code that we cannot see or follow
    COMPUTED_PROGRAM = "computed program"
    DELETE_TARGET = "deletion target"
    WRITE_TARGET = "write target"
    TOOL = "tool"  # a third-party tool that is not known to be read-only
    PATCH_TOOL = "patch tool"  # a third-party tool that applies patches


class Unknown(NamedTuple):
    """`vetted` marks a gap in a script that was committed, and unchanged, before the session began."""

    gap: Gap
    origin: Origin
    detail: str = ""
    vetted: bool = False
    may_replace: bool = True  # False where a write to an unknown target keeps what is there

    def __str__(self) -> str:
        return f"unknown {self.gap.value} {shown(self.detail)}".rstrip()


Effect: TypeAlias = Run | Read | Write | Delete | Discard | Connect | Act | Unknown
