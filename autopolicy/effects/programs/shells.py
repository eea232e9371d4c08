"""bash, sh and their kin, started as programs."""

from __future__ import annotations

from autopolicy.effects import launch
from autopolicy.effects.catalog.arguments import Arguments
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process

_OTHER_SYNTAX = ("fish", "csh", "tcsh", "nu", "xonsh", "elvish")
_INHERITED_OPTIONS = ("-e", "-u", "-f", "-a")


def run_shell(process: Process, arguments: Arguments) -> str:
    operands = arguments.operands[1:] if arguments.operands[:1] == ["-"] else arguments.operands
    if arguments.has("-n") and not arguments.has("+n", "+o", "-i"):
        return ""
    if arguments.name in _OTHER_SYNTAX:  # Read as bash, it still shows the plain dangers.
        process.unknown(Gap.CODE, f"{arguments.name} code")
    if arguments.has("-c", "--command"):
        if operands:
            options = [name for name in _INHERITED_OPTIONS if arguments.has(name) and not arguments.has("+" + name[1])]
            options += [f"-s {name}" for name in arguments.values("-O")]
            setup = "".join(f"{'shopt' if ' ' in option else 'set'} {option}; " for option in options)
            if operands[1:]:
                setup += "BASH_ARGV0=$1; shift; "
            launch.run_code(process, "bash", setup + operands[0], operands[1:])
    elif operands and not arguments.has("-s"):
        launch.run_script(process, operands[0], operands[1:], "bash")
    else:
        launch.run_code(process, "bash", process.stdin, operands)
    return ""
