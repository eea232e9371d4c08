"""The state of one script while we follow it.

We take one pass, through both sides of every condition that we cannot decide. What happens on a side is tagged with
that *way*: it is sure for the steps that lie on it, and one more possibility for all others. The overlay treats files
in the same manner. JavaScript is first rewritten as a Python syntax tree, so only a `Language` tells the two apart.
"""

from __future__ import annotations

import ast
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from autopolicy.effects import holes, locate
from autopolicy.effects.code.values import (
    Choice,
    Function,
    Items,
    Operation,
    Path,
    Table,
    Value,
    Way,
    births,
    either,
    text_of,
)
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process

CALM_STEPS = 30_000  # Past this, loops and functions are followed once more, with unknown values.
MAX_STEPS = 120_000
_MAX_SECONDS = 0.6
_STEPS_BETWEEN_CHECKS = 32
_MAX_ROUNDS = 4
_ENVIRONMENT = "<environment>"


class Language(NamedTuple):
    name: str
    operations: Mapping[str, Operation]  # by dotted name
    families: Mapping[str, Operation]  # by a library's name, for all that `operations` leaves out
    constants: Mapping[str, Callable[[Machine], Value]]
    aliases: Mapping[str, str]
    powerful: frozenset[str]  # modules that must not pass out of our sight
    parse: Callable[[Process, str], list[ast.stmt]]
    load: Callable[[Machine, str], Value]  # imports a module
    variables: Callable[[Machine], dict[str, Value]]  # those that a module starts with


class OutOfSteps(Exception):
    pass


class Machine:
    def __init__(self, process: Process, language: Language, arguments: Sequence[str]) -> None:
        self.base = process
        self.language = language
        self.is_python = language.name == "python"
        self.script = process.origin.script
        self.origin = process.origin
        self.branch = process.view
        self.way: Way = (0,)
        self.steps = 0
        self.frame = self.main = Table("frame")
        self.cwd = process.cwd  # for the operation under way; `state` has all that it may be
        self.state = Table("object")
        self.state.put("cwd", process.cwd, self.way)
        self.arguments = list(arguments)
        self.constants: dict[str, Value] = {}
        self.modules: dict[str, Value] = {}
        self.star_imports: list[str] = []
        self.functions: list[Function] = []
        self.methods: dict[str, list[Function]] = {}
        self.instances: dict[Table, Table] = {}  # a class, to the object on which its methods run unasked
        self.stack: list[tuple[Function, list[Value]]] = []
        self.returned: list[Value] = []
        self.yielded: list[Value] = []
        self.may_jump = 0
        self.endless = False  # inside a loop that nothing ends
        self.loops = 0
        self.skipped: dict[ast.stmt, tuple[Table, Sequence[ast.stmt]]] = {}  # code that cannot run, with its variables
        self.at_exit: list[Callable[[], Value]] = []
        self.unflushed: list[Callable[[bool], None]] = []
        self._journal: dict[tuple[Table, str], Value] | None = None
        self._tags = 0
        self._next_check = _STEPS_BETWEEN_CHECKS
        self._deadline = time.thread_time() + _MAX_SECONDS

    def count(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self._next_check:
            # A step on a huge value is slow, so there is a clock as well as a count.
            if self.steps > MAX_STEPS or time.thread_time() > self._deadline:
                raise OutOfSteps
            self._next_check = self.steps + _STEPS_BETWEEN_CHECKS

    def process(self, *, flush: bool = True) -> Process:
        """For one step. Were that step to fail, it would raise, so later steps may count on it."""
        if flush:
            self.flush(more=True)
        process = Process(self.base, self.branch)
        process.cwd, process.origin, process.attempt = self.cwd, self.origin, self.branch
        return process

    def flush(self, *, more: bool) -> None:
        """Write out the open files. Only with all of a file's new text can we tell a rewrite from a loss."""
        waiting, self.unflushed = self.unflushed, []
        for write in waiting:
            write(more)

    def unknown(self, detail: str) -> str:
        self.process(flush=False).unknown(Gap.CODE, detail)
        return holes.UNKNOWN

    def print(self, text: str, descriptor: str = "1") -> None:
        if holes.taint_of(text) & ~holes.LOCAL & holes.FLOWING or descriptor in self.base.streams:
            self.note_dump(text)
            self.process(flush=False).print(holes.derived(text), descriptor)

    def note_dump(self, text: str) -> None:
        if self.base.trace.sources.comes_from(text, _ENVIRONMENT):
            self.process(flush=False).act(Deed.DUMP_ENVIRONMENT, "os.environ" if self.is_python else "process.env")

    def environment(self) -> Table:
        found = self.constants.get(_ENVIRONMENT)
        if not isinstance(found, Table):
            found = self.constants[_ENVIRONMENT] = Table("environment")
            everything = self.base.trace.sources.add(holes.SECRET | holes.LOCAL, path=_ENVIRONMENT)
            found.put("", everything, (0,))  # No variable has this name, but a dump shows it.
        return found

    def getenv(self, name: str, default: Value = None) -> Value:
        if not holes.is_known(name):
            return holes.derived(name, taint=holes.LOCAL | holes.CREDENTIAL | holes.UNSET)
        found = self.environment().find(name, self.way)
        if not self.environment().surely_has(name, self.way):
            value = self.base.getenv(name)
            if value is None:
                # The agent's shell may hold more than we were shown, so a default decides no condition.
                return either([Choice([]), *found, holes.hole(holes.UNSET) if default is None else default])
            found.append(value)
        return either(found)

    @property
    def home(self) -> str:
        return text_of(self.getenv("HOME"))

    def absolute(self, text: str) -> str:
        return locate.resolve(self.process(flush=False), text)

    def new_items(self, values: Sequence[Value]) -> Items:
        return Items(values, self.way[-1])

    def put(self, table: Table, name: str, value: Value) -> None:
        table.put(name, value, self.way)
        if self._journal is not None:
            self._journal[table, name] = value

    def narrow(self, *, files_too: bool = True) -> None:
        """What follows may not happen."""
        self._tags += 1
        self.way = (*self.way, self._tags)
        if files_too:
            self.branch = self.base.trace.overlay.fork(self.branch)

    @contextmanager
    def restoring(self) -> Iterator[None]:
        before = self.way, self.branch, self.frame, self.origin, self.script
        try:
            yield
        finally:
            self.way, self.branch, self.frame, self.origin, self.script = before

    def perhaps(self, work: Callable[[], Value]) -> Value:
        way, branch = self.way, self.branch
        self.narrow()
        result = work()
        self.way, self.branch = way, branch
        return result

    def repeat(self, body: Callable[[], Value]) -> Value:
        """Run `body` any number of times. What keeps changing from round to round becomes unknown."""
        outer, seen, results = self._journal, dict[tuple[Table, str], Value](), []
        start = next(births)  # A table made in one round is not seen by the next.
        for round_number in range(_MAX_ROUNDS if self.steps < CALM_STEPS else 2):
            journal = self._journal = {}
            results.append(self.perhaps(body))
            self._journal = None
            is_settled = True
            for (table, name), value in journal.items():
                old = seen.get((table, name), value)
                if isinstance(value, str | int | Path) and old != value:
                    vague = holes.NUMBER if isinstance(value, int) else holes.derived(text_of(value), text_of(old))
                    self.narrow(files_too=False)
                    table.put(name, Path(vague) if isinstance(value, Path) else vague, self.way)
                    self.way = self.way[:-1]
                    is_settled &= round_number > 1
                is_settled &= (table, name) in seen or table.birth > start
            seen |= journal
            if is_settled:
                break
        self._journal = outer if outer is None else outer | seen
        return either(results)
