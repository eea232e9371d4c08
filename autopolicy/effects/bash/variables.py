"""Assignments, and the builtins that set variables."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes
from autopolicy.effects.bash import arithmetic, interpreter, words
from autopolicy.effects.bash.shell import NEVER_SET, Shell
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.control import Value
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Status
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.bash import nodes

DECLARING = frozenset({"declare", "export", "local", "readonly", "typeset"})

_ASSIGNMENT = lazy_pattern(r"([A-Za-z_]\w*)(\[.*\])?(\+?)=(.*)", re.DOTALL)
_PROMPTS = frozenset({"PS0", "PS1", "PS2", "PS4"})  # Bash expands them when it shows them.
_CHANGING_VALUES = frozenset("nluc")  # a reference to another variable, or a change of case


def assign(shell: Shell, node: nodes.Assignment, *, export: bool = False) -> None:
    last = node.value.parts[-1] if node.value.parts else None
    value: Value = (
        _array(shell, last) if isinstance(last, nodes.ArrayLiteral) else words.text(shell, node.value, assigned=True)
    )
    subscript = None if node.subscript is None else words.text(shell, node.subscript)
    _store(shell, node.name, value, subscript=subscript, append=node.append, export=export)


def _array(shell: Shell, literal: nodes.ArrayLiteral) -> tuple[str, ...]:
    items = tuple(words.expand(shell, literal.items))
    keys = [item.partition("]=")[0] for item in items if item.startswith("[")]
    for key in keys:  # Bash expands a key a second time.
        arithmetic.expand_again(shell, key[1:])
    return (holes.derived(*items),) if keys else items


def _store(
    shell: Shell, name: str, value: Value, *, subscript: str | None = None, append: bool = False, export: bool = False
) -> None:
    for text in (value,) if isinstance(value, str) else value or ():
        (arithmetic.expand_again if name in _PROMPTS else arithmetic.run_hidden_commands)(shell, text)
    if subscript is not None or append:
        old = shell.lookup(name)
        items = old if isinstance(old, tuple) else () if old is None or old == NEVER_SET else (old,)
        if subscript is not None:
            value = (holes.derived(*items, *(value or ""), arithmetic.evaluate(shell, subscript)),)
        elif isinstance(value, tuple):
            value = (*items, *value)
        else:
            value = "".join(items[:1]) + (value or "")
            value = (value, *items[1:]) if isinstance(old, tuple) else value
    shell.assign(name, value, export=export)


def declare(shell: Shell, builtin: str, operands: Sequence[nodes.Word]) -> list[Shell]:
    """`declare` and its kin, before their operands are expanded: an assignment among them is not split."""
    expanded: list[tuple[str, tuple[str, ...] | None]] = []
    for word in operands:
        first, last = word.parts[0], word.parts[-1]
        if isinstance(first, nodes.Text) and isinstance(last, nodes.ArrayLiteral):
            expanded.append((first.text, _array(shell, last)))
        elif isinstance(first, nodes.Text) and not first.quoted and _ASSIGNMENT.match(first.text):
            expanded.append((words.text(shell, word), None))
        else:
            expanded += [(field, None) for field in words.expand(shell, [word])]
    return _declare(shell, builtin, expanded)


def declare_expanded(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    return _declare(shell, argv[0], [(text, None) for text in argv[1:]])


def _declare(shell: Shell, builtin: str, operands: Sequence[tuple[str, tuple[str, ...] | None]]) -> list[Shell]:
    flags = "".join(text[1:] for text, _ in operands if text.startswith("-"))
    operands = [operand for operand in operands if not operand[0].startswith(("-", "+"))]
    shell.status = Status.SUCCEEDS
    if "f" in flags.lower():
        if "x" in flags or builtin == "export":
            known = shell.setup.functions
            shell.trace.exported_functions.update({name: known[name] for name, _ in operands if name in known})
    elif not operands and builtin != "local":
        dump_variables(shell, builtin)
    elif "p" in flags:
        shell.print(holes.derived(*(shell.text(text) for text, _ in operands)))
    else:
        if builtin != "export" and _CHANGING_VALUES.intersection(flags):
            shell.unknown(Gap.CODE, f"the variables that `{builtin} -{flags}` changes")
        for text, array in operands:
            _declare_one(shell, builtin, flags, text, array)
    return [shell]


def _declare_one(shell: Shell, builtin: str, flags: str, text: str, array: tuple[str, ...] | None) -> None:
    match = _ASSIGNMENT.fullmatch(text)
    name, setup = match[1] if match else text, shell.setup
    if not holes.is_known(name):
        _set_unknown_variables(shell, text)
        return
    arithmetic.run_hidden_commands(shell, text.partition("=")[0])
    is_exported = (builtin == "export" and "n" not in flags) or "x" in flags
    if setup.calls and builtin in ("local", "declare", "typeset") and "g" not in flags:
        shell.setup = setup._replace(shadowed=(*setup.shadowed, (name, shell.lookup(name), shell.getenv(name))))
        if match is None:
            shell.store(name, None)
    if match and "n" in flags and builtin != "export" and not setup.calls and match[4].isidentifier():
        shell.setup = setup._replace(references={**setup.references, name: match[4]})
    elif match:
        is_array_text = array is None and match[4].startswith("(") and "a" in flags.lower()
        if is_array_text:
            arithmetic.expand_again(shell, match[4])
        value = array if array is not None else holes.derived(match[4]) if is_array_text else match[4]
        value = arithmetic.evaluate(shell, match[4]) if "i" in flags else value
        _store(shell, name, value, subscript=match[2], append=bool(match[3]), export=is_exported)
    elif is_exported:
        shell.setup = shell.setup._replace(exported=shell.setup.exported | {name})
        if name in shell.variables:
            shell.assign(name, shell.variables[name])
    elif builtin == "export":
        shell.store(name, shell.lookup(name))
        shell.env = {**shell.env, name: None}
    if builtin == "readonly" or "r" in flags:
        shell.setup = shell.setup._replace(readonly=shell.setup.readonly | {name})


def _set_unknown_variables(shell: Shell, text: str) -> None:
    """As in `export $(cat .env)`."""
    if holes.taint_of(text) & holes.SECRET:
        shell.setup = shell.setup._replace(sourced_secrets=True)
    else:
        shell.unknown(Gap.CODE, "which variables are set")


def dump_variables(shell: Shell, builtin: str) -> None:
    shell.act(Deed.DUMP_ENVIRONMENT, builtin)
    shell.print(holes.hole(holes.SECRET | holes.LOCAL))


def unset(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    for name in argv[1:]:
        arithmetic.run_hidden_commands(shell, name)
        if not holes.is_known(name):
            _set_unknown_variables(shell, name)
        elif "[" in name:
            _store(shell, name.partition("[")[0], "", subscript="")
        elif "-f" not in argv and name[:1] != "-" and name not in shell.setup.readonly:
            shell.store(name, None)
            shell.env = {**shell.env, name: None}
        if name in shell.setup.functions and "-v" not in argv:
            shell.setup = shell.setup._replace(functions={k: v for k, v in shell.setup.functions.items() if k != name})
    return [shell]


def read(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    """`read`, `mapfile` and `getopts`. Only one whole line, read into one variable, gives a known value."""
    arguments = dispatch.read_as(shell, "read" if argv[0] == "read" else "mapfile", argv[1:])
    stream = shell.streams.get(arguments.value("-u") or "0")
    text = holes.UNKNOWN if stream is None else shell.trace.text_of(stream, shell.view)
    names = arguments.values("-a") or arguments.operands or ["REPLY" if argv[0] == "read" else "MAPFILE"]
    line = text.removesuffix("\n")
    is_whole = argv[0] == "read" and len(names) == 1 and not arguments.has("-a", "-n", "-N")
    is_simple = "\n" not in line and line == line.strip() and (arguments.has("-r") or "\\" not in line)
    is_exact = is_whole and is_simple and arguments.value("-d") in (None, "") and not shell.variables.get("IFS")
    for name in names:
        arithmetic.run_hidden_commands(shell, name)
        _store(shell, name.partition("[")[0], line if is_exact else holes.derived(text))
    for callback in arguments.values("-C"):
        shell.unknown(Gap.CODE, "the callback of mapfile")
        interpreter.run_trap_early(shell, callback)
    shell.status = Status.EITHER
    return [shell]


def getopts(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    for name in (*argv[2:3], "OPTARG"):
        shell.assign(name, holes.derived(*shell.setup.arguments))
    has_options = len(argv) > 3 or any(word[:1] == "-" or not holes.is_known(word) for word in shell.setup.arguments)
    shell.status = Status.EITHER if has_options else Status.FAILS
    return [shell]


def let(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    arithmetic.evaluate(shell, ",".join(argv[1:]))
    shell.status = Status.EITHER
    return [shell]


def printf(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    from autopolicy.effects.programs.printing import format_text

    if not argv[1:] or not argv[1].startswith("-v"):
        shell.print(format_text(argv[1:]))
        return [shell]
    name, *rest = argv[2:] or [""] if argv[1] == "-v" else [argv[1][2:], *argv[2:]]
    arithmetic.run_hidden_commands(shell, name)
    if holes.is_known(name):
        _store(shell, name.partition("[")[0], format_text(rest), subscript="" if "[" in name else None)
    else:
        _set_unknown_variables(shell, name)
    return [shell]
