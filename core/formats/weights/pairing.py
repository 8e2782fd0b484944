"""Which of a file's arrays is which weight: by name, and else by order and shape."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

from layerloom.core.arrays import Shape, format_shape
from layerloom.core.data.natural_order import natural_key
from layerloom.core.formats.errors import FileError
from layerloom.core.wording import counted, list_some, quote_some, quoted

# Shapes by weight name, by layer name. A key of the file is paired with a layer's name and a weight's.
Layers: TypeAlias = Mapping[str, Mapping[str, Shape]]
Pairs: TypeAlias = dict[str, tuple[str, str]]

_USUAL_NAMES = frozenset(("weight", "bias", "running_mean", "running_var"))


@dataclass(frozen=True)
class Pairing:
    """`by_order` has the layers that no name found. Those in `guessed` could have been paired the other way round."""

    pairs: Pairs
    by_order: tuple[str, ...] = ()
    guessed: tuple[str, ...] = ()


def pair_arrays(shapes: Mapping[str, Shape], every: Layers, network: Layers, *, in_order: bool) -> Pairing:
    """Names may pick any of `every` layer. By order, the file must cover the `network`.

    Unless the file is `in_order`, its names' natural order stands in. The `FileError` lacks the file's name.
    """
    named = _by_name(shapes, every)
    if len(named) == len(shapes):
        return Pairing(_checked(named, shapes, every))
    rest = {key: shapes[key] for key in (shapes if in_order else sorted(shapes, key=natural_key))}
    claimed = {layer for layer, _ in named.values()}
    whole = None
    if named and network:
        with suppress(FileError):
            whole = _by_order(rest, network, in_order)
    try:
        _checked(named, shapes, every)
        unnamed = {key: shape for key, shape in rest.items() if key not in named}
        free = {layer: weights for layer, weights in network.items() if layer not in claimed}
        if not free:
            places = [f"{layer}.{name}" for layer in every for name in every[layer]]
            has = f"Its weights are {list_some(places)}." if places else "It has no weights."
            raise FileError(f"the network has no place for {quote_some(unnamed)}. {has}")
        found = _by_order(unnamed, free, in_order)
    except FileError:
        if whole:
            return whole
        raise
    # Where one side counts from 0 and the other from 1, the names that they share are of different layers.
    if whole and all(_stem(key) == _stem(".".join(to)) for key, to in whole.pairs.items() if to[0] in claimed):
        return whole
    return Pairing(named | found.pairs, found.by_order, found.guessed)


def _by_name(shapes: Mapping[str, Shape], layers: Layers) -> Pairs:
    """A wrapper, such as PyTorch's DataParallel, puts its own name before them all."""
    places = {f"{layer}.{name}": (layer, name) for layer in layers for name in layers[layer]}
    words = next(iter(shapes)).split(".")
    starts = ["".join(f"{word}." for word in words[:count]) for count in range(min(len(words), 4))]
    tries = [
        {key: places[key[len(start) :]] for key in shapes if key[len(start) :] in places}
        for start in starts
        if all(key.startswith(start) for key in shapes)
    ]
    return max(tries, key=len)


def _checked(pairs: Pairs, shapes: Mapping[str, Shape], layers: Layers) -> Pairs:
    keys = {place: key for key, place in pairs.items()}
    for layer in filter({layer for layer, _ in keys}.__contains__, layers):
        for name, wanted in layers[layer].items():
            if (key := keys.get((layer, name))) is None:
                raise FileError(f"it has weights for “{layer}”, but not “{layer}.{name}”.")
            if shapes[key] != wanted:
                raise FileError(f"{_described(key, shapes)}, but the layer “{layer}” needs {format_shape(wanted)}.")
    return pairs


def _by_order(shapes: Mapping[str, Shape], layers: Layers, in_order: bool) -> Pairing:
    groups: dict[str, dict[str, str]] = {}
    known = _USUAL_NAMES.union(*layers.values())
    for key in shapes:
        name = max((name for name in known if f".{key}".endswith(f".{name}")), key=len, default=None)
        if name is None:
            return _one_by_one(shapes, layers, in_order)
        groups.setdefault(key.removesuffix(name), {})[name] = key
    # A module lists its layers as they were declared, which need not be as they run. So only like shapes keep order.
    pairs: Pairs = {}
    for layer, weights in layers.items():
        fitting = (start for start, keys in groups.items() if {name: shapes[keys[name]] for name in keys} == weights)
        if (start := next(fitting, None)) is None:
            raise _lacking(layer, layers, _likeliest(groups, shapes, layers), shapes)
        pairs |= {key: (layer, name) for name, key in groups.pop(start).items()}
    return _finished(pairs, shapes, layers, in_order)


def _one_by_one(shapes: Mapping[str, Shape], layers: Layers, in_order: bool) -> Pairing:
    """For names that don't say which arrays belong together, such as numpy.savez's arr_0."""
    pairs: Pairs = {}
    for layer, weights in layers.items():
        if not in_order and len(set(weights.values())) < len(weights):
            raise FileError(
                f"neither its names nor its order tell the weights of “{layer}” apart. "
                f"Name them {list_some([f'{layer}.{name}' for name in weights])}."
            )
        left = [key for key in shapes if key not in pairs]
        near = left[: len(weights)] if in_order else left
        for name, wanted in weights.items():
            if (key := next((key for key in near if key not in pairs and shapes[key] == wanted), None)) is None:
                raise _lacking(layer, layers, left[: len(weights)], shapes)
            pairs[key] = layer, name
    return _finished(pairs, shapes, layers, in_order)


def _finished(pairs: Pairs, shapes: Mapping[str, Shape], layers: Layers, in_order: bool) -> Pairing:
    if spare := [key for key in shapes if key not in pairs]:
        raise FileError(
            f"{_counts(shapes, layers)} After the last layer, “{list(layers)[-1]}”, there is no place for "
            f"{quote_some(spare)}."
        )
    kinds = list(layers.values())
    guessed = () if in_order else tuple(layer for layer in layers if kinds.count(layers[layer]) > 1)
    return Pairing(pairs, tuple(layers), guessed)


def _likeliest(groups: Mapping[str, Mapping[str, str]], shapes: Mapping[str, Shape], layers: Layers) -> list[str]:
    """The keys of the first group that is left and fits no layer."""
    for keys in groups.values():
        if {name: shapes[key] for name, key in keys.items()} not in layers.values():
            return list(keys.values())
    return []


def _lacking(layer: str, layers: Layers, nearest: Sequence[str], shapes: Mapping[str, Shape]) -> FileError:
    wanted = layers[layer]
    needs = " and ".join(f"a {name} of {format_shape(shape)}" for name, shape in wanted.items())
    has = " and ".join(_described(key, shapes) for key in nearest) or "nothing is left for it"
    given = [shapes[key] for key in nearest]
    is_turned = any(sorted(a) == sorted(b) and a not in wanted.values() for a in given for b in wanted.values())
    hint = " The axes must be in PyTorch's order, with the outputs first." if is_turned else ""
    return FileError(f"{_counts(shapes, layers)} The layer “{layer}” needs {needs}, but {has}.{hint}")


def _counts(shapes: Mapping[str, Shape], layers: Layers) -> str:
    found, needed = len(shapes), sum(map(len, layers.values()))
    counts = f" It has {counted(found, 'such array')}, where {needed:,} {'is' if needed == 1 else 'are'} needed."
    return "arrays whose names are not the network's are taken in order." + (counts if found != needed else "")


def _described(key: str, shapes: Mapping[str, Shape]) -> str:
    return f"{quoted(key)} is {format_shape(shapes[key]) or 'a single number'}"


def _stem(name: str) -> str:
    return re.sub(r"\d+", "", name)
