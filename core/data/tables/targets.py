"""A table's target, groups and times."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.encoding import TableLayout
from layerloom.core.data.errors import TableError
from layerloom.core.data.labels import guess_task
from layerloom.core.data.media.arrangement import split_named
from layerloom.core.data.recipe import Task
from layerloom.core.data.tables.findings import spelling_problems
from layerloom.core.data.tables.limits import MOST_CATEGORIES
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table
from layerloom.core.wording import quote_some, quoted


@dataclass(frozen=True, eq=False)
class Coded:
    """For each row, a place in `names` if there are any, and else a number. `known` says which rows have one."""

    values: Array
    known: Array
    names: tuple[str, ...] | None = None
    problems: tuple[DataProblem, ...] = ()


def read_target(sheet: Sheet, table: Table, place: int, task: Task | None, layout: TableLayout, used: Array) -> Coded:
    column = table.columns[place]

    def refusal(why: str) -> TableError:
        return TableError(f"{sheet.place}: {quoted(column.name)} can't be the target, because {why}.", table, "target")

    if column.kind == "date":
        raise refusal("it holds dates. Add a column of days, or make this one a category")
    known, problems, names = used.copy(), [], None
    if column.kind == "number" or task == "regression":
        numbers = sheet.values_as_trained(place, "number", layout)
        values = numbers.numbers
        known &= ~np.isnan(values)
        if task == "regression" and 2 * len(numbers.bad) > len(sheet):
            raise refusal(f"regression needs numbers, and it holds {quoted(column.cells[numbers.bad[0]])}")
        task = task or (guess_task(values[known]) if known.any() else "regression")
        if numbers.remark and task == "regression":
            problems.append(sheet.problem(place, numbers.remark, setting=numbers.setting))
    if task != "regression":
        words = sheet.values(place, "category")
        if words.distinct > MOST_CATEGORIES or (words.distinct == len(sheet) > 20 and layout.target is None):
            raise refusal(f"it has {words.distinct:,} different values in {len(sheet):,} rows, too many for classes")
        found = words.names(layout.match_case, known)
        values, names, known = found.codes, found.names, found.codes >= 0
        problems += spelling_problems(sheet, place, found)
    if not known.any():
        raise refusal("no usable row has a value in it")
    if len(rows := np.flatnonzero(used & ~known)):
        texts = [text for text in dict.fromkeys(map(str.strip, column.cells.take(rows[:100]))) if text]
        cause = f"missing or unusable ({quote_some(texts, 5)})" if texts else "missing"
        problems.append(sheet.problem(place, f"Skipped, because the target is {cause}.", rows, skipped=True))
    return Coded(values, known, names, tuple(problems))


def read_groups(sheet: Sheet, place: int, match_case: bool) -> Coded:
    """Rows with no group might all be one patient's, so they make one group."""
    found = sheet.values(place, "category").names(match_case)
    blank, problems = np.flatnonzero(found.codes < 0), list(spelling_problems(sheet, place, found))
    if len(blank):
        problems.append(sheet.problem(place, "No group is given, so these rows are kept together as one.", blank))
    codes = np.where(found.codes < 0, len(found.names), found.codes)
    return Coded(codes, np.ones(len(sheet), bool), found.names + ("",) * bool(len(blank)), tuple(problems))


def read_times(sheet: Sheet, table: Table | None, place: int, layout: TableLayout) -> Coded:
    """A row with no time is taken to follow the row before it at once."""
    values = sheet.values_as_trained(place, "number" if sheet.guessed[place].kind == "number" else "date", layout)
    known = ~np.isnan(values.numbers)
    if 2 * known.sum() <= len(sheet):
        message = f"{sheet.place}: {quoted(sheet.names[place])} can't be the time: it needs numbers or dates."
        raise TableError(message, table, "columns")
    problems = [sheet.problem(place, values.remark, setting=values.setting)] if values.remark else []
    if not known.all():
        problems.append(sheet.problem(place, "No time is given, so the row before's is used.", np.flatnonzero(~known)))
    latest = np.maximum.accumulate(np.where(known, np.arange(len(sheet)), known.argmax()))
    return Coded(values.numbers[latest], known, problems=tuple(problems))


def read_sides(sheet: Sheet, place: int) -> Coded:
    """Which split each row is in."""
    values = sheet.values(place, "category")
    sides = np.array([split_named(text.strip()) or "" for text in values.spellings.tolist()])
    names, codes = np.unique(sides, return_inverse=True)
    known = (sides != "")[values.codes]
    message = "Skipped, because the split is not train, validation or test."
    problems = () if known.all() else (sheet.problem(place, message, np.flatnonzero(~known), skipped=True),)
    return Coded(codes[values.codes], known, tuple(names.tolist()), problems)
