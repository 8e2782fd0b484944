"""Every kind of layer there is."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import get_args

from layerloom.core.layers import (
    activations,
    arithmetic,
    attention,
    clipping,
    convolution,
    dense,
    detection,
    detection_losses,
    ends,
    enlarging,
    log_softmax,
    merges,
    normalisation,
    pooling,
    proposal_loss,
    proposals,
    recurrent,
    regularisation,
    shapes,
)
from layerloom.core.layers.base import Family, Layer
from layerloom.core.layers.plugins import Plugins, declares_layer, find_plugins

_MODULES = (
    ends,
    dense,
    convolution,
    pooling,
    activations,
    clipping,
    log_softmax,
    regularisation,
    normalisation,
    merges,
    shapes,
    enlarging,
    recurrent,
    attention,
    arithmetic,
    detection,
    proposals,
    detection_losses,
    proposal_loss,
)


def layer_kinds() -> Mapping[str, type[Layer]]:
    """The layer classes by `kind`, in the palette's order, with those of installed packages."""
    return _installed()[0]


def plugin_problems() -> tuple[str, ...]:
    """Why layers of installed packages were left out, in words for the user."""
    return tuple(_installed()[1].problems)


def package_of(kind: str) -> str:
    """The name of the installed package that has the kind, or "" if none has."""
    return _installed()[1].packages.get(kind, "")


def forget_plugins() -> None:
    """The next question searches the installed packages again."""
    _installed.cache_clear()


@cache
def built_in_kinds() -> Mapping[str, type[Layer]]:
    return _by_family(item for module in _MODULES for item in vars(module).values() if declares_layer(item))


@cache
def _installed() -> tuple[Mapping[str, type[Layer]], Plugins]:
    plugins = find_plugins(built_in_kinds())
    return _by_family([*built_in_kinds().values(), *plugins.layers.values()]), plugins


def _by_family(layers: Iterable[type[Layer]]) -> Mapping[str, type[Layer]]:
    families = get_args(Family)
    return {layer.kind: layer for layer in sorted(layers, key=lambda layer: families.index(layer.family))}
