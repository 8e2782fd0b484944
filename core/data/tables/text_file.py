"""The rows of a CSV file, or of any other text with a separator between its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from layerloom.core.data.errors import DataError, TableError
from layerloom.core.data.tables.charsets import as_utf8
from layerloom.core.data.tables.numbers import is_number
from layerloom.core.data.tables.source import RowSource

# Where two fit alike, the first wins: commas and spaces also occur within cells.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_LINES_JUDGED, _BYTES_JUDGED = 200, 4 << 20


def text_rows(content: bytes, place: str, encoding: str | None, separator: str | None) -> RowSource:
    content, encoding, problems = as_utf8(content, place, encoding)
    head = "".join(islice(_lines(content[:_BYTES_JUDGED]), _LINES_JUDGED))
    if _MARKUP.match(head):
        raise DataError(f"{place}: it is a web page or XML. Open it in a spreadsheet, and save it as .xlsx or .csv.")
    declared = _DECLARED.match(head)
    separator = separator or (declared[1] if declared else _likeliest_separator(head))
    if declared or separator == " " or b'"' in content:
        rows, plain = _rows(content, place, separator, spaced=f'{separator} "' in head, declared=bool(declared)), b""
    else:
        rows, plain = unquoted_rows(content, separator), content
    count = max(content.count(b"\n"), content.count(b"\r") if b"\r" in content else 0) + (
        not content.endswith((b"\n", b"\r"))
    )
    return RowSource(rows, count, encoding=encoding, separator=separator, problems=problems, plain=plain)


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace", newline="")


def unquoted_rows(content: bytes, separator: str) -> Iterator[list[str]]:
    """What the csv module would give, in half its time."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace")
    return (line.rstrip("\n").split(separator) if line != "\n" else [] for line in lines)


def _rows(content: bytes, place: str, separator: str, *, spaced: bool, declared: bool) -> Iterator[list[str]]:
    lines = map(str.strip, _lines(content)) if separator == " " else _lines(content)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced or separator == " ")
    number = read = width = 0
    try:
        for number, row in enumerate(reader, 1):
            # An open quotation mark makes one cell of all the rows up to the next.
            if reader.line_num > read + 1 and width > 1 and any(_holds_rows(cell, separator, width) for cell in row):
                raise _unclosed(place, number)
            read, width = reader.line_num, len(row) or width
            yield [] if declared and number == 1 else row
    except csv.Error:
        raise _unclosed(place, number + 1) from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    later = cell.splitlines()[1:]
    full = [line for line in later if line.count(separator) == width - 1 and f"{separator} " not in line]
    return 2 * len(full) > len(later)


def _unclosed(place: str, row: int) -> DataError:
    return TableError(
        f'{place}, row {row}: a quotation mark (") opens a cell and is not closed, so the rows after it run together. '
        "Remove it or close it."
    )


def _likeliest_separator(head: str) -> str:
    lines = [line.strip(" ") for line in re.split(r"[\r\n]+", head) if line.strip()]
    if len(lines) > 1 and "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:]):
        return ";"  # one column, with decimal commas
    scores = {separator: _fit(lines, separator) for separator in SEPARATORS}
    best = max(scores, key=lambda separator: scores[separator])
    return best if scores[best] > 0.5 else ","


def _fit(lines: list[str], separator: str) -> float:
    """From 0 to 2: the share of rows that it cuts, and the share that it cuts into the usual number of cells."""
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    if separator == " ":
        cells = [cell for row in rows[-20:] for cell in row[:50]]
        if 3 * sum(map(is_number, cells)) < len(cells) or any(cell.endswith((",", ";")) for cell in cells):
            return 0
    return (widths.total() + max(widths.values())) / len(rows)
