"""All that is shared by the steps of one call."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from autopolicy.effects.model import Effect
from autopolicy.effects.overlay import Branch, Overlay
from autopolicy.effects.sources import Sources
from autopolicy.effects.work_tree import WorkTree
from autopolicy.facts import paths
from autopolicy.facts.budget import check_clock
from autopolicy.facts.interface import Memory
from autopolicy.facts.loss import Appraiser
from autopolicy.facts.places import Places
from autopolicy.facts.secret_search import SecretSearch
from autopolicy.syntax.errors import MAX_STEPS, LimitError

if TYPE_CHECKING:
    from autopolicy.effects.bash.shell import Function
    from autopolicy.effects.catalog import Catalog

MAX_TEXT_BYTES = 128 << 20
_QUICK_STEPS = 16  # Most calls end within these, and need not look at the clock for each.
_WORD_BYTES = 128  # what a word costs besides its text


class Surroundings(NamedTuple):
    """What stays the same from call to call, until the policy changes."""

    places: Places
    catalog: Catalog
    secret_search: SecretSearch


class Stream:
    """An open file or pipe. Each piece of text is kept with the branch that writes it."""

    __slots__ = ("path", "pieces")

    def __init__(self, text: str = "", path: str | None = None) -> None:
        self.path = path  # None for a pipe
        self.pieces: list[tuple[int, str]] = [(0, text)] if text else []


class Trace:
    __slots__ = (
        "_appraiser",
        "catalog",
        "effects",
        "environment",
        "exported_functions",
        "facts",
        "has_run_project",
        "in_windows_shell",
        "memory",
        "overlay",
        "pipes",
        "places",
        "secret_search",
        "sources",
        "steps",
        "sweeps",
        "text_bytes",
        "work_trees",
    )

    def __init__(self, surroundings: Surroundings, memory: Memory, environment: Mapping[str, str] | None) -> None:
        self.places, self.catalog, self.secret_search = surroundings
        self.facts = self.places.facts
        self.memory = memory
        self.environment = self.facts.environment if environment is None else environment
        self.effects: list[Effect] = []
        self.overlay = Overlay(self.facts)
        self.sources = Sources()
        self.steps = self.text_bytes = 0
        self.has_run_project = False
        self.in_windows_shell = False  # below PowerShell or cmd, paths are read as Windows reads them
        self.pipes: dict[str, Stream] = {}  # process substitutions and FIFOs, by path
        self.sweeps: dict[str, set[str]] = {}  # a folder matched by `*`, to its entries that are not yet deleted
        self.work_trees: dict[str, WorkTree] = {}  # by their top folder
        self.exported_functions: dict[str, Function] = {}  # by bash, for the shells that it starts
        self._appraiser: Appraiser | None = None

    @property
    def appraiser(self) -> Appraiser:
        if self._appraiser is None:
            self._appraiser = Appraiser(self.places, self.memory)
        return self._appraiser

    def count_step(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise LimitError(f"it takes more than {MAX_STEPS:,} steps")
        if self.steps > _QUICK_STEPS:
            check_clock()

    def count_text(self, texts: Sequence[str]) -> None:
        """For text that the call computes. Each value is bounded, but a call can make any number of them."""
        self.text_bytes += sum(map(len, texts)) + _WORD_BYTES * len(texts)
        if self.text_bytes > MAX_TEXT_BYTES:
            raise LimitError(f"it expands to more than {MAX_TEXT_BYTES >> 20} MiB of text")
        check_clock()

    def may_have_gained(self, path: str, *, exists: bool = True) -> bool:
        """Whether an earlier step, such as `git stash pop`, may have put uncommitted content at or below `path`."""
        trees = (tree for top, tree in self.work_trees.items() if paths.is_within(path, top))
        return any(tree.may_have_gained(path, exists=exists) for tree in trees)

    def text_of(self, stream: Stream, branch: Branch) -> str:
        """What a reader on `branch` gets. A piece that may not have been written counts as some of its lines."""
        if len(stream.pieces) == 1 and stream.pieces[0][0] in branch:
            return stream.pieces[0][1]
        texts = [text if tag in branch else self.sources.some_lines_of(text) for tag, text in stream.pieces]
        self.count_text(texts)
        return "".join(texts)
