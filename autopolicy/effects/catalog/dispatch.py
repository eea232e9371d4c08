"""From a program's arguments to its effects, by its catalog entry."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import TypeAlias

from autopolicy.effects import holes, network, strangers
from autopolicy.effects.catalog import roles, verbs
from autopolicy.effects.catalog.arguments import Arguments, read_arguments
from autopolicy.effects.catalog.entry import Behaviour, Entry, compile_entry
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process

# A handler runs after the roles and deeds. It returns what the program prints, or None to leave that to `prints`.
Handler: TypeAlias = Callable[[Process, Arguments], str | None]

_HELP = frozenset({"--help", "--version", "-help", "-version"})
_BARE_COMMAND = compile_entry({"other_options": "harmless", "style": "exact"})
_LEAVING_THE_MACHINE = (Deed.PUBLISH, Deed.CHANGE_REMOTE, Deed.REMOTE_SHELL, Deed.QUERY)


@cache
def _handler(name: str) -> Handler:
    module, _, function = name.rpartition(".")
    handler: Handler = getattr(import_module(f"autopolicy.effects.programs.{module}"), function)
    return handler


def run(process: Process, argv: Sequence[str]) -> bool:
    """False if the catalog does not know the program."""
    name = process.trace.catalog.program_name(argv[0])
    if name is not None:
        run_as(process, name, argv[1:])
    return name is not None


def read_as(process: Process, name: str, words: Sequence[str]) -> Arguments:
    """Only read `words`, by the options of the entry `name`."""
    entry = process.trace.catalog.entry(name)
    assert entry is not None, name
    arguments = read_arguments(entry, Arguments(name, words))
    _report_strange(process, entry, arguments)
    return arguments


def run_as(process: Process, name: str, words: Sequence[str], above: Arguments | None = None) -> None:
    """Run the entry `name`, which must exist, or the subcommand of it that `words` names."""
    entry = process.trace.catalog.entry(name)
    assert entry is not None, name
    if len(words) == 1 and words[0] in _HELP and entry.options.get(words[0]) is None:
        process.print(holes.OUTPUT)
    elif entry.has_subcommands:
        _run_subcommand(process, entry, read_arguments(entry, Arguments(name, words, above), stop_at_operand=True))
    else:
        _run_entry(process, entry, read_arguments(entry, Arguments(name, words, above)))


def _run_subcommand(process: Process, entry: Entry, arguments: Arguments) -> None:
    word, rest = arguments.operands[0] if arguments.operands else "", arguments.operands[1:]
    name = f"{arguments.name} {word}"
    has_table = " " not in word and process.trace.catalog.entry(name) is not None
    if has_table or word in entry.commands:
        if arguments.options:
            _apply_leading_options(process, entry, arguments)
        if has_table:
            run_as(process, name, rest, arguments)
        elif len(rest) == 1 and rest[0] in _HELP:
            process.print(holes.OUTPUT)
        else:
            # Such a command has no options of its own, but may be given its parent's.
            bare = Entry(entry.commands[word], entry.options, entry.attached, *_BARE_COMMAND[3:])
            _run_entry(process, bare, read_arguments(bare, Arguments(name, rest, arguments)))
        return
    whole = read_arguments(entry, Arguments(arguments.name, arguments.raw, arguments.above))
    if entry.other_commands in ("verbs", "changes"):
        _run_by_verb(process, entry, whole)
    elif not word or entry.other_commands == "operands":
        _run_entry(process, entry, whole)
    else:
        strangers.run(process, [name, *rest])


def _apply_leading_options(process: Process, entry: Entry, arguments: Arguments) -> None:
    _report_strange(process, entry, arguments)
    roles.apply(process, entry, Behaviour(), arguments, operands=())
    for conditions, overrides in entry.when:
        if arguments.is_on(*conditions):
            _do(process, overrides.get("does", ()), arguments, "")


def _run_by_verb(process: Process, entry: Entry, arguments: Arguments) -> None:
    options = [name for name, _ in arguments.options]
    asks_for_help = options in (["--help"], ["-h"], ["-help"]) and arguments.raw[-1] == options[0]
    is_bare = not arguments.operands and (entry.other_commands == "changes" or options in (["-v"], ["-V"]))
    if (asks_for_help and arguments.after_dashes is None) or is_bare:
        _report_strange(process, entry._replace(open_options=len(options) < 2), arguments)
        process.print(holes.OUTPUT)
        return
    is_change = entry.other_commands == "changes"
    deed = Deed.CHANGE_REMOTE if is_change else verbs.classify(entry, arguments.name, arguments.raw)
    # What the entry says it does is the kind of change that its changing verbs make.
    does = (entry.behaviour.does or (deed,)) if deed is Deed.CHANGE_REMOTE else (deed,)
    prints = "secret" if deed is Deed.PRINT_SECRET else entry.behaviour.prints
    behaviour = entry.behaviour._replace(does=() if deed is Deed.PRINT_SECRET else does, prints=prints)
    if deed is Deed.CHANGE_REMOTE and not is_change and not behaviour.handler:
        behaviour = behaviour._replace(handler="remotes.inspect_change")
    _run_entry(process, entry._replace(behaviour=behaviour, open_options=True), arguments)


def _run_entry(process: Process, entry: Entry, arguments: Arguments) -> None:
    behaviour = entry.behaviour
    for conditions, overrides in entry.when if arguments.options else ():
        if arguments.is_on(*conditions):
            behaviour = behaviour._replace(**overrides)
    if arguments.strange:
        _report_strange(process, entry, arguments)
    read, uploaded, has_handed_over = roles.apply(process, entry, behaviour, arguments, arguments.operands)
    if behaviour.does:
        _do(process, behaviour.does, arguments, uploaded)
    output = _handler(behaviour.handler)(process, arguments) if behaviour.handler else None
    if output is None and not has_handed_over:
        output = _output(process, behaviour.prints, arguments, read)
    if output:
        process.print(output)


def _report_strange(process: Process, entry: Entry, arguments: Arguments) -> None:
    if not entry.open_options:
        for option in dict.fromkeys(arguments.strange):
            process.unknown(Gap.OPTION, option)


def _do(process: Process, deeds: Sequence[Deed], arguments: Arguments, uploaded: str) -> None:
    for deed in deeds:
        process.act(deed, " ".join([arguments.name, *arguments.operands[:3]]))
        if deed in _LEAVING_THE_MACHINE:
            carried = holes.as_credential("".join((*arguments.raw, process.stdin))) + uploaded
            if holes.taint_of(carried) & holes.SECRET:
                network.connect(process, arguments.name.partition(" ")[0], carried, sends=True)


def _output(process: Process, prints: str, arguments: Arguments, read: str) -> str:
    if prints == "input":
        return read
    if prints == "nothing":
        return ""
    if prints == "secret":
        process.act(Deed.PRINT_SECRET, arguments.name)
        return holes.hole(holes.CREDENTIAL)
    if prints == "environment":
        process.act(Deed.DUMP_ENVIRONMENT, arguments.name)
        return holes.hole(holes.SECRET | holes.LOCAL)
    if prints == "names":
        return holes.OUTPUT
    if "1" not in process.streams:  # It only reaches the agent, so its taint is all that matters.
        return "".join((read, *arguments.raw))
    if prints == "lines":
        return process.trace.sources.some_lines_of(read)
    return holes.derived(read, *arguments.raw, taint=holes.LOCAL if prints == "derived" else holes.FOREIGN)
