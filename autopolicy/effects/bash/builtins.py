"""The builtins that change the shell itself. Those that act like programs are in the catalog."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from autopolicy.effects import files, holes, launch, locate
from autopolicy.effects.bash import commands, conditions, folders, interpreter, variables
from autopolicy.effects.bash.shell import UNKNOWN_ARGUMENTS, Shell
from autopolicy.effects.catalog import dispatch
from autopolicy.effects.control import merge
from autopolicy.effects.model import Deed, Gap
from autopolicy.effects.process import Status
from autopolicy.facts.places import Zone
from autopolicy.lazy_pattern import lazy_pattern

_SET_LETTERS = {"e": "errexit", "u": "nounset", "f": "noglob", "a": "allexport"}
# Start-up files of the user's own, which set up a tool chain. Writing to them is reviewed.
_START_UP_FILE = lazy_pattern(
    r"/(?:\.(?:bash|zsh)rc|\.(?:bash_|z)?profile|\.zshenv|etc/profile|etc/os-release|nvm\.sh|asdf\.sh|\.cargo/env"
    r"|sdkman-init\.sh|profile\.d/[\w.-]+|activate|setup\.(?:ba|z)?sh|setvars\.sh)$"
)


def _source(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    operands = [word for word in argv[1:] if word != "--"]
    shell.status = Status.EITHER
    if not operands:
        return [shell]
    trace, path = shell.trace, locate.resolve(shell, operands[0])
    is_ours = trace.places.zone(path) in (Zone.WORKSPACE, Zone.TEMP) or trace.overlay.is_planted(path)
    if not is_ours and holes.is_plain(path) and _START_UP_FILE.search(path):
        return [shell]
    if trace.places.is_secret(path) and not trace.overlay.is_planted(path):
        files.read(shell, path)
        shell.setup = shell.setup._replace(sourced_secrets=True)
        return [shell]
    versions = launch.script_versions(shell, operands[0])
    ends = [] if len(versions) == 1 and None not in locate.kinds(shell, path) else [shell]
    for code, script in versions:
        inner = shell.fork() if ends else shell.copy()
        inner.origin = shell.origin._replace(script=script)
        inner.lenient = shell.lenient or (path.endswith("/activate") and not trace.overlay.is_planted(path))
        if operands[1:]:
            inner.setup = inner.setup._replace(arguments=tuple(operands[1:]))
        for end in interpreter.run_in_place(inner, code):
            end.origin, end.lenient = shell.origin, shell.lenient
            end.jump = None if end.jump and end.jump[0] == "return" else end.jump
            if operands[1:]:
                end.setup = end.setup._replace(arguments=shell.setup.arguments)
            ends.append(end)
    return merge(ends)


def _eval(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    return interpreter.run_in_place(shell, " ".join(argv[2:] if argv[1:2] == ["--"] else argv[1:]))


def _exec(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    command = dispatch.read_as(shell, "exec", argv[1:]).operands
    if command:
        launch.spawn(shell, command)
        shell.jump, shell.status = ("exit", 1), Status.EITHER
    return [shell]


def _command(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    arguments = dispatch.read_as(shell, "command", argv[1:])
    if arguments.has("-v", "-V"):
        return commands.run_program(shell, ["which", *arguments.operands])
    return commands.run_program(shell, arguments.operands) if arguments.operands else [shell]


def _jump(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    kind, number = argv[0], argv[1] if len(argv) > 1 else ""
    if kind in ("exit", "return", "logout"):
        shell.status = {"0": Status.SUCCEEDS, "1": Status.FAILS}.get(number, Status.EITHER)
        if kind == "return" and not shell.setup.calls:  # Outside a function it may be an error, and the script goes on.
            left = shell.fork()
            left.jump = ("return", 1)
            return [left, shell]
        shell.jump = ("return" if kind == "return" else "exit", 1)
        return [shell]
    left = shell.fork()
    left.jump = (kind, int(number) if number.isdecimal() and len(number) < 4 and int(number) else 1)
    return [left] if shell.setup.loops else [shell]


def _set(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    if len(argv) == 1:
        variables.dump_variables(shell, "set")
    pending = list(argv[1:])
    while pending:
        word = pending.pop(0)
        if word in ("--", "-") or not word.startswith(("-", "+")):
            arguments = pending if word in ("--", "-") else [word, *pending]
            shell.setup = shell.setup._replace(arguments=tuple(arguments))
            break
        for letter in word[1:]:
            option = pending.pop(0) if letter == "o" and pending else _SET_LETTERS.get(letter)
            if option:
                shell.set_option(option, word[0] == "-")
    return [shell]


def _shopt(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    flags = "".join(word for word in argv[1:] if word.startswith("-"))
    if "s" in flags or "u" in flags:
        for option in argv[1:]:
            shell.set_option(option, "s" in flags)
    shell.status = Status.EITHER
    return [shell]


def _shift(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    count, arguments = argv[1] if len(argv) > 1 else "1", shell.setup.arguments
    if not count.isdecimal() or len(count) > 4 or arguments == UNKNOWN_ARGUMENTS:
        shell.setup = shell.setup._replace(arguments=UNKNOWN_ARGUMENTS if arguments else ())
    elif int(count) <= len(arguments):
        shell.setup = shell.setup._replace(arguments=arguments[int(count) :])
    shell.status = Status.EITHER
    return [shell]


def _trap(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    operands = [word for word in argv[1:] if word not in ("--", "-p", "-l")]
    code, *signals = operands if len(operands) > 1 else ["-", *operands]
    traps = dict(shell.setup.traps)
    for signal in signals:
        key = "EXIT" if signal == "0" else signal.upper().removeprefix("SIG")
        interpreter.run_trap_early(shell, traps.pop(key, ""))
        if code not in ("-", ""):
            traps[key] = code
    shell.setup = shell.setup._replace(traps=traps)
    return [shell]


def _alias(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    for name, equals, text in (word.partition("=") for word in argv[1:]):
        if equals:
            interpreter.run_trap_early(shell.unreachable(), text)  # It may outlive the call in a persistent shell.
            shell.setup = shell.setup._replace(aliases={**shell.setup.aliases, name: text})
    return [shell]


def _hash(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    if any(word.startswith("-") and "p" in word for word in argv[1:]):
        shell.act(Deed.INJECT_CODE, "hash -p")
        if len(argv) > 3 and argv[1] == "-p":
            import shlex

            aliases = dict.fromkeys(argv[3:], shlex.quote(argv[2]))
            shell.setup = shell.setup._replace(aliases={**shell.setup.aliases, **aliases})
    shell.status = Status.EITHER
    return [shell]


def _changes_commands(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    shell.unknown(Gap.CODE, f"what `{argv[0]}` makes later commands do")
    return [shell]


def _false(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    shell.status = Status.FAILS
    return [shell]


def _harmless(shell: Shell, argv: Sequence[str]) -> list[Shell]:
    if argv[0] == "jobs" and "-x" in argv:
        return commands.run_program(shell, argv[argv.index("-x") + 1 :] or [":"])
    shell.status = Status.EITHER
    shell.print(holes.hole(holes.JOB | holes.PLAIN) if argv[0] == "jobs" else holes.UNKNOWN)
    return [shell]


BUILTINS: dict[str, Callable[[Shell, Sequence[str]], list[Shell]]] = {
    **dict.fromkeys((":", "true"), lambda shell, argv: [shell]),
    **dict.fromkeys(("[", "test"), lambda shell, argv: conditions.run_test(shell, argv)),
    **dict.fromkeys((".", "source"), _source),
    **dict.fromkeys(("break", "continue", "exit", "logout", "return"), _jump),
    **dict.fromkeys(("builtin", "command"), _command),
    **dict.fromkeys(("enable", "fc", "bind", "complete"), _changes_commands),
    **dict.fromkeys(("mapfile", "read", "readarray"), lambda shell, argv: variables.read(shell, argv)),
    **dict.fromkeys(
        ("declare", "export", "local", "readonly", "typeset"),
        lambda shell, argv: variables.declare_expanded(shell, argv),
    ),
    **dict.fromkeys("bg caller dirs disown fg help jobs times ulimit umask unalias wait".split(), _harmless),
    "alias": _alias,
    "cd": folders.cd,
    "eval": _eval,
    "exec": _exec,
    "false": _false,
    "getopts": lambda shell, argv: variables.getopts(shell, argv),
    "hash": _hash,
    "let": lambda shell, argv: variables.let(shell, argv),
    "popd": folders.popd,
    "printf": lambda shell, argv: variables.printf(shell, argv),
    "pushd": folders.pushd,
    "pwd": folders.pwd,
    "set": _set,
    "shift": _shift,
    "shopt": _shopt,
    "trap": _trap,
    "unset": lambda shell, argv: variables.unset(shell, argv),
}
