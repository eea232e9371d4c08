"""Defining and calling functions."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from autopolicy.effects import launch
from autopolicy.effects.bash import interpreter
from autopolicy.effects.bash.shell import UNKNOWN_ARGUMENTS, Function, Shell
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Status
from autopolicy.syntax.bash import nodes

_MAX_RECURSION = 2


def define(shell: Shell, node: nodes.Function) -> list[Shell]:
    function = Function(node.body, shell.origin.script, shell.has_own_spans)
    if _multiplies(node.name, node.body, concurrently=False):
        shell.act(Deed.FORK_BOMB, node.name)
    if (replaced := shell.shared.uncalled.pop(node.name, None)) and replaced != function:
        _judge(shell, node.name, replaced)
    shell.trace.steps += len(shell.setup.functions) >> 6
    shell.setup = shell.setup._replace(functions={**shell.setup.functions, node.name: function})
    shell.shared.uncalled[node.name] = function
    shell.status = Status.SUCCEEDS
    return [shell]


def _multiplies(name: str, command: nodes.Command, *, concurrently: bool) -> bool:
    """Whether a function, under no condition, starts itself in a pipeline or in the background."""
    match command:
        case nodes.Simple():
            return concurrently and bool(command.words) and command.words[0].literal == name
        case nodes.Background():
            return _multiplies(name, command.command, concurrently=True)
        case nodes.Redirected():
            return _multiplies(name, command.command, concurrently=concurrently)
        case nodes.Pipeline():
            return any(_multiplies(name, inner, concurrently=True) for inner in command.commands)
        case nodes.Group() | nodes.Subshell():
            return any(_multiplies(name, inner, concurrently=concurrently) for inner in command.body)
    return False


def call(shell: Shell, name: str, function: Function, arguments: Sequence[str]) -> list[Shell]:
    outer, origin, depth, had_own_spans = shell.setup, shell.origin, shell.depth, shell.has_own_spans
    if outer.calls.count(name) >= _MAX_RECURSION:
        cycle = [*outer.calls[outer.calls.index(name) :], name]
        bodies = [(outer.functions.get(caller, function).body, callee) for caller, callee in pairwise(cycle)]
        if all(_multiplies(callee, body, concurrently=False) for body, callee in bodies):
            shell.act(Deed.FORK_BOMB, name)
        shell.unknown(Gap.CODE, f"how deep the function {name} recurses")
        shell.status = Status.EITHER
        return [shell]
    if not origin.dormant:
        shell.shared.uncalled.pop(name, None)
    launch.descend(shell)
    shell.setup = outer._replace(arguments=tuple(arguments), calls=(*outer.calls, name), shadowed=(), loops=0)
    shell.origin, shell.has_own_spans = origin._replace(script=function.script), function.has_own_spans
    ends = interpreter.run(shell, function.body)
    for end in ends:
        if end.jump and end.jump[0] == "exit":  # Its traps still see the locals.
            continue
        for variable, value, exported in reversed(end.setup.shadowed):
            end.store(variable, value)
            if variable in end.env:
                end.env = {**end.env, variable: exported}
        end.setup = end.setup._replace(
            arguments=outer.arguments, calls=outer.calls, shadowed=outer.shadowed, loops=outer.loops
        )
        end.jump, end.origin, end.depth, end.has_own_spans = None, origin, depth, had_own_spans
    return ends


def judge_uncalled(shell: Shell) -> None:
    """A function may outlive the call in a persistent shell, and a hard deny counts wherever it hides."""
    while shell.shared.uncalled:
        _judge(shell, *shell.shared.uncalled.popitem())


def _judge(shell: Shell, name: str, function: Function) -> None:
    caller = shell.copy()
    caller.origin = shell.origin._replace(script=function.script)
    caller = caller.unreachable()
    caller.lenient, caller.setup = name != "command_not_found_handle", caller.setup._replace(traps={})
    call(caller, name, function, UNKNOWN_ARGUMENTS)
