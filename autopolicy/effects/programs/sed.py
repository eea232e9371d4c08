"""sed, whose script can read files, write them and run commands."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autopolicy.effects import files, holes, launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process
from autopolicy.lazy_pattern import lazy_pattern

# With none of these letters, a script has no command or flag that reaches outside it.
_MAY_REACH_OUT = lazy_pattern(r"[eErRwW]")
_ONLY_PRINTS = lazy_pattern(r"[\d,$;\s]*(?:p[\d,$;\s]*)+q?")
_ADDRESS_PART = lazy_pattern(r"[\s;,!$~+\d{}IM\U00100000-\U0010ffff]*")
_TEXT = lazy_pattern(r"(?:\\.|[^\n\\])*\\?", re.DOTALL)
_FLAGS = lazy_pattern(r"[\dgpiImMe \t]*")


class _Unreadable(Exception):
    pass


def _skip_delimited(script: str, position: int, delimiter: str, *, is_regex: bool) -> int:
    """The position after the next unescaped `delimiter`."""
    bracket = r"\[\^?\]?(?:\[:\w+:\]|[^\]\n])*+\]|" if is_regex and delimiter != "[" else ""
    mark = re.escape(delimiter)
    found = re.compile(rf"(?:\\.|{bracket}[^\\{mark}])*+{mark}", re.DOTALL).match(script, position)
    if found is None:
        raise _Unreadable
    return found.end()


def _skip(pattern: re.Pattern[str], script: str, position: int) -> int:
    found = pattern.match(script, position)
    return found.end() if found else position


def _outside_commands(script: str) -> Iterator[tuple[str, str]]:
    """Each `e`, `r` and `w` in the script, with its argument."""
    position = 0
    while (position := _skip(_ADDRESS_PART, script, position)) < len(script):
        letter, position = script[position], position + 1
        line_end = end if (end := script.find("\n", position)) >= 0 else len(script)
        if letter == "/":
            position = _skip_delimited(script, position, "/", is_regex=True)
        elif letter in "\\sy":
            delimiter = script[position : position + 1] or "\n"
            position = _skip_delimited(script, position + 1, delimiter, is_regex=letter != "y")
            if letter != "\\":
                position_of_text = position
                start = _skip_delimited(script, position, delimiter, is_regex=False)
                position = _skip(_FLAGS, script, start)
                if "e" in script[start:position]:
                    yield "e", ""
                    yield "e", script[position_of_text : start - 1]
        elif letter in "aic":
            position = _skip(_TEXT, script, position)
        elif letter in "erRwW":
            yield letter.lower(), script[position:line_end].strip()
            position = line_end
        elif letter == "#":
            position = line_end
        elif letter in ":btTv":
            position = min(line_end, end if (end := script.find(";", position)) >= 0 else line_end)
        elif letter not in "=dDgGhHlnNpPqQxzF":
            raise _Unreadable


def sed(process: Process, arguments: Arguments) -> str:
    scripts, operands = arguments.values("-e", "--expression"), arguments.operands
    for path in arguments.values("-f", "--file"):
        scripts.append(process.trace.sources.reveal(files.read(process, path)))
    in_place = arguments.has("-i", "-I", "--in-place")
    # BSD's `-i ''`. With nothing but a file after it, it is GNU's empty script.
    if in_place and operands[:1] == [""] and (scripts or len(operands) != 2):
        operands = operands[1:]
    if not scripts:
        scripts, operands = operands[:1], operands[1:]
    script = "\n".join(scripts)
    text = ""
    if in_place:
        for path in operands:
            if suffix := arguments.value("-i", "-I", "--in-place"):
                files.write(process, path + suffix, files.read(process, path))
            _edit_in_place(process, path, script, arguments)
    else:
        for path in operands or "-":
            text += process.stdin if path == "-" else files.read(process, path)
    if not script.isascii() and (holes.taint_of(script) & holes.FOREIGN or not holes.without_holes(script)):
        process.unknown(Gap.CODE, "the sed script")
    elif _MAY_REACH_OUT.search(script) and not arguments.has("--sandbox"):
        text += _reach_out(process, script, holes.derived(text, script))
    if "1" not in process.streams:
        return text
    if _ONLY_PRINTS.fullmatch(script):
        return process.trace.sources.some_lines_of(text)
    return holes.derived(text, script, taint=holes.LOCAL)


def _edit_in_place(process: Process, path: str, script: str, arguments: Arguments) -> None:
    is_quiet = arguments.has("-n", "--quiet", "--silent")
    empties_it = re.fullmatch(r"\s*+(?:1,\$)?\s*d\s*|s(.)\^?\.\*\$?\1\1g?|Q", script) or (
        is_quiet and not re.search("[pP]", script)
    )
    if empties_it:
        files.write(process, path, "")
    else:
        from autopolicy.effects.programs import substitutions

        is_by_line = not is_quiet and not arguments.has("-z", "--null-data")
        change = substitutions.as_change(script, extended=arguments.has("-E", "-r", "--regexp-extended"), is_sed=True)
        files.substitute(process, path, change if is_by_line else None, holes.derived(script))


def _reach_out(process: Process, script: str, lines: str) -> str:
    """What the script's own reads add to its output."""
    added = ""
    try:
        for letter, argument in _outside_commands(script):
            if letter == "r":
                added += files.read(process, argument)
            elif letter == "w":
                files.write(process, argument, lines)
            else:
                launch.run_code(process.perhaps(), "bash", argument or lines)
    except _Unreadable:
        # sed runs nothing of a script that it cannot read, but our reading may differ from its own.
        if re.search(r"(?:^|[\s;{}/\d$!gpiI])(?:[wWrR]\s*[\w/.~]|e(?:$|[\s;}]))", script):
            process.unknown(Gap.CODE, "the sed script")
    return added
