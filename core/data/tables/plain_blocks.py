"""Cuts the middle of a long table that has no quotation marks into columns, thousands of rows at a time."""

from collections.abc import Iterator

import numpy as np

BLOCK_BYTES = 1 << 17
_MOST_EMPTY_BYTES = 1 << 20  # spreadsheets may write many empty rows at the foot
_NEWLINE = ord("\n")


def blocks_after(content: bytes, rows: int) -> Iterator[bytes]:
    """Whole lines, from after so many rows to the end. The last block holds at least `BLOCK_BYTES` of data.

    There are none if the file is short, or those rows don't all end in a line feed.
    """
    tail = content[-_MOST_EMPTY_BYTES:]
    empty = len(tail) - len(tail.rstrip(b"\r\n\t ,;|"))
    start, foot = 0, 0 if empty == len(tail) else len(content) - empty - BLOCK_BYTES
    for _ in range(rows):
        start = content.find(b"\n", start) + 1 or len(content)
    if foot - start < BLOCK_BYTES or b"\r" in content[:start].replace(b"\r\n", b""):
        return
    while 0 < (end := content.find(b"\n", start + BLOCK_BYTES) + 1) <= foot:
        yield content[start:end]
        start = end
    yield content[start:]


def columns_of(block: bytes, separator: str, width: int, header: list[str]) -> tuple[list[bytes], int] | None:
    """Each column's packed cells, and their number. None if any row might be other than ordinary data."""
    block = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    if b"\r" in block or not separator.isascii() or (header and separator.join(header).encode() + b"\n" in block):
        return None
    text = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero((text == ord(separator)) | (text == _NEWLINE))
    count = block.count(b"\n")
    if len(ends) != count * width or (text[ends[width - 1 :: width]] != _NEWLINE).any():
        return None
    text = text.copy()
    text[ends] = 0
    starts = np.append(0, ends[:-1] + 1)
    # A row with fewer than two cells that surely hold something may be blank, or a note.
    firsts = text[starts].reshape(count, width)
    if (((firsts > ord(" ")) & (firsts <= ord("~"))).sum(1) < 2).any():
        return None
    starts, lengths = (each.reshape(count, width).T.ravel() for each in (starts, ends + 1 - starts))
    places = np.cumsum(lengths)
    by_column = text[np.repeat(starts + lengths - places, lengths) + np.arange(len(text))]
    return [part.tobytes() for part in np.split(by_column, places[count - 1 : -1 : count])], count
