"""Programs whose output we can work out, so that `$(...)` and pipes give known values."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence

from autopolicy.effects import files, holes, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed
from autopolicy.effects.process import Process, Status
from autopolicy.facts import paths
from autopolicy.facts.places import Zone
from autopolicy.syntax.bash.escapes import decode_escapes

_ECHO_OPTION = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"(%[-+ #0']*[\d*]*(?:\.[\d*]*)?(?:\([^)]*\))?[a-zA-Z%])")
# With these arguments, `tr` leaves a word a word: it changes case, or drops spaces or dashes.
_KEEPS_A_WORD = re.compile(r"(?:\[:(?:upper|lower):\]\0?|(?:A-Z|a-z)\0?){2}|-d\0(?:[ -]|\\n|\[:space:\])+")
_LOCAL_WORD = holes.hole(holes.PLAIN | holes.LOCAL)


def echo(process: Process, arguments: Arguments) -> str:
    words, flags = list(arguments.raw), ""
    while words and _ECHO_OPTION.fullmatch(words[0]):
        flags += words.pop(0)
    text = " ".join(words) + "\n" * ("n" not in flags)
    process.status = Status.SUCCEEDS
    if "\\" not in text or not process.streams:
        return text
    decoded = decode_escapes(text, "echo")
    # Without -e, bash leaves escapes alone, but sh and zsh do not.
    return decoded if "e" in flags or decoded == text else process.trace.sources.either(text, decoded)


def printf(process: Process, arguments: Arguments) -> str:
    return format_text(arguments.raw)


def format_text(words: Sequence[str]) -> str:
    template, *values = (words[1:] if words and words[0] == "--" else words) or [""]
    if not holes.is_plain(template) or len(template) * len(values) > 1 << 22:
        return holes.derived(template, *values)
    pieces, output = _CONVERSION.split(template), []
    remaining = values[::-1]
    while True:
        before = len(remaining)
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                output.append(decode_escapes(piece, "printf"))
            else:
                output.append("%" if piece == "%%" else _converted(piece, remaining.pop() if remaining else ""))
        if not remaining or len(remaining) == before:
            return "".join(output)


def _converted(conversion: str, value: str) -> str:
    if conversion == "%s" or (conversion == "%d" and value.isdecimal()):
        return value
    if conversion == "%b":
        return decode_escapes(value, "%b")
    if conversion == "%q":
        from shlex import quote

        return quote(value)
    is_number = conversion[-1] in "diu" and holes.is_plain(value)
    return holes.NUMBER if is_number else holes.derived(value)


def scramble(process: Process, arguments: Arguments) -> str:
    """`rev` and `tr` are the usual ways to disguise a command, so what they make of known text counts as decoded."""
    is_rev = arguments.name == "rev"
    text = "".join([files.read(process, path) for path in arguments.operands * is_rev]) or process.stdin
    if list(arguments.raw) in (["\\n", "\\0"], ["\\n", " "], ["\\0", "\\n"], ["-d", "\\r"]):
        return process.trace.sources.some_lines_of(text)
    is_word = not holes.is_known(text) and holes.is_plain(text) and re.fullmatch(r"[^./\s]+\n?", text)
    if is_word and not is_rev and _KEEPS_A_WORD.fullmatch("\0".join(arguments.raw)):
        return holes.hole(holes.PLAIN | holes.taint_of(text) & holes.FLOWING)
    if is_rev and holes.is_known(text):
        return process.trace.sources.add(holes.FOREIGN, lambda _: "\n".join(line[::-1] for line in text.split("\n")))
    return holes.derived(text, taint=holes.FOREIGN if holes.is_known(text) else holes.LOCAL)


def decode(process: Process, arguments: Arguments) -> str | None:
    encoded = process.stdin
    if arguments.operands or arguments.name not in ("base64", "xxd") or not holes.is_known(encoded):
        return None

    def supply(_: bool) -> str | None:
        from binascii import a2b_base64, a2b_hex

        try:
            return (a2b_hex if arguments.name == "xxd" else a2b_base64)("".join(encoded.split())).decode(
                errors="replace"
            )
        except ValueError:
            return None

    return process.trace.sources.add(holes.FOREIGN, supply)


def measure(process: Process, arguments: Arguments) -> str:
    """A size or a digest shows nothing of a secret."""
    return holes.OUTPUT if arguments.operands or arguments.name != "wc" else _LOCAL_WORD


def real_path(process: Process, arguments: Arguments) -> str:
    is_canonical = arguments.name == "realpath" or arguments.has("-f", "-e", "-m")
    if not is_canonical or any(name not in ("-f", "-e", "-m") for name, _ in arguments.options):
        return holes.derived(*arguments.raw, taint=holes.LOCAL)
    resolved = [locate.resolve(process, operand) for operand in arguments.operands]
    if not arguments.has("-m") and not all(locate.exists(process, paths.parent(path)) for path in resolved):
        return holes.hole(holes.LOCAL | holes.UNSET)
    return "".join(path + "\n" for path in resolved)


def part_of_path(process: Process, arguments: Arguments) -> str:
    if arguments.options or not 0 < len(arguments.operands) <= 2 or not holes.is_plain("".join(arguments.operands)):
        is_name = (
            arguments.name == "basename" and not holes.taint_of("".join(arguments.raw)) & ~holes.LOCAL & holes.FLOWING
        )
        return _LOCAL_WORD if is_name else holes.derived(*arguments.raw)
    stripped = [operand.rstrip("/") or operand[:1] for operand in arguments.operands]
    if arguments.name == "dirname":
        return "".join((posixpath.dirname(path) or ".") + "\n" for path in stripped)
    name = posixpath.basename(stripped[0]) or stripped[0]
    return (name.removesuffix("".join(arguments.operands[1:])) or name) + "\n"


def which(process: Process, arguments: Arguments) -> str:
    if arguments.name != "which" or arguments.options or len(arguments.operands) != 1 or "1" not in process.streams:
        return holes.OUTPUT
    name = arguments.operands[0]
    candidates = [name] if "/" in name else [paths.join(one, name) for one in (process.getenv("PATH") or "").split(":")]
    found = next((path for path in candidates if locate.exists(process, path)), None)
    if found and process.trace.places.zone(found) is Zone.SYSTEM:
        process.status = Status.SUCCEEDS
    return (found or "/usr/bin/" + name) + "\n"  # The agent's shell may have a longer PATH than ours.


def working_folder(process: Process, arguments: Arguments) -> str:
    return process.cwd + "\n"


def numbers(process: Process, arguments: Arguments) -> str:
    return holes.derived(*arguments.raw) if arguments.has("-f", "-s", "--format", "--separator") else holes.NUMBER


def date(process: Process, arguments: Arguments) -> str:
    if not arguments.has("-j", "-d", "--date") and any(operand[:1].isdigit() for operand in arguments.operands):
        process.act(Deed.CHANGE_SYSTEM, "date")  # A bare time sets the clock.
    template = next((operand[1:] for operand in arguments.operands if operand.startswith("+")), None)
    if template is None or re.search(r"%[-_0^]?[^YmdHIMSsFTNjyzZbBaApuUVW3-9]", template):
        return holes.UNKNOWN
    return re.sub(r"(?:%[-_0^]?\d?.)+", holes.NUMBER, template) + "\n"


def one_word(process: Process, arguments: Arguments) -> str:
    user = process.getenv("USER") if arguments.name in ("whoami", "logname") else None
    if user:
        process.trace.sources.disclosed.append(user)
    return user + "\n" if user else _LOCAL_WORD
