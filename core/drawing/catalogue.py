"""All that can be added to a network: layers, the blocks that ship, and the user's own."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from layerloom.core.arrays import Shape
from layerloom.core.drawing.pieces import Piece
from layerloom.core.drawing.stock import STOCK, StockBlock
from layerloom.core.layers.base import Layer
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.settings import Field

BLOCKS, OWN_BLOCKS = "Blocks", "My blocks"


@dataclass(frozen=True, eq=False)
class Entry:
    """`key` is a layer's kind, or a block's name after "block:" or "saved:"."""

    key: str
    title: str
    family: str
    help: str
    keywords: str
    source: type[Layer] | type[StockBlock] | Piece

    @property
    def fields(self) -> tuple[Field, ...]:
        return () if isinstance(self.source, Piece) else self.source.fields()

    def piece(self, arriving: Shape | None, settings: Mapping[str, Any] | None = None) -> Piece:
        if isinstance(self.source, Piece):
            return self.source
        made = self.source(**(settings or {}))
        return made.piece(arriving) if isinstance(made, StockBlock) else Piece.of(made)

    def match(self, words: Sequence[str]) -> tuple[int, int]:
        """How many of the first words it is known by, and how loosely: 0 is by its very name."""
        name, title = self.key.rpartition(":")[2].lower(), self.title.lower()
        own = [name, *title.split(), *re.split(r"[-\s]", name), *title.replace("-", "").split(), name.replace("-", "")]
        others = [*self.keywords.lower().split(), "".join(word[0] for word in title.split())]
        known = [*own, *others, *self.family.lower().split()]
        count = 0
        for word in words:
            if not any(each == word or (each.startswith(word) and not word.isdigit()) for each in known):
                break
            count += 1
        typed, short = " ".join(words[:count]), "".join(words[:count])
        closeness = [
            typed in (name, title) or short == name.replace("-", ""),
            title.startswith(typed) or name.replace("-", "").startswith(short),
            typed in others,
            all(any(each.startswith(word) for each in own) for word in words[:count]),
            True,
        ]
        return count, closeness.index(True)


def catalogue(saved: Mapping[str, Piece]) -> dict[str, Entry]:
    entries = [_entry_of(kind, layer) for kind, layer in layer_kinds().items()]
    for block in STOCK:
        about = inspect.cleandoc(block.__doc__ or "")
        entries.append(Entry(f"block:{block.kind}", block.title, BLOCKS, about, block.keywords, block))
    for name, piece in sorted(saved.items()):
        about = f"A block that you saved: {', '.join(node.layer.title for node in piece.drawing.graph.nodes[:12])}."
        entries.append(Entry(f"saved:{name}", name, OWN_BLOCKS, about, "", piece))
    return {entry.key: entry for entry in entries}


@lru_cache(512)
def _entry_of(kind: str, layer: type[Layer]) -> Entry:
    return Entry(kind, layer.title, layer.family, layer.help(), layer.keywords, layer)
