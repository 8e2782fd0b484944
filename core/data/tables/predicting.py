"""A table's rows as samples to predict for, read as the training data was."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem, Origins
from layerloom.core.data.encoding import TableLayout
from layerloom.core.data.errors import DataError
from layerloom.core.data.raw import RawInputs
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.data.tables import files
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.features import encode, find_columns
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.targets import read_groups, read_times
from layerloom.core.data.tables.values import Habits, guess_values
from layerloom.core.data.tables.windows import cut_windows
from layerloom.core.wording import quoted

# In standard deviations of the training rows.
_UNFAMILIAR = 10


def sheet_inputs(sheet: Sheet, beside: Path, recipe: DataRecipe, schema: Schema) -> RawInputs:
    layout = schema.table or TableLayout()
    arrays: list[Array] = []
    problems, origins = list(sheet.problems), Origins(lines=sheet.lines)
    failures: dict[int, str] = {}
    for part in schema.inputs:
        if part.media:
            place, finder = files.find_file_column(sheet, beside, recipe.joined, sheet.find(layout.file))
            if place is None:
                column = f" in the column {quoted(layout.file)}" if layout.file else ""
                raise DataError(f"{sheet.place}: the network needs the names of pictures or sounds{column}.")
            named = files.load_named_files(sheet, place, finder, recipe, part.media, cache=False)
            arrays.append(named.media.array)
            problems += [*files.fault_problems(sheet, place, named, "No prediction"), *named.problems]
            origins, failures = replace(origins, files=named.paths, sizes=named.media.sizes), failures | named.faults
        elif part.features:
            _check_kinds(sheet, part)
            encoded, has_value, found = encode(sheet, part.features, layout, np.ones(len(sheet), bool))
            arrays.append(encoded)
            problems += [*found, *_unfamiliar(sheet, part, encoded)]
            if len(schema.inputs) == 1 and not layout.window and len(blank := np.flatnonzero(~has_value)):
                failures = dict.fromkeys(blank.tolist(), "no input has a value")
                problems.append(
                    sheet.problem(None, "No prediction, because no input has a value.", blank, skipped=True)
                )
        else:
            arrays.append(_bare_numbers(sheet, part))
    if layout.window and layout.stride:
        group, time = sheet.find(layout.group), sheet.find(layout.time)
        parts = [] if group is None else [read_groups(sheet, group, layout.match_case).values]
        times = None if time is None else read_times(sheet, None, time, layout).values
        windows = cut_windows(sheet, None, (layout.window, layout.stride), times, parts, None)
        arrays = [windows.samples(arrays[0], sheet.place, steps_first=schema.inputs[0].scaling.axis == -1)]
        problems, origins = [*problems, *windows.problems], Origins(lines=sheet.lines[windows.first_rows])
    return RawInputs(tuple(arrays), tuple(problems), origins, failures)


def row_inputs(cells: Mapping[str, str], schema: Schema) -> RawInputs:
    """One row that was typed. A slip in it is refused, since the user is there to mend it."""
    if schema.table is None or schema.table.window:
        raise DataError("The network doesn't take single rows of a table.")
    columns = tuple(Cells.of([text.replace("\0", "")]) for text in cells.values())
    habits = Habits(separator=",")
    sheet = Sheet(
        "The row", tuple(cells), columns, tuple(guess_values(own, habits) for own in columns), np.ones(1, int), habits
    )
    raw = sheet_inputs(sheet, Path(), DataRecipe(""), schema)
    if raw.failures and schema.inputs[0].media:
        raise DataError(f"No prediction, because {raw.failures[0]}.")
    problems = (replace(each, where=each.column or sheet.place, lines=()) for each in raw.problems if not each.skipped)
    return RawInputs(raw.arrays, tuple(problems))


def _check_kinds(sheet: Sheet, part: InputSchema) -> None:
    """Filling in a whole column would give predictions that look sound and mean nothing."""
    for feature, place in zip(part.features, find_columns(sheet, part.features), strict=True):
        if feature.kind != "category":
            values = sheet.values(place, feature.kind)
            if len(values.bad) and values.missing == len(sheet):
                where = f"{sheet.place}, column {quoted(sheet.names[place])}"
                found = quoted(sheet.cells[place][values.bad[0]])
                raise DataError(f"{where}: the network needs a {feature.kind} here, not {found}.")


def _unfamiliar(sheet: Sheet, part: InputSchema, encoded: Array) -> Iterator[DataProblem]:
    """Catches grams for kilograms."""
    scale, offset = (np.broadcast_to(each, encoded.shape[1]) for each in (part.scaling.scale, part.scaling.offset))
    slot = 0
    for feature, place in zip(part.features, find_columns(sheet, part.features), strict=True):
        if len(rows := np.flatnonzero(np.abs(encoded[:, slot] * scale[slot] + offset[slot]) > _UNFAMILIAR)):
            value = quoted(sheet.cells[place][rows[0]].strip())
            yield sheet.problem(
                place, f"{value} is far from the training rows' values, so distrust the prediction.", rows
            )
        slot += feature.size


def _bare_numbers(sheet: Sheet, part: InputSchema) -> Array:
    """For a network that was trained on arrays, and so knows no column's name."""
    size, numeric = int(np.prod(part.shape)), [values for values in sheet.guessed if values.kind == "number"]
    if not len(sheet.names) == len(numeric) == size:
        raise DataError(
            f"{sheet.place}: the network was not trained on a table, so it needs exactly {size:,} columns of numbers. "
            f"This table has {len(sheet.names):,} columns, {len(numeric):,} of them numbers."
        )
    return np.stack([values.numbers for values in numeric], 1).reshape(len(sheet), *part.shape)
