"""Simple commands: assignments, and then an alias, a function, a builtin or a program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

from autopolicy.effects import holes, launch
from autopolicy.effects.bash import builtins, conditions, functions, interpreter, variables, words
from autopolicy.effects.bash.shell import Shell
from autopolicy.effects.model import Origin, Run
from autopolicy.effects.process import Process, Status
from autopolicy.syntax.bash import nodes

V = TypeVar("V")

# In a POSIX shell, assignments in front of these outlast them.
_SPECIAL_BUILTINS = frozenset({":", ".", "eval", "export", "readonly", "set", "shift", "trap", "unset"})


def run_simple(shell: Shell, node: nodes.Simple) -> list[Shell]:
    shell.trace.count_step()
    origin = shell.origin
    if shell.has_own_spans:
        shell.origin = Origin(node.start, node.end, (), origin.parent, origin.script, origin.dormant)
    elif origin.argv:
        shell.origin = origin._replace(argv=(), parent=origin)
    shell.status = Status.SUCCEEDS
    name = node.words[0].literal if node.words else None
    if name in variables.DECLARING and name not in shell.setup.functions:
        argv = [name or ""]  # Its arguments are assignments, which it expands in its own way.
    else:
        argv = words.expand(shell, node.words)
        if name == "[" or name == "test":
            conditions.note_tested(shell, node.words)
    if node.redirects:
        keep = argv == ["exec"]
        return interpreter.with_redirections(shell, node.redirects, lambda inner: _run(inner, node, argv), keep=keep)
    ends = _run(shell, node, argv) if node.assignments or not argv else _run_named(shell, node, argv)
    if shell.shared.readers:
        interpreter.run_readers(ends[0])
    return ends


def _run(shell: Shell, node: nodes.Simple, argv: list[str]) -> list[Shell]:
    if not argv:
        for assignment in node.assignments:
            variables.assign(shell, assignment)
        return [shell]
    if not node.assignments:
        return _run_named(shell, node, argv)
    outer_variables, outer_env = shell.variables, shell.env
    for assignment in node.assignments:
        variables.assign(shell, assignment, export=True)
    ends = _run_named(shell, node, argv)
    for end in ends:
        for name in (assignment.name for assignment in node.assignments):
            end.variables = _restored(end.variables, outer_variables, name)
            end.env = _restored(end.env, outer_env, name)
            if argv[0] in _SPECIAL_BUILTINS:
                end.store(name, holes.UNKNOWN)
    return ends


def _restored(now: Mapping[str, V], before: Mapping[str, V], name: str) -> Mapping[str, V]:
    return {**now, name: before[name]} if name in before else {key: now[key] for key in now if key != name}


def _run_named(shell: Shell, node: nodes.Simple, argv: list[str]) -> list[Shell]:
    name, setup = argv[0], shell.setup
    if not (setup.aliases or setup.functions or shell.trace.exported_functions or name in variables.DECLARING):
        return run_program(shell, argv)
    if name in setup.aliases:
        # Whether aliases apply depends on how the shell was started, so both readings count.
        ends = _run_alias(shell.fork(), name, argv)
        if name not in builtins.BUILTINS and shell.trace.catalog.program_name(name) is None:
            return [*ends, shell]
        return ends + _run_unaliased(shell.fork(), node, argv)
    return _run_unaliased(shell, node, argv)


def _run_unaliased(shell: Shell, node: nodes.Simple, argv: list[str]) -> list[Shell]:
    name, setup = argv[0], shell.setup
    if name in setup.functions:
        return functions.call(shell, name, setup.functions[name], argv[1:])
    if function := shell.trace.exported_functions.get(name):  # It may have been exported on another branch.
        ends = functions.call(shell.fork(), name, function, argv[1:])
        return ends + (run_program(shell.fork(), argv) if shell.trace.catalog.program_name(name) else [])
    if name in variables.DECLARING and len(argv) == 1:
        return variables.declare(shell, name, node.words[1:])
    return run_program(shell, argv)


def _run_alias(shell: Shell, name: str, argv: Sequence[str]) -> list[Shell]:
    from shlex import join

    aliases = shell.setup.aliases
    shell.setup = shell.setup._replace(aliases={alias: text for alias, text in aliases.items() if alias != name})
    ends = interpreter.run_in_place(shell, f"{aliases[name]} {join(argv[1:])}")
    for end in ends:
        end.setup = end.setup._replace(aliases={name: aliases[name], **end.setup.aliases})
    return ends


def run_program(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    """A builtin or a program, whatever functions there are."""
    if builtin := builtins.BUILTINS.get(argv[0]):
        start, end, _, parent, script, dormant = shell.origin
        whole = tuple(argv)
        shell.trace.effects.append(Run(whole, Origin(start, end, whole, parent, script, dormant)))
        shell.status = Status.SUCCEEDS
        return builtin(shell, argv)
    process = Process(shell, shell.branch)
    launch.start(process, argv)
    shell.status, shell.attempt = process.status, process.attempt
    return [shell]
