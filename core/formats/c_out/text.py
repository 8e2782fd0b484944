"""Names, comments, strings and numbers as C source. Whatever a user typed stays text."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from layerloom.core.arrays import Array

WIDTH = 120
_LONGEST_NAME = 48
_NUMBERS_AT_A_TIME = 1 << 16
_SPECIAL = {"inff": "INFINITY", "-inff": "-INFINITY", "nanf": "NAN"}


def identifier(text: str, otherwise: str) -> str:
    """Accents are dropped, and the letters of other scripts become their numbers, so that names stay apart."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    spelt = "".join(f"u{ord(each):04x}" if each.isalnum() and not each.isascii() else each for each in plain)
    name = re.sub(r"[^A-Za-z0-9]+", "_", spelt).strip("_")
    return name if name[:1].isalpha() else f"{otherwise}_{name}".rstrip("_")


class Names:
    """Hands out identifiers that differ from each other, and from those that are taken."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)

    def new(self, text: str, ending: str = "") -> str:
        stem = "_".join(filter(None, [identifier(text, "layer").lower()[:_LONGEST_NAME].rstrip("_"), ending]))
        name, number = stem, 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def comment(lines: Sequence[str], indent: str = "") -> str:
    """Long lines are wrapped, and keep their own indent."""
    wrapped = []
    for line in map(_harmless, lines):
        hanging = " " * (len(line) - len(line.lstrip()) + 2 * line.startswith(" "))
        width = WIDTH - len(indent) - 6
        wrapped += textwrap.wrap(line, width, subsequent_indent=hanging, break_on_hyphens=False) or [""]
    if len(wrapped) == 1:
        return f"{indent}/* {wrapped[0]} */"
    return "\n".join([f"{indent}/*", *(f"{indent} * {line}".rstrip() for line in wrapped), f"{indent} */"])


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def string(text: str) -> str:
    """UTF-8, in ASCII source. A question mark is escaped, since two of them can start a trigraph."""
    marks = {ord(mark): f"\\{mark}" for mark in '"\\?'} | {ord("\n"): "\\n", ord("\t"): "\\t"}
    spelt = (marks.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in encoded(text))
    return f'"{"".join(spelt)}"'


def number(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    with np.errstate(over="ignore"):
        return _literals(np.array([value], np.float32))[0]


def initialiser(array: Array, indent: str = "    ") -> Iterator[str]:
    """An array's entries, in pieces of whole lines."""
    in_a_row = 4 if array.dtype.names else 7 if array.dtype.kind == "f" else 16
    for start in range(0, len(array), in_a_row * _NUMBERS_AT_A_TIME):
        entries = _literals(array[start : start + in_a_row * _NUMBERS_AT_A_TIME])
        rows = (", ".join(entries[first : first + in_a_row]) for first in range(0, len(entries), in_a_row))
        yield "".join(f"{indent}{row},\n" for row in rows)


def statement(function: str, arguments: Sequence[str]) -> str:
    lines = [f"    {function}("]
    for place, argument in enumerate(arguments):
        piece = argument + (");" if place == len(arguments) - 1 else ", ")
        if len(lines[-1] + piece.rstrip()) > WIDTH:
            lines[-1:] = [lines[-1].rstrip(), " " * (len(function) + 5)]
        lines[-1] += piece
    return "\n".join(lines)


def _literals(array: Array) -> list[str]:
    if array.dtype.names:
        members = [_literals(array[name]) for name in array.dtype.names]
        return ["{" + ", ".join(entry) + "}" for entry in zip(*members, strict=True)]
    if array.dtype.kind != "f":
        return list(map(str, array.tolist()))
    # NumPy gives the shortest digits that bring back the same float32, always with a point or an exponent.
    literals = [f"{digits}f" for digits in array.astype(str).tolist()]
    return literals if np.isfinite(array).all() else [_SPECIAL.get(each, each) for each in literals]


def _harmless(line: str) -> str:
    """A backslash parts the marks that would end a comment, start one, or make a trigraph."""
    line = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
    line = re.sub(r'("(?:[^"\\]|\\.)*")|×', lambda found: found[1] or "x", line)  # ASCII, but for quoted names
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", line)
