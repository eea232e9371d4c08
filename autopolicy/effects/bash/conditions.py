"""`[[ ... ]]` and `test`. Only comparisons of known strings are decided; any other may go either way."""

from __future__ import annotations

from collections.abc import Sequence

from autopolicy.effects import globs, holes
from autopolicy.effects.bash import arithmetic, words
from autopolicy.effects.bash.shell import NEVER_SET, Shell
from autopolicy.effects.process import Status
from autopolicy.syntax.bash import nodes

_NUMERIC = frozenset({"-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v"})


def _status(is_true: object) -> Status:
    return Status.SUCCEEDS if is_true else Status.FAILS


def matches(shell: Shell, subject: str, pattern: str) -> Status:
    if pattern == "*":
        return Status.SUCCEEDS
    if not holes.is_known(subject) or not globs.is_exact(pattern) or "nocasematch" in shell.setup.options:
        return Status.EITHER
    return _status(globs.matcher(pattern)(subject))


def run_conditional(shell: Shell, node: nodes.Conditional) -> list[Shell]:
    operands = [words.text(shell, word) for word in node.words]
    if not _NUMERIC.isdisjoint(operands):
        arithmetic.evaluate(shell, " ".join(operands).replace("=", " "))
    note_tested(shell, node.words)
    is_pattern = len(operands) == 3 and globs.has_magic(operands[2])
    shell.status = Status.EITHER if is_pattern or "nocasematch" in shell.setup.options else decide(operands)
    return [shell]


def run_test(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    for operand in argv[1:]:
        arithmetic.run_hidden_commands(shell, operand)
    is_closed = argv[0] == "test" or argv[-1] == "]"
    shell.status = decide(argv[1:] if argv[0] == "test" else argv[1:-1]) if is_closed else Status.EITHER
    return [shell]


def decide(operands: Sequence[str]) -> Status:
    if holes.is_known("".join(operands)):
        match operands:
            case ("-n" | "-z") as operator, text:
                return _status(bool(text) == (operator == "-n"))
            case left, ("=" | "==" | "!=") as operator, right:
                return _status((left == right) == (operator != "!="))
    return Status.EITHER


def note_tested(shell: Shell, operands: Sequence[nodes.Word]) -> None:
    """A script that tests a variable has thought of its being empty, so we stop supposing that it is."""
    for word in operands:
        for part in word.parts:
            if isinstance(part, nodes.Parameter) and not part.operator and shell.lookup(part.name) == NEVER_SET:
                shell.store(part.name, holes.UNKNOWN)
