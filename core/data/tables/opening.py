"""Opening a table, from its file or from the cache."""

import hashlib
from collections import Counter
from dataclasses import replace
from pathlib import Path

from layerloom.core.data.errors import DataError
from layerloom.core.data.progress import report_progress
from layerloom.core.data.recipe import DataRecipe, DecimalMark
from layerloom.core.data.tables import limits, store
from layerloom.core.data.tables.grid import read_grid
from layerloom.core.data.tables.numbers import marks_shown
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.text_file import SEPARATORS, text_rows
from layerloom.core.data.tables.values import Habits, commonest_mark, guess_values
from layerloom.core.data.tables.workbook import is_workbook, workbook_rows
from layerloom.core.data.tables.workbook_size import check_workbook
from layerloom.core.formats.bounded import reading_file
from layerloom.core.wording import quoted, size_in_words

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

SMALLEST_CACHED = 500_000


def is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir()


def open_sheet(path: Path, recipe: DataRecipe, place: str) -> Sheet:
    """`place` is what messages call it."""
    with reading_file(path, DataError) as size:
        if size > limits.MOST_BYTES:
            most = size_in_words(limits.MOST_BYTES)
            raise DataError(f"{place}: it takes {size_in_words(size)}, and the limit is {most}.")
        return (_parse if size < SMALLEST_CACHED else _through_the_cache)(path, recipe, place)


def _through_the_cache(path: Path, recipe: DataRecipe, place: str) -> Sheet:
    choices = (recipe.sheet, recipe.header_row, recipe.encoding, recipe.separator, recipe.decimal, recipe.day_first)
    entry = store.entry_name(path, choices)
    if (sheet := store.fetch(entry, place)) is None:
        sheet = _parse(path, recipe, place)
        store.keep(entry, sheet)
    return sheet


def how_read(sheet: Sheet) -> str:
    separator = sheet.habits.separator
    parts = [] if separator is None else [f"{SEPARATORS.get(separator, quoted(separator))} between cells"]
    if (sheet.habits.decimal or sheet.habits.shown_decimal) == ",":
        parts.append("decimal commas")
    header = f"the header in row {sheet.header_row}" if sheet.header_row else "no header"
    source = f"from the worksheet {quoted(sheet.worksheet)}" if sheet.worksheet else f"as {sheet.encoding} text"
    return f"Read {source}, with {', '.join(parts)}{' and ' * bool(parts)}{header}."


def _parse(path: Path, recipe: DataRecipe, place: str) -> Sheet:
    report_progress("Reading the table")
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()[:32]
    if is_workbook(content):
        check_workbook(path, content, place)
        source = workbook_rows(content, place, recipe.sheet)
    else:
        source = text_rows(content, place, recipe.encoding, recipe.separator)
    del content
    grid = read_grid(source, place, recipe.header_row)
    shown: Counter[DecimalMark] = Counter()
    for cells in grid.cells[:100]:
        shown += marks_shown(cells.some(50))[0]
    habits = Habits(recipe.decimal, recipe.day_first, commonest_mark(shown), source.separator)
    guessed = []
    for done, cells in enumerate(grid.cells):
        report_progress("Reading the columns", done, len(grid.cells))
        guessed.append(guess_values(cells, habits))
        cells.forget_index()
    orders = {values.day_first for values in guessed if values.setting is None} - {None}
    if len(orders) == 1:
        habits = replace(habits, shown_day_first=orders.pop())
        guessed = [
            guess_values(cells, habits) if own.setting else own for cells, own in zip(grid.cells, guessed, strict=True)
        ]
    problems = (*source.problems, *grid.problems)
    about = (grid.header_row, source.sheet, source.sheets, source.encoding)
    return Sheet(place, grid.names, grid.cells, tuple(guessed), grid.lines, habits, problems, digest, *about)
