"""Counts, sizes and lists of names, as messages give them."""

import re
from collections.abc import Iterable, Sequence

from layerloom.core.arrays import Array

MOST_LINKED = 1000


def list_all(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def list_some(items: Sequence[object], most: int = 10) -> str:
    return list_first([str(item) for item in items[:most]], len(items))


def list_first(first: Sequence[str], total: int) -> str:
    """For when it would be slow to name them all."""
    return ", ".join(first) + (f" and {total - len(first):,} more" if total > len(first) else "")


def quoted(text: str) -> str:
    """A cell may be long, or hold codes that a terminal would obey."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def quote_some(texts: Iterable[str], most: int = 10) -> str:
    return list_some([quoted(text) for text in texts], most)


def rows_named(lines: Array | Sequence[int], most: int = 10) -> str:
    return list_first([f"row {line}" for line in lines[:most]], len(lines))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def size_in_words(size: int) -> str:
    """In powers of ten, as file managers give it."""
    if size >= 10**18:  # A header may claim more than a float holds.
        return "over a billion GB"
    for least, unit in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if size >= least:
            return f"{size / least:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{size} B"
