"""Following a whole script, and the modules that it imports."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from autopolicy.effects import launch
from autopolicy.effects.code import functions, other, screening, statements
from autopolicy.effects.code.machine import MAX_STEPS, Language, Machine, OutOfSteps
from autopolicy.effects.code.values import Table, Value
from autopolicy.effects.model import Gap
from autopolicy.effects.process import Process


def follow(process: Process, language: Language, code: str, arguments: Sequence[str]) -> None:
    process.lenient = process.lenient or _is_build_output(process)
    machine, effects = Machine(process, language, arguments), process.trace.effects
    first_effect = len(effects)
    try:
        _run_module(machine, machine.main, language.parse(process, code), "__main__")
        for work in machine.at_exit[:]:
            machine.perhaps(work)
        machine.flush(more=False)
        functions.run_the_rest(machine)
        statements.run_skipped(machine)
    except (OutOfSteps, RecursionError):
        machine.flush(more=False)
        machine.steps = MAX_STEPS * 4  # so that a call cannot run out of time again and again
        give_up(process, code, "code as long or as deeply nested as this")
    process.trace.steps += machine.steps >> 2
    effects[first_effect:] = dict.fromkeys(effects[first_effect:])


def _is_build_output(process: Process) -> bool:
    """What a compiler made of the project is as much its own code as what is committed."""
    trace, script = process.trace, process.origin.script
    if script is None or not trace.places.in_workspace(script) or not trace.appraiser.is_disposable(script):
        return False
    identity = trace.facts.identity(script)
    is_untouched = [node.source for node in trace.overlay.nodes(script, process.view)] == [script]
    is_fresh = identity is None or trace.overlay.is_planted(script) or trace.memory.has_seen(script, identity)
    return is_untouched and not is_fresh


def give_up(process: Process, code: str, detail: str) -> None:
    process.unknown(Gap.CODE, detail)
    other.judge_literals(process, code)


def _run_module(machine: Machine, frame: Table, body: list[ast.stmt], name: str) -> None:
    machine.frame = frame
    for variable, value in {"__name__": name, **machine.language.variables(machine)}.items():
        frame.put(variable, value, (0,))
    statements.run(machine, body)


def import_fresh(machine: Machine, candidates: Iterable[str], name: str) -> Table | None:
    """Run the first of these files that the agent has just written. Any other is the project's own code."""
    process = machine.process()
    path = screening.first_fresh(process, candidates)
    if path is None:
        return None
    if isinstance(known := machine.modules.get(path), Table):
        return known
    frame = machine.modules[path] = Table("frame")
    for code, script in launch.script_versions(process, path):
        with machine.restoring():
            machine.script = script
            # A fresh module is not vetted, whatever imports it.
            process.origin = machine.origin = machine.origin._replace(script=script)
            _run_module(machine, frame, machine.language.parse(process, code), name)
    return frame


def arguments_of(machine: Machine, *leading: Value) -> Value:
    return machine.new_items([*leading, *machine.arguments])
