"""What the redacted view of a bash command needs to know of its syntax."""

from __future__ import annotations

from collections.abc import Iterator

from autopolicy.review.secret_rules import Span
from autopolicy.syntax.bash import parse, walk
from autopolicy.syntax.bash.nodes import AndOr, Script, Simple, Text
from autopolicy.syntax.errors import LimitError, ParseError


def file_bodies(command: str) -> list[Span]:
    """The heredocs that are only saved to a file, or applied as a patch. One that may run is code, and stays."""
    bodies = []
    for simple in _outside_pipes(_tree(command)):
        heredocs = [each.target for each in simple.redirects if each.operator in ("<<", "<<-")]
        if len(heredocs) == 1 and all(isinstance(part, Text) for part in heredocs[0].parts):
            start, end = heredocs[0].start, heredocs[0].end
            if end > start and _only_saves(simple, command[end : end + 16_384]):
                bodies.append((start, end))
    return sorted(bodies)


def word_starts(command: str) -> list[int]:
    return [word.start for simple in walk(_tree(command)) for word in simple.words]


def _tree(command: str) -> Script:
    try:
        return parse(command)
    except (ParseError, LimitError):
        return ()


def _outside_pipes(script: Script) -> Iterator[Simple]:
    for node in script:
        steps = (node.first, *(step for _, step in node.rest)) if isinstance(node, AndOr) else (node,)
        yield from (step for step in steps if isinstance(step, Simple))


def _only_saves(simple: Simple, later_text: str) -> bool:
    program = simple.words[0].literal if simple.words else None
    if program in ("apply_patch", "applypatch"):
        return True
    if program not in ("cat", "tee"):
        return False
    files = [each.target for each in simple.redirects if each.operator in (">", ">>", ">|")]
    files += simple.words[1:] if program == "tee" else ()
    names = [
        last.text.rpartition("/")[2] if isinstance(last := file.parts[-1], Text) else ""
        for file in files
        if file.parts and file.literal not in ("-a", "/dev/null")
    ]
    return bool(names) and all(name not in later_text for name in names)
