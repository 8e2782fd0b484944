"""Lists of names and rows, as messages give them."""

import re
from collections.abc import Iterable, Sequence

from layerloom.core.arrays import Array

MOST_LINKED = 1000


def list_some(items: Sequence[object], most: int = 10) -> str:
    listed = ", ".join(map(str, items[:most]))
    return listed if len(items) <= most else f"{listed} and {len(items) - most:,} more"


def quoted(text: str) -> str:
    """A cell may be long, or hold codes that a terminal would obey."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def quote_some(texts: Iterable[str], most: int = 10) -> str:
    return list_some([quoted(text) for text in texts], most)


def rows_named(lines: Array | Sequence[int], most: int = 10) -> str:
    listed = ", ".join(f"row {line}" for line in lines[:most])
    return listed if len(lines) <= most else f"{listed} and {len(lines) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
