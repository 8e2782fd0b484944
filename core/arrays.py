"""Names for shapes and arrays. Shapes are those of one sample, channels first."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Shape: TypeAlias = tuple[int, ...]
Array: TypeAlias = NDArray[Any]

# Layer id, then the weight's name. The arrays are in PyTorch's layouts, and nobody writes to them.
Weights: TypeAlias = Mapping[str, Mapping[str, Array]]


def format_shape(shape: Shape) -> str:
    return "×".join(map(str, shape)) or "1"
