"""The state of a bash process, on one way through its script."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

from autopolicy.effects import environment, holes
from autopolicy.effects.control import Scope, Value
from autopolicy.effects.process import Process
from autopolicy.effects.trace import Stream
from autopolicy.facts import names
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.bash import nodes

DEFAULT_IFS = " \t\n"

_NUMBERS = frozenset("? $ RANDOM SRANDOM SECONDS LINENO PPID BASHPID UID EUID EPOCHSECONDS OPTIND SHLVL".split())
_SET_BY_BASH = lazy_pattern(r"_|-|BASH_\w+|PIPESTATUS|FUNCNAME|OSTYPE|HOSTNAME|MACHTYPE|HOSTTYPE|EPOCHREALTIME|OLDPWD")


class Function(NamedTuple):
    body: nodes.Command
    script: str | None
    has_own_spans: bool


class Setup(NamedTuple):
    """The parts of the state that seldom change."""

    arguments: tuple[str, ...] = ()
    name: str = "bash"  # $0
    functions: Mapping[str, Function] = {}
    aliases: Mapping[str, str] = {}
    references: Mapping[str, str] = {}  # by `declare -n`
    traps: Mapping[str, str] = {}
    options: frozenset[str] = frozenset()
    readonly: frozenset[str] = frozenset()
    exported: frozenset[str] = frozenset()  # marked for export before they have a value
    folders: tuple[str, ...] = ()  # the stack of pushd
    calls: tuple[str, ...] = ()  # the functions that are running
    shadowed: tuple[tuple[str, Value, str | None], ...] = ()  # what `local` hid: name, value and exported value
    sourced_secrets: bool = False
    loops: int = 0  # how many are running; outside any, `break` does nothing


class Shared(NamedTuple):
    """What all the scopes of one bash process share."""

    uncalled: dict[str, Function]
    readers: list[tuple[nodes.Script, Stream]]  # each `>(...)` that waits for its command to finish


class Shell(Scope):
    __slots__ = ("has_own_spans", "is_tested", "setup", "shared")

    def __init__(self, process: Process, arguments: Sequence[str]) -> None:
        Scope.__init__(self, process)
        script = process.origin.script
        self.setup = Setup(tuple(arguments), script or "bash") if arguments or script else _PLAIN_SETUP
        self.shared = Shared({}, [])
        self.is_tested = False  # A condition is running, so `set -e` does not apply.
        self.has_own_spans = process.origin.end == 0  # The code is the call's own text.

    def copy(self) -> Self:
        twin = Scope.copy(self)
        twin.setup, twin.shared = self.setup, self.shared
        twin.is_tested, twin.has_own_spans = self.is_tested, self.has_own_spans
        return twin

    def state(self) -> tuple[object, ...]:
        return (self.cwd, self.variables, self.env, self.streams, self.jump, self.setup)

    def blur(self, other: Self) -> None:
        super().blur(other)
        ours, theirs = self.setup, other.setup
        if ours == theirs:
            return
        both = {*ours.traps, *theirs.traps}
        self.setup = ours._replace(
            arguments=ours.arguments if ours.arguments == theirs.arguments else UNKNOWN_ARGUMENTS,
            functions={name: body for name, body in ours.functions.items() if theirs.functions.get(name) == body},
            aliases={**theirs.aliases, **ours.aliases},
            traps={key: "\n".join({ours.traps.get(key, ""), theirs.traps.get(key, "")}) for key in both},
            options=(ours.options | theirs.options)
            - ({"errexit", "nounset", "noglob"} & (ours.options ^ theirs.options)),
            folders=ours.folders if ours.folders == theirs.folders else (holes.UNKNOWN,),
            sourced_secrets=ours.sourced_secrets or theirs.sourced_secrets,
        )

    def lookup(self, name: str) -> Value:
        """None if the variable is surely unset. One that we have never heard of is a hole that may be empty."""
        name = self.setup.references.get(name, name)
        if name in self.variables:
            return self.variables[name]
        arguments = self.setup.arguments
        if name.isdigit():
            if name == "0":
                return self.variables.get("BASH_ARGV0", self.setup.name)
            return arguments[int(name) - 1] if int(name) <= len(arguments) else None
        if name in ("@", "*"):
            return arguments
        if name == "#":
            return str(len(arguments)) if holes.is_known("".join(arguments)) else holes.NUMBER
        if name in _NUMBERS:
            return holes.NUMBER
        if name == "IFS":
            return DEFAULT_IFS
        if name == "BASH_SOURCE":
            return self.origin.script
        if name == "!" or _SET_BY_BASH.fullmatch(name):
            return holes.UNKNOWN
        if self.setup.sourced_secrets and name not in self.env and name not in ("HOME", "PATH", "PWD"):
            return holes.hole(holes.SECRET | holes.CREDENTIAL) if names.is_secret_variable(name) else holes.OUTPUT
        value = self.getenv(name)
        if value is None and name not in self.env:
            return holes.UNKNOWN if "nounset" in self.setup.options else NEVER_SET
        return value

    def text(self, name: str) -> str:
        value = self.lookup(name)
        return (value[0] if value else "") if isinstance(value, tuple) else value or ""

    def assign(self, name: str, value: Value, *, export: bool = False) -> None:
        setup = self.setup
        name = setup.references.get(name, name)
        if name in setup.readonly:
            return
        self.store(name, value)
        is_exported = self.env[name] is not None if name in self.env else name in self.trace.environment
        if export or is_exported or name in setup.exported or name == "HOME" or "allexport" in setup.options:
            self.env = environment.with_variables(self, {name: value if isinstance(value, str) else None})

    def set_option(self, option: str, is_on: bool) -> None:
        options = self.setup.options
        self.setup = self.setup._replace(options=options | {option} if is_on else options - {option})


NEVER_SET = holes.hole(holes.UNSET)
UNKNOWN_ARGUMENTS = (holes.UNKNOWN,) * 9
_PLAIN_SETUP = Setup()
