"""Everything that the user edits, as one immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.schema import Schema
from layerloom.core.graph.graph import Graph
from layerloom.core.training.settings import TrainingSettings


@dataclass(frozen=True)
class Project:
    """Undo is a list of these. Weights are kept outside, so that undoing an edit never undoes training.

    `positions` holds the top left corner of each layer on the canvas, by id; it may lack some.
    `schema` holds the preprocessing and class names that the weights were trained with.
    """

    graph: Graph = field(default_factory=Graph)
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    data: DataRecipe | None = None
    schema: Schema | None = None
    training: TrainingSettings = field(default_factory=TrainingSettings)
