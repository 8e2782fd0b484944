"""Numbers as people and spreadsheets write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.recipe import DecimalMark
from layerloom.core.data.tables.cells import Cells
from layerloom.core.data.tables.floats import plain_floats

# These are no value in any column. Where numbers are expected, there are more: “-” and “none” can be categories.
NO_VALUE = frozenset(
    ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "?", "#N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!")
) | {"#NAME?", "#NUM!", "#NULL!"}
_NO_NUMBER = {word.casefold() for word in NO_VALUE} | {
    "-",
    "--",
    "–",
    "—",
    ".",
    "none",
    "n.a.",
    "nd",
    "n.d.",
    "missing",
}

_CURRENCY = "$€£¥₹₩₽"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+]?)(?:(?P<money>[{_CURRENCY}]) ?(?P<inner>-?))?"
    r"(?P<digits>\d[\d.,' ]*?|[.,]\d+)(?P<power>[eE][-+]?\d+)?(?P<after>-?)"
    rf" ?(?P<unit>[%{_CURRENCY}]|(?<!\.)(?:°|[^\W\d_]){{1,5}}(?:/[^\W\d_]{{1,4}})?)?(?(open)\))",
)
_GROUPED = r"(?:\d*|[1-9]\d{{0,2}}(?:{0}\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}})(?:{1}\d*)?"
_FORMS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(_GROUPED.format("[,' ]", r"\.")),
    ",": re.compile(_GROUPED.format("[.' ]", ",")),
}
_THOUSANDS = {
    ".": (re.compile(r"-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?", re.ASCII), ","),
    ",": (re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?", re.ASCII), "."),
}
_LOOKALIKES = str.maketrans("−–’", "--'")
_LARGEST = float(np.finfo(np.float32).max)


@dataclass(frozen=True, eq=False)
class Numbers:
    """`values` is NaN where there is none. `bad` lists those of such cells that hold something else."""

    values: Array
    bad: Array
    unit: str = ""


def is_blank(text: str) -> bool:
    return text.strip().casefold() in _NO_NUMBER


def is_number(text: str) -> bool:
    """Whether it is a number with no word after it."""
    parsed = parse_number(text, ".")
    return parsed is not None and parsed[1] in ("", "%", *_CURRENCY)


def parse_number(text: str, mark: DecimalMark) -> tuple[float, str] | None:
    """The value and its unit. `mark` decides only where the digits could be read in either way."""
    usual, separator = _THOUSANDS[mark]
    if usual.fullmatch(text):  # Whole columns are written so, and the rest takes several times as long.
        return float(text.replace(separator, "").replace(",", ".")), ""
    match = _match(text)
    marks = _possible_marks(match["digits"]) if match else []
    if not (match and marks):
        return None
    mark = mark if mark in marks else marks[0]
    value = float(re.sub(rf"[^\d{mark}]", "", match["digits"]).replace(",", ".") + (match["power"] or ""))
    negative = match["open"] or "-" in (match["sign"], match["inner"], match["after"])
    unit = match["unit"] or match["money"] or ""
    return (-value if negative else value) / (100 if unit == "%" else 1), unit


def marks_shown(texts: Iterable[str]) -> tuple[Counter[DecimalMark], str]:
    """How many of the texts allow only one decimal mark, and the first that allows both but differs by them."""
    shown: Counter[DecimalMark] = Counter()
    example = ""
    for text in texts:
        if ("." in text or "," in text) and (match := _match(text)):
            marks = _possible_marks(match["digits"])
            if len(marks) == 1:
                shown[marks[0]] += 1
            elif marks:
                example = example or text.strip()
    return shown, example


def parse_numbers(cells: Cells, mark: DecimalMark) -> Numbers:
    """Only the cells that aren't plain numbers are looked at one by one."""
    values = plain_floats(cells, mark)
    odd = np.flatnonzero(np.isnan(values))
    as_written = cells.take(odd)
    parsed = {text: parse_number(text, mark) for text in set(as_written)}
    units = Counter(found[1] for text in as_written if (found := parsed[text]))
    units[""] += len(values) - len(odd)
    unit = units.most_common(1)[0][0]
    # 5 g among milligrams, or 12 among percentages, is not to be trusted.
    allowed = {unit} if unit == "%" else {unit, ""}
    if unit == "%":
        values[values != 0] = math.inf
    meaning = {
        text: found[0] if found and found[1] in allowed else math.nan if is_blank(text) else math.inf
        for text, found in parsed.items()
    }
    values[odd] = [meaning[text] for text in as_written]
    bad = np.flatnonzero(np.abs(values) > _LARGEST)
    values[bad] = math.nan
    return Numbers(values, bad, unit)


def _match(text: str) -> re.Match[str] | None:
    if len(text) > 100:
        return None
    if not text.isascii():
        # NFKC would make 102 of 10².
        if any(unicodedata.category(character) == "No" for character in text):
            return None
        text = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return _NUMBER.fullmatch(text.strip().removeprefix("'"))


def _possible_marks(digits: str) -> list[DecimalMark]:
    return [mark for mark, form in _FORMS.items() if form.fullmatch(digits)]
