"""A masked stretch of a script, and the commands, strings and variables that its masks stand for."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from autopolicy.syntax.errors import ParseError
from autopolicy.syntax.powershell.nodes import Node

COMMANDS, OPERAND = "c", "$v"

_ONLY_COMMANDS = re.compile(r"[ \n;]*+(?:c *+(?:[\n;][ \n;]*+|\Z))*+")
_ONE_ISLAND = re.compile(r"([$@]?\()[ \n]*+(?:c|\$v)[ \n]*+\)")
_CONTINUES = re.compile(r"[ \n]*+(?:(?:else|elseif|catch|finally|until)\b|[{(])")
# The grammar's recovery from an error takes quadratic time and memory, so it is given little at once.
_BATCH_TOKENS = 500
MAX_TOKENS = 20_000


class Fragment:
    """One mask for each token. Masks are ASCII, so the grammar's byte offsets are offsets into `masked`."""

    __slots__ = ("_breaks", "_masks", "_offsets", "_size", "_spans", "end", "islands", "source")

    def __init__(self, source: str, start: int) -> None:
        self.source = source
        self.end = start  # of the last token, in the source
        self.islands: dict[int, Node] = {}  # by the index of their token
        self._masks: list[str] = []
        self._offsets: list[int] = []
        self._spans: list[tuple[int, int]] = []
        self._size = 0
        self._breaks: list[int] = []  # the index of the token after each outermost statement

    def add(self, mask: str, start: int, end: int, island: Node | None = None) -> None:
        if island is not None:
            self.islands[len(self._masks)] = island
        mask = " " + mask if start > self.end else mask
        self._masks.append(mask)
        self._offsets.append(self._size)
        self._spans.append((start, end))
        self._size += len(mask)
        self.end = end

    def end_statement(self, separator: str, position: int, *, is_outermost: bool) -> None:
        is_complete = bool(self._masks) and self._masks[-1].endswith(
            (COMMANDS, OPERAND, ")", "}", "]", "x", "++", "--")
        )
        self.add(separator, position, position + 1)
        if is_outermost and is_complete:
            self._breaks.append(len(self._masks))

    def token_at(self, offset: int) -> int:
        return bisect_right(self._offsets, offset) - 1

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the source behind a part of the masked text."""
        return self._spans[self.token_at(start)][0], self._spans[bisect_left(self._offsets, end) - 1][1]

    def expression(self) -> Node:
        if found := _ONE_ISLAND.fullmatch("".join(self._masks)):
            return Node("group", found[1], list(self.islands.values()))
        body = self._lowered(0, len(self._masks))
        return body.parts[0] if body.kind == "sequence" and len(body.parts) == 1 else Node("group", "$(", [body])

    def statements(self) -> list[Node]:
        masked, count = "".join(self._masks), len(self._masks)
        if _ONLY_COMMANDS.fullmatch(masked) and masked.count(COMMANDS) == len(self.islands):
            return list(self.islands.values())
        breaks = [index for index in self._breaks if index < count and not self._continues(masked, index)]
        breaks = [0, *breaks, count]
        found, first = [], 0
        for last in range(1, len(breaks)):
            if last == len(breaks) - 1 or breaks[last + 1] - breaks[first] > _BATCH_TOKENS:
                found += self._batch(breaks[first : last + 1])
                first = last
        return found

    def _continues(self, masked: str, index: int) -> bool:
        return self._masks[index - 1][-1] == "\n" and _CONTINUES.match(masked, self._offsets[index]) is not None

    def _batch(self, breaks: list[int]) -> list[Node]:
        """If the batch is unclear, its statements are read one by one, so that the clear ones still count."""
        body = self._lowered(breaks[0], breaks[-1])
        if body.kind != "unclear":
            return list(body.parts)
        if len(breaks) == 2:
            return [body]
        return [one for index in range(len(breaks) - 1) for one in self._batch(breaks[index : index + 2])]

    def _lowered(self, first: int, last: int) -> Node:
        from autopolicy.syntax.powershell.lowering import lower  # Plain commands never load the grammar.

        islands = {index: self.islands[index] for index in range(first, last) if index in self.islands}
        try:
            if last - first > MAX_TOKENS:
                raise ParseError(f"has more than {MAX_TOKENS:,} tokens")
            return lower(self, "".join(self._masks[first:last]), self._offsets[first], dict(islands))
        except ParseError as error:
            start, end = self._spans[first][0], self._spans[last - 1][1]
            excerpt = " ".join(self.source[start : min(end, start + 60)].split())
            return Node("unclear", f"`{excerpt}` {error}", list(islands.values()), start, end)
