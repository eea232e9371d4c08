"""Expressions, and what can be assigned to."""

from __future__ import annotations

import re
from collections.abc import Callable

from autopolicy.effects import holes
from autopolicy.effects.powershell import interpreter, members, operators, values
from autopolicy.effects.powershell.shell import CHANGES, Shell, collect
from autopolicy.effects.powershell.values import Array, Block, Number, Table, Value
from autopolicy.syntax.powershell import Node

_SHORT_CIRCUITS = ("-and", "-or", "??")


def evaluate(shell: Shell, node: Node) -> Value:
    kind = node.kind
    if kind == "string" or kind == "word":
        return (node.text,)
    if kind == "variable" or kind == "splat":
        return shell.load(node.text)
    shell.trace.count_step()
    if evaluator := _EVALUATORS.get(kind):
        value = evaluator(shell, node)
        shell.trace.count_step(sum(map(len, value)) >> 10)
        return value
    if kind == "sequence" and len(node.parts) == 1 and node.parts[0].kind in _EVALUATORS:
        return evaluate(shell, node.parts[0])
    return collect(shell, lambda inner: interpreter.run(inner, node))


def _template(shell: Shell, node: Node) -> Value:
    separator = " " if shell.held("ofs") is None else values.joined(shell.load("ofs"))
    parts = [values.joined(evaluate(shell, part), separator) for part in node.parts]
    return (values.combine(values.concatenated, *parts),)


def _array(shell: Shell, node: Node) -> Value:
    return values.bounded(Array(item for part in node.parts for item in evaluate(shell, part)))


def _group(shell: Shell, node: Node) -> Value:
    value = evaluate(shell, node.parts[0]) if node.parts else ()
    return Array(value) if node.text == "@(" else value if node.text == "(" else (*value,)


def _hash(shell: Shell, node: Node) -> Value:
    parts = [evaluate(shell, part) for part in node.parts]
    entries = {values.joined(key).lower(): value for key, value in zip(parts[::2], parts[1::2], strict=False)}
    return (Table(values.derived(*(item for part in parts for item in part)), entries, shell.branch),)


def _block(shell: Shell, node: Node) -> Value:
    block = Block(node.text, node, shell.origin.script, shell.has_own_spans)
    if node not in shell.shared.called:
        shell.shared.uncalled[node] = (block, shell.copy())
    return (block,)


def _member(shell: Shell, node: Node) -> Value:
    owner, name, *arguments = [evaluate(shell, part) for part in node.parts]
    shell.point_at(node)
    if node.kind == "member":
        return members.read(shell, owner, values.joined(name))
    result = members.call(shell, owner, values.joined(name), arguments, is_static=node.text == "::")
    changed = node.parts[0]
    if node.text == "::" and owner == ("array",) and node.parts[2:]:  # as in `[array]::Reverse($a)`
        changed, owner = node.parts[2], arguments[0]
    if members.is_mutation(owner, values.joined(name)):
        _grow(shell, changed, owner, tuple(item for one in arguments for item in one))
    return result


def _grow(shell: Shell, holder: Node, owner: Value, addition: Value) -> None:
    if isinstance(owner, Array):
        owner.added += addition or ("",)
        shell.store(CHANGES, (values.Reference(""),))
    if holder.kind in ("member", "index") or (holder.kind == "variable" and not isinstance(owner, Array)):
        assign(shell, holder, "=", values.some_of(owner + addition))


def _index(shell: Shell, node: Node) -> Value:
    owner, index = evaluate(shell, node.parts[0]), evaluate(shell, node.parts[1])
    if len(owner) == 1 and isinstance(owner[0], Table) and not isinstance(owner, Array):
        return members.read(shell, owner, values.joined(index))
    if len(owner) == 1 and not isinstance(owner, Array) and not isinstance(owner[0], values.Some | values.Item):
        return (values.derived(*owner),)  # some characters of a text
    if len(index) == 1 and re.fullmatch(r"-?\d{1,9}", index[0]) and not any(isinstance(i, values.Some) for i in owner):
        return owner[int(index[0]) :][:1] if int(index[0]) >= -len(owner) else ()
    return (
        (values.one_of(owner),) if len(index) == 1 and not isinstance(index[0], values.Some) else values.some_of(owner)
    )


def _unary(shell: Shell, node: Node) -> Value:
    if node.text in ("++", "--"):
        assign(shell, node.parts[0], "=", (values.SOME_NUMBER,))
        return (values.SOME_NUMBER,)
    return operators.unary(node.text, evaluate(shell, node.parts[0]))


def _binary(shell: Shell, node: Node) -> Value:
    chain = [node]  # A long sum leans left, and would pass the limit of recursion.
    while chain[-1].parts[0].kind == "binary":
        chain.append(chain[-1].parts[0])
    value = evaluate(shell, chain[-1].parts[0])
    for link in reversed(chain):
        shell.trace.count_step()
        skipping = shell.fork() if link.text in _SHORT_CIRCUITS else None
        if skipping:
            shell.branch, shell.attempt = shell.fork().branch, None
        right = evaluate(shell, link.parts[1])
        if skipping:
            shell.become([shell, skipping])
        value = operators.binary(shell, link.text, value, right)
        shell.trace.count_step(sum(map(len, value)) >> 10)
    return value


def _assignment(shell: Shell, node: Node) -> Value:
    value = evaluate(shell, node.parts[1])
    return assign(shell, node.parts[0], node.text, value)


def _cast(shell: Shell, node: Node) -> Value:
    value, kind = evaluate(shell, node.parts[0]), values.type_named(node.text)
    if kind == "ref":  # Whatever gets it may change the variable.
        assign(shell, node.parts[0], "=", (values.derived(*value),))
    return members.cast(shell, kind, value)


def assign(shell: Shell, target: Node, operator: str, value: Value) -> Value:
    if operator != "=":
        value = operators.binary(shell, operator[:-1], evaluate(shell, target), value)
    if target.kind == "variable":
        shell.assign(target.text, value)
    elif target.kind == "cast":
        assign(shell, target.parts[0], "=", members.cast(shell, values.type_named(target.text), value))
    elif target.kind == "array":
        is_exact = not any(isinstance(item, values.Some) for item in value)
        for position, part in enumerate(target.parts, 1):
            share = value[position - 1 : position if position < len(target.parts) else None]
            assign(shell, part, "=", share if is_exact else value)
    elif target.kind in ("member", "index"):
        _assign_within(shell, target, value)
    else:
        for part in target.parts:
            assign(shell, part, "=", value)
    return value


def _assign_within(shell: Shell, target: Node, value: Value) -> None:
    holder, key = target.parts[0], values.joined(evaluate(shell, target.parts[1]))
    if holder.kind == "variable" and holder.text.lower().endswith("psdefaultparametervalues"):
        shell.set_default(key, value)
        return
    owner = evaluate(shell, holder)
    if not (isinstance(owner, Array) and target.kind == "index") and members.write(shell, owner, key, value):
        shell.store(CHANGES, (values.Reference(""),))  # A loop must see that this round changed something.
    elif target.kind == "index":
        _grow(shell, holder, owner, value)
    elif holder.kind in ("variable", "member", "index"):
        assign(shell, holder, "=", (values.derived(*owner, *value),))


def _number(text: str) -> Number:
    return Number(int(text)) if text.isascii() and text.isdigit() and len(text) < 16 else Number(holes.NUMBER)


_EVALUATORS: dict[str, Callable[[Shell, Node], Value]] = {
    "number": lambda _, node: (_number(node.text),),
    "type": lambda _, node: (values.type_named(node.text),),
    "group": _group,
    "template": _template,
    "array": _array,
    "hash": _hash,
    "block": _block,
    "cast": _cast,
    "member": _member,
    "call": _member,
    "index": _index,
    "unary": _unary,
    "binary": _binary,
    "assign": _assignment,
}
