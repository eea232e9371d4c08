"""The quick test that lets most code skip the evaluation, and the import of the evaluator too."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autopolicy.effects import holes, locate
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind

_WORD = re.compile(r"[A-Za-z$][A-Za-z0-9_]*")


def names_any(code: str, words: frozenset[str]) -> bool:
    """Leading underscores do not count, so `_os` is `os`."""
    return not words.isdisjoint(_WORD.findall(code))


def may_have_fresh_files(process: Process) -> bool:
    return bool(process.trace.overlay.change_count) or process.trace.memory.started_ns is not None


def first_fresh(process: Process, candidates: Iterable[str]) -> str | None:
    """The first of these files that this call has written, or that this session made."""
    trace = process.trace
    for text in candidates if may_have_fresh_files(process) else ():
        path = locate.resolve(process, text)
        nodes = [node for node in trace.overlay.nodes(path, process.view) if node.kind is Kind.FILE]
        if any(not node.original or node.source != path or _is_legible(process, node.content) for node in nodes):
            return path
        if nodes and (identity := trace.facts.identity(path)) and trace.memory.made(path, identity):
            return path
    return None


def _is_legible(process: Process, content: str | None) -> bool:
    """Whether a file has new content that says something. After an edit that we cannot apply, it does not."""
    if content is None:
        return False
    sources = process.trace.sources
    disclosed = len(sources.disclosed)
    is_legible = holes.is_known(sources.reveal(content)) or bool(holes.taint_of(content) & holes.FOREIGN)
    del sources.disclosed[disclosed:]
    return is_legible


def folder_of_script(process: Process) -> str:
    return paths.parent(process.origin.script) if process.origin.script else "."


def run_as_project(process: Process, program: str, code: str, arguments: Iterable[str]) -> None:
    """Whatever else we find, it is the project's code, and its output may hold anything that it was given."""
    process.act(Deed.RUN_PROJECT, program)
    if "1" in process.streams:
        process.print(holes.derived(process.stdin, code, *arguments, taint=holes.LOCAL))
