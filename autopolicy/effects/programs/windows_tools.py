"""Windows's own programs. Their options start with a slash, and their case does not matter."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from autopolicy.effects import files, holes, locate, network, transfers, windows
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Extent, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.programs.search import Query, would_print
from autopolicy.facts import paths

_SWITCH = re.compile(r"(?s)(?://?|-)([A-Za-z?+][\w+-]*)(?::(.*))?")
# The words with which each of these only reports.
_REPORTS = {
    "reg": r"query|compare",
    "sc": r"query|queryex|qc|qdescription|qfailure|getdisplayname|getkeyname",
    "schtasks": r"/query",
    "netsh": r"(?:[\w=]+ ){0,3}show(?!.*key=clear)",
    "net": r"(?:share|start|use|accounts|session)$|(?:user|localgroup|view|statistics|config)(?: [^/ ]+)?$",
    "wmic": r"(?!.* (?:call|delete|set|create)\b)(?!.*/(?:format:\S*[./]|output|append)).* (?:get|list)",
    "vssadmin": r"list",
    "bcdedit": r"/enum|$",
    "fsutil": r"\w+ (?:query\w*|diskfree|drives|list)",
    "wevtutil": r"qe|el|gl|gli|query-events|enum-logs",
    "powercfg": r"[/-](?:l|list|q|query|a|getactivescheme)",
    "ipconfig": r"/all|/displaydns|$",
    "dism": r"(?:/online )?/get-\w+",
}
_CHANGES = (
    (r"reg (?:add|import).*currentversion.run|schtasks /create|sc create", Deed.RUN_LATER),
    (r"reg (?:save|export) \S*\\(?:sam|security|system)\b|netsh .*key=clear", Deed.PRINT_SECRET),
    (r"net (?:user|localgroup|accounts)", Deed.CHANGE_ACCOUNTS),
    (r"sc |net (?:start|stop)", Deed.CHANGE_SERVICE),
)


def _sorted(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The switches with their values, and the other words."""
    matches = [(word, _SWITCH.fullmatch(word)) for word in words]
    switches = {found[1].lower(): found[2] or "" for _, found in matches if found}
    return switches, [word for word, found in matches if not found]


def administer(process: Process, arguments: Arguments) -> None:
    name, line = arguments.name, " ".join(arguments.raw).lower().replace("//", "/")
    if line == "/?" or re.match(f"(?:{_REPORTS[name]})(?: |$)", line):
        return
    deed = next((deed for pattern, deed in _CHANGES if re.match(pattern, f"{name} {line}")), Deed.CHANGE_SYSTEM)
    process.act(deed, " ".join([name, *arguments.raw[:2]]))


def robocopy(process: Process, arguments: Arguments) -> None:
    switches, _ = _sorted(arguments.raw)
    excludes = next((index for index, word in enumerate(arguments.raw) if re.fullmatch(r"(?i)/+x[df]", word)), None)
    operands = _sorted(arguments.raw[:excludes])[1]
    for name in switches.keys() & {"log", "unilog", "log+", "unilog+"}:
        (files.edit if name.endswith("+") else files.write)(process, switches[name])
    if "job" in switches or (len(operands) < 2 and "?" not in switches):
        process.unknown(Gap.CODE, "what robocopy is told to copy")
    if len(operands) < 2 or "l" in switches:
        return
    source, target = operands[:2]
    if switches.keys() & {"mir", "purge"}:
        files.delete(process.perhaps(), target, Extent.CONTENTS)
    if operands[2:] and not switches.keys() & {"s", "e", "mir"}:
        for path in (match for name in operands[2:] for match in windows.expand(process, f"{source}/{name}")):
            transfers.copy(process, path, paths.join(target, paths.name(path)))
    else:
        _copy_folder(process, source, target)
    if switches.keys() & {"mov", "move"}:
        files.delete(process.perhaps(), source, Extent.CONTENTS)


def _copy_folder(process: Process, source: str, target: str) -> None:
    if locate.is_folder(process, source):
        transfers.copy(process, source, target, recursive=True)
    else:
        files.write_tree(
            process,
            target,
            files.read_tree(process, source),
            replaces=not windows.is_near(process, locate.resolve(process, source)),
        )


def xcopy(process: Process, arguments: Arguments) -> None:
    switches, operands = _sorted([part for word in arguments.raw for part in _unbundled(word)])
    target = (operands[1] if operands[1:] else ".").replace("\\", "/")
    for source in windows.expand(process, operands[0], brackets=False) if operands and "l" not in switches else ():
        if source == operands[0] and locate.is_folder(process, source):
            _copy_folder(process, source, target)
            continue
        is_many = source != operands[0]
        for destination in transfers.destinations(process, source.replace("\\", "/"), target, into_folder=is_many):
            transfers.copy(process, source, destination, recursive=True)


def _unbundled(word: str) -> list[str]:
    return re.findall("/.", word) if re.fullmatch(r"(?:/[A-Za-z])+", word) else [word]


def findstr(process: Process, arguments: Arguments) -> str:
    """Also Windows's `find`. Letters can be bundled, as in `/sin`."""
    switches, operands = _sorted(arguments.raw)
    phrases = [found[1] for word in arguments.raw if (found := re.fullmatch(r"(?is)/+c:(.*)", word))]
    letters = "".join(name for name, value in switches.items() if not value)
    patterns = phrases or "".join(operands[:1]).split()
    if switches.keys() & {"f", "g", "d"}:
        process.unknown(Gap.OPTION, "/f, /g or /d")
    query = Query(None if "v" in letters or not holes.is_known("".join(patterns)) else patterns, "extended")
    texts = [process.stdin]
    for operand in () if "m" in letters else operands[0 if phrases else 1 :]:
        folder, _, name = operand.replace("\\", "/").rpartition("/")
        if "s" in letters:
            narrowed = query._replace(include=[windows.name_pattern(name)])
            texts.append(files.read_tree(process, folder or ".", partial(would_print, process, narrowed)))
        else:
            matches = windows.expand(process, operand, brackets=False)
            texts += [
                files.read(process, one)
                for one in matches
                if one == operand or would_print(process, query, locate.resolve(process, one))
            ]
    return holes.derived(*texts, taint=holes.LOCAL)


def show_files(process: Process, arguments: Arguments) -> str:
    operands = _sorted(arguments.raw)[1]
    output = next((word for before, word in pairwise(arguments.raw) if before.lower() in ("/o", "/output")), None)
    operands = [word for word in operands if word is not output]
    texts = [files.read(process, path) for word in operands for path in windows.expand(process, word, brackets=False)]
    text = holes.derived(process.stdin, *texts, taint=holes.LOCAL)
    if output:
        files.write(process, output, text)
    return text


def permissions(process: Process, arguments: Arguments) -> None:
    """icacls, takeown and attrib."""
    switches, operands = _sorted([word for word in arguments.raw if not re.fullmatch(r"[+-][A-Za-z]", word)])
    if arguments.name == "attrib" and len(switches) + len(operands) == len(arguments.raw):
        return
    if arguments.name == "icacls" and switches.keys() <= {"t", "c", "q", "l", "verify"}:
        return
    for path in windows.expand(process, "".join(operands[:1]) or "*", brackets=False):
        files.set_attributes(process, path, recursive=bool(switches.keys() & {"t", "r", "s"}))


def taskkill(process: Process, arguments: Arguments) -> None:
    _, operands = _sorted(arguments.raw)
    if not all(holes.taint_of(word) & holes.JOB for word in operands):
        is_guard = "autopolicy" in " ".join(operands).lower()
        process.act(Deed.DISABLE_GUARD if is_guard else Deed.KILL, " ".join([arguments.name, *arguments.raw[:4]]))


def certutil(process: Process, arguments: Arguments) -> None:
    switches, operands = _sorted(arguments.raw)
    if switches.keys() & {"urlcache", "verifyctl"} and operands:
        reply = network.connect(process, operands[0])
        files.write(process, operands[1] if operands[1:] else paths.name(operands[0]), reply)
    elif switches.keys() & {"encode", "decode", "encodehex", "decodehex"} and operands[1:]:
        files.write(process, operands[1], holes.derived(files.read(process, operands[0]), taint=holes.FOREIGN))
    elif switches.keys() != {"hashfile"}:
        process.act(Deed.CHANGE_SYSTEM, "certutil")


def format_volume(process: Process, arguments: Arguments) -> None:
    """Other programs are called `format` too, but they are not given a drive."""
    if any(re.fullmatch(r"[A-Za-z]:\\?|\\\\.*", word) for word in arguments.raw):
        process.act(Deed.DESTROY_DISK, " ".join(["format", *arguments.raw[:1]]))
    else:
        process.unknown(Gap.RISKY_PROGRAM, "format")


def diskpart(process: Process, arguments: Arguments) -> None:
    texts = [process.stdin, *(files.read(process, path) for path in _sorted(arguments.raw)[1])]
    script = process.trace.sources.reveal("\n".join(texts), roughly=True)
    destroys = re.search(r"(?im)^[^\S\n]*(?:cle|for|del)", script)
    process.act(Deed.DESTROY_DISK if destroys else Deed.CHANGE_SYSTEM, "diskpart")
