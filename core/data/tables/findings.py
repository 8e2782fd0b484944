"""What is wrong, or worth knowing, in a table's columns."""

import re
from collections.abc import Iterator

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.audit import merged_message
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.spellings import Names
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.roles import is_clock, likely_groups, may_name_files
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table
from layerloom.core.data.tables.values import CELLS_JUDGED, Values
from layerloom.core.wording import quote_some, quoted

_ROWS_JUDGED, _FAR_OUT, _SHORTEST_LOG = 5000, 10, 200
_BYTES_JUDGED = 1 << 18


def cell_problems(sheet: Sheet, place: int, values: Values, used: Array, fate: str) -> list[DataProblem]:
    """For numbers or dates, in the rows of the mask `used`. `fate` is what becomes of a cell with no value."""
    problems = [sheet.problem(place, values.remark, setting=values.setting)] if values.remark else []
    if not values.missing:
        return problems
    blank = used & np.isnan(values.numbers)
    bad = values.bad[used[values.bad]]
    blank[bad] = False
    if len(bad):
        texts = quote_some(dict.fromkeys(text.strip() for text in sheet.cells[place].take(bad[:100])), 5)
        what = "a date" if values.kind == "date" else "a finite number"
        problems.append(sheet.problem(place, f"Not {what}: {texts}. It counts as missing, and is {fate}.", bad))
    if len(rows := np.flatnonzero(blank)):
        message = f"The value is missing, and is {fate}."
        if 2 * len(rows) > used.sum() > 1:
            message = f"It is mostly empty: {len(rows):,} rows of {used.sum():,} have no value. Each is {fate}."
        problems.append(sheet.problem(place, message, rows))
    return problems


def spelling_problems(sheet: Sheet, place: int, names: Names) -> Iterator[DataProblem]:
    for name, (others, rows) in list(names.merged.items())[:20]:
        yield sheet.problem(place, merged_message(name, others), rows, setting="match_case")


def role_problems(sheet: Sheet, table: Table, recipe: DataRecipe) -> Iterator[DataProblem]:
    """Every guess that leaves a column out, or gives it a special role."""
    chosen = {sheet.find(choice.name) for choice in recipe.columns if choice.role}
    chosen |= {sheet.find(recipe.target), sheet.find(recipe.group)}
    beside = []
    for place, column in enumerate(table.columns):
        remark = sheet.guessed[place].remark if column.guessed_kind in ("category", "text") else ""
        if place in chosen:
            continue
        if column.role == "ignored" and column.reason.startswith("Only the files"):
            beside.append(column.name)
        elif column.role == "ignored" and may_name_files(column.name) and not table.with_role("file"):
            advice = "If it names pictures or sounds, join their folder: only the table is used now."
            yield sheet.problem(place, f"Left out. {column.reason} {advice}", setting="joined")
        elif column.role == "ignored":
            yield sheet.problem(place, f"Left out. {column.reason} {remark}".strip(), setting="columns")
        elif column.role in ("target", "group"):
            message = f"Taken as the {column.role}, since none was chosen. {column.reason}"
            yield sheet.problem(place, message, setting=column.role)
        elif remark:
            yield sheet.problem(place, remark, setting="columns")
        elif column.kind == "number" and _like_serial_dates(sheet.guessed[place].numbers):
            message = "It is read as numbers. If they are a spreadsheet's dates, make it a column of dates."
            yield sheet.problem(place, message, setting="columns")
        elif column.kind == "number" and column.role == "input" and (code := _zero_led(column.cells)):
            message = f"It is read as amounts. If values like {quoted(code)} are codes, make it a column of categories."
            yield sheet.problem(place, message, setting="columns")
    if beside:
        message = f"Only the files are an input. To use {quote_some(beside)} too, make the columns a second input."
        yield sheet.problem(None, message, setting="second_input")
    if absent := [choice.name for choice in recipe.columns if sheet.find(choice.name) is None]:
        yield sheet.problem(None, f"It has no column {quote_some(absent)}, so what was chosen for that has no effect.")
    for place in () if table.with_role("group") else likely_groups(sheet, table):
        if place not in chosen:
            message = (
                "If rows with the same value here are related, make this the group column. Otherwise relatives land "
                "on both sides of the split, and the scores look better than they are."
            )
            yield sheet.problem(place, message, setting="group")


def _zero_led(cells: Cells) -> str | None:
    """Of a very long column only the start is judged, which spares making its index again."""
    return next(
        (text for text in Cells(cells.content[:_BYTES_JUDGED]).some(CELLS_JUDGED) if re.fullmatch(r"0\d+", text)), None
    )


def _like_serial_dates(numbers: Array) -> bool:
    """Whole numbers within a few years of each other, as days from 1900 to between 2000 and 2050."""
    some = numbers[:_ROWS_JUDGED][~np.isnan(numbers[:_ROWS_JUDGED])]
    return len(some) > 4 and 36526 <= some.min() <= some.max() < min(54789, some.min() + 2000) and not (some % 1).any()


def log_problems(sheet: Sheet, table: Table, target: Array, *, classes: bool) -> Iterator[DataProblem]:
    """A log's neighbouring rows are nearly copies, and a random split puts them on both sides."""
    if len(target) < _SHORTEST_LOG:
        return
    steps = np.diff(target)
    if 20 * np.count_nonzero(steps) > len(target) if classes else 2 * np.mean(steps**2) >= target.var():
        return
    sign = "long runs of one class" if classes else "a target that changes little from row to row"
    for place, column in enumerate(table.columns):
        if column.role != "time" and is_clock(column.name, sheet.guessed[place]):
            message = (
                f"The table looks like a log, with {sign}. Each row is a sample now, so near copies may be on both "
                "sides of the split. Set the window rows to learn from stretches of it, and to split it by time."
            )
            yield sheet.problem(place, message, setting="window")
            return


def outlier_problems(sheet: Sheet, table: Table, used: Array) -> Iterator[DataProblem]:
    """Finds a lost decimal mark, a total with no label, or −999 for “not measured”."""
    for place, column in enumerate(table.columns):
        if column.kind != "number" or column.role not in ("input", "target"):
            continue
        numbers = sheet.values(place, "number").numbers
        some = numbers[:: 1 + len(numbers) // _ROWS_JUDGED]
        some = np.sort(some[~np.isnan(some)])
        low, high = (some[len(some) // 10], some[-1 - len(some) // 10]) if len(some) >= 20 else (0, 0)
        reach = _FAR_OUT * (high - low)
        rows = np.flatnonzero(used & ((numbers < low - reach) | (numbers > high + reach))) if reach else None
        if rows is not None and len(rows):
            message = (
                f"{quoted(sheet.cells[place][rows[0]].strip())} is far from the other values, most of which lie from "
                f"{low:.6g} to {high:.6g}. It is used as it is; check that it is no slip or code."
            )
            yield sheet.problem(place, message, rows)
