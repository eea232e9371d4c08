"""Opening the files of a command's redirections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from autopolicy.effects import files, holes, locate
from autopolicy.effects.bash import arithmetic, words
from autopolicy.effects.bash.shell import Shell
from autopolicy.effects.model import Gap, Read, Write
from autopolicy.effects.trace import Stream
from autopolicy.facts.interface import Kind
from autopolicy.facts.loss_kinds import Stake
from autopolicy.syntax.bash.nodes import Redirect

_EXPANDING = frozenset("$`~*?[{<\\'\"")
_NOWHERE = Stream(path="/dev/null")


class Opened(NamedTuple):
    streams: dict[str, Stream]
    may_fail: bool  # If one does, the command does not run.
    rewrites: list[tuple[Stream, int]]  # files that the session has seen, with the position of their Write effect


def open_all(shell: Shell, redirects: Sequence[Redirect]) -> Opened:
    inherited, streams, may_fail, rewrites = shell.streams, dict(shell.streams), False, []
    shell.streams = streams
    for operator, descriptor, word in redirects:
        if descriptor.startswith("{"):
            number = str(10 + len(streams))
            shell.assign(descriptor[1:-1], number)
            descriptor = number
        descriptor = descriptor or ("0" if operator[0] == "<" else "1")
        if operator.startswith("<<"):
            streams[descriptor] = Stream(words.text(shell, word) + "\n" * (operator == "<<<"))
            continue
        targets = words.expand(shell, [word])
        may_fail = may_fail or len(targets) != 1
        for target in targets:
            if operator[-1] == "&" and (target.rstrip("-").isdigit() or target == "-"):
                may_fail = may_fail or (target not in ("0", "1", "2", "-") and target not in streams)
                _attach(streams, descriptor, _NOWHERE if target == "-" else streams.get(target.rstrip("-")))
            elif target == "/dev/null":
                streams[descriptor] = Stream() if operator == "<" else _NOWHERE
            elif operator in ("<", "<&"):
                may_fail = may_fail or locate.kinds(shell, locate.resolve(shell, target)) != {Kind.FILE}
                streams[descriptor] = Stream(files.read(shell, target))
            else:
                if operator == ">&" and not _EXPANDING.isdisjoint(target):  # Bash expands this one a second time.
                    shell.unknown(Gap.WRITE_TARGET, target)
                    arithmetic.expand_again(shell, target)
                stream = _open_for_writing(shell, operator, descriptor, target)
                last = shell.trace.effects[-1] if shell.trace.effects else None
                if stream and isinstance(last, Write) and last.loss.stake is Stake.SEEN:
                    rewrites.append((stream, len(shell.trace.effects) - 1))
                _attach(streams, descriptor, stream)
                if operator in ("&>", "&>>", ">&"):
                    _attach(streams, "2", stream)
    shell.streams = inherited
    return Opened(streams, may_fail or shell.attempt is not None, rewrites)


def _attach(streams: dict[str, Stream], descriptor: str, stream: Stream | None) -> None:
    if stream is None:
        streams.pop(descriptor, None)
    else:
        streams[descriptor] = stream


def _open_for_writing(shell: Shell, operator: str, descriptor: str, target: str) -> Stream | None:
    errors = holes.OUTPUT if descriptor == "2" else ""  # We do not follow what programs say there.
    if operator == "<>":
        content = files.read(shell, target)
        stream = files.edit(shell, target)
        if stream is not None:
            stream.pieces.append((0, content))
        return stream
    if operator.endswith(">>"):
        return files.edit(shell, target, errors, append=True)
    return files.write(shell, target, errors, more=True)


def close(shell: Shell, opened: Opened) -> None:
    """Rewriting a file that the session has seen is routine, but leaving it empty is a loss after all."""
    effects = shell.trace.effects
    for stream, position in opened.rewrites:
        write = effects[position]
        is_read_too_late = any(isinstance(later, Read) and later.path == stream.path for later in effects[position:])
        if isinstance(write, Write) and (is_read_too_late or not any(text.strip() for _, text in stream.pieces)):
            effects[position] = write._replace(loss=write.loss._replace(stake=Stake.UNSAVED))
