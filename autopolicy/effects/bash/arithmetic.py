"""Arithmetic. We seldom need a result, only the variables that it sets and the commands that it can hide."""

from __future__ import annotations

import re
from functools import reduce
from operator import mul

from autopolicy.effects import holes
from autopolicy.effects.bash import words
from autopolicy.effects.bash.shell import Shell
from autopolicy.effects.model import Deed, Gap
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.bash import parse_arithmetic
from autopolicy.syntax.errors import ParseError

_NAME = lazy_pattern(r"\b[A-Za-z_]\w*")
_ASSIGNED = lazy_pattern(r"(\b[A-Za-z_]\w*)\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)|(?:\+\+|--)\s*([A-Za-z_]\w*)")
_SUBSCRIPT = lazy_pattern(r"(?:^|[-+*/=(\s])[A-Za-z_]\w*\[[^\]\[]*(?:\$\(|`)")


def evaluate(shell: Shell, expression: str) -> str:
    if re.fullmatch(r" *[1-9][0-9]{0,5}(?: *\* *[1-9][0-9]{0,5}){0,2} *", expression):  # as in `sleep $((5 * 60))`
        return str(reduce(mul, map(int, expression.split("*"))))
    run_hidden_commands(shell, expression)
    inputs = [expression, *("".join(shell.variables.get(name) or "") for name in _NAME.findall(expression))]
    taint = holes.taint_of("".join(inputs))
    if taint & holes.FOREIGN:
        shell.act(Deed.RUN_DOWNLOADED)
    for before, after in _ASSIGNED.findall(expression):
        shell.assign(before or after, holes.NUMBER)
    return holes.hole(holes.PLAIN | taint & holes.FLOWING)


def run_hidden_commands(shell: Shell, value: str) -> None:
    """Bash runs the substitution in `x[$(command)]` whenever it takes that text for a number or for a name."""
    if "[" in value and _SUBSCRIPT.search(value):
        expand_again(shell, value)


def expand_again(shell: Shell, value: str) -> None:
    try:
        words.text(shell.fork(), parse_arithmetic(value))
    except ParseError as error:
        shell.unknown(Gap.SYNTAX, str(error))
