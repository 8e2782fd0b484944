"""What a column's cells mean: numbers, dates, categories or free text."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.recipe import ColumnKind, DecimalMark
from layerloom.core.data.spellings import Names, merge_spellings
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.dates import date_text, days_of, iso_dates, orders_shown, parse_date, split_stamps
from layerloom.core.data.tables.numbers import NO_VALUE, is_blank, marks_shown, parse_number, parse_numbers
from layerloom.core.wording import quoted

CELLS_JUDGED = 200
_FEW_VALUES, _MOST_GUESSED_CATEGORIES = 12, 1000


def _nothing() -> Array:
    return np.zeros(0, np.int32)


@dataclass(frozen=True)
class Habits:
    """What settles a cell that can be read in two ways: the user's choice, or else what the other columns show."""

    decimal: DecimalMark | None = None
    day_first: bool | None = None
    shown_decimal: DecimalMark | None = None
    separator: str | None = None
    shown_day_first: bool | None = None


@dataclass(frozen=True, eq=False)
class Values:
    """Numbers and dates fill `numbers`, with NaN for none. Other kinds fill `codes`, with places in `spellings`.

    `missing` counts the cells with no value, and `bad` lists those of them that hold something unreadable.
    `remark` is for the user, and `setting` names the choice that would settle it. `day_first` is the order used.
    """

    kind: ColumnKind
    numbers: Array = field(default_factory=_nothing)
    codes: Array = field(default_factory=_nothing)
    spellings: Cells = field(default_factory=lambda: Cells.of(()))
    bad: Array = field(default_factory=_nothing)
    missing: int = 0
    distinct: int = 0
    remark: str = ""
    setting: str | None = None
    day_first: bool | None = None

    def names(self, match_case: bool, among: Array | None = None) -> Names:
        """The categories, of the rows in the mask `among`. With `match_case`, “NA” is one like any other."""
        spellings = self.spellings.tolist()
        absent = np.array([not text.strip() if match_case else text.strip() in NO_VALUE for text in spellings], bool)
        dropped = absent[self.codes] if among is None else absent[self.codes] | ~among
        return merge_spellings(np.where(dropped, -1, self.codes), spellings, match_case)


def guess_values(cells: Cells, habits: Habits) -> Values:
    texts = [text for text in cells.some(CELLS_JUDGED) if not is_blank(text)]
    numeric = [text for text in texts if parse_number(text, ".")]
    remark = ""
    if 4 * len(numeric) > len(texts):
        numbers = read_values(cells, "number", habits)
        good, bad = len(cells) - numbers.missing, len(numbers.bad)
        # Among a few values, as in 1, 2, 3, “4+”, a word that recurs is a category and not a slip.
        if good > bad and (bad <= 2 or 20 * bad <= good or len(set(numeric)) > _FEW_VALUES):
            return numbers
        if len(set(numeric)) > _FEW_VALUES:
            example = quoted(cells[numbers.bad[0]])
            remark = f"It mixes numbers with other text, such as {example}, so it is not read as numbers."
    elif 3 * sum(parse_date(text, True) is not None for text in texts) > 2 * len(texts) and not _are_ratios(texts):
        return read_values(cells, "date", habits)
    values = read_values(cells, "category", habits)
    present, distinct = len(cells) - values.missing, values.distinct
    free = distinct > _MOST_GUESSED_CATEGORIES or distinct == present > 4 or 2 * distinct > max(present, 40)
    return replace(values, kind="text" if free else "category", remark=remark)


def read_values(cells: Cells, kind: ColumnKind, habits: Habits) -> Values:
    if kind == "number":
        return _numbers(cells, habits)
    if kind == "date":
        return _dates(cells, habits)
    codes, spellings = _numbered(cells)
    absent = np.fromiter(map(NO_VALUE.__contains__, map(str.strip, spellings)), bool, len(spellings))
    distinct = len(spellings) - int(absent.sum())
    return Values(kind, codes=codes, spellings=Cells.of(spellings), missing=int(absent[codes].sum()), distinct=distinct)


def commonest_mark(shown: Counter[DecimalMark]) -> DecimalMark | None:
    return shown.most_common(1)[0][0] if shown else None


def _are_ratios(texts: list[str]) -> bool:
    """The dilutions 1:10, 1:20 and 1:40 are no times of day."""
    return len(set(texts)) <= _FEW_VALUES and all(re.fullmatch(r"1:\d+", text.strip()) for text in texts)


def _numbered(cells: Cells) -> tuple[Array, list[str]]:
    texts = cells.tolist()
    distinct = dict.fromkeys(texts)
    if len(distinct) == len(texts):
        return np.arange(len(texts), dtype=np.int32), texts
    places = {text: place for place, text in enumerate(distinct)}
    return np.fromiter(map(places.__getitem__, texts), np.int32, len(texts)), list(places)


def _numbers(cells: Cells, habits: Habits) -> Values:
    texts = cells.some(CELLS_JUDGED)
    shown, example = marks_shown(texts)
    mark, doubt = habits.decimal or commonest_mark(shown) or habits.shown_decimal, False
    if example and not habits.decimal and len(shown) != 1:
        written: DecimalMark = "," if "," in example else "."
        if mark is None:
            mark = written if habits.separator == ";" else "."
            some_bare = any(text.strip().isdecimal() for text in texts)
            doubt = written == "," or habits.separator == ";" or (habits.separator == "\t" and some_bare)
        else:
            doubt = mark != written or len(shown) > 1
    mark = mark or "."
    parsed = parse_numbers(cells, mark)
    remarks = []
    if doubt and (found := parse_number(example, mark)):
        remarks.append(
            f"{quoted(example)} can be read in two ways, and is taken as {found[0]:.12g}. "
            "If that is wrong, set the decimal mark."
        )
    if parsed.unit == "%":
        remarks.append("Percentages are read as shares, so 50% is 0.5.")
    elif parsed.unit:
        remarks.append(f"It is read as numbers, without the {quoted(parsed.unit)}.")
    return Values(
        "number",
        parsed.values,
        bad=parsed.bad,
        missing=int(np.isnan(parsed.values).sum()),
        remark=" ".join(remarks),
        setting="decimal" if doubt else None,
    )


def _dates(cells: Cells, habits: Habits) -> Values:
    if (days := iso_dates(cells)) is not None:
        return Values("date", days, missing=int(np.isnan(days).sum()))
    cells, times = split_stamps(cells) or (cells, 0.0)
    codes, spellings = _numbered(cells)
    shown, example = orders_shown(spellings)
    known = next(iter(shown)) if len(shown) == 1 and habits.day_first is None else habits.day_first
    day_first = (habits.shown_day_first if known is None else known) is not False
    days = np.array([days_of(text, day_first) for text in spellings])[codes] + times
    bad = np.flatnonzero(np.isinf(days))
    days[bad] = np.nan
    remark = ""
    if doubt := bool(example) and known is None:
        remark = (
            f"{quoted(example)} can be read in two ways, and is taken as {date_text(days_of(example, day_first))}, "
            f"with the {'day' if day_first else 'month'} first{'; other cells have each order' if shown else ''}. "
            "If that is wrong, set the order."
        )
    elif serial := next((text for text in spellings[:20] if re.fullmatch(r"[1-7]\d{4}", text)), None):
        first = date_text(days_of(serial, day_first))
        remark = f"Numbers are taken as a spreadsheet's count of days, so {serial} is {first}."
    return Values(
        "date",
        days,
        bad=bad,
        missing=int(np.isnan(days).sum()),
        remark=remark,
        setting="day_first" if doubt else None,
        day_first=day_first if example or shown else None,
    )
