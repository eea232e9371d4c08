"""PowerShell's values.

A value is a tuple of items, and `$null` is the empty one. Each item is a `str`: the text that it turns into, holes and
all. Subclasses say what more we know of it, so code that does not look at the class is still right about its taint.

A listing is a `Some`, which is only worked out if it is deleted, copied or run. A loop's variable is then a `One`, and
what is computed from that stays a function of the listed item, so `$_.Name` and `$_.FullName` keep belonging together.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from math import prod
from typing import Self, TypeAlias

from autopolicy.effects import holes
from autopolicy.syntax.errors import MAX_COMMAND_BYTES
from autopolicy.syntax.powershell import Node

Value: TypeAlias = tuple[str, ...]
# Its argument says that, of a list of files, only the secret ones are wanted.
Supply: TypeAlias = Callable[[bool], Iterable[str]]

COMMAND = " command"  # the entry of Get-Command's result that `&` runs
VARIABLE = " variable"  # an entry that marks the result of Get-Variable
MAX_ITEMS = 256  # Longer lists lose their order.
_MAX_COMBINATIONS = 1024
_MAX_FORMULA = 64
_MAX_COMPUTED_TEXT = 4096


class Array(tuple[str, ...]):
    """A value that is a list even with one item, or none. Adding to it appends, where a text would grow."""

    # What was put into it in place, through any variable and on any branch. Its order is then lost.
    added: list[str]

    def __init__(self, _: Iterable[str] = ()) -> None:
        self.added = []

    def as_changed(self) -> Array:
        changed = Array(some_of((*self, *self.added)))
        changed.added = self.added
        return changed


class Number(str):
    __slots__ = ()


class Flag(str):
    __slots__ = ()


class Type(str):
    """The last part of a type's name, in lower case."""

    __slots__ = ()


class Stamp(str):
    """A date or a GUID, whose text is fit for a file's name."""

    __slots__ = ()


class Item(str):
    """A file or folder, by its full path."""

    __slots__ = ()


TRUE, FALSE, SOME_FLAG, SOME_NUMBER = Flag("True"), Flag("False"), Flag(holes.NUMBER), Number(holes.NUMBER)
GUID = Stamp("-".join(holes.NUMBER * 5))
UNKNOWN: Value = (holes.UNKNOWN,)


class Reference(str):
    """Equal only to itself, since its text does not tell it from others."""

    def __new__(cls, text: str, *_: object) -> Self:
        return super().__new__(cls, text)

    def __eq__(self, other: object) -> bool:
        return self is other

    def __ne__(self, other: object) -> bool:
        return self is not other

    def __hash__(self) -> int:
        return id(self)


class Block(Reference):
    def __init__(self, text: str, node: Node, script: str | None, has_own_spans: bool) -> None:
        self.node, self.script, self.has_own_spans = node, script, has_own_spans


class Table(Reference):
    """A hashtable or an object. Every variable and branch shares it, so an entry keeps all that it has ever held."""

    def __init__(self, text: str, entries: dict[str, Value], branch: tuple[int, ...] = ()) -> None:
        self.entries, self.branch = entries, branch  # An entry that is added on another branch may be missing.


class Below(Reference):
    """Entries of a folder that we did not list: all of them, or some."""

    def __init__(self, text: str, folder: str, is_all: bool) -> None:
        self.folder, self.is_all = folder, is_all


class Some(Reference):
    """Any number of the items that `supply` gives. With `has_files`, some may be `Item`s."""

    def __init__(self, text: str, supply: Supply, has_files: bool = False) -> None:
        self._supply, self.has_files = supply, has_files
        self._found: dict[bool, list[str]] = {}

    def options(self, only_secrets: bool) -> list[str]:
        if only_secrets not in self._found:
            self._found[only_secrets] = options(self._supply(only_secrets), only_secrets=only_secrets)
        return self._found[only_secrets]


class One(Reference):
    """`pick` of exactly one item of `source`. `size` counts the operations in `pick`."""

    def __init__(self, text: str, source: Some, pick: Callable[[str], str] = lambda item: item, size: int = 0) -> None:
        self.source, self.pick, self.size = source, pick, size


def is_open(item: str) -> bool:
    return isinstance(item, Some | One)


def has_files(value: Iterable[str]) -> bool:
    sources = (item.source if isinstance(item, One) else item for item in value)
    return any(isinstance(item, Item | Below) or (isinstance(item, Some) and item.has_files) for item in sources)


def options(value: Iterable[str], *, only_secrets: bool = False) -> list[str]:
    """Every item that may be in `value`."""
    found: list[str] = []
    for item in value:
        if isinstance(item, Some):
            found += item.options(only_secrets)
        elif isinstance(item, One):
            found += options(map(item.pick, item.source.options(only_secrets)), only_secrets=only_secrets)
        else:
            found.append(item)
    return list(dict.fromkeys(found))


def derived(*items: str, taint: int = 0) -> str:
    """An unknown item computed from these."""
    held = (part for item in items if isinstance(item, Table) for value in item.entries.values() for part in value)
    return holes.derived(*items, *held, taint=taint)


def some_of(value: Value) -> Value:
    if not value or (len(value) == 1 and isinstance(value[0], Some)):
        return value
    return (Some(derived(*value), lambda _: value, has_files(value)),)


def one_of(value: Value) -> One:
    """An item of `value`, with no tie to any that was chosen before."""
    source = Some(derived(*value), lambda _: value, has_files(value))
    return One(source, source)


def either(values: Sequence[Value]) -> Value:
    distinct = list(dict.fromkeys(values))
    if len(distinct) == 1:
        return next((value for value in values if isinstance(value, Array)), distinct[0])
    if all(len(one) < 2 and not isinstance(one, Array) and not any(isinstance(i, Some) for i in one) for one in values):
        return (one_of(tuple(value[0] if value else "" for value in distinct)),)
    return some_of(tuple(dict.fromkeys(item for value in distinct for item in value)))


def bounded(value: Value) -> Value:
    return some_of(value) if len(value) > MAX_ITEMS else value


def combine(function: Callable[..., str], *items: str) -> str:
    """`function` of single items, any of which may be a `One`."""
    chosen = [item for item in items if isinstance(item, One)]
    if not chosen:
        return function(*items)
    text, size, source = derived(*items), 1 + sum(one.size for one in chosen), chosen[0].source
    if size > _MAX_FORMULA or sum(map(len, items)) > _MAX_COMPUTED_TEXT:
        return text

    def compute(row: Sequence[str]) -> str:
        return text if any(map(is_open, row)) or sum(map(len, row)) > _MAX_COMPUTED_TEXT else function(*row)

    if all(one.source is source for one in chosen):
        return One(
            text, source, lambda at: compute([one.pick(at) if isinstance(one, One) else one for one in items]), size
        )
    mixed = Some(text, lambda secrets: map(compute, combinations(*items, only_secrets=secrets)), has_files(items))
    return One(text, mixed, lambda item: item, size)


def combinations(*items: str, only_secrets: bool = False) -> list[tuple[str, ...]]:
    """The ways in which single items can be together."""
    sources = list(dict.fromkeys(item.source for item in items if isinstance(item, One)))
    lists = [source.options(only_secrets and source.has_files) for source in sources]
    if len(lists) > 1 and prod(map(len, lists)) > _MAX_COMBINATIONS:
        return [tuple(derived(item) if isinstance(item, One) else item for item in items)]
    return [
        tuple(item.pick(row[sources.index(item.source)]) if isinstance(item, One) else item for item in items)
        for row in product(*lists)
    ]


def mapped(function: Callable[[str], str], value: Value) -> Value:
    """`function` of each item."""
    return tuple(
        some_of((combine(function, one_of((item,))),))[0] if isinstance(item, Some) else combine(function, item)
        for item in value
    )


def kept(value: Value, current: One, condition: str) -> Value:
    """Those of `value` for which `condition`, which was computed from `current`, may hold."""
    if not isinstance(condition, One) or condition.source is not current.source:
        return some_of(value)

    def supply(only_secrets: bool) -> Iterable[str]:
        for item in current.source.options(only_secrets):
            if isinstance(item, Below):
                yield Below(item, item.folder, False)
            elif truth((condition.pick(item),)) is not False:
                yield item

    return (Some(current, supply, has_files(value)),)


def concatenated(*items: str) -> str:
    items = tuple(derived(item) if isinstance(item, Table) else item for item in items)
    is_long = sum(map(len, items)) > MAX_COMMAND_BYTES
    text = derived(*items) if is_long else "".join([*items, ""])
    return derived(text) if len(text) > _MAX_COMPUTED_TEXT and len(holes.without_holes(text)) < len(text) // 2 else text


def joined(value: Value, separator: str = " ") -> str:
    """One text. It is still a `One` if that is all that was unknown."""
    if len(value) == 1 and not isinstance(value[0], Some | Table):
        return value[0]
    return combine(concatenated, *[part for item in value for part in (separator, item)][1:])


def single(value: Value) -> str:
    return value[0] if len(value) == 1 and not isinstance(value[0], Some) else joined(value)


def as_lines(value: Value) -> str:
    """What a file or a program gets."""
    return concatenated(*(part for item in value for part in (item, "\n")))


def truth(value: Value) -> bool | None:
    if len(value) != 1:
        return None if any(map(is_open, value)) else bool(value)
    item = value[0]
    if not holes.is_known(item):
        return None
    return item not in ("0", "False") if isinstance(item, Number | Flag) else bool(item)


def flag(answer: bool | None) -> Flag:
    return SOME_FLAG if answer is None else TRUE if answer else FALSE


def type_named(name: str) -> Type:
    """`using namespace` lets a script leave out any start of the name."""
    base, bracket, _ = name.strip().lower().partition("[")
    return Type(base.rpartition(".")[2] + "[]" * (bool(bracket) and name.rstrip().endswith("[]")))
