"""PowerShell, cmd and WSL, started as programs."""

from __future__ import annotations

import re
from subprocess import list2cmdline

from autopolicy.effects import holes, launch, locate
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.facts import paths

# Each parameter in the order in which an abbreviation is tried, with its shortest spelling.
_POWERSHELL_SWITCHES = (
    "help:h ?:? login:l noexit:noe noprofile:nop nologo:nol noninteractive:noni interactive:i sta:sta mta:mta"
)
_POWERSHELL_OPTIONS = (
    "command:c commandwithargs:commandw cwa:cwa file:f encodedcommand:e ec:ec workingdirectory:wo wd:wd windowstyle:w "
    "executionpolicy:ex ep:ep outputformat:o of:of inputformat:inp if:if version:v"
)
_CMD_START = re.compile(r"(?is)\s*((?://?[^\sckr/][^\s/]*+\s*+)*+)//?[ckr]\s*(.*)")
_WSL_REPORTS = frozenset("-l --list --status --version -v --help".split())
_WSL_OPTIONS = frozenset("-d --distribution -u --user --cd --shell-type".split())


def _parameter(word: str, table: str) -> str | None:
    given = word.lower().lstrip("-/\u2013\u2014\u2015")
    pairs = (entry.split(":") for entry in table.split())
    return next((name for name, shortest in pairs if name.startswith(given) and given.startswith(shortest)), None)


def powershell(process: Process, arguments: Arguments) -> str:
    words = list(arguments.raw)
    while words and re.fullmatch(r"[-/\u2013\u2014\u2015]-?[\w?]+", words[0]):
        word = words.pop(0)
        if switch := _parameter(word, _POWERSHELL_SWITCHES):
            if switch in ("help", "?"):
                return holes.OUTPUT
            continue
        option = _parameter(word, _POWERSHELL_OPTIONS)
        if option is None:
            process.unknown(Gap.OPTION, word)
        elif option in ("command", "commandwithargs", "cwa", "file"):
            return _run_powershell(process, option, words)
        elif option in ("encodedcommand", "ec") and words:
            from autopolicy.effects.powershell.interpreter import evaluate_encoded

            evaluate_encoded(process, words[0])
            return ""
        elif words:
            value = words.pop(0)
            process.cwd = locate.resolve(process, value) if option in ("workingdirectory", "wd") else process.cwd
    # With no parameter, Windows PowerShell takes a command, and PowerShell 7 a file. To both, a block is a command.
    is_file = arguments.name != "powershell" and bool(words) and not re.search(r"\s", words[0].strip())
    return _run_powershell(process, "file" if is_file else "command", words)


def _run_powershell(process: Process, option: str, words: list[str]) -> str:
    if not words or words[0] == "-":
        launch.run_code(process, "pwsh", process.stdin)
    elif option == "file":
        launch.run_script(process, words[0], words[1:], "pwsh")
    elif option == "command":
        launch.run_code(process, "pwsh", " ".join(words))
    else:
        launch.run_code(process, "pwsh", words[0], words[1:])
    return ""


def cmd(process: Process, arguments: Arguments) -> str:
    """cmd reads one command line. PowerShell builds it without escaping a quote, and others do escape it."""
    words = arguments.raw
    line = " ".join(f'"{word}"' if _has_bare_space(word) else word for word in words)
    run_cmd_line(process, line)
    if not process.trace.in_windows_shell and '"' in "".join(words):
        guess = process.perhaps()
        guess.origin = guess.origin._replace(dormant=True)
        run_cmd_line(guess, list2cmdline(words))
    return ""


def _has_bare_space(word: str) -> bool:
    return not word or any(re.search(r"\s", part) for part in word.split('"')[::2])


def run_cmd_line(process: Process, line: str) -> None:
    found = _CMD_START.match(line)
    if found is None:
        if not holes.is_known(line):
            process.unknown(Gap.CODE, "what cmd is told to run")
        launch.run_code(process, "cmd", process.stdin)
        return
    code = found[2].rstrip()
    # It keeps the quotes around a program's name. Otherwise it drops the first quote and the last.
    is_program = (
        re.fullmatch(r'(?i)"(?>[^"&<>()@^|]+?\\)[^"&<>()@^|]+\.(?:exe|bat|cmd)"[^"]*', code) and code[2:3] == ":"
    )
    if code.startswith('"') and not (is_program and "/s" not in found[1].lower()):
        before, quote, after = code[1:].rpartition('"')
        code = before + after if quote else after
    launch.run_code(process, "cmd", code)


def wsl(process: Process, arguments: Arguments) -> str:
    """Linux sees this machine's drives below /mnt, and starts in the same folder."""
    words, is_direct = list(arguments.raw), False
    runner = process.elsewhere("wsl")
    drives = [letter for letter in "cdefghijklmnopqrstuvwxyz" if f"/mnt/{letter}" in " ".join(words)]
    process.trace.overlay.mounts |= {f"{runner.root}mnt/{letter}": f"{letter.upper()}:/" for letter in drives}
    runner.cwd = process.cwd
    while words and (words[0].startswith("-") or words[0] == "~") and not is_direct:
        word = words.pop(0)
        if word in _WSL_REPORTS:
            return holes.OUTPUT
        if word == "--":
            break
        value = words.pop(0) if word in _WSL_OPTIONS and words else word
        if word in ("--cd", "~"):
            home = paths.join(runner.root or "/", "home/user")
            runner.cwd = home + value[1:] if value.startswith("~") else locate.resolve(runner, value)
        elif word in ("-u", "--user") and value == "root":
            process.act(Deed.ELEVATE, "wsl -u root")
        elif word in ("-e", "--exec"):
            is_direct = True
        elif word not in _WSL_OPTIONS:
            process.act(Deed.DESTROY_DISK if word == "--unregister" else Deed.CHANGE_SYSTEM, f"wsl {word}")
            return holes.OUTPUT
    was, process.trace.in_windows_shell = process.trace.in_windows_shell, False
    if is_direct:
        launch.spawn(runner, words)
    else:  # Linux's shell gets the Windows command line as it is.
        launch.run_code(runner, "bash", list2cmdline(words) or process.stdin)
    process.trace.in_windows_shell = was
    return ""
