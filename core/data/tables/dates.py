"""Dates and times as people and spreadsheets write them, turned into days since 1970."""

import contextlib
import datetime
import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.tables.cells import END, Cells
from layerloom.core.data.tables.numbers import is_blank

_CLOCK = re.compile(
    r"(?:^|[ T_]|, )(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?$",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"([12]\d{3})(?:[-/年]|\. ?)(\d\d?)(?:[-/月]|\. ?)(\d\d?)[日.]?")
_YEAR_LAST = re.compile(r"(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)([12]\d{3})")
_SHORT_YEAR = re.compile(r"(\d\d?)/(\d\d?)/(\d\d)|(\d\d)[-.](\d\d)[-.](\d\d)")
_WEEKDAY = r"(?:[^\W\d]{2,10},? )?"
_DAY_THEN_NAME = re.compile(_WEEKDAY + r"(\d\d?)(?:st|nd|rd|th|\.)?[- /]?([^\W\d]{3,10})\.?,?[- /]?(\d{4}|\d\d)")
_NAME_THEN_DAY = re.compile(_WEEKDAY + r"([^\W\d]{3,10})\.?[- ](\d\d?)(?:st|nd|rd|th)?,?[- ](\d{4})")
# How the months begin in English, German, French, Spanish, Italian, Dutch and Portuguese.
_MONTHS = (
    "jan ene gen",
    "feb fév fev",
    "mar mär mrz maa mrt",
    "apr avr abr",
    "may mai mag mei",
    "jun juin giu",
    "jul juil lug",
    "aug aoû ago",
    "sep set",
    "oct okt ott out",
    "nov",
    "dec dez déc dic",
)
_MONTH_NUMBERS = {start: number for number, starts in enumerate(_MONTHS, 1) for start in starts.split()}
_EPOCH = datetime.date(1970, 1, 1)
_SPREADSHEET_EPOCH = 25569
_LAST_CLOCK = re.compile(r" (\d\d?):([0-5]\d)(?::([0-6]\d(?:[.,]\d+)?))?\0", re.ASCII)
_ISO = re.compile(r"(?:\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?)?")


def parse_date(text: str, day_first: bool) -> float | None:
    """`day_first` decides only where both orders give a date. A time with no date is a part of day 0."""
    day, time = _day_and_time(text)
    if not day:
        return time
    readings = _readings(day)
    return readings.get(day_first, next(iter(readings.values()))) + (time or 0) if readings else None


def orders_shown(texts: Iterable[str]) -> tuple[set[bool], str]:
    """The values of `day_first` that some text demands, and the first text that it makes a difference to."""
    shown, example = set(), ""
    for day in dict.fromkeys(_day_and_time(text)[0] for text in texts):
        readings = _readings(day)
        if len(readings) == 1:
            shown |= set(readings)
        elif len(set(readings.values())) > 1:
            example = example or day
    return shown, example


def iso_dates(cells: Cells) -> Array | None:
    """All at once, if every cell is like 2024-01-31 12:00 or empty, as in a long log."""
    texts = cells.tolist()
    if all(map(_ISO.fullmatch, set(texts))):
        with contextlib.suppress(ValueError):
            return np.asarray((np.array(texts, "datetime64[us]") - np.datetime64(_EPOCH)) / np.timedelta64(1, "D"))
    return None


def split_stamps(cells: Cells) -> tuple[Cells, Array] | None:
    """Each cell's day as text and its time of day, if all are like “31/01/2024 9:05”. A long log has few days."""
    text = cells.text() + END
    clocks = _LAST_CLOCK.findall(text)
    if len(clocks) != len(cells):
        return None
    hours, minutes, seconds = (
        np.array([float(clock[part].replace(",", ".") or 0) for clock in clocks]) for part in range(3)
    )
    days = _LAST_CLOCK.sub(END, text)[:-1].split(END)
    if not all(_readings(day) for day in set(days)):
        return None
    return Cells.of(days), (60 * (60 * hours + minutes) + seconds) / 86400


def days_of(text: str, day_first: bool) -> float:
    """For a column known to hold dates, where a bare number is one too. NaN if it is blank, and infinite if no date."""
    if (days := parse_date(text, day_first)) is not None:
        return days
    text = text.strip()
    if re.fullmatch(r"[1-7]\d{4}([.,]\d+)?", text):
        return float(text.replace(",", ".")) - _SPREADSHEET_EPOCH
    if re.fullmatch(r"[12]\d{7}", text) and (days := _days(text[:4], text[4:6], text[6:])) is not None:
        return days
    return math.nan if is_blank(text) else math.inf


def date_text(days: float) -> str:
    moment = np.datetime64(_EPOCH) + np.timedelta64(round(days * 86400), "s")
    return str(moment).replace("T", " ").removesuffix(" 00:00:00").removeprefix("1970-01-01 ")


def _day_and_time(text: str) -> tuple[str, float | None]:
    text = unicodedata.normalize("NFKC", text).strip()
    if len(text) > 60 or not (clock := _CLOCK.search(text)):
        return text[:60], None
    hour = int(clock["hour"])
    if half := clock["half"]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    ahead = (60 * int(clock["hours"] or 0) + int(clock["minutes"] or 0)) * (-1 if clock["sign"] == "-" else 1)
    seconds = 60 * (60 * hour + int(clock["minute"]) - ahead) + float((clock["second"] or "0").replace(",", "."))
    return text[: clock.start()].strip(" ,"), seconds / 86400


def _readings(day: str) -> dict[bool, float]:
    """The day by whether its first number is the day of the month. Both are there if that is not in question."""
    if match := _YEAR_LAST.fullmatch(day) or _SHORT_YEAR.fullmatch(day):
        first, second, year = (part for part in match.groups() if part)
        found = {True: _days(year, second, first), False: _days(year, first, second)}
        if "." in day and found[True] is not None:  # Nobody puts the month first with full stops.
            found[False] = found[True]
        return {order: days for order, days in found.items() if days is not None}
    days = None
    if match := _YEAR_FIRST.fullmatch(day):
        days = _days(*match.groups())
    elif match := _DAY_THEN_NAME.fullmatch(day):
        days = _days(match[3], _month(match[2]), match[1])
    elif match := _NAME_THEN_DAY.fullmatch(day):
        days = _days(match[3], _month(match[1]), match[2])
    return {} if days is None else {True: days, False: days}


def _month(name: str) -> int:
    return _MONTH_NUMBERS.get(name.lower()[:3]) or _MONTH_NUMBERS.get(name.lower()[:4], 0)


def _days(year: str, month: str | int, day: str) -> float | None:
    century = 0 if len(year) > 2 else 2000 if int(year) < 50 else 1900
    try:
        return float((datetime.date(century + int(year), int(month), int(day)) - _EPOCH).days)
    except ValueError:
        return None
