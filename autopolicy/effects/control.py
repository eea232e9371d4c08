"""Following every way through a script at once, for any shell.

An interpreter holds a list of `Scope`s, one for each way that control may have come. They fork at a condition, and
merge again when nothing tells them apart. When there are too many, what differs among them becomes unknown.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self, TypeAlias, TypeVar

from autopolicy.effects import holes
from autopolicy.effects.overlay import Branch
from autopolicy.effects.process import Process, Status
from autopolicy.effects.trace import Stream, Trace

Value: TypeAlias = str | tuple[str, ...] | None  # None: surely unset
Jump: TypeAlias = tuple[str, int]  # break, continue, return or exit, and how many loops it leaves

MAX_SCOPES = 8
CALM_STEPS = 5_000  # Past this, loops are no longer followed one round at a time.
_NO_ITEM = "no-item"  # for the body of a loop over nothing: it names no file


class Scope(Process):
    """An interpreter's state on one way through a script. Its mappings are shared: replace them, never change them."""

    __slots__ = ("jump", "variables")

    variables: Mapping[str, Value]
    jump: Jump | None

    def __init__(self, process: Process) -> None:
        Process.__init__(self, process, process.branch)
        self.variables = {}
        self.jump = None

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        Process.__init__(twin, self, self.branch)
        twin.attempt, twin.status, twin.variables, twin.jump = self.attempt, self.status, self.variables, self.jump
        return twin

    def fork(self) -> Self:
        twin = self.copy()
        twin.branch, twin.attempt = self.trace.overlay.fork(self.branch), None
        return twin

    def unreachable(self) -> Self:
        """A copy for code that cannot run. It is judged all the same; in a script file, for hard denies only."""
        twin = self.fork()
        twin.jump, twin.streams = None, {**self.streams, "1": Stream()}
        if self.origin.script is not None:
            twin.origin = self.origin._replace(dormant=True)
        return twin

    def store(self, name: str, value: Value) -> None:
        self.trace.count_step(len(self.variables) >> 6)  # the cost of the copy
        self.variables = {**self.variables, name: value}

    def state(self) -> tuple[object, ...]:
        """All that tells two scopes apart."""
        return (self.cwd, self.variables, self.env, self.streams, self.jump)

    def blur(self, other: Self) -> None:
        """Make unknown whatever differs from `other`."""
        if self.cwd != other.cwd:
            self.cwd = holes.UNKNOWN
        self.variables = {**self.variables, **_blurred(self.variables, other.variables)}
        self.env = {**self.env, **_blurred(self.env, other.env)}


S = TypeVar("S", bound=Scope)


def _blurred(ours: Mapping[str, Value], theirs: Mapping[str, Value]) -> dict[str, str]:
    differing = (name for name in {*ours, *theirs} if ours.get(name, 0) != theirs.get(name, 0))
    return {name: _either(ours.get(name), theirs.get(name)) for name in differing}


def _either(*values: Value) -> str:
    texts = ["".join(value or "") for value in values]
    if all(text.isdigit() or text == holes.NUMBER for text in texts):
        return holes.NUMBER
    return holes.derived(*texts)


def common_branch(branches: Sequence[Branch]) -> Branch:
    first = branches[0]
    for other in branches[1:]:
        if other != first:
            first = tuple(filter(other.__contains__, first))
    return first


def split(scopes: list[S]) -> tuple[list[S], list[S], list[S]]:
    """Those whose last command succeeded, those where it failed, and those that have jumped away."""
    succeeded, failed, jumped = [], [], []
    for scope in scopes:
        if scope.jump:
            jumped.append(scope)
        elif scope.status is Status.SUCCEEDS:
            scope.branch = scope.view
            succeeded.append(scope)
        elif scope.status is Status.FAILS:
            failed.append(scope)
        else:
            lucky, unlucky = scope.copy(), scope.fork()
            lucky.branch, lucky.status, unlucky.status = scope.if_it_succeeds(), Status.SUCCEEDS, Status.FAILS
            succeeded.append(lucky)
            failed.append(unlucky)
    return succeeded, failed, jumped


def merge(scopes: list[S], *, by_status: bool = False) -> list[S]:
    if len(scopes) < 2:
        return scopes
    merged = _join(scopes, [(by_status and scope.status, scope.state()) for scope in scopes], are_alike=True)
    if len(merged) > MAX_SCOPES:
        merged = _join(merged, [(scope.cwd, scope.jump) for scope in merged])
    if len(merged) > MAX_SCOPES:
        merged = _join(merged, [scope.jump for scope in merged])
    # What one scope goes on to do must not count as sure for another.
    for scope in merged:
        for other in merged:
            if other is not scope and scope.branch[-1] in other.view:
                scope.branch, scope.attempt = scope.trace.overlay.fork(scope.branch), None
                break
    return merged


def _join(scopes: list[S], marks: Sequence[object], *, are_alike: bool = False) -> list[S]:
    """One scope for each mark. `are_alike` says that scopes with one mark have the same state."""
    keys: list[object] = []
    kept: list[S] = []
    for scope, mark in zip(scopes, marks, strict=True):
        if mark not in keys:
            keys.append(mark)
            kept.append(scope)
            continue
        into = kept[keys.index(mark)]
        if not are_alike and into.state() != scope.state():
            into.blur(scope)
        into.branch, into.attempt = common_branch([into.branch, scope.branch]), None
        if into.status is not scope.status:
            into.status = Status.EITHER
    return kept


def leave_round(scopes: list[S]) -> tuple[list[S], list[S]]:
    """After one round of a loop: those that go on to the next, and those that have left it."""
    staying: list[S] = []
    left: list[S] = []
    for scope in scopes:
        kind, levels = scope.jump or ("continue", 1)
        if kind in ("break", "continue"):
            scope.jump = (kind, levels - 1) if levels > 1 else None
        (staying if (kind, levels) == ("continue", 1) else left).append(scope)
    return merge(staying), left


def each(scope: S, items: Sequence[str], body: Callable[[S, str], list[S]], *, surely: bool = True) -> list[S]:
    """Run `body` once for each item. Unless `surely`, any round may be missing."""
    if not items:
        body(scope.unreachable(), _NO_ITEM)
    live = [scope]
    done: list[S] = []
    for item in _while_calm(scope.trace, items):
        results = []
        for one in live:
            if not holes.is_known(item):  # It may stand for any number of items.
                results += _repeat_with(one, item, body)
            else:
                results += body(one, item) if surely else [*body(one.fork(), item), one]
        live, left = leave_round(results)
        done = merge(done + left)
    return _with_unknown_status(live + done)


def _while_calm(trace: Trace, items: Sequence[str]) -> Iterator[str]:
    """Each item, until the rest would take too many steps. One unknown then stands for them all."""
    for position, item in enumerate(items):
        if (left := len(items) - position) > 1 and trace.steps + left > CALM_STEPS:
            yield holes.derived(*items[position:])
            return
        yield item


def _repeat_with(scope: S, item: str, body: Callable[[S, str], list[S]]) -> list[S]:
    return repeat(scope, lambda inner: body(inner, item))


def repeat(scope: S, body: Callable[[S], list[S]]) -> list[S]:
    """Run `body` any number of times: twice exactly, and then once with all that keeps changing made unknown."""
    trace = scope.trace
    first_effect = len(trace.effects)
    live, done = [scope], []
    for round_number in range(0 if trace.steps < CALM_STEPS else 1, 3):
        before, changes = live, trace.overlay.change_count
        live, left = leave_round([result for one in before for result in body(one.fork())])
        done += before + left
        states = [one.state() for one in before]
        if all(one.state() in states for one in live) and (round_number or changes == trace.overlay.change_count):
            break
        if round_number == 1 and live:
            done += [one.copy() for one in live]
            for other in (*live[1:], *before):
                live[0].blur(other)
            live = live[:1]
    trace.effects[first_effect:] = dict.fromkeys(trace.effects[first_effect:])
    return _with_unknown_status(done + live)


def _with_unknown_status(scopes: list[S]) -> list[S]:
    for scope in scopes:
        scope.status, scope.attempt = Status.EITHER, None
    return merge(scopes)
