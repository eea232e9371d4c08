"""From words to arguments: braces, tildes, substitutions, splitting and globs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autopolicy.effects import globs, holes
from autopolicy.effects.bash import arithmetic, braces, interpreter, parameters
from autopolicy.effects.bash.shell import DEFAULT_IFS, Shell
from autopolicy.effects.trace import Stream
from autopolicy.lazy_pattern import lazy_pattern
from autopolicy.syntax.bash import nodes
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

_TILDE = lazy_pattern(r"~([\w.+-]*)(?=[/:]|\Z)")
_TILDE_IN_ASSIGNMENT = lazy_pattern(r"(?:^|(?<=[:=]))~([\w.+-]*)(?=[/:]|\Z)")
_LOOKS_LIKE_ASSIGNMENT = lazy_pattern(r"[A-Za-z_]\w*=")


def expand(shell: Shell, words: Sequence[nodes.Word]) -> list[str]:
    arguments = []
    for word in words:
        if word.literal is not None:
            arguments.append(word.literal)
        elif not any(type(part) is nodes.Text and not part.quoted and "{" in part.text for part in word.parts):
            arguments += _fields(shell, word.parts)
        elif (alternatives := braces.expand(word.parts)) is None:
            arguments.append(holes.derived(text(shell, word)))
        else:
            fields = [field for parts in alternatives for field in _fields(shell, parts)]
            shell.trace.count_text(fields)
            arguments += fields
    return arguments


def text(shell: Shell, word: nodes.Word | None, *, assigned: bool = False) -> str:
    """The word as one string, with no splitting and no globs."""
    if word is None or word.literal is not None:
        return "" if word is None else word.literal or ""
    joined = "".join([" ".join(_values(shell, part)) for part in _with_tildes(shell, word.parts, assigned=assigned)])
    return joined if len(joined) <= MAX_COMMAND_BYTES else holes.derived(joined)


def pattern(shell: Shell, word: nodes.Word | None) -> str:
    """The word as a shell pattern, in which its quoted parts are escaped."""
    pieces = []
    for part in _with_tildes(shell, word.parts) if word else ():
        value = " ".join(_values(shell, part))
        pieces.append(globs.escape(value) if getattr(part, "quoted", True) else value)
    return "".join(pieces)


def _with_tildes(shell: Shell, parts: Sequence[nodes.Part], *, assigned: bool = False) -> Sequence[nodes.Part]:
    first = parts[0] if parts else None
    if not isinstance(first, nodes.Text) or first.quoted or "~" not in first.text:
        return parts
    tilde = _TILDE_IN_ASSIGNMENT if assigned or _LOOKS_LIKE_ASSIGNMENT.match(first.text) else _TILDE
    expanded: list[nodes.Part] = []
    position = 0
    for found in tilde.finditer(first.text):
        is_cut_short = found.end() == len(first.text) and len(parts) > 1
        if not is_cut_short and (tilde is not _TILDE or found.start() == 0):
            expanded += [
                nodes.Text(first.text[position : found.start()], False),
                nodes.Text(_home(shell, found[1]), True),
            ]
            position = found.end()
    return [*expanded, nodes.Text(first.text[position:], False), *parts[1:]]


def _home(shell: Shell, user: str) -> str:
    if user in ("+", "-"):
        return shell.text("PWD" if user == "+" else "OLDPWD")
    if not user:
        return shell.trace.facts.home if shell.lookup("HOME") is None else shell.text("HOME")
    if user == shell.trace.facts.home.rpartition("/")[2]:
        return shell.trace.facts.home
    return "/root" if user == "root" else f"/home/{user}" if user[0].isalpha() else holes.UNKNOWN


def _values(shell: Shell, part: nodes.Part) -> Sequence[str]:
    """One string, except for a list such as `"$@"`."""
    match part:
        case nodes.Text():
            return (part.text,)
        case nodes.Parameter():
            values = parameters.expand(shell, part)
            shell.trace.count_text(values)
            return values
        case nodes.CommandSubstitution():
            output = shell.trace.sources.reveal(interpreter.capture(shell, part.body))
            shell.trace.count_text([output])
            return (output.replace("\0", "").rstrip("\n"),)
        case nodes.ArithmeticExpansion():
            return (arithmetic.evaluate(shell, text(shell, part.expression)),)
        case nodes.ProcessSubstitution():
            path = f"/dev/fd/{len(shell.trace.pipes) + 1000}"
            stream = shell.trace.pipes[path] = Stream()
            if part.direction == "<":
                stream.pieces.append((0, interpreter.capture(shell, part.body)))
            else:
                shell.shared.readers.append((part.body, stream))
            return (path,)
        case nodes.ArrayLiteral():
            return ("(" + " ".join(expand(shell, part.items)) + ")",)


def _fields(shell: Shell, parts: Sequence[nodes.Part]) -> list[str]:
    patterns: list[str | None] = [None]  # None until a field has begun
    for part in _with_tildes(shell, parts):
        is_quoted = getattr(part, "quoted", True)
        is_split = not is_quoted and type(part) is not nodes.Text
        for index, value in enumerate(_unquoted_values(shell, part) if is_split else _values(shell, part)):
            if index:
                patterns.append(None)
            if is_quoted:
                patterns[-1] = (patterns[-1] or "") + globs.escape(value)
                continue
            first, *others = _split(shell, value) if is_split else [value]
            if others:
                shell.trace.count_text(others)
            if first:
                patterns[-1] = (patterns[-1] or "") + first.replace("\\", "\\\\")
            patterns += [other.replace("\\", "\\\\") or None for other in others]
    return [field for found in patterns if found is not None for field in _matches(shell, found)]


def _unquoted_values(shell: Shell, part: nodes.Part) -> Sequence[str]:
    values = _values(shell, part)
    return values if sum(map(len, values)) <= MAX_COMMAND_BYTES else (holes.derived(*values),)


def _split(shell: Shell, value: str) -> list[str]:
    """An empty string at either end marks a separator there."""
    separators = DEFAULT_IFS if shell.lookup("IFS") is None else shell.text("IFS")
    if not holes.is_known(separators):
        return [holes.derived(value)]
    return re.split(f"[{re.escape(separators)}]+", value) if separators else [value]


def _matches(shell: Shell, found: str) -> list[str]:
    options, literal = shell.setup.options, globs.unescape(found)
    if "noglob" in options or not globs.has_magic(found) or not holes.is_plain(found):
        return [literal]
    if not holes.is_plain(shell.cwd) and not found.startswith("/"):
        return [literal]
    is_widened = "dotglob" in options or bool(shell.variables.get("GLOBIGNORE"))
    matches = globs.expand(shell, found, hidden=is_widened, ignore_case="nocaseglob" in options)
    if matches is None:
        return [holes.UNKNOWN]
    return matches or ([] if "nullglob" in options else [literal])
