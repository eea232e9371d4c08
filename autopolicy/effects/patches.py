"""From the targets of a patch to effects.

Targets may be rival readings of one name, and a patch may fail half way, so no change here is ever sure.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from autopolicy.effects import files, holes, locate, transfers
from autopolicy.effects.model import Change, Gap, Write
from autopolicy.effects.process import Process
from autopolicy.facts import paths
from autopolicy.facts.interface import Kind
from autopolicy.facts.loss_kinds import Stake
from autopolicy.syntax.errors import MAX_COMMAND_BYTES, MAX_PATCH_BYTES, LimitError
from autopolicy.syntax.patches import Operation, Target, git_targets, gnu_targets, parse_envelope

_INTERCEPTED = (
    r"""(?s)\s*+(?:cd\s++("[^"]*+"|'[^']*+'|[^\s&]++)\s*+&&\s*+)?"""
    r"""apply_?patch\s*+<<-?[ \t]*+([^\s'"\\]++)[ \t\r]*+\n(.*)"""
)


def apply_patch_payload(process: Process, text: str) -> None:
    """Apply what a patch tool was given: an envelope, or a diff whose names may or may not have a prefix."""
    text = reveal(process, text)
    envelope = parse_envelope(text)
    if envelope.environment is not None:
        process.unknown(Gap.WRITE_TARGET, f"files in the environment {envelope.environment}")
    for target in envelope.targets:
        for reading in _readings(process, target):
            _apply_from_envelope(process.perhaps(), reading)
    targets = []
    if not envelope.well_formed:
        both = [*git_targets(text), *gnu_targets(text, strip=0)]
        targets = [target._replace(from_root=False) for target in both]
        apply_diff(process, [reading for target in dict.fromkeys(targets) for reading in _readings(process, target)])
    if not envelope.targets and not targets:
        report_no_target(process, text)


def apply_unexpanded(process: Process, command: str) -> None:
    """Codex takes a lone `apply_patch <<EOF` away from the shell, and applies the body with nothing expanded."""
    match = re.match(_INTERCEPTED, command)
    if match and re.search(r"[$`\\]", command):
        patcher = process.perhaps()
        patcher.cwd = locate.resolve(process, (match[1] or ".").strip("'\""))
        body = match[3].rstrip().removesuffix(match[2])
        if parse_envelope(body).targets:
            apply_patch_payload(patcher, body)


def reveal(process: Process, text: str) -> str:
    """The patch as far as it can be known. A part that cannot may hold any header."""
    text = process.trace.sources.reveal(text)
    if len(text) > MAX_PATCH_BYTES:
        raise LimitError(f"the patch is longer than {MAX_PATCH_BYTES >> 20} MiB")
    if not holes.is_plain(text):
        process.unknown(Gap.CODE, "a patch whose text cannot be known")
        text = process.trace.sources.reveal(text, roughly=True, foreign=True)
    return text


def report_no_target(process: Process, text: str) -> None:
    if holes.is_plain(text):  # Otherwise `reveal` has said why.
        process.unknown(Gap.CODE, "a patch in which no file's name was found")


def _readings(process: Process, target: Target) -> list[Target]:
    """Tools differ on whether they expand `~/`, and on whether they drop `..` before following links."""
    if not any(mark in name for mark in ("~", "..") for name in (target.path, target.source)):
        return [target]
    sources = _spellings(process, target.source) if target.source else [""]
    return [
        target._replace(path=path, source=source) for path in _spellings(process, target.path) for source in sources
    ]


def _spellings(process: Process, path: str) -> list[str]:
    spellings = [path]
    if path == "~" or path.startswith(("~/", "~\\")):
        spellings.append(process.trace.facts.home + path[1:])
    spellings += [os.path.normpath(os.path.join(process.cwd, spelling)) for spelling in spellings]
    return list({locate.resolve(process, spelling): spelling for spelling in spellings}.values())


def _apply_from_envelope(process: Process, target: Target) -> None:
    if target.operation is Operation.ADD:  # Unlike a diff's new file, this replaces what is there.
        files.write(process, target.path, target.text if target.text and target.text.strip() else "")
        return
    if target.operation is Operation.MOVE and _is_link(process, target.path):
        files.write(process, target.path)  # The destination is written, not renamed onto.
    _apply(process, target)


def apply_diff(process: Process, targets: Iterable[Target], *, root: str | None = None, undoes: bool = False) -> None:
    """`root` is the repository's. With `undoes`, the patch takes out what is there, and uncommitted edits are lost."""
    for target in targets:
        patcher = process.perhaps()
        if target.from_root and root is not None:
            patcher.cwd = root
        if undoes and target.operation is Operation.UPDATE:
            _report_undoing(patcher, target.path)
        if target.operation is Operation.UPDATE and _is_link(patcher, target.path):
            _link(patcher.perhaps(), target.path, target.text and target.text.rstrip("\n"))  # Git retargets it.
        _apply(patcher, target)


def _apply(process: Process, target: Target) -> None:
    path, text = target.path, holes.UNKNOWN if target.text is None else target.text
    match target.operation:
        case Operation.ADD if not locate.exists(process, path):
            files.write(process, path, text)
        case Operation.UPDATE if not text.strip() and _is_all_of(process, path, target.removed):
            files.write(process, path, "")
        case Operation.ADD | Operation.UPDATE:
            files.edit(process, path, text)
        case Operation.DELETE:
            files.delete(process, path)
        case Operation.MOVE:
            transfers.move(process, target.source, path)
        case Operation.COPY:
            transfers.copy(process, target.source, path)
        case Operation.LINK:
            _link(process, path, target.text)
        case Operation.MODE:
            files.set_attributes(process, path)


def _link(process: Process, path: str, destination: str | None) -> None:
    transfers.link(process, destination or holes.UNKNOWN, path, symbolic=True, replaces=True)


def _is_link(process: Process, path: str) -> bool:
    return Kind.LINK in locate.kinds(process, locate.resolve(process, path, follow=False))


def _is_all_of(process: Process, path: str, removed: str) -> bool:
    """Whether taking out these lines leaves the file blank. Hunks match loosely, so spaces do not count."""
    resolved = locate.resolve(process, path)
    if not removed.strip() or not paths.is_absolute(resolved) or paths.is_elsewhere(resolved):
        return False
    content = process.trace.facts.text(resolved, MAX_COMMAND_BYTES)
    return content is not None and content.split() == removed.split()


def _report_undoing(process: Process, path: str) -> None:
    resolved = locate.resolve(process, path)
    loss = files.loss_of(process, resolved)
    if loss.stake is Stake.UNSAVED:
        process.trace.effects.append(Write(resolved, process.origin, Change.REPLACE, loss))
