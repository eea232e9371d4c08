"""Statements. Each runner takes one shell and returns all that may come of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from autopolicy.effects import control, files, holes, launch, windows
from autopolicy.effects.control import merge, split
from autopolicy.effects.model import Gap
from autopolicy.effects.powershell import binding, calls, commands, dotnet, expressions, values
from autopolicy.effects.powershell.shell import MAY_TRAP, Shell, capture, collect, gather, lines_of
from autopolicy.effects.powershell.values import Some, Value
from autopolicy.effects.process import Process, Status
from autopolicy.syntax.powershell import Node

_MAX_EXACT_ROUNDS = 32
_MAX_LABELLED_LOOPS = 4


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    shell = Shell(process)
    with windows.windows_shell(shell):
        block = calls.compiled(shell, code, has_own_spans=shell.has_own_spans)
        ends = calls.invoke(shell, block, binding.from_words(arguments), is_dotted=True)
        calls.judge_uncalled(ends[0])


def evaluate_encoded(process: Process, text: str) -> None:
    launch.run_code(process, "pwsh", dotnet.decoded(process, text))


def run(shell: Shell, node: Node) -> list[Shell]:
    shell.trace.count_step()
    if runner := STATEMENTS.get(node.kind):
        return runner(shell, node)
    value = expressions.evaluate(shell, node)
    if node.kind != "unary" or node.text not in ("++", "--"):
        shell.emit(value)
    shell.status = Status.EITHER
    return [shell]


def run_all(shells: list[Shell], statements: Sequence[Node]) -> list[Shell]:
    for position, statement in enumerate(statements):
        shells = merge(shells) if len(shells) < 2 or shells[0].trace.steps < control.CALM_STEPS else gather(shells)
        if all(shell.jump for shell in shells):
            _judge_unreachable(shells[0], statements[position:])
            break
        if position + 1 < len(statements) and statements[position + 1].kind == "background":
            for shell in shells:
                run(shell.fork(), statement)
        else:
            shells = [end for shell in shells for end in ([shell] if shell.jump else _run_next(shell, statement))]
    return merge(shells, by_status=True)


def _run_next(shell: Shell, statement: Node) -> list[Shell]:
    if shell.attempt is not None:
        shell.branch, shell.attempt = shell.attempt if shell.status is Status.SUCCEEDS else shell.branch, None
    shell.may_throw()
    return run(shell, statement)


def _judge_unreachable(shell: Shell, statements: Sequence[Node]) -> None:
    shells = [shell.unreachable()]
    for statement in statements:
        shells = run_all(shells, [statement])
        for one in shells:
            one.jump = None


def _pipeline(shell: Shell, node: Node) -> list[Shell]:
    piped: Value | None = None
    for stage in node.parts[:-1]:
        piped = collect(shell, partial(_stage, stage, piped))
    return _stage(node.parts[-1], piped, shell)


def _stage(node: Node, piped: Value | None, shell: Shell) -> list[Shell]:
    return commands.run(shell, node, piped) if node.kind == "command" else run(shell, node)


def _chain(shell: Shell, node: Node) -> list[Shell]:
    ends = run(shell, node.parts[0])
    for operator, pipeline in zip(node.parts[1::2], node.parts[2::2], strict=False):
        succeeded, failed, jumped = split(ends)
        going_on, skipping = (succeeded, failed) if operator.text == "&&" else (failed, succeeded)
        if going_on:
            ends = merge(run_all(going_on, [pipeline]) + skipping + jumped, by_status=True)
        else:
            _judge_unreachable(ends[0], [pipeline])
    return ends


def _if(shell: Shell, node: Node) -> list[Shell]:
    ends: list[Shell] = []
    for position in range(0, len(node.parts) - 1, 2):
        answer, body = values.truth(expressions.evaluate(shell, node.parts[position])), node.parts[position + 1]
        if answer is True:
            _judge_unreachable(shell, node.parts[position + 2 :])
            return merge(ends + run(shell, body))
        if answer is False:
            _judge_unreachable(shell, [body])
        else:
            ends = merge(ends + run(shell.fork(), body))
            shell = shell.fork()
    return merge(ends + (run(shell, node.parts[-1]) if len(node.parts) % 2 else [shell]))


def _loop(shell: Shell, node: Node) -> list[Shell]:
    condition, body, step = node.parts

    def test(inner: Shell) -> list[Shell]:
        expressions.evaluate(inner, condition)
        return [inner]

    def run_round(inner: Shell) -> list[Shell]:
        staying, left = control.leave_round(run(inner, body))
        for one in left:  # The caller unwinds them again.
            one.jump = (one.jump[0], one.jump[1] + 1) if one.jump else ("break", 1)
        for one in staying:
            expressions.evaluate(one, step)
            test(one)
        return staying + left

    starts, left = control.leave_round(run_round(shell)) if node.text == "do" else (test(shell), [])
    return gather(left + [end for start in starts for end in control.repeat(start, run_round)])


def for_each(shell: Shell, items: Value, name: str, body: Callable[[Shell], list[Shell]]) -> list[Shell]:
    def run_round(inner: Shell, item: str) -> list[Shell]:
        inner.assign(name, (values.one_of((item,)) if isinstance(item, Some) else item,))
        return body(inner)

    if not items:
        run_round(shell.unreachable(), windows.NO_SUCH_FILE)
        return [shell]
    before = shell.held(name)
    ends = control.each(shell, values.some_of(items) if len(items) > _MAX_EXACT_ROUNDS else items, run_round)
    if name == "_":
        for end in ends:
            end.store(name, before)
    return gather(ends)


def _foreach(shell: Shell, node: Node) -> list[Shell]:
    variable, items, body = node.parts
    return for_each(shell, expressions.evaluate(shell, items), variable.text, lambda inner: run(inner, body))


def _switch(shell: Shell, node: Node) -> list[Shell]:
    def run_clauses(inner: Shell) -> list[Shell]:
        shells, left = [inner], []
        for label, body in zip(node.parts[1::2], node.parts[2::2], strict=False):
            for one in shells:
                calls.apply_blocks(one, expressions.evaluate(one, label), one.load("_"))
            ends = [end for one in shells for end in run(one.fork(), body)]
            left += [end for end in ends if end.jump]
            shells = gather(shells + [end for end in ends if not end.jump])
        return shells + left

    subject = expressions.evaluate(shell, node.parts[0])
    if node.text == "file":
        subject = lines_of(shell, files.read(shell, shell.path(values.joined(subject))))
    return for_each(shell, subject or ("",), "_", run_clauses)


def _try(shell: Shell, node: Node) -> list[Shell]:
    body, cleanup, *handlers = node.parts
    before, states = shell.copy(), list[Shell]()
    shell.shared.attempts.append(states)
    ends = run(shell, body)
    shell.shared.attempts.pop()
    is_thrown = [end.jump is not None and end.jump[0] == "throw" for end in ends]
    states += [end.fork() for end, thrown in zip(ends, is_thrown, strict=True) if thrown]
    for state in states:
        state.emitted, state.calls, state.streams, state.jump = before.emitted, before.calls, before.streams, None
        state.origin, state.depth, state.has_own_spans = before.origin, before.depth, before.has_own_spans
    for state in gather(states or [before.fork()]):
        state.store("_", (holes.OUTPUT,))
        ends += [end for handler in handlers for end in run(state.fork(), handler)]
        if not handlers:
            run(state.fork(), cleanup)
    results = []
    for end in merge(ends):
        jump, end.jump = end.jump, None
        for result in run(end, cleanup):
            result.jump = result.jump or jump
            results.append(result)
    return merge(results)


def _assign(shell: Shell, node: Node) -> list[Shell]:
    target, source = node.parts
    if source.kind in STATEMENTS and source.kind != "assign":
        results = capture(shell, lambda inner: run(inner, source))
    else:
        results = [(shell, expressions.evaluate(shell, source))]
    for end, value in results:
        end.point_at(node)
        expressions.assign(end, target, node.text, value)
    return [end for end, _ in results]


def _function(shell: Shell, node: Node) -> list[Shell]:
    shell.assign("function:" + node.text, expressions.evaluate(shell, node.parts[0]))
    return [shell]


def _deferred(shell: Shell, node: Node) -> list[Shell]:
    for part in node.parts:
        guess = shell.fork()
        guess.lenient, guess.emitted = True, ()
        run(guess, part)
    return [shell]


def _jump(shell: Shell, node: Node) -> list[Shell]:
    value = tuple(item for part in node.parts for item in expressions.evaluate(shell, part))
    if node.text == "return":
        shell.emit(value)
    elif node.text == "throw":
        shell.print(values.as_lines(value), "2")
        preference = values.joined(shell.held("erroractionpreference") or ("stop",)).lower()
        if shell.held(MAY_TRAP) or preference not in ("stop", "continue"):  # Either lets the script go on.
            thrown = shell.fork()
            thrown.jump = ("throw", 1)
            return [shell.fork(), thrown]
    if node.parts and node.text in ("break", "continue"):  # A label may name any loop around it.
        ends = [shell.fork() for _ in range(_MAX_LABELLED_LOOPS)]
        for levels, end in enumerate(ends, 1):
            end.jump = (node.text, levels)
        return ends
    shell.jump = (node.text, 1)
    return [shell]


def _unclear(shell: Shell, node: Node) -> list[Shell]:
    shell.point_at(node)
    shell.unknown(Gap.SYNTAX, node.text)
    guess = shell.fork()
    guess.lenient = True
    run_all([guess], node.parts)
    shell.emit(values.UNKNOWN)
    return [shell]


STATEMENTS: dict[str, Callable[[Shell, Node], list[Shell]]] = {
    "sequence": lambda shell, node: run_all([shell], node.parts),
    "section": lambda shell, node: run_all([shell], node.parts),
    "command": lambda shell, node: commands.run(shell, node, None),
    "pipeline": _pipeline,
    "chain": _chain,
    "if": _if,
    "loop": _loop,
    "foreach": _foreach,
    "switch": _switch,
    "try": _try,
    "assign": _assign,
    "function": _function,
    "deferred": _deferred,
    "parameters": _deferred,
    "declared": _deferred,
    "background": lambda shell, _: [shell],
    "jump": _jump,
    "unclear": _unclear,
}
