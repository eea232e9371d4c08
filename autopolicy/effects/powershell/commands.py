"""One command: an alias, a function, a cmdlet, a script or a program, with its redirections."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes, launch, windows
from autopolicy.effects.control import merge
from autopolicy.effects.model import Gap
from autopolicy.effects.powershell import binding, calls, expressions, values
from autopolicy.effects.powershell.binding import Argument
from autopolicy.effects.powershell.cmdlets import table
from autopolicy.effects.powershell.shell import Shell, capture, lines_of
from autopolicy.effects.powershell.values import Block, One, Some, Table, Value
from autopolicy.effects.trace import Stream
from autopolicy.syntax.powershell import Node

_MAX_ALIASES = 8
_MAX_RUNS = 256
_MODULE = re.compile(r"(?i)(?:Microsoft\.PowerShell\.\w+|CimCmdlets|Storage)\\(?=\w+-\w+$)")
_FOLDER_FUNCTION = re.compile(r"(?i)cd(\.\.|\\|~)|([a-z]:)")


def run(shell: Shell, node: Node, piped: Value | None) -> list[Shell]:
    shell.trace.count_step()
    head, *parts = node.parts
    name = None if head.kind == "sequence" else expressions.evaluate(shell, head)
    arguments = [argument for part in parts if part.kind != "redirect" for argument in _arguments(shell, part)]
    redirects = [
        (part.text, expressions.evaluate(shell, *part.parts))
        for part in parts
        if part.kind == "redirect" and part.parts
    ]
    shell.point_at(node)

    def start(inner: Shell) -> list[Shell]:
        if name is None:  # only the redirection of an expression
            inner.emit(piped or ())
            return [inner]
        return run_named(inner, name, arguments, piped, is_dotted=node.text == ".")

    is_diverted = any(operator[0] in "1*>" for operator, _ in redirects)
    results = capture(shell, start) if is_diverted else [(end, ()) for end in start(shell)]
    for end, output in results if redirects else ():
        for operator, target in redirects:
            _redirect(end, operator, target, output)
    return [end for end, _ in results]


def _redirect(shell: Shell, operator: str, target: Value, output: Value) -> None:
    """PowerShell itself hands this to Out-File."""
    if target:
        status, attempt = shell.status, shell.attempt
        arguments = [Argument("LiteralPath", target), *[Argument("Append", None)] * operator.endswith(">>")]
        table.run(shell, "Out-File", arguments, (output or ("",)) if operator[0] in "1*>" else (holes.OUTPUT,))
        shell.status, shell.attempt = status, attempt


def _arguments(shell: Shell, node: Node) -> list[Argument]:
    if node.kind == "parameter":
        return [Argument(node.text[1:], expressions.evaluate(shell, node.parts[0]) if node.parts else None)]
    if node.kind == "verbatim":
        text = re.sub(r"%(\w+)%", lambda found: windows.getenv(shell, found[1]), node.text)
        return [Argument(None, (word,)) for word in windows.split_command_line(text)]
    value = expressions.evaluate(shell, node)
    if node.kind != "splat":
        is_list = node.kind == "array" and all(part.kind == "word" for part in node.parts)
        return [Argument(None, value, node.kind == "word" or is_list)]
    if len(value) == 1 and isinstance(value[0], Table):
        return [Argument(key, held) for key, held in value[0].entries.items()]
    return [
        one
        for item in value
        for one in ([Argument(None, (item,))] if values.is_open(item) else binding.from_words([item]))
    ]


def run_named(
    shell: Shell, name: Value, arguments: Sequence[Argument], piped: Value | None, *, is_dotted: bool = False
) -> list[Shell]:
    choices = values.options(name) if len(name) == 1 and values.is_open(name[0]) else [values.single(name)]
    if len(choices) == 1:
        return _run_one(shell, choices[0], arguments, piped, is_dotted)
    choices = choices if 0 < len(choices) <= _MAX_RUNS else [holes.UNKNOWN]
    ends = [end for one in choices if one for end in _run_one(shell.fork(), one, arguments, piped, is_dotted)]
    return merge(ends) or [shell]


def _run_one(
    shell: Shell, name: str, arguments: Sequence[Argument], piped: Value | None, is_dotted: bool
) -> list[Shell]:
    if isinstance(name, Block):
        return calls.invoke(shell, name, arguments, piped, is_dotted=is_dotted)
    if isinstance(name, Table):
        name = values.joined(name.entries.get(values.COMMAND, values.UNKNOWN))
    for _ in range(_MAX_ALIASES):
        if not (alias := shell.held("alias:" + name.lower())):
            break
        name = values.joined(alias)
    if not holes.is_plain(name) or not name:
        shell.unknown(Gap.COMPUTED_PROGRAM, str(name))
        return [shell]
    name = _MODULE.sub("", name) if "\\" in name else str(name)
    cmdlet = table.find(name)
    # An alias wins over a function, and a function over a cmdlet.
    if function := shell.held("function:" + (cmdlet or name).lower()):
        return calls.invoke_any(shell, function, arguments, piped, is_dotted=is_dotted)
    own = shell.held("function:" + name.lower())  # It may have removed the alias, or be where there is none.
    ends = calls.invoke_any(shell.fork(), own, arguments, piped) if own else []
    if cmdlet and not table.is_meant_as_program(shell, name, arguments, piped):
        if name == "mv" and not shell.trace.facts.windows:  # There it is a program, which replaces files.
            arguments = [*arguments, Argument("Force", None)]
        return ends + table.run(shell, cmdlet, arguments, piped)
    if found := _FOLDER_FUNCTION.fullmatch(name):
        return table.run(shell, "Set-Location", [Argument(None, (found[1] or found[2],))], None)
    if name.lower().endswith(".ps1"):
        return calls.run_file(shell, shell.path(name), arguments, piped, is_dotted=is_dotted)
    if name.lower() != "using":
        _run_program(shell, shell.path(name), arguments, piped)
    elif arguments and values.joined(binding.words_of(arguments[0])).lower() != "namespace":
        return table.run(shell, "Import-Module", arguments[1:], None)
    return [*ends, shell]


def _run_program(shell: Shell, name: str, arguments: Sequence[Argument], piped: Value | None) -> None:
    if ("/" in name or "\\" in name) and windows.is_activation(shell, name):
        return
    entry = shell.trace.catalog.entry(launch.bare_name(shell, name))
    # Elsewhere PowerShell expands a bare wildcard. On Windows the ports of Unix tools expand any.
    expands_all = shell.trace.facts.windows and entry is not None and entry.suspect
    words = [word for argument in arguments for word in _words(shell, argument, expands_all=expands_all)]
    rows = values.combinations(*words) if any(isinstance(word, One) for word in words) else [tuple(words)]
    if not 0 < len(rows) <= _MAX_RUNS:
        rows = [tuple(values.derived(word) if isinstance(word, One) else word for word in words)]
    for row in rows:
        shell.trace.count_step()
        process = windows.own_process(shell) if len(rows) == 1 else windows.own_process(shell).perhaps()
        if piped is not None:
            process.streams = {**process.streams, "0": Stream(_as_input(shell, piped))}
        if shell.emitted is not None:
            process.streams = {**process.streams, "1": Stream()}
        windows.start(process, [name, *map(str, row)])
        shell.status, shell.attempt = process.status, process.attempt if len(rows) == 1 else None
        if shell.emitted is not None:
            shell.emit(lines_of(shell, process.output()))


def _as_input(shell: Shell, piped: Value) -> str:
    """A listing stays lazy, for `xargs`."""
    text = values.as_lines(piped)
    if not values.has_files(piped) or holes.taint_of(text) & holes.FLOWING != holes.LOCAL:
        return str(text)
    return shell.trace.sources.add(
        holes.LOCAL, lambda secrets: values.as_lines(tuple(values.options(piped, only_secrets=secrets))), rough=True
    )


def _words(shell: Shell, argument: Argument, *, expands_all: bool) -> list[str]:
    words = binding.words_of(argument)
    if argument.is_bare and len(words) > 1:  # A program gets `a,b` as it was written.
        return [",".join(words)]
    found = []
    for word in words:
        if isinstance(word, Some):
            listed = values.options((word,))
            found += listed if len(listed) <= _MAX_RUNS * 16 else [values.derived(word)]
        elif (argument.is_bare or expands_all) and not isinstance(word, One | Block):
            found += windows.expand_word(shell, shell.path(word) if word[:1] == "~" else word)
        else:
            found.append(word)
    return found
