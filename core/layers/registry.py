"""Every kind of layer there is."""

from collections.abc import Mapping
from functools import cache
from typing import get_args

from layerloom.core.layers import (
    activations,
    arithmetic,
    attention,
    convolution,
    dense,
    ends,
    enlarging,
    merges,
    normalisation,
    pooling,
    recurrent,
    regularisation,
    shapes,
)
from layerloom.core.layers.base import Family, Layer

_MODULES = (
    ends,
    dense,
    convolution,
    pooling,
    activations,
    regularisation,
    normalisation,
    merges,
    shapes,
    enlarging,
    recurrent,
    attention,
    arithmetic,
)


@cache
def layer_kinds() -> Mapping[str, type[Layer]]:
    """The layer classes by `kind`, in the palette's order."""
    found = [item for module in _MODULES for item in vars(module).values() if _is_layer(item)]
    families = get_args(Family)
    return {layer.kind: layer for layer in sorted(found, key=lambda layer: families.index(layer.family))}


def _is_layer(item: object) -> bool:
    return isinstance(item, type) and issubclass(item, Layer) and "kind" in vars(item)
