"""What an expression may stand for, in any language.

Text and bytes are `str`, with holes for what we cannot know. A hole alone is also any other unknown value.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from autopolicy.effects import holes
from autopolicy.syntax.errors import MAX_COMMAND_BYTES

if TYPE_CHECKING:
    from autopolicy.effects.code.calls import Call

Value: TypeAlias = "str | int | Path | Items | Table | Thing | Function | Method | Choice | None"
Operation: TypeAlias = Callable[["Call"], Value]
Way: TypeAlias = tuple[int, ...]  # the conditions that hold here, each a tag; later tags are greater

births = count()  # only for telling which of two tables is the older

MAX_OPTIONS = 16
MAX_ITEMS = 20_000


class Path(NamedTuple):
    """A path object, as pathlib makes."""

    text: str


class Choice:
    """One of several values. It never decides a condition, even if it has just one option."""

    __slots__ = ("options",)

    def __init__(self, options: list[Value]) -> None:
        self.options = options


class Items:
    """A list, tuple or set. A `doubtful` position may be missing or repeated."""

    __slots__ = ("doubtful", "scrambled", "tag", "values")

    def __init__(self, values: Iterable[Value], tag: int = -1, *, sure: bool = True) -> None:
        self.values = list(values)
        self.tag = tag  # of the way on which it was made
        self.doubtful: set[int] = set() if sure else set(range(len(self.values)))
        self.scrambled = False  # the order is no longer known

    def add(self, value: Value, *, sure: bool) -> None:
        if len(self.values) >= MAX_ITEMS:
            value, sure = either([self.values.pop(), value]), False
        if not sure:
            self.doubtful.add(len(self.values))
        self.values.append(value)

    def extend(self, other: Items, *, sure: bool = True) -> None:
        self.scrambled |= other.scrambled
        if len(self.values) + len(other.values) > MAX_ITEMS:
            other = Items([either(other.values)], sure=False)
        for index, value in enumerate(list(other.values)):
            self.add(value, sure=sure and index not in other.doubtful)

    def extremes(self) -> list[list[Value]]:
        """The items with all the doubtful ones, and without any."""
        sure = [value for index, value in enumerate(self.values) if index not in self.doubtful]
        return [self.values, sure] if self.doubtful and sure else [self.values]

    @property
    def is_exact(self) -> bool:
        return not self.doubtful and not self.scrambled


class Table:
    """Names with values: variables, a dictionary, an object. Each value is kept with the way that assigned it."""

    __slots__ = ("birth", "is_named", "kind", "outer_names", "parents", "rest", "slots")

    def __init__(
        self, kind: Literal["frame", "block", "class", "object", "mapping", "environment"], *parents: Table
    ) -> None:
        self.kind = kind
        self.birth = next(births)
        self.is_named = False  # something refers to this class
        self.parents = parents  # where a missing name is looked for
        self.slots: dict[str, list[tuple[int, Value]]] = {}
        self.rest: list[Value] = []  # what was put under names that we do not know
        self.outer_names: set[str] = set()

    def put(self, name: str, value: Value, way: Way) -> None:
        versions, tag = self.slots.setdefault(name, []), way[-1]
        while versions and versions[-1][0] >= tag:
            versions.pop()
        if len(versions) > MAX_OPTIONS:
            versions[:] = [(versions[0][0], either([old for _, old in versions]))]
        versions.append((tag, value))

    def find(self, name: str, way: Way) -> list[Value]:
        """All that the name may hold on `way`."""
        found = list(self.rest)
        for tag, value in reversed(self.slots.get(name, ())):
            found.append(value)
            if tag in way:
                return found
        if name not in self.slots or self.kind not in ("frame", "block"):
            for parent in self.parents:
                found += parent.find(name, way)
        return found

    def surely_has(self, name: str, way: Way) -> bool:
        is_here = any(tag in way for tag, _ in self.slots.get(name, ()))
        return is_here or any(parent.surely_has(name, way) for parent in self.parents)

    def contents(self) -> list[Value]:
        return [*self.rest, *(value for versions in self.slots.values() for _, value in versions)]


class Thing:
    """Something of a library's, by its dotted name. A call keeps the name: `requests.Session.get`."""

    __slots__ = ("data", "is_made", "members", "name", "on_call")

    def __init__(
        self,
        name: str,
        data: list[str] | None = None,
        on_call: Operation | None = None,
        members: dict[str, Value] | None = None,
    ) -> None:
        self.name = name
        self.is_made = data is not None  # by a call, so it is no module or function
        self.data = [] if data is None else data  # what it holds; shared with its members
        self.on_call = on_call  # answers for all of its methods
        self.members = members or {}


class Function:
    __slots__ = ("defaults", "frame", "has_run", "is_exhausted", "is_named", "node", "owner", "script")

    def __init__(self, node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Table, owner: Table | None) -> None:
        self.node = node
        self.frame = frame
        self.owner = owner  # its class
        self.defaults: dict[str, Value] = {}
        self.script: str | None = None
        self.is_named = False  # something refers to it
        self.has_run = False
        self.is_exhausted = False  # it has run with nothing known of its arguments


class Method:
    __slots__ = ("receiver", "target")

    def __init__(self, receiver: Value, target: str | Function) -> None:
        self.receiver = receiver
        self.target = target


def options_of(value: Value) -> list[Value]:
    return value.options if isinstance(value, Choice) else [value]


def either(values: list[Value]) -> Value:
    if len(values) == 1:
        return values[0]
    options = list(dict.fromkeys(option for value in values for option in options_of(value)))
    if len(options) > MAX_OPTIONS:
        texts = [text_of(option) for option in options if not is_callable(option)]
        is_number = all(text.isdigit() or text == holes.NUMBER for text in texts)
        blurred = holes.NUMBER if is_number else holes.derived(*texts)
        is_path = any(isinstance(option, Path) for option in options)
        kept = {_identity(option): option for option in options if is_callable(option)}
        options = [Path(blurred) if is_path else blurred, *kept.values()]
    if len(options) == 1 and not any(isinstance(value, Choice) for value in values):
        return options[0]
    return Choice(options) if options else holes.UNKNOWN


def _identity(value: Value) -> object:
    return value.name if isinstance(value, Thing) else value.node if isinstance(value, Function) else value


def is_callable(value: Value) -> bool:
    return isinstance(value, Function | Method) or (isinstance(value, Thing) and not value.is_made)


def leaves(*values: Value) -> Iterator[Value]:
    """The values themselves, and all that they hold."""
    pending, seen = list(reversed(values)), set()
    while pending:
        value = pending.pop()
        if isinstance(value, Choice | Items | Table):
            if id(value) in seen:
                continue
            seen.add(id(value))
            if isinstance(value, Table):
                pending += value.contents() if value.kind in ("object", "mapping", "environment") else ()
            else:
                pending += reversed(value.options if isinstance(value, Choice) else value.values)
        elif isinstance(value, Method) and not isinstance(value.receiver, Thing) and isinstance(value.target, str):
            pending.append(value.receiver)  # It may be an attribute, with the receiver's data.
        yield value


def flattened(*values: Value) -> str:
    """All the text in `values`, for its taint."""
    texts: dict[str, None] = {}
    for leaf in leaves(*values):
        if isinstance(leaf, str | Path):
            texts[leaf if isinstance(leaf, str) else leaf.text] = None
        elif isinstance(leaf, Thing):
            texts.update(dict.fromkeys(leaf.data))
    return " ".join(texts)


def unknown_from(*values: Value) -> str:
    return holes.derived(flattened(*values))


def text_of(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Path):
        return value.text
    if value is None or isinstance(value, int):
        return str(value)
    if isinstance(value, Thing) and "__str__" in value.members:
        return text_of(value.members["__str__"])
    if isinstance(value, Method) and isinstance(value.receiver, str) and value.receiver == holes.NUMBER:
        return holes.NUMBER
    return unknown_from(value)


def joined(texts: Iterable[str], separator: str = "") -> str:
    parts = list(texts)
    if sum(map(len, parts)) + len(separator) * len(parts) > MAX_COMMAND_BYTES:
        return holes.derived(*(part for part in (separator, *parts) if not part.isascii()))
    return separator.join(parts)


def known_text(value: Value) -> str | None:
    return value if isinstance(value, str) and holes.is_known(value) else None


def items_of(value: Value) -> Items:
    """What a loop over `value` meets."""
    if isinstance(value, Items):
        return value
    if isinstance(value, Choice):
        found = Items([])
        for option in value.options:
            found.extend(items_of(option), sure=False)
        return found
    if isinstance(value, Table) and value.kind == "mapping":
        return Items([*value.slots, *[unknown_from(value)] * bool(value.rest)], sure=False)
    return Items([] if value is None else [unknown_from(value)], sure=False)


def truth_of(value: Value) -> bool | None:
    if value is None or isinstance(value, int) or known_text(value) is not None:
        return bool(value)
    is_true = isinstance(value, Path | Function) or (isinstance(value, Thing) and "__bool__" in value.members)
    return True if is_true else None
