"""The bash syntax tree.

`start` and `end` are offsets into the parsed text. Quotes are removed, and each part says whether it was quoted.
Nodes are named tuples because they are built on every call and cost far less to import than dataclasses.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias, dataclass_transform

if TYPE_CHECKING:
    # mypy compares named tuples field by field, and does not finish on a union as recursive as this one.
    @dataclass_transform(frozen_default=True)
    class NamedTuple(tuple[Any, ...]):
        def _replace(self, **fields: Any) -> Self: ...

else:
    from typing import NamedTuple


class Text(NamedTuple):
    """Characters with quotes and escapes resolved. Only unquoted text can be a glob, a brace or a tilde."""

    text: str
    quoted: bool


class Parameter(NamedTuple):
    """`$name` or `${<prefix>name[index]<operator><argument>/<replacement>}`.

    `prefix` is "", "#" or "!". `operator` is "" or as written: `:-`, `-`, `:=`, `:+`, `:?`, `#`, `%%`, `/`, `//`, `/#`,
    `^^`, `:`, `@`, ... For `:` the argument is the offset and the replacement is the length.
    """

    name: str
    quoted: bool
    prefix: str = ""
    subscript: Word | None = None
    operator: str = ""
    argument: Word | None = None
    replacement: Word | None = None


class CommandSubstitution(NamedTuple):
    body: Script
    quoted: bool


class ProcessSubstitution(NamedTuple):
    body: Script
    direction: str  # "<" or ">"


class ArithmeticExpansion(NamedTuple):
    expression: Word
    quoted: bool


class ArrayLiteral(NamedTuple):
    """`(a b c)`, after the `=` of an assignment or of an argument to `declare` and its kin."""

    items: tuple[Word, ...]


Part: TypeAlias = Text | Parameter | CommandSubstitution | ProcessSubstitution | ArithmeticExpansion | ArrayLiteral


class Word(NamedTuple):
    """`literal` is the word's value when no expansion of any kind can apply, and otherwise None."""

    parts: tuple[Part, ...]
    literal: str | None
    start: int
    end: int


class Assignment(NamedTuple):
    name: str
    value: Word
    append: bool = False
    subscript: Word | None = None


class Redirect(NamedTuple):
    """`descriptor` is "", a number or `{name}`. For `<<` and `<<-`, `target` is the heredoc's body, all quoted."""

    operator: str
    descriptor: str
    target: Word


class Simple(NamedTuple):
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirects: Sequence[Redirect]
    start: int
    end: int


class Pipeline(NamedTuple):
    """Two or more commands, or one that is negated. `|&` is given as a `2>&1` on the command before it."""

    commands: tuple[Command, ...]
    negated: bool


class AndOr(NamedTuple):
    first: Command
    rest: tuple[tuple[str, Command], ...]  # ("&&" or "||", command)


class Background(NamedTuple):
    """`command &`, and `coproc command`."""

    command: Command


class Group(NamedTuple):
    body: Script


class Subshell(NamedTuple):
    body: Script


class If(NamedTuple):
    branches: tuple[tuple[Script, Script], ...]  # (condition, body) for `if` and each `elif`
    otherwise: Script | None


class While(NamedTuple):
    condition: Script
    body: Script
    until: bool


class For(NamedTuple):
    """`for` and `select`. With no `in`, `items` is None."""

    name: str
    items: tuple[Word, ...] | None
    body: Script


class ArithmeticFor(NamedTuple):
    header: Word  # all that stands between `((` and `))`
    body: Script


class CaseItem(NamedTuple):
    patterns: tuple[Word, ...]
    body: Script
    terminator: str  # ";;", ";&" or ";;&"


class Case(NamedTuple):
    subject: Word
    items: tuple[CaseItem, ...]


class Conditional(NamedTuple):
    """`[[ ... ]]`. Operators and parentheses are literal words among the operands."""

    words: tuple[Word, ...]


class Arithmetic(NamedTuple):
    expression: Word


class Function(NamedTuple):
    name: str
    body: Command


class Redirected(NamedTuple):
    """A compound command with redirections."""

    command: Command
    redirects: Sequence[Redirect]


class Unparsed(NamedTuple):
    """Code that may do anything. It stands last in the body of a substitution that we cannot follow.

    Bash reads backticks, heredoc bodies and the inside of `${ }` only when it expands them, so a fault there leaves the
    script around it valid, and that script runs.
    """

    reason: str
    start: int
    end: int


Command: TypeAlias = (
    Simple
    | Pipeline
    | AndOr
    | Background
    | Group
    | Subshell
    | If
    | While
    | For
    | ArithmeticFor
    | Case
    | Conditional
    | Arithmetic
    | Function
    | Redirected
    | Unparsed
)
Script: TypeAlias = tuple[Command, ...]
