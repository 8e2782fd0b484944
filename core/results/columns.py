"""A flat sample as named columns, and saliency by column."""

from dataclasses import dataclass

from layerloom.core.arrays import Array
from layerloom.core.data.schema import InputSchema
from layerloom.core.data.tables.features import readable
from layerloom.core.results.numbers import MOST_VALUES


@dataclass(frozen=True)
class ColumnEffect:
    column: str
    cell: str
    effect: float
    is_category: bool


def is_row(part: InputSchema) -> bool:
    """A longer vector with no names is taken for a signal."""
    return len(part.shape) == 1 and (bool(part.features) or part.shape[0] <= MOST_VALUES)


def slot_names(part: InputSchema, between: str = ": ") -> list[str]:
    """A name for each value that a table's row becomes. It is empty for other inputs."""
    return [
        name
        for feature in part.features
        for name in ([f"{feature.column}{between}{each}" for each in feature.categories] or [feature.column])
    ]


def cells_of(part: InputSchema, sample: Array) -> dict[str, str]:
    if part.features:
        return dict(readable(part.features, sample))
    return {value_name(part.name, place, sample.size): f"{value:.7g}" for place, value in enumerate(sample.tolist())}


def value_name(name: str, place: int, size: int) -> str:
    return name if size == 1 else f"{name} {place + 1}"


def value_names(name: str, size: int) -> list[str]:
    return [value_name(name, place, size) for place in range(size)]


def column_effects(part: InputSchema, sample: Array, gradient: Array) -> list[ColumnEffect]:
    """The strongest first. A number's is the gradient; a category's is for having it rather than one of the others."""
    cells, scale = cells_of(part, sample), part.scaling.spread(part.shape)[0]
    effects = dict(zip(cells, gradient.tolist(), strict=False))
    first = 0
    for feature in part.features:
        slots, first = slice(first, first + feature.size), first + feature.size
        if feature.kind == "category":
            steps, own = gradient[slots] * scale[slots], sample[slots] > 0.5
            effects[feature.column] = float(steps[own].sum() - steps[~own].mean()) if (~own).any() else 0.0
        else:
            effects[feature.column] = float(gradient[slots][0])
    categories = {feature.column for feature in part.features if feature.kind == "category"}
    found = [ColumnEffect(column, cell, effects[column], column in categories) for column, cell in cells.items()]
    return sorted(found, key=lambda each: -abs(each.effect))
