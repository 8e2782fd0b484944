"""A column's cells as text, kept compactly enough for millions of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array

END = "\0"


def packed(texts: Sequence[str]) -> bytes:
    """The texts hold no NUL: the readers see to that."""
    return (END.join(texts) + END).encode(errors="replace") if texts else b""


@dataclass(frozen=True, eq=False)
class Cells:
    """`content` is UTF-8, with a NUL after each cell."""

    content: Array

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cells":
        return cls.joining([packed(texts)])

    @classmethod
    def joining(cls, pieces: Iterable[bytes]) -> "Cells":
        return cls(np.frombuffer(b"".join(pieces), np.uint8))

    @cached_property
    def _ends(self) -> Array:
        return np.flatnonzero(self.content == 0)

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, index: int) -> str:
        start = self._ends[index - 1] + 1 if index else 0
        return self.content[start : self._ends[index]].tobytes().decode(errors="replace")

    def text(self) -> str:
        """All the cells, with a NUL between each and the next."""
        return str(self.content[:-1].data, "utf-8", "replace")

    def tolist(self) -> list[str]:
        return self.text().split(END) if len(self.content) else []

    def spans(self) -> tuple[Array, Array]:
        """Where each cell starts and ends in `content`."""
        return np.append(0, self._ends + 1)[:-1], self._ends

    def take(self, indices: Array) -> list[str]:
        if not len(indices):
            return []
        content, ends = self.content.data, self._ends[indices].tolist()
        starts = np.where(indices > 0, self._ends[indices - 1] + 1, 0).tolist()
        return [str(content[start:end], "utf-8", "replace") for start, end in zip(starts, ends, strict=True)]

    def some(self, most: int) -> list[str]:
        """Cells that aren't empty, evenly spread over the column."""
        if len(self) > most and all(spread := self.take(np.linspace(0, len(self) - 1, most).astype(np.int64))):
            return spread
        filled = np.flatnonzero(np.diff(self._ends, prepend=-1) > 1)
        if len(filled) > most:
            filled = filled[np.linspace(0, len(filled) - 1, most).astype(np.int64)]
        return self.take(filled)

    def forget_index(self) -> None:
        """It is as large as the cells themselves, and is made again when one of them is asked for."""
        self.__dict__.pop("_ends", None)
