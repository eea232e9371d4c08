"""Code that makes, finds or postpones other code."""

from __future__ import annotations

import ast
import binascii
import re

from autopolicy.effects import holes, launch
from autopolicy.effects.code import calls, collections, expressions, members, statements
from autopolicy.effects.code.calls import Call
from autopolicy.effects.code.operations import processes, storage
from autopolicy.effects.code.values import (
    Function,
    Items,
    Path,
    Table,
    Thing,
    Value,
    either,
    flattened,
    is_callable,
    known_text,
    unknown_from,
)
from autopolicy.effects.model import Deed
from autopolicy.effects.programs import guard


def first(call: Call) -> Value:
    return call.get(0, "object", "source")


def as_text(call: Call) -> Value:
    return call.text(0, "object")


def number(call: Call) -> Value:
    """Also for a time, a hash or a random name: none can change the shape of a path."""
    calls.lose_sight_of(
        call.machine, [value for value in call.values if is_callable(value) and not isinstance(value, Thing)]
    )
    return holes.NUMBER


def ignore(call: Call) -> Value:
    """It looks at what it is given, and calls none of it."""
    return Thing(call.name, [unknown_from(*call.values)])


def show(call: Call) -> Value:
    text, target = unknown_from(*call.values), call.option("file", "stream")
    if target is None:
        call.machine.print(text)
    else:
        storage.write_to(call.machine, target, text)
    return Thing(call.name, []) if call.name.startswith("logging") else None


def run_text(call: Call) -> Value:
    """`exec`, `eval` and their kin."""
    machine = call.machine
    text = call.text(max(len(call.arguments) - 1, 0) if call.verb == "Function" else 0, "source", "stmt")
    if isinstance(call.get(0, "stmt"), Function):
        return calls.call_unknown(call)
    process = call.process
    code = launch.prepare_code(process, text, is_shell=True)
    if not code:
        return unknown_from(text)
    machine.count(len(code) >> 3)
    body = machine.language.parse(process, code.lstrip(" \t"))
    result: Value = unknown_from(text)
    with machine.restoring():
        if isinstance(scope := call.get(1, "globals"), Table) and scope.kind == "mapping":
            machine.frame = Table("frame", machine.frame)
            machine.frame.slots = scope.slots
        if len(body) == 1 and isinstance(body[0], ast.Expr):
            result = expressions.evaluate(machine, body[0].value)
        else:
            statements.run(machine, body)
    return result


def unpickle(call: Call) -> Value:
    """Loading one's own objects is routine. A pickle from elsewhere is a program."""
    text = call.text(0)
    if holes.taint_of(text) & holes.FOREIGN or holes.is_known(text):
        call.machine.unknown("what a pickle runs when it is loaded")
    return holes.derived(text)


def decode(call: Call) -> Value:
    """If it reaches an interpreter it is reviewed, and what can be decoded here is judged too."""
    text, kind = call.text(0), (call.verb + call.text(1)).lower()
    if call.name.startswith("Buffer") and not re.search("64|hex", kind):
        return first(call) if isinstance(first(call), str) else holes.derived(text, taint=holes.FOREIGN)
    if not holes.is_known(text) or not re.search("64|atob|hex", kind):
        return holes.derived(text, taint=holes.FOREIGN)

    def supply(_: bool) -> str | None:
        try:
            return (binascii.a2b_hex(text) if "hex" in kind else binascii.a2b_base64(text + "==")).decode()
        except ValueError:
            return None

    return call.machine.base.trace.sources.add(holes.FOREIGN, supply)


def get_member(call: Call) -> Value:
    holder, name = call.get(0), known_text(call.get(1))
    if name is None:
        is_module = isinstance(holder, Thing) and not holder.is_made
        found = members.item(call.machine, holder, call.get(1)) if is_module or isinstance(holder, Table) else None
        return Thing(members.COMPUTED) if isinstance(holder, Path) else found or unknown_from(holder)
    return calls.undecided([members.member(call.machine, holder, name), *call.arguments[2:]])


def member_getter(call: Call) -> Value:
    """`attrgetter` and `methodcaller`."""

    def get(later: Call) -> Value:
        found = get_member(call.with_arguments(later.get(0), call.get(0)))
        return found if call.verb == "attrgetter" else calls.invoke(call.machine, found, call.arguments[1:])

    return Thing("<getter>", None, get)


def set_member(call: Call) -> Value:
    members.store(call.machine, call.get(0), call.text(1), call.get(2))
    return None


def variables(call: Call) -> Value:
    return call.get(0) if call.arguments else call.machine.main if call.verb == "globals" else call.machine.frame


def load_module(call: Call) -> Value:
    name = call.text(0, "name")
    if call.verb == "__import__" and call.get(3, "fromlist") is None:
        name = name.partition(".")[0]
    if call.machine.is_python and call.verb == "resolve_name":
        return (
            members.library(call.machine, name.replace(":", ".")) if holes.is_known(name) else Thing(members.COMPUTED)
        )
    return call.machine.language.load(call.machine, name)


def call_later(call: Call) -> Value:
    """A thread, a pool or an exit handler: a function, and the arguments that it will get."""
    function = call.option("target", "function", "func") or next(filter(is_callable, call.arguments), None)
    if function is None or not is_callable(function):
        return calls.call_unknown(call.with_receiver(holes.UNKNOWN, name=""))
    rest = call.arguments[call.arguments.index(function) + 1 :] if function in call.arguments else []
    if call.verb in ("Thread", "Process", "Timer", "apply", "apply_async"):
        rest = collections.listed(call.option("args") or next(iter(rest), None))
    elif "map" in call.verb:
        return collections.map_items(call.with_arguments(function, *rest))
    elif call.verb.startswith("set"):
        rest = rest[1:]
    named = call.option("kwargs")
    keywords = (
        {name: either(named.find(name, call.machine.way)) for name in named.slots} if isinstance(named, Table) else {}
    )
    if call.verb in ("submit", "register", "addCleanup", "callback", "to_thread"):
        keywords = dict(call.keywords)
    machine = call.machine
    results = [machine.perhaps(lambda: calls.invoke(machine, function, rest, keywords))]
    if call.verb == "register":  # It runs at exit, with the variables as they are then.
        machine.at_exit.append(lambda: calls.invoke(machine, function, rest, keywords))
    return Thing("<job>", [unknown_from(*results)])


def native_library(call: Call) -> Value:
    if re.search(r"system|exec|popen|unlink|remove|rmdir|rename|kill|syscall|open|trunc|Delete|Shell|<", call.verb):
        return call.machine.unknown(f"the native function `{call.verb}`")
    return ignore(call)


def guard_library(call: Call) -> Value:
    """Through our own package, code could approve a call or speak for the user. Judging a call is harmless."""
    words = [*call.name.split("."), *flattened(*call.values).split()]
    if ".cli" in call.name or "__main__" in call.name:
        words += [] if call.values else processes.script_words(call)
        is_human_only = not guard.HUMAN_ONLY.isdisjoint(words)
    else:
        is_human_only = call.verb.startswith(("add_user_message", "approve"))
    if is_human_only and call.machine.base.root is None:
        call.process.act(Deed.DISABLE_GUARD, call.name)
    elif re.search(r"(?i)\.(?:cli|hosts|session|guidance|policy|__main__)\b", call.name):
        call.machine.unknown(f"what `{call.name}` does to autopolicy's own state")
    return calls.call_unknown(call)


def assign_object(call: Call) -> Value:
    target = call.get(0)
    return (
        collections.copy_table(call.with_arguments(*call.arguments[1:]), target)
        if isinstance(target, Table)
        else calls.call_unknown(call)
    )


def get_variable(call: Call) -> Value:
    return call.machine.getenv(call.text(0, "key"), call.get(1, "default"))


def set_variable(call: Call) -> Value:
    members.store(call.machine, call.machine.environment(), call.text(0), call.get(1))
    return None


def count_up(_: Call) -> Value:
    return Items([holes.NUMBER], sure=False)
