"""How large a table may be."""

from layerloom.core.data.errors import DataError

MOST_ROWS = 20_000_000
MOST_COLUMNS = 100_000
MOST_CELLS = 250_000_000
MOST_BYTES = 5_000_000_000
MOST_CATEGORIES = 10_000
MOST_ENCODED_NUMBERS = 1_000_000_000


def check_size(place: str, rows: int, columns: int) -> None:
    for count, most, what in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS, "columns")):
        if count > most:
            raise DataError(f"{place}: it has {count:,} {what}, and a table may have at most {most:,}.")
    if rows * columns > MOST_CELLS:
        raise DataError(
            f"{place}: it has {rows:,} rows of {columns:,} columns, and a table may have at most {MOST_CELLS:,} cells."
        )


def check_encoded_size(place: str, numbers: int, remedy: str) -> None:
    if numbers > MOST_ENCODED_NUMBERS:
        raise DataError(
            f"{place}: its samples would be {numbers:,} numbers, and the most is {MOST_ENCODED_NUMBERS:,}. {remedy}"
        )
