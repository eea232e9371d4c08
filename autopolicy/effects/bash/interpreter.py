"""Lists, pipelines and compound commands. Each runner takes one scope and returns all that may come of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from autopolicy.effects import control, holes, launch
from autopolicy.effects.bash import arithmetic, commands, conditions, functions, loops, redirections, words
from autopolicy.effects.bash.shell import Shell
from autopolicy.effects.control import merge, split
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process, Status
from autopolicy.effects.trace import Stream
from autopolicy.syntax.bash import nodes, parse, parse_prefix
from autopolicy.syntax.errors import ParseError

_EXIT = ("exit", 1)


def evaluate(process: Process, code: str, arguments: Sequence[str]) -> None:
    shell = Shell(process, arguments)
    ends = run_text(shell, code)
    if shell.shared.uncalled:
        functions.judge_uncalled(ends[0])
    _finish(ends)


def run_text(shell: Shell, code: str) -> list[Shell]:
    try:
        script = parse(code)
    except ParseError as error:
        shell.unknown(Gap.SYNTAX, str(error))
        script = parse_prefix(code)  # Bash runs the lines before the fault.
    return run_script([shell], script)


def run_in_place(shell: Shell, text: str) -> list[Shell]:
    """Run text in this very shell, as `eval`, `source` and traps do."""
    had_own_spans, depth, origin = shell.has_own_spans, shell.depth, shell.origin
    code = launch.prepare_code(shell, text, is_shell=True)
    launch.descend(shell)
    shell.has_own_spans = False
    ends = run_text(shell, code)
    for end in ends:
        end.has_own_spans, end.depth, end.origin = had_own_spans, depth, origin
    return ends


def _finish(ends: list[Shell]) -> None:
    """Run the traps of a shell that ends, with the values that its variables have by then."""
    for shell in ends:
        if shell.shared.readers:
            run_readers(shell)
        if traps := shell.setup.traps:
            shell.jump, shell.setup = None, shell.setup._replace(traps={})
            for code in dict.fromkeys(traps.values()):
                run_in_place(shell.copy(), code)


def run_script(shells: list[Shell], script: nodes.Script) -> list[Shell]:
    if len(script) == 1 == len(shells) and not shells[0].jump:
        shells = run(shells[0], script[0])
        return shells if len(shells) == 1 or type(script[0]) is nodes.AndOr else merge(shells, by_status=True)
    for position, command in enumerate(script):
        if len(shells) == 1 and not shells[0].jump:
            shells = run(shells[0], command)
            continue
        shells = merge(shells)
        if all(shell.jump for shell in shells):
            run_script([shells[0].unreachable()], script[position:])
            break
        shells = [end for shell in shells for end in ([shell] if shell.jump else run(shell, command))]
    return merge(shells, by_status=True)


def run(shell: Shell, command: nodes.Command) -> list[Shell]:
    if shell.attempt is not None:
        shell.branch, shell.attempt = shell.attempt if shell.status is Status.SUCCEEDS else shell.branch, None
    if type(command) is nodes.Simple:
        ends = commands.run_simple(shell, command)
    else:
        ends = _RUNNERS[type(command)](shell, command)
    if shell.setup.traps or "errexit" in shell.setup.options:
        return _after_command(ends, command)
    return ends


def _after_command(ends: list[Shell], command: nodes.Command) -> list[Shell]:
    if not isinstance(command, nodes.Simple | nodes.Subshell):
        return ends
    survivors = []
    for shell in ends:
        for signal in ("DEBUG", "ERR", "RETURN"):
            if code := shell.setup.traps.get(signal):
                run_trap_early(shell, code)
        if shell.jump or shell.is_tested or "errexit" not in shell.setup.options:
            survivors.append(shell)
            continue
        succeeded, failed, _ = split([shell])
        for failure in failed:
            run_trap_early(failure, failure.setup.traps.get("EXIT", ""))
            failure.jump, failure.setup = _EXIT, failure.setup._replace(traps={})
        survivors += succeeded + failed
    return survivors


def run_trap_early(shell: Shell, code: str) -> None:
    """Midway through a script, a variable that the trap uses may just not be set yet."""
    if code:
        handler = shell.fork()
        handler.jump, handler.lenient, handler.setup = None, True, shell.setup._replace(traps={})
        run_in_place(handler, code)


def subshell(shell: Shell, script: nodes.Script, streams: dict[str, Stream] | None = None) -> Shell:
    """Run a copy of the shell. The result has its status and the branches on which it ends."""
    child = shell.copy()
    if shell.setup.traps:
        child.setup = shell.setup._replace(traps={})
    if streams:
        child.streams = {**shell.streams, **streams}
    ends = run_script([child], script)
    last = ends[0]
    if len(ends) > 1 or last.setup.traps or last.shared.readers:
        _finish(ends)
    if len(ends) > 1:
        statuses = {end.status for end in ends}
        last.status = last.status if len(statuses) == 1 else Status.EITHER
        last.branch, last.attempt = control.common_branch([end.branch for end in ends]), None
    return last


def capture(shell: Shell, script: nodes.Script) -> str:
    """What a command substitution prints. Its status becomes the shell's."""
    source, output = shell.copy(), Stream()
    if "errexit" in shell.setup.options:
        source.set_option("errexit", False)
    only = script[0] if len(script) == 1 else None
    if isinstance(only, nodes.Simple) and not only.words and [one.operator for one in only.redirects] == ["<"]:
        script = (only._replace(words=(nodes.Word((), "cat", only.start, only.start),)),)  # `$(< file)`
    end = subshell(source, script, {"1": output})
    shell.status = end.status
    return shell.trace.text_of(output, end.view)


def run_readers(shell: Shell) -> None:
    while shell.shared.readers:
        body, stream = shell.shared.readers.pop(0)
        subshell(shell.fork(), body, {"0": Stream(shell.trace.text_of(stream, shell.view))})


def _subshell(shell: Shell, node: nodes.Subshell) -> list[Shell]:
    end = subshell(shell, node.body)
    shell.status, shell.attempt = end.status, None if end.view == shell.branch else end.view
    return [shell]


def _pipeline(shell: Shell, node: nodes.Pipeline) -> list[Shell]:
    if len(node.commands) == 1:
        ends = run_tested([shell], node.commands)
        for end in ends:
            if not end.jump:
                end.status = {Status.SUCCEEDS: Status.FAILS, Status.FAILS: Status.SUCCEEDS}.get(end.status, end.status)
                end.attempt = None
        return ends
    streams: dict[str, Stream] = {}
    for command in node.commands[:-1]:
        output = streams["1"] = Stream()
        end = subshell(shell, (command,), streams)
        streams = {"0": Stream(shell.trace.text_of(output, end.view))}
    end = subshell(shell, node.commands[-1:], streams)
    shell.status = Status.EITHER
    if end.variables is shell.variables and end.cwd == shell.cwd:
        return [shell]
    # In zsh, which some hosts use, and with `lastpipe`, the last command runs in the shell itself.
    end.streams, end.setup, end.jump, end.status = shell.streams, shell.setup, None, Status.EITHER
    return merge([shell, end])


def run_tested(shells: list[Shell], script: nodes.Script) -> list[Shell]:
    was_tested = shells[0].is_tested
    for shell in shells:
        shell.is_tested = True
    ends = run_script(shells, script)
    for end in ends:
        end.is_tested = was_tested
    return ends


def _and_or(shell: Shell, node: nodes.AndOr) -> list[Shell]:
    ends = run_tested([shell], (node.first,))
    for position, (operator, command) in enumerate(node.rest, 1):
        succeeded, failed, jumped = split(ends)
        going_on, skipping = (succeeded, failed) if operator == "&&" else (failed, succeeded)
        runner = run_script if position == len(node.rest) else run_tested
        if len(going_on) > 1:  # Joined, they may stand on a branch that the others are on too.
            going_on = [one.fork() for one in merge(going_on)]
        if going_on:
            ends = merge(runner(going_on, (command,)) + skipping + jumped, by_status=True)
        else:
            runner([ends[0].unreachable()], (command,))
    return ends


def _if(shell: Shell, node: nodes.If) -> list[Shell]:
    waiting, ends = [shell], []
    for condition, body in node.branches:
        if not waiting:
            run_script([shell.unreachable()], (*condition, *body))
            continue
        succeeded, waiting, jumped = split(run_tested(waiting, condition))
        ends += jumped + run_branch(succeeded, body, (waiting or jumped or [shell])[0])
    if node.otherwise is not None:
        return merge(ends + run_branch(waiting, node.otherwise, shell), by_status=True)
    for skipped in waiting:
        skipped.status, skipped.attempt = Status.SUCCEEDS, None
    return merge(ends + waiting, by_status=True)


def run_branch(shells: list[Shell], body: nodes.Script, nearest: Shell) -> list[Shell]:
    if shells:
        return run_script(shells, body)
    run_script([nearest.unreachable()], body)
    return []


def _case(shell: Shell, node: nodes.Case) -> list[Shell]:
    subject, is_open = words.text(shell, node.subject), True
    ends: list[Shell] = []
    falling: list[Shell] = []
    for item in node.items:
        answers = {conditions.matches(shell, subject, words.pattern(shell, word)) for word in item.patterns}
        entering = falling + [shell.fork()] * (is_open and answers != {Status.FAILS})
        is_open = is_open and (Status.SUCCEEDS not in answers or item.terminator == ";;&")
        results = run_branch(entering, item.body, shell)
        falling = [] if item.terminator == ";;" else [end.copy() for end in results if not end.jump]
        ends += results
    shell.status = Status.EITHER
    return merge(ends + [shell] * (is_open or not ends), by_status=True)


def _arithmetic(shell: Shell, node: nodes.Arithmetic) -> list[Shell]:
    arithmetic.evaluate(shell, words.text(shell, node.expression))
    shell.status = Status.EITHER
    return [shell]


def _background(shell: Shell, node: nodes.Background) -> list[Shell]:
    subshell(shell.fork(), (node.command,))
    shell.store("!", holes.hole(holes.JOB | holes.PLAIN))
    shell.status = Status.SUCCEEDS
    return [shell]


def _redirected(shell: Shell, node: nodes.Redirected) -> list[Shell]:
    if shell.has_own_spans:
        shell.origin = shell.origin._replace(start=node.redirects[0].target.start, end=node.redirects[-1].target.end)
    return with_redirections(shell, node.redirects, lambda inner: run(inner, node.command))


def with_redirections(
    shell: Shell, redirects: Sequence[nodes.Redirect], body: Callable[[Shell], list[Shell]], *, keep: bool = False
) -> list[Shell]:
    inherited = shell.streams
    opened = redirections.open_all(shell, redirects)
    failures = [shell.fork()] if opened.may_fail else []
    for failure in failures:
        failure.status, shell.branch, shell.attempt = Status.FAILS, shell.if_it_succeeds(), None
    shell.streams = opened.streams
    ends = body(shell)
    if not keep:
        redirections.close(shell, opened)
        for end in ends:
            end.streams = inherited
        run_readers(ends[0])
    return ends + failures


def _unparsed(shell: Shell, node: nodes.Unparsed) -> list[Shell]:
    shell.unknown(Gap.SYNTAX, node.reason)
    shell.print(holes.UNKNOWN)
    return [shell]


_RUNNERS: dict[type, Callable[[Shell, Any], list[Shell]]] = {
    nodes.Pipeline: _pipeline,
    nodes.AndOr: _and_or,
    nodes.Background: _background,
    nodes.Group: lambda shell, node: run_script([shell], node.body),
    nodes.Subshell: _subshell,
    nodes.If: _if,
    nodes.While: lambda shell, node: loops.run_loop(shell, node),
    nodes.For: lambda shell, node: loops.run_loop(shell, node),
    nodes.ArithmeticFor: lambda shell, node: loops.run_loop(shell, node),
    nodes.Case: _case,
    nodes.Conditional: lambda shell, node: conditions.run_conditional(shell, node),
    nodes.Arithmetic: _arithmetic,
    nodes.Function: lambda shell, node: functions.define(shell, node),
    nodes.Redirected: _redirected,
    nodes.Unparsed: _unparsed,
}
