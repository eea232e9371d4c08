"""Loops: once for each item where the items can be known, and otherwise until nothing new comes of it."""

from __future__ import annotations

from autopolicy.effects import control, globs, holes
from autopolicy.effects.bash import arithmetic, interpreter, words
from autopolicy.effects.bash.shell import Shell
from autopolicy.effects.trace import Stream
from autopolicy.syntax.bash import nodes


def run_loop(shell: Shell, node: nodes.For | nodes.While | nodes.ArithmeticFor) -> list[Shell]:
    outer = shell.setup.loops
    shell.setup = shell.setup._replace(loops=outer + 1)
    match node:
        case nodes.For():
            ends = _for(shell, node)
        case nodes.While():
            ends = _while(shell, node)
        case nodes.ArithmeticFor():
            ends = _arithmetic_for(shell, node)
    for end in ends:
        end.setup = end.setup._replace(loops=outer)
        if not outer and end.jump and end.jump[0] in ("break", "continue"):  # It named more loops than there are.
            end.jump = None
    return ends


def _for(shell: Shell, node: nodes.For) -> list[Shell]:
    items = list(shell.setup.arguments) if node.items is None else words.expand(shell, node.items)
    surely = holes.is_known("".join(items)) and all(word.literal is not None for word in node.items or ())
    rough = [shell.trace.sources.reveal(item, roughly=True) for item in items]
    if rough != items and not any(map(globs.has_magic, rough)):
        items = [word for item in rough for word in dict.fromkeys([*item.split(), *item.splitlines()])]

    def one_round(scope: Shell, item: str) -> list[Shell]:
        scope.assign(node.name, item)
        return interpreter.run_script([scope], node.body)

    return control.each(shell, items, one_round, surely=surely)


def _while(shell: Shell, node: nodes.While) -> list[Shell]:
    def one_round(scope: Shell) -> list[Shell]:
        succeeded, failed, jumped = control.split(interpreter.run_tested([scope], node.condition))
        entering, leaving = (failed, succeeded) if node.until else (succeeded, failed)
        for end in leaving:
            end.jump = ("break", 1)
        return interpreter.run_branch(entering, node.body, scope) + leaving + jumped

    def one_line(scope: Shell, line: str) -> list[Shell]:
        streams = scope.streams
        scope.streams = {**streams, "0": Stream(line)}
        ends = interpreter.run_script(interpreter.run_tested([scope], node.condition), node.body)
        for end in ends:
            end.streams = streams
        return ends

    lines = None if node.until else _lines_to_read(shell, node.condition)
    return control.repeat(shell, one_round) if lines is None else control.each(shell, lines, one_line, surely=False)


def _lines_to_read(shell: Shell, condition: nodes.Script) -> list[str] | None:
    """The lines of a `while read` loop, if they can be known."""
    first = condition[0] if len(condition) == 1 else None
    if not isinstance(first, nodes.Simple) or first.redirects or not first.words or first.words[0].literal != "read":
        return None
    text = shell.trace.sources.reveal(shell.stdin, roughly=True)
    if not text and shell.stdin:  # a list that turns out to be empty
        return []
    if not text or not holes.is_plain(text) or any(word.literal == "-u" for word in first.words):
        return None
    return text.rstrip("\0").split("\0") if "\0" in text else text.rstrip("\n").split("\n")


def _arithmetic_for(shell: Shell, node: nodes.ArithmeticFor) -> list[Shell]:
    arithmetic.evaluate(shell, words.text(shell, node.header))
    return control.repeat(shell, lambda scope: interpreter.run_script([scope], node.body))
