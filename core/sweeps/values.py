"""The values that a setting takes in a sweep, and the plain text that says them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from layerloom.core.errors import SettingError
from layerloom.core.settings import Field
from layerloom.core.wording import quoted

MOST_TRIALS = 2000
_USUAL_POINTS = 5
_SPAN = re.compile(r"(.*?)\s*(?:\.{2,}|…|\bto\b)\s*([^:\s]*)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`, of which a grid takes so many `points`."""

    low: float
    high: float
    whole: bool
    log: bool
    points: int = _USUAL_POINTS

    def text_of(self, number: float) -> str:
        """Rounded, so that a trial's settings can be read and typed."""
        if self.whole:
            return str(round(number))
        digits = 3 + max(0, int(np.log10(max(abs(self.low), abs(self.high)) / (self.high - self.low))))
        return str(float(min(max(float(f"{number:.{digits}g}"), self.low), self.high))).removesuffix(".0")

    def grid(self) -> tuple[str, ...]:
        numbers = (np.geomspace if self.log else np.linspace)(self.low, self.high, self.points)
        return tuple(dict.fromkeys(map(self.text_of, numbers.tolist())))


def read_values(field: Field, text: str) -> tuple[str, ...] | Span:
    """A list, with each value in its one written form, or a span. Every value is one that the setting allows."""
    if span := _SPAN.fullmatch(text.strip()):
        return _span(field, *span.groups())
    parts = [part for part in text.split(";" if ";" in text else ",") if part.strip()]
    if not parts:
        raise SettingError(f"Give the values to try, such as {suggested(field, field.default)}.")
    values = tuple(field.format(field.parse(part)) for part in parts)
    if twice := next((value for place, value in enumerate(values) if value in values[:place]), None):
        raise SettingError(f"It has {twice} twice. Values that have commas of their own are parted by semicolons.")
    return values


def suggested(field: Field, value: Any) -> str:
    """A range around the present value, for the user to mend."""
    limits = field.setting
    if field.kind in ("switch", "choice"):
        return ", ".join(field.words or ("true", "false"))
    if isinstance(value, tuple):
        return f"{field.format(value)};"
    if field.kind == "number" and isinstance(value, float) and 0 < value <= 0.05:
        ends = _allowed(field, (value / 10, value * 10))
        if len(ends) == 2:
            return "..".join(ends)
    if isinstance(value, str) or not value:
        wanted: Sequence[Any] = (value, 0.0001, 0.01, 0.1) if field.kind == "number" else (value, 1, 2, 3)
    elif field.kind == "number":
        wanted = (value / 2, value, value * 2 if (limits.below or limits.maximum or 2) > 1 else (1 + value) / 2)
    else:
        wanted = (value - 2, value, value + 2) if field.kind == "sizes" else (value // 2, value, value * 2)
    return ", ".join(_allowed(field, wanted))


def _allowed(field: Field, values: Iterable[Any]) -> list[str]:
    texts = []
    for value in values:
        try:
            texts.append(field.format(field.check(float(f"{value:.6g}") if isinstance(value, float) else value)))
        except SettingError:
            continue
    return list(dict.fromkeys(texts))


def _span(field: Field, first: str, last: str, rest: str) -> Span:
    low, high = field.parse(first), field.parse(last)
    if not all(type(end) in (int, float) for end in (low, high)):
        raise SettingError("Only plain numbers can make a span. List the values, with commas between them.")
    if low >= high:
        raise SettingError(f"A span goes from the lower number to the higher, not from {first} to {last}.")
    span = Span(low, high, field.kind != "number", log=0 < 10 * low <= high * (1 + 1e-9))
    for word in rest.lower().replace(":", " ").split():
        if word == "log" and low <= 0:
            raise SettingError("A logarithmic span must start above 0.")
        if word in ("log", "linear"):
            span = replace(span, log=word == "log")
        elif re.fullmatch("[0-9]{1,4}", word) and 2 <= int(word) <= MOST_TRIALS:
            span = replace(span, points=int(word))
        else:
            raise SettingError(f"After a span comes log, linear, or 2 or more points for a grid, not {quoted(word)}.")
    return span
