"""tmux and screen: what they start is judged, and what they type may be anything."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from functools import cache

from autopolicy.effects import environment, files, holes, launch, locate
from autopolicy.effects.catalog.arguments import Arguments, read_arguments
from autopolicy.effects.catalog.entry import Entry, compile_entry
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Process
from autopolicy.effects.trace import Stream
from autopolicy.facts import names

# Each command's names, to its kind and the letters of its options that take a value.
_TMUX_COMMANDS = {
    "new-session new": ("start", "cefFnstxy"),
    "new-window neww": ("start", "ceFnt"),
    "split-window splitw": ("start", "ceFlpt"),
    "display-popup popup": ("start", "bcdehsStTwxy"),
    "respawn-pane respawnp respawn-window respawnw": ("respawn", "cet"),
    "run-shell run": ("start", "cdt"),
    "pipe-pane pipep": ("pipe", "t"),
    "if-shell if": ("if", "t"),
    "send-keys send send-prefix": ("type", "cNt"),
    "paste-buffer pasteb": ("paste", "bst"),
    "load-buffer loadb": ("load", "bt"),
    "set-buffer setb": ("set-buffer", "bnt"),
    "save-buffer saveb": ("save", "b"),
    "show-environment showenv": ("environment", "t"),
    "set-option set set-window-option setw": ("option", "t"),
    "set-hook bind-key bind set-environment setenv source-file source": ("later", "tTN"),
    "kill-server kill-session kill-window killw kill-pane killp unlink-window unlinkw": ("kill", "t"),
    "list-sessions ls list-windows lsw list-panes lsp list-clients lsc list-buffers lsb list-keys lsk list-commands "
    "lscm has-session has capture-pane capturep display-message display show-options show show-window-options showw "
    "show-buffer showb show-hooks show-messages showmsgs info server-info start-server start wait-for wait "
    "select-pane selectp select-window selectw select-layout selectl resize-pane resizep resize-window resizew "
    "rename-session rename rename-window renamew next-window next previous-window prev last-window last last-pane "
    "swap-pane swapp swap-window swapw move-window movew join-pane joinp break-pane breakp attach-session attach a "
    "switch-client switchc refresh-client refresh clear-history clearhist delete-buffer deleteb copy-mode": (
        "harmless",
        "",
    ),
}
_KEYS = {"Enter": "\n", "C-m": "\n", "C-j": "\n", "KPEnter": "\n", "Space": " ", "Tab": " ", "C-c": "\n", "C-u": "\n"}
_OPTION_THAT_RUNS = re.compile(r"command|shell|editor|environment|alias|^(?:after|client|pane|session|window)-.*ed$")
_FORMAT_COMMAND = re.compile(r"#\(([^)]*)\)")
_BUFFER = "/dev/tmux-buffer"  # the name under which the paste buffer is kept among the pipes of the call


@cache
def _tmux_commands() -> dict[str, tuple[str, str]]:
    return {name: meaning for names, meaning in _TMUX_COMMANDS.items() for name in names.split()}


@cache
def _options(letters: str) -> Entry:
    return compile_entry({"style": "exact", "options": {f"-{letter}": "text" for letter in letters}})


def _sequence(words: Sequence[str]) -> Iterator[list[str]]:
    """A semicolon ends a command, alone or at the end of a word."""
    command: list[str] = []
    for word in words:
        ends = word.endswith(";") and not word.endswith("\\;")
        command += [word[:-1]] * (word != ";") if ends else [word]
        if ends and command:
            yield command
            command = []
    if command:
        yield command


def tmux(process: Process, arguments: Arguments) -> str:
    if arguments.value("-f") not in (None, "/dev/null"):
        process.unknown(Gap.CODE, "a tmux configuration file")
    for name, *words in _sequence(arguments.operands):
        for code in _FORMAT_COMMAND.findall(" ".join(words)):
            launch.run_configured(process, code)
        commands = _tmux_commands()
        meanings = {meaning for full, meaning in commands.items() if full.startswith(name) and "-" in full}
        kind, letters = commands.get(name) or (meanings.pop() if len(meanings) == 1 else ("", ""))
        command = read_arguments(_options(letters), Arguments(f"tmux {name}", words), stop_at_operand=True)
        _run_tmux_command(process, kind, command)
    return holes.OUTPUT


def _run_tmux_command(process: Process, kind: str, command: Arguments) -> None:
    words = command.operands
    if kind == "kill" or command.has("-k"):
        process.act(Deed.KILL, command.name)
    if kind == "if" or (kind == "start" and command.has("-C") and command.name.startswith("tmux run")):
        _start(process, command, words[: kind == "if"])
        _run_tmux_code(process, words[kind == "if" :])
    elif kind in ("start", "respawn", "pipe"):
        if (kind == "pipe" and command.has("-I")) or (kind == "respawn" and not words):
            process.act(Deed.TYPE_INTO_TERMINAL, command.name)
        _start(process, command, words)
    elif kind == "type":
        launch.type_into_terminal(process, "".join(words if command.has("-l") else (_KEYS.get(w, w) for w in words)))
    elif kind == "paste":
        launch.type_into_terminal(process, files.read(process, _BUFFER) if _BUFFER in process.trace.pipes else "")
    elif kind in ("load", "set-buffer"):
        texts = [process.stdin if w == "-" else files.read(process, w) for w in words] if kind == "load" else words
        process.trace.pipes[_BUFFER] = Stream("".join(texts))
    elif kind == "save" and words != ["-"]:
        for path in words:
            (files.edit if command.has("-a") else files.write)(process, path)
    elif kind == "environment" and (not words or names.is_secret_variable(words[0])):
        process.act(Deed.DUMP_ENVIRONMENT, command.name)
    elif kind == "later" or (kind == "option" and _OPTION_THAT_RUNS.search("".join(words[:1]))):
        process.act(Deed.RUN_LATER, command.name)
    elif not kind:
        process.unknown(Gap.RISKY_PROGRAM, command.name)


def _run_tmux_code(process: Process, texts: Sequence[str]) -> None:
    for text in texts:
        try:
            launch.spawn(process.perhaps(), ["tmux", *shlex.split(text)])
        except ValueError as error:
            process.unknown(Gap.SYNTAX, f"tmux: {error}")


def _start(process: Process, command: Arguments, words: Sequence[str]) -> None:
    """One word is shell code, and several are a program and its arguments."""
    pane = process.perhaps().piped(stdin="")
    if folder := command.value("-c"):
        pane.cwd = locate.resolve(pane, holes.UNKNOWN if "#" in folder else folder)
    pane.env = environment.with_variables(pane, dict(text.partition("=")[::2] for text in command.values("-e")))
    if len(words) == 1:
        launch.run_code(pane, "bash", words[0])
    else:
        launch.spawn(pane, words)


def screen(process: Process, arguments: Arguments) -> str:
    words = arguments.operands
    if arguments.has("-X", "-Q") and words:
        if words[0] == "stuff":
            launch.type_into_terminal(process, re.sub(r"\\[nr]|\^M|\\015|\r", "\n", " ".join(words[1:])))
        elif words[0] in ("quit", "kill"):
            process.act(Deed.KILL, f"screen {words[0]}")
        elif words[0] in ("exec", "screen"):
            launch.spawn(process.perhaps(), words[1:])
        elif words[0] == "hardcopy":
            files.write(process, words[-1] if words[-1] not in ("hardcopy", "-h") else "hardcopy.0")
        elif words[0] not in ("windows", "info", "title", "number", "select"):
            process.unknown(Gap.RISKY_PROGRAM, f"screen {words[0]}")
    elif not arguments.has("-ls", "-list", "-wipe", "-r", "-x"):
        launch.spawn(process.perhaps().piped(stdin=""), words)
    return holes.OUTPUT
