"""From rows of text to named columns of cells, without the rows that aren't data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain, islice
from operator import iadd

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError, TableError
from layerloom.core.data.progress import report_progress
from layerloom.core.data.tables.cells import Cells, packed
from layerloom.core.data.tables.header import Head, column_names
from layerloom.core.data.tables.limits import check_size
from layerloom.core.data.tables.numbers import is_number
from layerloom.core.data.tables.plain_blocks import blocks_after, columns_of
from layerloom.core.data.tables.source import RowSource
from layerloom.core.data.tables.text_file import unquoted_rows
from layerloom.core.wording import MOST_LINKED, quote_some, rows_named

_HEAD_ROWS, _TAIL_ROWS, _CELLS_AT_A_TIME = 200, 6, 4000
_MOST_BLOCK_COLUMNS = 500  # so that the last block has rows enough to tell totals from data
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|mean|average|avg|median|mittelwert|moyenne"
    r"|sd|std|stdev|合計)( ?\(.*\))?[:.]?",
    re.IGNORECASE,
)
_SKIPPED = {
    "units": "Skipped, because it holds units or more headings, and not data.",
    "again": "Skipped, because it repeats the header.",
    "note": "Skipped, because it has only one cell, like a note.",
    "long": "Skipped, because it has more cells than the header has names, so they may be in the wrong columns.",
    "summary": "Skipped, because it sums up the other rows.",
}
_SHORT = "It has fewer cells than the header has names. The last ones count as missing; check that none has slipped."


@dataclass(frozen=True, eq=False)
class Grid:
    names: tuple[str, ...]
    cells: tuple[Cells, ...]
    lines: Array
    header_row: int
    problems: tuple[DataProblem, ...]


def read_grid(source: RowSource, place: str, header_row: int | None) -> Grid:
    first = list(islice(source.rows, 5))
    check_size(place, source.count - 1, min(map(len, first), default=0))
    top = first + list(islice(source.rows, _HEAD_ROWS + (header_row or 0)))
    if not any("".join(row).strip() for row in top):
        raise DataError(f"{place}: it is empty.")
    if header_row and not "".join(top[header_row - 1] if header_row <= len(top) else ()).strip():
        raise TableError(f"{place}: row {header_row} is empty, so it can't be the header.", None, "header_row")
    head = Head(top)
    index, named = head.header() if header_row is None else (max(header_row - 1, 0), header_row > 0)
    header, start = top[index] if named else [], index + named
    problems = list(_header_doubts(place, top, index, named)) if header_row is None else []
    if source.separator and _lacks_first_name(header, top[start:]):
        header = ["", *header]
    width = _width(header, top[start:], ragged=source.separator is not None)
    check_size(place, source.count - start, width)

    odd: dict[str, list[int]] = {kind: [] for kind in (*_SKIPPED, "short")}
    if named and head.is_units(start):
        start += 1
        odd["units"].append(start)
    pieces: list[list[bytes]] = [[] for _ in range(width)]
    lines: list[Array] = []
    for numbers, packed_columns in _body(source, top, start, header, width, odd):
        report_progress("Reading the table", int(numbers[-1]), source.count)
        lines.append(numbers)
        for column, piece in zip(pieces, packed_columns, strict=True):
            column.append(piece)
    if not lines:
        raise TableError(f"{place}: it has column names, but no rows of data.", None, "header_row")

    names = column_names(header, width)
    titles = [name.strip() for name in header] + [""] * width
    kept = [at for at in range(width) if titles[at] or any(piece.strip(b"\0 ") for piece in pieces[at])]
    if twice := [name for name, count in Counter(filter(None, titles)).items() if count > 1]:
        problems.append(DataProblem(place, f"Several columns are named {quote_some(twice)}. Later ones get a number."))
    problems += [_about(place, found, kind) for kind, found in odd.items() if found]
    columns = tuple(Cells.joining(pieces[at]) for at in kept)
    return Grid(tuple(names[at] for at in kept), columns, np.concatenate(lines), (index + 1) * named, tuple(problems))


def _body(
    source: RowSource, top: list[list[str]], start: int, header: list[str], width: int, odd: dict[str, list[int]]
) -> Iterator[tuple[Array, list[bytes]]]:
    """Some rows of data at a time: their numbers, and each column's packed cells."""

    def row_by_row(rows: Iterable[list[str]], before: int, *, at_foot: bool) -> Iterator[tuple[Array, list[bytes]]]:
        data = _data_rows(enumerate(rows, before + 1), header, width, odd)
        # In small chunks, the cells stay in the processor's cache and are gone before the garbage collector looks.
        for chunk in _chunks(data, max(100, _CELLS_AT_A_TIME // width), odd["summary"] if at_foot else None):
            numbers, cells = zip(*chunk, strict=True)
            flat: list[str] = reduce(iadd, cells, [])
            yield np.array(numbers, np.int64), [packed(flat[at::width]) for at in range(width)]

    separator, done = source.separator or "", len(top)
    blocks = blocks_after(source.plain, done) if width <= _MOST_BLOCK_COLUMNS else iter(())
    block = next(blocks, None)
    if block is None:
        yield from row_by_row(chain(top[start:], source.rows), start, at_foot=True)
        return
    yield from row_by_row(top[start:], start, at_foot=False)
    for following in blocks:
        if found := columns_of(block, separator, width, header):
            columns, count = found
            yield done + 1 + np.arange(count), columns
        else:
            rows = list(unquoted_rows(block, separator))
            count = len(rows)
            yield from row_by_row(rows, done, at_foot=False)
        block, done = following, done + count
    yield from row_by_row(unquoted_rows(block, separator), done, at_foot=True)


def _header_doubts(place: str, top: Sequence[Sequence[str]], index: int, named: bool) -> Iterator[DataProblem]:
    if not named:
        message = f"No row looks like a header, so row {index + 1} is data and the columns are numbered."
        yield DataProblem(place, f"{message} If it has one, set the header row.", setting="header_row")
    if above := [number for number, row in enumerate(top[:index], 1) if "".join(row).strip()]:
        first = f"the header is row {index + 1}" if named else f"the data starts in row {index + 1}"
        message = f"Taken as a title or notes, since {first}. If that is wrong, set the header row."
        yield DataProblem(f"{place}, {rows_named(above)}", message, lines=tuple(above), setting="header_row")


def _lacks_first_name(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """R writes a name before each row, and nothing above them."""
    rows = [row for row in rows if row]
    longer = all(len(row) == len(header) + 1 for row in rows) and 2 * sum(bool(row[-1]) for row in rows) > len(rows)
    return bool(header) and longer and len({row[0] for row in rows}) == len(rows) and rows[0][0] != rows[0][-1]


def _width(header: Sequence[str], rows: Sequence[Sequence[str]], *, ragged: bool) -> int:
    lengths = Counter(len(row) for row in rows if row)
    if not lengths:
        return max(len(header), 1)
    return max(len(header), lengths.most_common(1)[0][0] if ragged else max(lengths))


def _data_rows(
    rows: Iterator[tuple[int, list[str]]], header: list[str], width: int, odd: dict[str, list[int]]
) -> Iterator[tuple[int, list[str]]]:
    """Rows of exactly `width` cells. The numbers of the others are added to `odd`."""
    named = max((place + 1 for place, name in enumerate(header) if name.strip()), default=width)
    for number, row in rows:
        if len(row) == width and row[named - 1].strip() and row != header:
            yield number, row
            continue
        filled = [cell for cell in row if cell.strip()]
        if not filled:
            continue
        if row == header:
            odd["again"].append(number)
        elif len(filled) == 1 and row[0].strip() and (width > 2 or len(row) < width) and not is_number(row[0]):
            odd["note"].append(number)
        elif "".join(row[width:]).strip():
            odd["long"].append(number)
        else:
            if len(row) < named:
                odd["short"].append(number)
            yield number, (row + [""] * width)[:width]


def _chunks(
    rows: Iterator[tuple[int, list[str]]], size: int, summaries: list[int] | None
) -> Iterator[list[tuple[int, list[str]]]]:
    """The last is without the totals and means at the table's foot, whose numbers go to any `summaries`."""
    chunk = list(islice(rows, size))
    while len(following := list(islice(rows, size))) == size:
        yield chunk
        chunk = following
    chunk += following
    for _ in range(min(_TAIL_ROWS, len(chunk) - 2)):
        if summaries is None:
            break
        number, row = chunk[-1]
        place, label = next((place, cell.strip()) for place, cell in enumerate(row) if cell.strip())
        if not _SUMMARY.fullmatch(label) or any(other[place].strip() == label for _, other in chunk[:-1]):
            break
        summaries.insert(0, number)
        chunk.pop()
    if chunk:
        yield chunk


def _about(place: str, lines: list[int], kind: str) -> DataProblem:
    where, linked = f"{place}, {rows_named(lines)}", tuple(lines[:MOST_LINKED])
    return DataProblem(where, _SKIPPED.get(kind, _SHORT), skipped=kind in _SKIPPED, lines=linked)
