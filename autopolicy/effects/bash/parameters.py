"""`${name...}` in all its forms."""

from __future__ import annotations

from collections.abc import Sequence

from autopolicy.effects import globs, holes
from autopolicy.effects.bash import arithmetic, words
from autopolicy.effects.bash.shell import NEVER_SET, Shell
from autopolicy.effects.control import Value
from autopolicy.effects.model import Deed
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.bash.nodes import Parameter

_MAX_MATCHED_LENGTH = 1024  # Trimming by a pattern tries every cut.
_INTEGER = lazy_pattern(r"\s*(-?(?:0|[1-9]\d{0,8}))\s*")


def expand(shell: Shell, part: Parameter) -> Sequence[str]:
    value, is_list = _value(shell, part)
    if part.prefix == "#":
        size = len(value or "")
        return (str(size) if holes.is_known("".join(value or "")) else holes.NUMBER,)
    if part.operator.lstrip(":") in ("-", "=", "+", "?"):
        value = _with_default(shell, part, value)
    elif part.operator:
        value = _transformed(shell, part, value or "")
    if not isinstance(value, tuple):
        return () if value is None and is_list else (value or "",)
    is_joined = part.quoted and (part.name == "*" or (part.subscript is not None and _is_star(part)))
    return (shell.text("IFS")[:1].join(value),) if is_joined else value


def _is_star(part: Parameter) -> bool:
    return part.subscript is not None and getattr(part.subscript.parts[0], "text", "") == "*"


def _value(shell: Shell, part: Parameter) -> tuple[Value, bool]:
    """The value, and whether a whole list was asked for."""
    value, is_list = shell.lookup(part.name), part.name in ("@", "*")
    if part.subscript is not None:
        subscript = words.text(shell, part.subscript)
        items = value if isinstance(value, tuple) else () if value is None else (value,)
        if is_list := subscript in ("@", "*"):
            value = items
        elif (index := _integer(subscript)) is not None and (index == 0 or holes.is_known("".join(items))):
            value = items[index] if -len(items) <= index < len(items) else None
        else:
            value = holes.derived(*items, arithmetic.evaluate(shell, subscript))
    elif isinstance(value, tuple) and not is_list:
        value = value[0] if value else None
    if part.prefix == "!":
        is_name = isinstance(value, str) and value.isidentifier() and part.operator not in ("*", "@")
        # A name that we do not know could be any variable's, a secret one's too.
        value = shell.text(str(value)) if is_name else holes.hole(0 if is_list or part.operator else holes.CREDENTIAL)
    return value, is_list


def _integer(text: str) -> int | None:
    match = _INTEGER.fullmatch(text)
    return int(match[1]) if match else None


def _with_default(shell: Shell, part: Parameter, value: Value) -> Value:
    operator, joined = part.operator[-1], "".join(value or "")
    is_missing = value is None or value in ((), NEVER_SET) or (not joined and part.operator[0] == ":")
    if value == holes.UNKNOWN and part.name not in shell.variables and shell.getenv(part.name) is None:
        is_missing = part.name.isidentifier() and "nounset" in shell.setup.options
    is_unsure = not is_missing and not holes.is_plain(joined) and not holes.without_holes(joined)
    is_used = is_missing != (operator == "+")
    alternative = words.text(shell if is_used and not is_unsure else shell.fork(), part.argument)
    if operator == "?":
        if is_missing or is_unsure:  # The shell stops here if it is empty.
            value = holes.derived(joined)
            shell.store(part.name, value)
        return value
    if is_unsure:
        return holes.derived(alternative, "" if operator == "+" else joined)
    if is_used and operator == "=":
        shell.assign(part.name, alternative)
    return alternative if is_used else "" if operator == "+" else value


def _transformed(shell: Shell, part: Parameter, value: str | tuple[str, ...]) -> Value:
    operator = part.operator
    argument = words.text(shell, part.argument) if operator in (":", "@") else words.pattern(shell, part.argument)
    replacement = words.text(shell, part.replacement)
    if operator == ":":
        return _slice(shell, part, value, argument, replacement)
    if operator == "@" and argument == "P":
        arithmetic.expand_again(shell, "".join(value))
        if holes.taint_of("".join(value)) & holes.FOREIGN:
            shell.act(Deed.RUN_DOWNLOADED)
    if isinstance(value, tuple):
        edited: list[str] = []
        for item in value:
            edited.append(_edited(item, operator, argument, replacement))
            shell.trace.count_text(edited[-1:])
        return tuple(edited)
    return _edited(value, operator, argument, replacement)


def _slice(shell: Shell, part: Parameter, value: str | tuple[str, ...], offset: str, length: str) -> Value:
    start, count = _integer(offset or "0"), _integer(length)
    if start is None or (part.replacement and count is None) or not holes.is_known("".join(value)):
        return holes.derived(*value, arithmetic.evaluate(shell, f"{offset},{length}"))
    if isinstance(value, tuple) and part.name in ("@", "*"):
        value = (shell.setup.name, *value)
    return value[start:][:count] if start >= -len(value) else value[:0]


def _edited(value: str, operator: str, pattern: str, replacement: str) -> str:
    if value == NEVER_SET:
        return value
    if (
        not holes.is_known(value)
        or not globs.is_exact(pattern)
        or max(len(value), len(replacement)) > _MAX_MATCHED_LENGTH
    ):
        return holes.derived(value, replacement)
    matches, cuts = globs.matcher(pattern), range(len(value) + 1)
    if operator in ("#", "##"):
        return next((value[cut:] for cut in (cuts if operator == "#" else cuts[::-1]) if matches(value[:cut])), value)
    if operator in ("%", "%%"):
        return next((value[:cut] for cut in (cuts if operator == "%%" else cuts[::-1]) if matches(value[cut:])), value)
    if operator in ("/", "//") and pattern and not globs.has_magic(pattern) and "&" not in replacement:
        return value.replace(globs.unescape(pattern), replacement, 1 if operator == "/" else -1)
    if operator in ("^^", ",,") and not pattern:
        return value.upper() if operator == "^^" else value.lower()
    return holes.derived(value, replacement)
