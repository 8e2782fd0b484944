"""The rows of a worksheet, as text that reads back as the same values."""

import datetime
import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.errors import DataError, TableError
from layerloom.core.data.spellings import name_key
from layerloom.core.data.tables.limits import check_size
from layerloom.core.data.tables.source import RowSource
from layerloom.core.data.tables.workbook_size import STRAY_CELL
from layerloom.core.wording import quote_some, quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def is_workbook(content: bytes) -> bool:
    """Instruments often give the suffix .xls to text, so the content decides."""
    return content.startswith(_SIGNATURES)


def workbook_rows(content: bytes, place: str, chosen: str | None) -> RowSource:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        about = [sheet for sheet in book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        names = tuple(sheet.name for sheet in about)
        shown = [sheet.name for sheet in about if sheet.visible == calamine.SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(name) for name in ([_named(chosen, names, place)] if chosen else shown)]
    except calamine.PasswordError:
        raise DataError(f"{place}: it is locked with a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        if "Cell limit exceeded" in str(error):
            raise DataError(f"{place}: a worksheet is too large ({error}). {STRAY_CELL}") from None
        raise DataError(f"{place}: the workbook is damaged, cut short or of an unknown kind ({error}).") from None
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # What the reader's Rust raises has no class to import.
            raise
        raise DataError(f"{place}: the workbook is damaged.") from None
    sizes = [sheet.height * (sheet.width - 0.9) for sheet in sheets]
    if not any(sizes):
        raise TableError(f"{place}: {f'the worksheet {quoted(chosen)}' if chosen else 'it'} is empty.", None, "sheet")
    # Notes come before or after the data, and are much smaller.
    tables = [sheet for sheet, size in zip(sheets, sizes, strict=True) if 3 * size >= max(sizes)]
    sheet, problems = tables[0], []
    if len(tables) > 1 or sheet is not next(each for each in sheets if each.height):
        others = quote_some(other.name for other in sheets if other is not sheet and other.height)
        message = f"The worksheet {quoted(sheet.name)} is read, and not {others}. If that is wrong, choose another."
        problems.append(DataProblem(place, message, setting="sheet"))
    check_size(place, sheet.height, sheet.width)
    count = (sheet.start or (0, 0))[0] + sheet.height
    return RowSource(_rows(sheet), count, sheet.name, names, problems=tuple(problems))


def _named(chosen: str, names: tuple[str, ...], place: str) -> str:
    found = chosen if chosen in names else next((name for name in names if name_key(name) == name_key(chosen)), None)
    if found is None:
        raise TableError(f"{place}: it has no worksheet {quoted(chosen)}. It has {quote_some(names)}.", None, "sheet")
    return found


def _rows(sheet: "CalamineSheet") -> Iterator[list[str]]:
    top, left = sheet.start or (0, 0)
    rows = sheet.to_python()
    # A merged cell shows its value beside every row that it spans.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if top <= first < top + len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    yield from ([] for _ in range(top))
    yield from ([_text(cell) for cell in row] for row in rows)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\0", "").replace("_x000D_", "")
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else f"{cell:.15g}"
        # A true number must not be taken for 1234 where other cells, typed as text, have decimal commas.
        return f"{text}0" if _LIKE_THOUSANDS.fullmatch(text) else text
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell)
