"""Cmdlets that loop over, filter or reshape what is piped to them."""

from __future__ import annotations

from autopolicy.effects import holes
from autopolicy.effects.powershell import binding, calls, members, operators, values
from autopolicy.effects.powershell.cmdlets.table import Call
from autopolicy.effects.powershell.shell import Shell
from autopolicy.effects.powershell.values import Block, Value

_NO_TESTS = frozenset({"Property", "Value", "InputObject", "", *binding.COMMON.names.values()})


def for_each(call: Call) -> Value | list[Shell]:
    blocks = call.get("Process") + call.get("RemainingScripts")
    given = call.input if call.piped is not None or call.input else ("",)
    if blocks and not isinstance(blocks[0], Block) and holes.is_known(blocks[0]):
        arguments = [(item,) for item in blocks[1:] + call.get("ArgumentList")]
        return members.member_or_call(call.shell, given, blocks[0], arguments)
    first, last = call.get("Begin"), call.get("End")
    if len(blocks) > 1 and not first:  # Of several bare blocks, the first begins and the third ends.
        first, blocks = blocks[:1], blocks[1:]
    if len(blocks) > 1 and not last:
        blocks, last = blocks[:-1], blocks[-1:]
    shells = calls.invoke_any(call.shell, first, is_dotted=True)
    shells = [end for shell in shells for end in calls.for_each(shell, given, blocks)]
    return [end for shell in shells for end in calls.invoke_any(shell, last, is_dotted=True)]


def where(call: Call) -> Value:
    condition = call.get("Property")  # A block has been applied to `call.current` already.
    if len(condition) == 1 and condition[0].isidentifier() and not isinstance(condition[0], values.Flag):
        condition = members.read(call.shell, (call.current,), condition[0])
        for test in ("-" + name.lower() for name in call.named if name not in _NO_TESTS):
            if test == "-not":
                condition = operators.unary(test, condition)
            else:
                condition = operators.binary(call.shell, test, condition, call.get("Value"))
    return values.kept(call.input, call.current, values.single(condition))


def select(call: Call) -> Value:
    chosen = call.input
    if "ExpandProperty" in call.named:
        chosen = members.read(call.shell, chosen, call.text("ExpandProperty"))
    elif "Property" in call.named:
        return (values.derived(*call.arguments, taint=holes.LOCAL * values.has_files(chosen)),)
    return chosen if len(chosen) == 1 and not call.named.keys() & {"Skip", "SkipLast"} else values.some_of(chosen)


def add_member(call: Call) -> Value:
    for item in call.arguments:
        members.write(call.shell, (item,) * isinstance(item, values.Table), holes.UNKNOWN, call.get(""))
    return (values.derived(*call.arguments),) * any(item.lower().startswith("-pa") for item in call.get(""))


def as_text(call: Call) -> Value:
    return (values.as_lines(call.piped or call.arguments),)
