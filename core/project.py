"""Everything that the user edits, as one immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.schema import Schema
from layerloom.core.graph.graph import Graph
from layerloom.core.training.settings import TrainingSettings

MOST_PINS = 24


@dataclass(frozen=True)
class Block:
    """Layers that are drawn as one. `copies` has the ids of each repetition's layers. Blocks share no layer."""

    name: str
    copies: tuple[tuple[str, ...], ...]
    collapsed: bool = True

    @cached_property
    def layers(self) -> tuple[str, ...]:
        return tuple(layer for copy in self.copies for layer in copy)

    @property
    def id(self) -> str:
        """No layer's id has a full stop."""
        return f".{self.layers[0]}"


@dataclass(frozen=True)
class Note:
    """Plain text on the canvas, with its top left corner."""

    text: str
    position: tuple[float, float]


@dataclass(frozen=True)
class Budget:
    """What a microcontroller has room for, in bytes; None is no limit. With `int8`, the int8 C file must fit."""

    ram: int | None = None
    flash: int | None = None
    int8: bool = False


@dataclass(frozen=True)
class Mark:
    """The values that a sweep is to try for a setting of the `layers` with these ids, or with none, of training."""

    layers: tuple[str, ...]
    setting: str
    text: str


@dataclass(frozen=True)
class Pin:
    """A view that stays on the layer with this id. `choice` names one of its weights or ports."""

    layer: str
    aspect: str
    choice: str = ""


@dataclass(frozen=True)
class Project:
    """Undo is a list of these. Weights are kept outside, so that undoing an edit never undoes training.

    `positions` holds the top left corner of each layer on the canvas, by id; it may lack some.
    `schema` holds the preprocessing and class names that the weights were trained with.
    `blocks` and `notes` change only the drawing, never what is computed.
    With `keeps_scaling`, data takes the scaling in `schema`, or none if there is none, and is not fitted its own.
    """

    graph: Graph = field(default_factory=Graph)
    positions: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    data: DataRecipe | None = None
    schema: Schema | None = None
    training: TrainingSettings = field(default_factory=TrainingSettings)
    blocks: tuple[Block, ...] = ()
    notes: tuple[Note, ...] = ()
    budget: Budget = Budget()
    keeps_scaling: bool = False
    marks: tuple[Mark, ...] = ()
    pins: tuple[Pin, ...] = ()
