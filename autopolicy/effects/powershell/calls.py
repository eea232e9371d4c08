"""Running a script block: a function, a script file, or text that becomes code."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import holes, launch, windows
from autopolicy.effects.control import merge
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.powershell import binding, expressions, interpreter, members, values
from autopolicy.effects.powershell.binding import Argument
from autopolicy.effects.powershell.shell import GLOBAL, MAY_TRAP, Shell, collect
from autopolicy.effects.powershell.values import Block, Table, Value
from autopolicy.syntax.powershell import Node, parse

_MAX_RECURSION = 2
_ASCII_IN_UTF_16 = re.compile("\ufffd{2}(?:[\x01-\x7f]\0)*+")  # as Windows PowerShell's `>` writes it, read as UTF-8
_REORDERING = re.compile(r"(?i)[(,]\s*+(?:Position\s*+=|ValueFromRemainingArguments)")  # in a parameter's attributes


def compiled(shell: Shell, code: str, *, has_own_spans: bool = False) -> Block:
    if "\0" in code:
        if not _ASCII_IN_UTF_16.fullmatch(code):
            shell.unknown(Gap.SYNTAX, "a NUL character, or a script in UTF-16 that is not all ASCII")
        code = code.replace("\0", "").lstrip("\ufffd")
    shell.trace.count_step(len(code) >> 5)
    return Block(code, parse(code), shell.origin.script, has_own_spans)


def from_text(shell: Shell, text: str) -> Value:
    """The block, or the blocks, that `text` may be."""
    versions = values.options((text,)) if isinstance(text, values.One) and not text.source.has_files else [text]
    if holes.taint_of(text) & holes.FLOWING:
        versions = [text]
    return tuple(compiled(shell, launch.prepare_code(shell, str(one), is_shell=True)) for one in versions)


def invoke(
    shell: Shell,
    block: Block,
    arguments: Sequence[Argument] = (),
    piped: Value | None = None,
    *,
    is_dotted: bool = False,
) -> list[Shell]:
    """`is_dotted` runs it in the caller's own scope."""
    outer = shell.copy()
    if outer.calls.count(block.node) >= _MAX_RECURSION:
        shell.unknown(Gap.CODE, "how deep a function recurses")
        shell.emit(values.UNKNOWN)
        return [shell]
    if not shell.origin.dormant:
        shell.shared.called.add(block.node)
    launch.descend(shell)
    shell.calls, shell.has_own_spans = (*outer.calls, block.node), block.has_own_spans
    shell.origin = shell.origin._replace(script=block.script)
    *declared, body = block.node.parts
    if declared or arguments or not is_dotted:
        _bind(shell, block, arguments, piped)
    if any(part.kind == "deferred" for part in body.parts):
        shell.store(MAY_TRAP, (values.TRUE,))
    ends = _run_body(shell, body, piped)
    for end in ends:
        if not is_dotted:
            end.variables = {**outer.variables, **_lasting(end, outer)}
        end.calls, end.has_own_spans, end.depth, end.origin = (
            outer.calls,
            outer.has_own_spans,
            outer.depth,
            outer.origin,
        )
        end.jump = None if end.jump and end.jump[0] == "return" else end.jump
    return merge(ends, by_status=True)


def _lasting(end: Shell, outer: Shell) -> dict[str, Value | str | None]:
    """What a function's own scope does not take with it."""
    lasting: dict[str, Value | str | None] = {}
    end.trace.count_step(len(end.variables) >> 5)
    for name, value in end.variables.items():
        if name.startswith((GLOBAL, " ")) and value is not outer.variables.get(name):
            lasting[name] = lasting[name.removeprefix(GLOBAL)] = value
    return lasting


def _bind(shell: Shell, block: Block, arguments: Sequence[Argument], piped: Value | None) -> None:
    declared = block.node.parts[:-1]
    is_reordered = bool(declared) and _REORDERING.search(block) is not None
    pairs = zip((None, *arguments), arguments, strict=False)
    by_position = [item for before, one in pairs if not (before and before.name) for item in one.value or ()]
    is_switch = {one.text: values.type_named(one.parts[0].text).startswith("switch") for one in declared}
    names = " ".join(name + ("!" if switch else "@") for name, switch in is_switch.items() if name.isidentifier())
    bound = binding.bind(binding.signature(names), arguments, keeps_strange=True)
    shell.store("args", values.Array(item for value in bound.rest for item in value))
    shell.store("psboundparameters", (Table(holes.UNKNOWN, {n.lower(): v for n, v in bound.named.items()}),))
    if piped is not None:
        shell.store("input", piped)
    for one in declared:
        value = bound.named.get(one.text)
        if value is not None:
            for default in one.parts[1:]:
                expressions.evaluate(shell.unreachable(), default)
        if is_reordered and not is_switch[one.text] and by_position:
            value = values.some_of((*(value or ()), *by_position))
        elif value is None:
            value = expressions.evaluate(shell, one.parts[1]) if one.parts[1:] else ()
            if not is_switch[one.text]:
                # Attributes, which we do not read, may fill it from the pipeline or under another name.
                others = [*(piped or ()), *values.UNKNOWN * bool(bound.strange)]
                value = values.either([value, values.some_of(tuple(others))]) if others else value
        shell.assign(one.text, members.cast(shell, values.type_named(one.parts[0].text), value) if value else value)


def _run_body(shell: Shell, body: Node, piped: Value | None) -> list[Shell]:
    sections = {part.text: part for part in body.parts if part.kind == "section"} if body.kind == "sequence" else {}
    if body.kind == "section":
        sections = {body.text: body}
    if "process" not in sections or piped is None:
        return interpreter.run(shell, body)
    each = Block("", Node("block", "", [sections.pop("process")]), shell.origin.script, shell.has_own_spans)
    shells = interpreter.run_all([shell], [sections.pop("begin")] if "begin" in sections else [])
    shells = [end for one in shells for end in for_each(one, piped, (each,))]
    return interpreter.run_all(shells, list(sections.values()))


def invoke_any(
    shell: Shell,
    blocks: Value,
    arguments: Sequence[Argument] = (),
    piped: Value | None = None,
    *,
    is_dotted: bool = False,
) -> list[Shell]:
    """Run one of `blocks`, which should all be script blocks."""
    choices, ends = values.options(blocks), []
    for block in choices:
        runner = shell if len(choices) == 1 else shell.fork()
        if isinstance(block, Block):
            ends += invoke(runner, block, arguments, piped, is_dotted=is_dotted)
        else:
            runner.unknown(Gap.CODE, "a script block that is only known while the command runs")
            ends.append(runner)
    return merge(ends, by_status=True) or [shell]


def for_each(shell: Shell, items: Value, blocks: Value) -> list[Shell]:
    def run_round(inner: Shell) -> list[Shell]:
        ends = [inner]
        for block in blocks:
            ends = [end for one in ends for end in invoke_any(one, (block,), is_dotted=True)]
        return ends

    return interpreter.for_each(shell, items, "_", run_round)


def apply_blocks(shell: Shell, value: Value, current: Value) -> Value:
    """`value`, with each block replaced by what it gives for `$_`. A block in a table is a calculated property."""
    found: list[str] = []
    for item in value:
        if isinstance(item, Table):
            blocks = tuple(part for held in item.entries.values() for part in held if isinstance(part, Block))
            found.append(values.derived(*apply_blocks(shell, blocks, current)) if blocks else item)
        else:
            found += _apply(shell, item, current) if isinstance(item, Block) else (item,)
    return tuple(found)


def _apply(shell: Shell, block: Block, current: Value) -> Value:
    """It may run any number of times, so a variable that it changes is not known afterwards."""
    runner, before = shell.fork(), shell.variables
    runner.store("_", current)
    result = collect(runner, lambda inner: invoke(inner, block, is_dotted=True))
    runner.store("_", before.get("_"))
    if any(value != before.get(name) for name, value in runner.variables.items()) or runner.cwd != shell.cwd:
        shell.blur(runner)
        runner = shell.fork()
        runner.store("_", current)
        result = collect(runner, lambda inner: invoke(inner, block, is_dotted=True))
    return result


def run_file(
    shell: Shell, text: str, arguments: Sequence[Argument], piped: Value | None, *, is_dotted: bool
) -> list[Shell]:
    """A script runs in the caller's process, so its folder and environment outlast it."""
    process, origin = windows.own_process(shell), shell.origin
    if windows.is_activation(shell, text):
        shell.act(Deed.RUN_PROJECT, text)
        return [shell]
    words = [word for argument in arguments for word in binding.words_of(argument)]
    windows.begin(process, [launch.bare_name(process, text), *words])
    versions, ends = launch.script_versions(process, text), []
    for code, script in versions:
        runner = shell if len(versions) == 1 else shell.fork()
        runner.origin = process.origin._replace(script=script)
        ends += invoke(runner, compiled(runner, code), arguments, piped, is_dotted=is_dotted)
    for end in ends:
        end.origin, end.jump = origin, None
    if not versions:
        shell.emit((holes.OUTPUT,))
    return merge(ends, by_status=True) or [shell]


def judge_uncalled(shell: Shell) -> None:
    """A function may outlive the call in a persistent shell, and a block may be run in ways that we do not follow."""
    shared = shell.shared
    while shared.uncalled:
        node, (block, maker) = shared.uncalled.popitem()
        if node not in shared.called:
            judge = maker.unreachable()
            judge.lenient, judge.variables = True, {**shell.variables, **maker.variables}
            parameters = [Argument(one.text, values.UNKNOWN) for one in node.parts[:-1]]
            shared.called.add(node)
            invoke(judge, block, [*parameters, Argument(None, values.UNKNOWN)])
