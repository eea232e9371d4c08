"""One call as rules see it, and which of its programs answers for an effect."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from autopolicy.call import ToolCall
from autopolicy.effects.model import Change, Effect, Gap, Origin, Run, Unknown, Write

if TYPE_CHECKING:
    from autopolicy.facts.places import Places

# Anything at all may hide behind these, a hard deny too. Only a rule for the whole script vouches for them.
OPEN_ENDED = (Gap.SYNTAX, Gap.COMPUTED_PROGRAM, Gap.DELETE_TARGET, Gap.WRITE_TARGET)


class Scene:
    __slots__ = ("_runs", "_written", "call", "effects", "places")

    def __init__(self, call: ToolCall, effects: Sequence[Effect], places: Places) -> None:
        self.call = call
        self.effects = effects
        self.places = places
        self._runs: dict[int, Run] | None = None
        self._written: set[str] | None = None

    def responsible(self, effect: Effect) -> Iterator[Run]:
        """The program that has the effect, then each one that was asked to run a file which holds it."""
        origin = effect.origin
        run = self._run_of(origin)
        is_open_ended = isinstance(effect, Unknown) and effect.gap in OPEN_ENDED
        if run and run.origin.script == origin.script and not is_open_ended:
            yield run
        while (script := origin.script) and not self._is_written(script) and (run := self.runner(origin)):
            # `cd elsewhere && make deploy` is not the task that the rule's author knew.
            if script in run.argv or self.places.in_workspace(script):
                yield run
            # A script that is started by name hands itself to the interpreter on its first line.
            yield from (above for above in self._lineage(run.origin) if above.path == script)
            origin = run.origin

    def runner(self, origin: Origin) -> Run | None:
        """The program that runs the file `origin.script`."""
        return next((run for run in self._lineage(origin) if run.origin.script != origin.script), None)

    def _lineage(self, origin: Origin | None) -> Iterator[Run]:
        while origin is not None:
            if run := self._run_of(origin):
                yield run
            origin = origin.parent

    def _run_of(self, origin: Origin) -> Run | None:
        if self._runs is None:
            self._runs = {id(effect.origin.argv): effect for effect in self.effects if isinstance(effect, Run)}
        # One start of a program keeps one `argv` object, while equal words may be `git` here and `./git` there.
        return self._runs.get(id(origin.argv))

    def _is_written(self, script: str) -> bool:
        if self._written is None:
            self._written = {
                self.places.key(effect.path)
                for effect in self.effects
                if isinstance(effect, Write) and effect.change is not Change.ATTRIBUTES
            }
        return self.places.key(script) in self._written
