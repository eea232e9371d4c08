"""Finding a cmdlet in `table.toml`, binding its arguments, and running it."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple, TypeAlias

from autopolicy.effects import holes, windows
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.powershell import binding, calls, values
from autopolicy.effects.powershell.binding import Argument, Signature
from autopolicy.effects.powershell.shell import DEFAULT_ENCODING, Shell
from autopolicy.effects.powershell.values import Block, One, Table, Value
from autopolicy.effects.process import Process, Status

# Aliases on Windows, but programs elsewhere. `curl` and `wget` are programs in PowerShell 7 too, and so is `sc`.
_ALSO_PROGRAMS = frozenset("cat cp curl diff kill ls mkdir mv ps rm rmdir sc sort tee wget".split())
_SERVICE_VERBS = frozenset("query queryex qc start stop pause continue config create delete failure".split())
_OUTPUT_VARIABLES = ("OutVariable", "PipelineVariable", "ErrorVariable", "WarningVariable", "InformationVariable")


class Cmdlet(NamedTuple):
    name: str
    parameters: str = ""
    other_parameters: str = "unknown"
    handler: str = ""
    does: str = ""
    prints: str = "names"
    takes_code: bool = False
    what_if: bool = False


class Call(NamedTuple):
    """One run of a cmdlet, as its handler sees it. Effects go to `process`, and changes of the session to `shell`."""

    name: str
    shell: Shell
    process: Process
    named: dict[str, Value]
    piped: Value | None
    current: One  # any one piped item: the `$_` of arguments that were script blocks

    def get(self, *names: str) -> Value:
        return next((self.named[name] for name in names if name in self.named), ())

    def text(self, *names: str) -> str:
        return values.joined(self.get(*names))

    def may_be_on(self, name: str) -> bool:
        return values.truth(self.get(name)) is not False

    @property
    def input(self) -> Value:
        return self.get("InputObject") + (self.piped or ())

    @property
    def arguments(self) -> Value:
        """All that it is given."""
        return (*(self.piped or ()), *(item for value in self.named.values() for item in value))


# It returns what the cmdlet puts out, or the shells that come of it if it has seen to that itself.
Handler: TypeAlias = Callable[[Call], Value | list[Shell]]


@cache
def cmdlets() -> dict[str, Cmdlet]:
    """By each name and alias, in lower case."""
    with open(os.path.join(os.path.dirname(__file__), "table.toml"), "rb") as file:
        tables = tomllib.load(file)
    aliases = tables.pop("aliases")
    found = {name.lower(): Cmdlet(name, **table) for names, table in tables.items() for name in names.split()}
    return found | {alias: found[name.lower()] for name, words in aliases.items() for alias in words.lower().split()}


@cache
def _signature(parameters: str) -> tuple[Signature, str]:
    """Also the parameter that takes all the arguments that are left."""
    rest = next((word for word in parameters.split() if word.endswith("...")), "")
    return binding.signature(parameters.replace("...", "")), rest.removesuffix("...")


@cache
def handler(name: str) -> Handler:
    module, _, function = name.partition(".")
    found: Handler = getattr(import_module(f"{__package__}.{module}"), function)
    return found


def find(name: str) -> str | None:
    cmdlet = cmdlets().get(name.lower())
    return cmdlet.name if cmdlet else None


def is_meant_as_program(shell: Shell, spelled: str, arguments: Sequence[Argument], piped: Value | None) -> bool:
    """Whether an alias has the arguments of the program of its name, as in `rm -rf`."""
    if (spelled := spelled.lower()) not in _ALSO_PROGRAMS:
        return False
    words = [word for argument in arguments for word in binding.words_of(argument)]
    names = [argument.name for argument in arguments if argument.name]
    bare = [word for argument in arguments if argument.is_bare for word in argument.value or ()]
    if spelled == "sc":
        return not words or words[0].lower() in _SERVICE_VERBS or words[0].startswith("\\\\")
    if any(word.startswith("-") and word != "--" for word in bare):
        return True
    if spelled == "ps" and any(set(word) <= set("aeuwx") for word in bare):
        return True
    if spelled in ("sort", "diff"):
        return any(len(name) < 3 for name in names) or (piped is None and not names and words == bare)
    if spelled in ("curl", "wget") and all(len(name) < 3 for name in names):
        return True
    signature = _signature(cmdlets()[spelled].parameters)[0]
    bound, switches = binding.bind(signature, arguments), signature.switches | binding.COMMON.switches
    takes_value = any(len(name) == 1 and binding.full_name(name, signature) not in switches for name in names)
    return bool(bound.strange or bound.rest) or (takes_value and not shell.trace.facts.windows)


def run(shell: Shell, name: str, arguments: Sequence[Argument], piped: Value | None) -> list[Shell]:
    cmdlet, current = cmdlets()[name.lower()], values.one_of(piped or ())
    if not cmdlet.takes_code:
        arguments = [_with_blocks_applied(shell, argument, current) for argument in arguments]
    signature, rest_name = _signature(cmdlet.parameters)
    is_open = not cmdlet.parameters or cmdlet.other_parameters == "text"
    named, rest, strange = binding.bind(signature, arguments, keeps_strange=is_open)
    if rest:
        named[rest_name] = named.get(rest_name, ()) + tuple(item for value in rest for item in value)
    if "encoding" in signature.names and "Encoding" not in named and (default := shell.held(DEFAULT_ENCODING)):
        named["Encoding"] = default
    process = windows.own_process(shell)
    windows.begin(process, [name, *_as_words(named, signature)])
    if not is_open and not _only_reports(cmdlet):
        for option in (*strange, *["with further arguments"] * ("" in named and not strange)):
            process.unknown(Gap.OPTION, option)
    call = Call(name, shell, process, named, piped, current)
    shell.status = Status.EITHER
    if cmdlet.what_if and call.get("WhatIf") == (values.TRUE,) and not strange:
        return [shell]
    if cmdlet.does:
        process.act(Deed(cmdlet.does), name)
    result = handler(cmdlet.handler)(call) if cmdlet.handler else _output(cmdlet.prints, call)
    if isinstance(result, list):
        return result
    shell.attempt = process.attempt
    for variable in (call.text(one).lstrip("+") for one in _OUTPUT_VARIABLES if one in named):
        shell.assign(variable, (values.derived(*result),))
    shell.emit(result)
    return [shell]


def _only_reports(cmdlet: Cmdlet) -> bool:
    """With a parameter that it does not have, a cmdlet fails. One that changes things may have more than we list."""
    return cmdlet.name.startswith(("Get-", "Select-", "Where-", "Split-", "Join-", "Resolve-", "Format-"))


def _with_blocks_applied(shell: Shell, argument: Argument, current: One) -> Argument:
    if argument.value and any(isinstance(item, Block | Table) for item in argument.value):
        return argument._replace(value=calls.apply_blocks(shell, argument.value, (current,)))
    return argument


def _as_words(named: dict[str, Value], signature: Signature) -> list[str]:
    words: list[str] = []
    for name, value in named.items():
        if name not in signature.switches and name not in binding.COMMON.switches:
            words += [*["-" + name] * bool(name), *value]
        elif values.truth(value) is not False:
            words.append("-" + name)
    return words


def _output(prints: str, call: Call) -> Value:
    match prints:
        case "input":
            return call.input
        case "some":
            return values.some_of(call.piped or call.arguments)
        case "derived":
            return (values.derived(*call.arguments, taint=holes.LOCAL * values.has_files(call.arguments)),)
        case "screen":
            call.process.print(values.as_lines(call.arguments))
            return ()
        case "number":
            return (values.SOME_NUMBER,)
        case "nothing":
            return ()
    return (holes.OUTPUT,)
