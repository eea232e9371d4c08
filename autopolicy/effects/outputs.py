"""What builds and formatters write. Unlike other writes, these leave the project's code the project's own."""

from __future__ import annotations

import re

from autopolicy.effects import files, holes, locate
from autopolicy.effects.model import Change, Gap, Write
from autopolicy.effects.overlay import Node
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.lazy_pattern import lazy_pattern

_BINARY = "\0"
# ELF, PE, Mach-O, a static library and WebAssembly, as they look once read as text.
_EXECUTABLE_START = lazy_pattern("\x7fELF|MZ.\0|\ufffd{4}[\x07\x0c]|!<arch>\n|\0asm", re.DOTALL)


def write_file(process: Process, text: str, content: str = holes.OUTPUT) -> None:
    """Write a report or another product. An earlier product under that name is no loss."""
    path = locate.resolve(process, text)
    if text == "-":
        process.print(content)
    elif _is_earlier_product(process, path):
        process.trace.effects.append(Write(path, process.origin))
        process.trace.overlay.put(path, process.if_it_succeeds(), Node(Kind.FILE, content))
    else:
        files.write(process, text, content)


def write_program(process: Process, text: str, sources: str) -> None:
    """Write a compiled program, which keeps the taint of its `sources`."""
    if text.endswith("/") or locate.kinds(process, locate.resolve(process, text)) == {Kind.FOLDER}:
        fill_folder(process, text)
    else:
        write_file(process, text, _BINARY + holes.derived(sources))


def is_built(node: Node) -> bool:
    """Whether this call compiled it, from nothing that was downloaded."""
    content = node.content or ""
    return content[:1] == _BINARY == holes.without_holes(content) and not holes.taint_of(content) & holes.FOREIGN


def fill_folder(process: Process, text: str) -> None:
    """Many tools take either a folder or a file there."""
    path = locate.resolve(process, text)
    if process.trace.overlay.disk_kind(path) is Kind.FILE:
        write_file(process, text)
    elif holes.is_plain(path):
        process.trace.effects.append(Write(path, process.origin, Change.EDIT, recursive=True))
    else:
        process.unknown(Gap.WRITE_TARGET, path, may_replace=False)


def tidy(process: Process, text: str) -> None:
    """Reformat a file or a tree. That keeps its meaning, so a target that we cannot resolve does no harm."""
    path = locate.resolve(process, text)
    if text != "-" and holes.is_plain(path):
        process.trace.effects.append(Write(path, process.origin, Change.EDIT))


def _is_earlier_product(process: Process, path: str) -> bool:
    trace = process.trace
    if trace.overlay.disk_kind(path) is not Kind.FILE or not trace.places.in_workspace(path):
        return False
    if trace.places.is_secret(path) or any(node.source != path for node in trace.overlay.nodes(path, process.view)):
        return False
    if _EXECUTABLE_START.match(trace.facts.text(path, 8) or ""):
        return True
    repository = trace.appraiser.repository(paths.parent(path))
    return repository is not None and "/.git/" not in path and repository.ignores(path)
