"""A command as it is shown to people, with spans underlined."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from autopolicy.cli.terminal import paint, paint_verdict, visible, width
from autopolicy.decision import Verdict

_SHOWN_WHOLE = 12  # rows
_ROWS_OF_A_SPAN = 4

Cell = tuple[str, bool]  # how one character is shown, and whether it is underlined


def excerpt(text: str, spans: Sequence[tuple[int, int]], verdict: Verdict, columns: int) -> list[str]:
    """Long lines are folded. Of a long command, only the rows around the start of each underlined stretch are kept."""
    text = text.rstrip("\n")
    gutter = len(str(text.count("\n") + 1)) if "\n" in text else 0
    rows = list(_rows(text, spans, max(columns - (gutter + 3 if gutter else 0), 20)))
    kept = _kept([any(marked for _, marked in cells) for _, cells in rows])

    def margin(label: object) -> str:
        return paint(f"{label or '':>{gutter}} | ", dim=True) if gutter else ""

    lines = []
    for is_kept, group in groupby(enumerate(rows), key=lambda row: row[0] in kept):
        if not is_kept:
            lines.append(margin("") + paint("...", dim=True))
            continue
        for _, (number, cells) in group:
            lines.append(margin(number) + "".join(shown for shown, _ in cells))
            if underline := "".join(" ^"[marked] * width(shown) for shown, marked in cells).rstrip():
                lines.append(margin("") + paint_verdict(verdict, underline))
    return lines


def _rows(text: str, spans: Sequence[tuple[int, int]], columns: int) -> Iterator[tuple[int | None, list[Cell]]]:
    """Each row with its line's number, or None where it continues a line."""
    marks = bytearray(len(text))
    for start, end in set(spans):
        marks[start:end] = b"\1" * len(marks[start:end])
    offset = 0
    for number, line in enumerate(text.split("\n"), 1):
        label: int | None = number
        cells: list[Cell] = []
        used, indent = 0, len(line) - len(line.lstrip(" \t"))
        for index, character in enumerate(line):
            shown = "    " if character == "\t" else visible(character)
            if used + width(shown) > columns:
                yield label, cells
                label, cells, used = None, [], 0
            cells.append((shown, index >= indent and bool(marks[offset + index])))
            used += width(shown)
        yield label, cells
        offset += len(line) + 1


def _kept(marked: Sequence[bool]) -> set[int]:
    if len(marked) <= _SHOWN_WHOLE or not any(marked):
        return set(range(_SHOWN_WHOLE))
    starts = [index for index, is_marked in enumerate(marked) if is_marked and not (index and marked[index - 1])]
    kept: set[int] = set()
    for start in starts[:_SHOWN_WHOLE]:
        kept.update(range(start - 1, start + 2 + sum(marked[start + 1 : start + _ROWS_OF_A_SPAN])))
    return kept
