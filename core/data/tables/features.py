"""Fitting a table's encoding on its training rows, and applying it to any rows."""

from collections.abc import Sequence

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem
from layerloom.core.data.encoding import Feature, TableLayout
from layerloom.core.data.errors import DataError, TableError
from layerloom.core.data.progress import report_progress
from layerloom.core.data.schema import Scaling
from layerloom.core.data.spellings import name_key
from layerloom.core.data.tables.dates import date_text
from layerloom.core.data.tables.findings import cell_problems, spelling_problems
from layerloom.core.data.tables.limits import MOST_CATEGORIES, check_encoded_size
from layerloom.core.data.tables.sheet import Sheet
from layerloom.core.data.tables.table import Table
from layerloom.core.wording import quote_some, quoted

# Numbers that are this many times their spread, such as timestamps, would lose their differences in float32.
_FAR_FROM_ZERO = 1e3
_ROWS_AT_A_TIME = 1 << 13


def fit_features(sheet: Sheet, table: Table, train: Array, match_case: bool) -> tuple[tuple[Feature, ...], Scaling]:
    """`train` is a mask of the rows. Numbers and dates get mean 0 and spread 1; categories stay 0 and 1."""
    features: list[Feature] = []
    scales: list[float] = []
    offsets: list[float] = []
    for place, column in enumerate(table.columns):
        if column.role != "input":
            continue
        report_progress("Preparing the columns", place, len(table.columns))
        values = sheet.values(place, column.kind)
        if column.kind in ("category", "text"):
            if values.distinct > MOST_CATEGORIES:
                raise TableError(
                    f"{sheet.place}: the column {quoted(column.name)} has {values.distinct:,} different values, and "
                    f"an input may have at most {MOST_CATEGORIES:,} categories. Ignore it.",
                    table,
                    "columns",
                )
            feature = Feature(column.name, "category", categories=values.names(match_case, train).names or ("",))
            scale, offset = 1.0, 0.0
        else:
            numbers = values.numbers[train]
            known = numbers[~np.isnan(numbers)] if values.missing else numbers
            fill = float(np.median(known)) if len(known) else 0.0
            if values.missing:
                numbers[np.isnan(numbers)] = fill
            mean, spread = float(numbers.mean()), float(numbers.std())
            spread = spread if spread > 1e-14 * abs(mean) + 1e-30 else 1.0
            origin = fill if column.kind == "date" or abs(mean) > _FAR_FROM_ZERO * spread else 0.0
            feature = Feature(column.name, "date" if column.kind == "date" else "number", fill, origin)
            scale, offset = 1 / spread, (origin - mean) / spread
        features.append(feature)
        scales += [scale] * feature.size
        offsets += [offset] * feature.size
    return tuple(features), Scaling(tuple(scales), tuple(offsets))


def find_columns(sheet: Sheet, features: Sequence[Feature]) -> list[int]:
    places = [sheet.find(feature.column) for feature in features]
    if absent := [feature.column for feature, place in zip(features, places, strict=True) if place is None]:
        raise DataError(
            f"{sheet.place}: the network needs the column{'s' * (len(absent) > 1)} {quote_some(absent, 30)}, "
            f"but the table has only {quote_some(sheet.names, 30)}."
        )
    return [place for place in places if place is not None]


def encode(
    sheet: Sheet, features: Sequence[Feature], layout: TableLayout, used: Array
) -> tuple[Array, Array, list[DataProblem]]:
    """The raw input for every row, a mask of the rows that have any value, and what is wrong in the `used` rows."""
    width = sum(feature.size for feature in features)
    check_encoded_size(sheet.place, len(sheet) * width, "Ignore the columns that have many categories.")
    by_column, has_value, problems, start = np.zeros((width, len(sheet)), np.float32), np.zeros_like(used), [], 0
    for feature, place in zip(features, find_columns(sheet, features), strict=True):
        report_progress("Preparing the columns", start, width)
        if feature.kind == "category":
            present, found = _one_hot(sheet, place, feature, layout, used, by_column[start : start + feature.size])
        else:
            values = sheet.values_as_trained(place, feature.kind, layout)
            present = ~np.isnan(values.numbers)
            by_column[start] = values.numbers - feature.origin
            by_column[start, ~present] = feature.fill - feature.origin
            fill = date_text(feature.fill) if feature.kind == "date" else f"{feature.fill:.6g}"
            found = cell_problems(sheet, place, values, used, f"filled in with {fill}, the training rows' median")
        has_value |= present
        problems += found
        start += feature.size
    encoded = np.empty((len(sheet), width), np.float32)
    for first in range(0, len(sheet), _ROWS_AT_A_TIME):  # In pieces that stay in the processor's cache.
        encoded[first : first + _ROWS_AT_A_TIME] = by_column[:, first : first + _ROWS_AT_A_TIME].T
    return encoded, has_value, problems


def readable(features: Sequence[Feature], raw: Array) -> dict[str, str]:
    """One sample's raw input as cells again, by column. A value that was filled in shows as its filling."""
    cells, start = {}, 0
    for feature in features:
        own, start = raw[start : start + feature.size], start + feature.size
        if feature.kind == "category":
            cells[feature.column] = feature.categories[int(own.argmax())] if own.any() else ""
        elif feature.kind == "date":
            cells[feature.column] = date_text(float(own[0]) + feature.origin)
        else:
            cells[feature.column] = f"{float(str(own[0])) + feature.origin:.{12 if feature.origin else 7}g}"
    return cells


def _one_hot(
    sheet: Sheet, place: int, feature: Feature, layout: TableLayout, used: Array, slots: Array
) -> tuple[Array, list[DataProblem]]:
    names = sheet.values(place, "category").names(layout.match_case)
    known = {name_key(name, layout.match_case): slot for slot, name in enumerate(feature.categories)}
    slot_of = np.array([*(known.get(name_key(name, layout.match_case), -1) for name in names.names), -1])[names.codes]
    rows = np.flatnonzero(slot_of >= 0)
    slots[slot_of[rows], rows] = 1
    problems = list(spelling_problems(sheet, place, names))
    if len(blank := np.flatnonzero(used & (names.codes < 0))):
        mostly = f"It is mostly empty: {len(blank):,} rows of {used.sum():,} have no value. " * bool(
            2 * len(blank) > used.sum() > 1
        )
        message = f"{mostly or 'No value. '}That counts as none of the column's categories."
        problems.append(sheet.problem(place, message, blank))
    if len(new := np.flatnonzero(used & (names.codes >= 0) & (slot_of < 0))):
        unseen = quote_some(names.names[code] for code in np.unique(names.codes[new]))
        message = f"No training row has {unseen}, so it counts as none of {quote_some(feature.categories)}."
        problems.append(sheet.problem(place, message, new))
    return names.codes >= 0, problems
