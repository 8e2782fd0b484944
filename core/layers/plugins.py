"""Layers from other installed packages, which announce them as entry points."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from types import ModuleType
from typing import TypeGuard, get_args

from layerloom.core.layers.base import Family, Layer, Port

GROUP = "layerloom.layers"


@dataclass
class Plugins:
    """`layers` and `packages` are keyed by kind."""

    layers: dict[str, type[Layer]] = field(default_factory=dict)
    packages: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def find_plugins(built_in: Collection[str]) -> Plugins:
    """Never raises: whatever another package gets wrong comes back as a problem, and costs only its own layer."""
    plugins = Plugins()
    try:
        points = sorted(entry_points(group=GROUP), key=lambda point: (_package_of(point), point.name))
    except Exception as error:
        return Plugins(problems=[f"The installed packages can't be searched for layers: {describe_failure(error)}"])
    for point in points:
        package = _package_of(point)
        try:
            layers = _layers_at(point)
        except (Exception, SystemExit) as error:
            plugins.problems.append(f"The package “{package}” can't load {point.value}: {describe_failure(error)}")
            continue
        for layer in layers:
            if fault := _fault(layer) or _clash(layer, built_in, plugins):
                plugins.problems.append(f"The layer {layer.__name__} of the package “{package}” is left out: {fault}")
            else:
                plugins.layers[layer.kind], plugins.packages[layer.kind] = layer, package
    return plugins


def declares_layer(item: object) -> TypeGuard[type[Layer]]:
    return isinstance(item, type) and issubclass(item, Layer) and "kind" in vars(item)


def describe_failure(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".rstrip(":. ") + "."


def _package_of(point: EntryPoint) -> str:
    return (point.dist and point.dist.name) or point.module


def _layers_at(point: EntryPoint) -> list[type[Layer]]:
    """An entry point names one layer, or a module whose own layers are all meant."""
    loaded = point.load()
    if isinstance(loaded, ModuleType):
        found = [item for item in vars(loaded).values() if declares_layer(item)]
        layers = [layer for layer in found if f"{layer.__module__}.".startswith(f"{loaded.__name__}.")]
    else:
        layers = [loaded] if declares_layer(loaded) else []
    if not layers:
        raise TypeError("it must be a subclass of Layer with a `kind` of its own, or a module that defines one")
    return layers


def _fault(layer: type[Layer]) -> str | None:
    """Tries all that the palette, the canvas and the files will ask of it."""
    if not (isinstance(layer.kind, str) and re.fullmatch(r"[a-z][a-z0-9-]{0,63}", layer.kind)):
        return "its `kind` must be lower-case letters, digits and hyphens, such as “gated-unit”."
    if "__dataclass_fields__" not in vars(layer):
        return "it needs the decorator @dataclass(frozen=True)."
    if layer.family not in get_args(Family):
        return f"its `family` must be one of: {', '.join(get_args(Family))}."
    try:
        example = layer()
        if not all(isinstance(text, str) for text in (layer.title, layer.stem, layer.keywords, example.summary)):
            return "its `title`, `stem`, `keywords` and `summary` must be text."
        if not (isinstance(layer.when_to_use, str) and isinstance(layer.formula, str)):
            return "its `when_to_use` and `formula` must be text."
        ports = (*example.input_ports, *example.output_ports)
        if not (example.input_ports and example.output_ports and all(isinstance(port, Port) for port in ports)):
            return "it needs at least one input and one output, each a Port."
        for setting in layer.fields():
            example.applies(setting.name)
    except Exception as error:
        return describe_failure(error)
    return None


def _clash(layer: type[Layer], built_in: Collection[str], plugins: Plugins) -> str | None:
    if layer.kind in built_in:
        return f"Layerloom itself has the kind “{layer.kind}”."
    if plugins.layers.get(layer.kind, layer) is not layer:
        return f"the package “{plugins.packages[layer.kind]}” already has the kind “{layer.kind}”."
    return None
