"""Why a model can't be imported."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from layerloom.core.errors import SettingError
from layerloom.core.formats.errors import FileError

_MOST_NAMED = 40


class UnsupportedError(Exception):
    """One node can't become layers. The message is a sentence about the node."""


class MisfitError(UnsupportedError):
    """The node's inputs don't fit each other, so that no runtime could run it on them."""


# What a node with senseless attributes or inputs makes NumPy, or a layer's settings, raise.
NODE_FAULTS = (UnsupportedError, SettingError, ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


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
    """The model is sound as far as is known, but has nodes that no layer can express. `refusals` has them all."""

    def __init__(self, place: str, refusals: Sequence[Refusal]) -> None:
        self.refusals = tuple(refusals)
        alike: dict[tuple[str, str], list[str]] = {}
        for each in refusals:
            alike.setdefault((each.operator, each.reason), []).append(f"“{each.node}”")
        lines = [f"  {operator} ({_some(nodes)}): {reason}" for (operator, reason), nodes in alike.items()]
        count = "1 node" if len(refusals) == 1 else f"{len(refusals):,} nodes"
        super().__init__("\n".join([f"{place}: {count} can't be turned into layers.", *lines]))


class ShapeNeededError(FileError):
    """`shapes` has a sample's shape for each input that the file leaves open, with None for each open length."""

    def __init__(self, place: str, shapes: Mapping[str, Sequence[int | None]]) -> None:
        self.shapes = shapes
        name, shape = next(iter(shapes.items()))
        self.example = "x".join(str(length or 32) for length in shape) or "3x32x32"
        shown = "×".join(str(length or "?") for length in shape) or "of any shape"
        option = f"{name}={self.example}" if len(shapes) > 1 else self.example
        super().__init__(
            f"{place}: a sample of its input “{name}” is {shown}, and layers need to know every length. "
            f"Give them, as in --input-shape {option}."
        )


def _some(nodes: Sequence[str]) -> str:
    more = len(nodes) - _MOST_NAMED
    return ", ".join(nodes[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
