"""Finding the column names among the titles, notes and units at the top of a table."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from layerloom.core.data.media.listing import is_picture, is_sound
from layerloom.core.data.spellings import name_key, tidy
from layerloom.core.data.tables.dates import parse_date
from layerloom.core.data.tables.numbers import is_blank, is_number, parse_number

_UNIT = re.compile(r"[(\[].*[)\]]|%|°.?|[kcmµμnp]?(m|g|l|s|v|a|w|n|pa|hz|mol)[²³23]?(/\w+)?|min|h|ppm|units?", re.I)
_COLUMNS_JUDGED = 60


class Head:
    """A table's first rows. What the later of them hold in each column shows what a row of data looks like."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        width = max(map(len, rows), default=0)
        # A wide table is judged by its two ends, where its names and labels are.
        places = [place for place in range(width) if min(place, width - 1 - place) < _COLUMNS_JUDGED // 2]
        self._rows = {
            index: {column: text for column in places if column < len(row) and (text := row[column].strip())}
            for index, row in enumerate(rows)
            if "".join(row).strip()
        }
        broad = [row for row in self._rows.values() if len(row) > 1]
        filled = broad if len(broad) > 1 and 4 * len(broad) > len(self._rows) else list(self._rows.values())
        body = filled[len(filled) // 2 :]
        held = {column: [row[column] for row in body if column in row] for column in places}
        self._used = [column for column, texts in held.items() if 2 * len(texts) >= len(body) > 0]
        self._numeric = {
            column
            for column, texts in held.items()
            if 2 * sum(map(_is_value, texts[:15])) > sum(not is_blank(text) for text in texts[:15])
        }
        self._counts = Counter(cell for row in self._rows.values() for cell in row.items())

    def header(self) -> tuple[int, bool]:
        """The index of the header and True, or else that of the first row of data and False."""
        full = [index for index, row in self._rows.items() if self._is_full(row)] or list(self._rows)
        wordy: list[int] = []
        run = 0
        for index in full:
            if self._is_wordy(self._rows[index]):
                wordy, run = [*wordy, index] if wordy[-1:] == [index - 1] else [index], 0
            elif (run := run + 1) >= (3 if len(self._used) > 2 else 12) or (wordy and len(self._used) > 2):
                break
        if not wordy:
            return full[0], self._names_columns(full[0], full[1:])
        named = [index for index in wordy if index == wordy[0] or not self._has_units(self._rows[index])]
        # Group names above the header repeat or have gaps. Details such as “Operator, Ann” look like two columns.
        order = named if len(self._used) > 2 else named[::-1]
        return max(order, key=lambda index: len(set(self._rows[index].values()))), True

    def is_units(self, index: int) -> bool:
        """Whether it has units or more headings, where the row under the header should have data."""
        row = self._rows.get(index, {})
        words = [text for column, text in row.items() if column in self._numeric and not is_blank(text)]
        return self._has_units(row) or (min(len(words), len(self._used) - 1) > 1 and self._is_all_words(row))

    def _has_units(self, row: dict[int, str]) -> bool:
        texts = [text for column, text in row.items() if column in self._numeric]
        units = [text for text in texts if _UNIT.fullmatch(text)]
        dashes = bool(row) and all(re.fullmatch(r"[-–—:]+", text) for text in row.values())
        return dashes or (2 * len(units) >= len(texts) > 0 and self._is_all_words(row))

    def _is_all_words(self, row: dict[int, str]) -> bool:
        return not (any(map(_is_value, row.values())) or self._recurs(row))

    def _is_full(self, row: dict[int, str]) -> bool:
        """A column of row numbers often has no name."""
        needed = self._used[1:] if len(self._used) > 2 else self._used
        return 3 * sum(column in row for column in needed) >= 2 * len(needed)

    def _is_wordy(self, row: dict[int, str]) -> bool:
        texts = [row[column] for column in self._numeric if column in row]
        words = sum(not (_is_value(text) or is_blank(text)) for text in texts)
        return 2 * words > len(texts) and (words == len(texts) > 1 or not self._recurs(row))

    def _recurs(self, row: dict[int, str]) -> bool:
        """Whether it has a category or a file's name, as data has. A header may itself come again, as a whole."""
        copies = sum(other == row for other in self._rows.values())
        return any(
            self._counts[column, text] > copies + 1 or is_picture(text) or is_sound(text)
            for column, text in row.items()
            if column not in self._numeric and not is_blank(text)
        )

    def _names_columns(self, index: int, later: Sequence[int]) -> bool:
        """For a table of words alone, or one whose columns are named by wavelength, year or number."""
        row = self._rows[index]
        if self._recurs(row):
            return False
        if not self._numeric:
            return True
        if any(not (_is_value(text) or is_blank(text)) for column, text in row.items() if column in self._numeric):
            return True
        if self._counts_along(row) and not any(self._counts_along(self._rows[other]) for other in later[:2]):
            return True
        repeating = {column for (column, _), count in self._counts.items() if count > 4} - self._numeric
        return any(self._counts[column, row[column]] == 1 for column in repeating if column in row)

    def _counts_along(self, row: dict[int, str]) -> bool:
        values = [found[0] for column in sorted(self._numeric) if (found := parse_number(row.get(column, ""), "."))]
        steps = [second - first for first, second in pairwise(values)]
        if len(steps) > 8:
            return min(steps) > 0 or max(steps) < 0
        return len(steps) > 1 and len(set(steps)) == 1 and steps[0] > 0


def column_names(header: Sequence[str], width: int) -> list[str]:
    """A name for every column, and no two alike: “column 3” where there is none, and “dose (2)” for a second."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for place in range(width):
        name = given = (tidy(header[place]) if place < len(header) else "") or f"column {place + 1}"
        while name in names:
            copies[given] += 1
            name = f"{given} ({copies[given] + 1})"
        names[name] = None
    return list(names)


class ColumnFinder:
    """Finds a column by its name, or else by one that differs only in case or spaces."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: place for place, name in enumerate(names)}
        keys = [name_key(name) for name in names]
        counts = Counter(keys)
        self._loose = {key: place for place, key in enumerate(keys) if counts[key] == 1}

    def __call__(self, name: str | None) -> int | None:
        if name is None:
            return None
        return self._exact[name] if name in self._exact else self._loose.get(name_key(name))


def _is_value(text: str) -> bool:
    return is_number(text) or parse_date(text, True) is not None
