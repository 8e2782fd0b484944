"""Why a model can't be imported."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from layerloom.core.errors import SettingError
from layerloom.core.formats.errors import FileError
from layerloom.core.wording import counted, list_first


class UnsupportedError(Exception):
    """One node can't become layers. The message is a sentence about the node."""


class MisfitError(UnsupportedError):
    """The node's inputs don't fit each other, so that no runtime could run it on them."""


# What a node with senseless attributes or inputs makes NumPy, or a layer's settings, raise.
NODE_FAULTS = (
    UnsupportedError,
    SettingError,
    ArithmeticError,
    AssertionError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise UnsupportedError(otherwise)


def require_fit(holds: object) -> None:
    if not holds:
        raise MisfitError("Its inputs' shapes don't fit each other.")


class Refusal(NamedTuple):
    node: str
    operator: str
    reason: str


class ImportRefusedError(FileError):
    """The model has nodes that no layer can express. `groups` has their names by operator and reason."""

    def __init__(self, place: str, refusals: Sequence[Refusal]) -> None:
        self.refusals = tuple(refusals)
        self.groups: dict[tuple[str, str], list[str]] = {}
        for each in refusals:
            self.groups.setdefault((each.operator, each.reason), []).append(each.node)
        lines = [f"  {kind} ({some_nodes(nodes, len(nodes))}): {why}" for (kind, why), nodes in self.groups.items()]
        count = counted(len(refusals), "node")
        super().__init__("\n".join([f"{place}: {count} can't be turned into layers.", *map(_printable, lines)]))


class ShapeNeededError(FileError):
    """`shapes` has a sample's shape for each input that the file leaves open, with None for each open length."""

    def __init__(self, place: str, shapes: Mapping[str, Sequence[int | None]]) -> None:
        self.shapes = shapes
        name, shape = next(iter(shapes.items()))
        example = open_shape(shape, "32").replace("×", "x") or "3x32x32"
        super().__init__(
            f"{place}: a sample of its input “{name}” is {open_shape(shape) or 'of any shape'}, and layers need to "
            f"know every length. Give them, as in --input-shape {name}={example}."
        )


def open_shape(lengths: Sequence[int | None], blank: str = "?") -> str:
    return "×".join(str(length or blank) for length in lengths)


def fills(shape: Sequence[int], lengths: Sequence[int | None]) -> bool:
    return len(shape) == len(lengths) and all(own in (None, given) for own, given in zip(lengths, shape, strict=True))


def some_nodes(nodes: Sequence[str], most: int) -> str:
    return list_first([f"“{node}”" for node in nodes[:most]], len(nodes))


def _printable(line: str) -> str:
    """A node's name could otherwise move a terminal's cursor."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)
