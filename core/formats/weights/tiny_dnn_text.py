"""Decimal numbers with white space between them, and nothing else."""

import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.progress import report_progress
from layerloom.core.formats.bounded import read_whole
from layerloom.core.formats.errors import FileError
from layerloom.core.wording import quoted

_NUMBER = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")
_FOREIGN = re.compile(r"[^-+.0-9eE\s]")  # float() alone would take “1_0”, “nan” and other scripts' digits
_SPACE = re.compile(r"\s")
_CHARACTERS_AT_A_TIME, _NUMBERS_AT_A_TIME = 1 << 20, 1 << 16


def encode_numbers(arrays: Iterable[Array]) -> bytes:
    """A line for each array. Nine digits bring every float32 back."""
    pieces = []
    for array in arrays:
        numbers = np.asarray(array, np.float32).ravel()
        for first in range(0, len(numbers), _NUMBERS_AT_A_TIME):
            report_progress("Writing the numbers")
            ending = "\n" if first + _NUMBERS_AT_A_TIME >= len(numbers) else " "
            words = [f"{number:.9g}" for number in numbers[first : first + _NUMBERS_AT_A_TIME].tolist()]
            pieces.append((" ".join(words) + ending).encode())
    return b"".join(pieces)


def read_numbers(path: Path) -> Array:
    text, pieces = _text_of(read_whole(path, copies=4)), [np.empty(0)]
    for start, end in _stretches(text):
        report_progress(f"Reading {path.name}", start, len(text))
        try:
            if _FOREIGN.search(text, start, end):
                raise ValueError
            pieces.append(np.array(list(map(float, text[start:end].split()))))
        except ValueError:
            raise _not_a_number(path, text, start) from None
    return np.concatenate(pieces)


def is_numbers_alone(start: bytes) -> bool:
    """Whether a file that starts so holds numbers that don't make a table's rows."""
    text = _text_of(start)
    lengths = [len(line.split()) for line in text.splitlines() if line.strip()]
    return bool(lengths) and not _FOREIGN.search(text) and (len(lengths) <= 2 or len(set(lengths[:-1])) > 1)


def _text_of(content: bytes) -> str:
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # as PowerShell redirects output
    return content.decode("utf-16" if wide else "utf-8-sig", "replace")


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        space = _SPACE.search(text, start + _CHARACTERS_AT_A_TIME)
        yield start, (end := space.start() if space else len(text))
        start = end


def _not_a_number(path: Path, text: str, start: int) -> FileError:
    word = next(word for word in re.compile(r"\S+").finditer(text, start) if not _NUMBER.fullmatch(word[0]))
    lines = re.split(r"\r\n?|\n", text[: word.start()])
    return FileError(
        f"{path}, line {len(lines):,}, column {len(lines[-1]) + 1:,}: {quoted(word[0])} is not a number. "
        "tiny-dnn's weights are numbers such as -0.25 or 1e-3, with only white space between them."
    )
