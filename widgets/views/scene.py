"""What the views are to show, and the pictures made of it. All of it is immutable, so it may cross threads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import Schema
from layerloom.core.detection.thresholds import Tried
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.graph import Graph
from layerloom.core.looking.over_time import Moments
from layerloom.core.looking.sums import Arithmetic
from layerloom.widgets.views.pictures.kinds import Mosaic, Paper, Picture

Aspect: TypeAlias = Literal[
    "weights",
    "outputs",
    "weight gradients",
    "output gradients",
    "histogram",
    "units",
    "updates",
    "boundary",
    "unit maps",
    "images",
    "boxes",
    "candidates",
    "objectness",
]
# As a menu offers each, and as it heads a view of a layer.
ASPECTS: dict[Aspect, tuple[str, str]] = {
    "weights": ("&Weights", "Weights of {}"),
    "outputs": ("&Outputs", "Outputs of {}"),
    "weight gradients": ("&Gradients of the weights", "Weight gradients of {}"),
    "output gradients": ("G&radients of the outputs", "Output gradients of {}"),
    "histogram": ("&Histogram over time", "Histogram of {}"),
    "units": ("&Dead and saturated units", "Units of {}"),
    "updates": ("&Update ratio and sign flips", "Updates of {}"),
    "boundary": ("Decision &boundary", "Decision boundary"),
    "unit maps": ("Each unit's own &map", "Unit maps of {}"),
    "images": ("&Input, output and target", "Input and output"),
    "boxes": ("&Predicted and true boxes", "Predicted boxes"),
    "candidates": ("Boxes before and &after suppression", "Before and after suppression"),
    "objectness": ("Ob&jectness map", "Objectness"),
}
# These take a batch or many moments, so a run brings them up to date less often.
STATISTICS: tuple[Aspect, ...] = ("histogram", "units", "updates")
OF_BOXES: tuple[Aspect, ...] = ("boxes", "candidates", "objectness")


@dataclass(frozen=True, eq=False)
class Earlier:
    """The previous snapshot's weights, and how many steps ago they were."""

    weights: Weights
    steps: int


@dataclass(frozen=True, eq=False)
class Subject:
    """A network at one moment. Layers that `weights` doesn't cover have the weights that `seed` starts them with.

    `remembered` is the schema to go by while there is no data.
    """

    analysis: Analysis
    weights: Weights
    seed: int
    data: Dataset | None
    earlier: Earlier | None = None
    remembered: Schema | None = None

    @property
    def split(self) -> Split | None:
        """The samples on offer: ones that the network doesn't learn from, if there are any."""
        return None if self.data is None else self.data.validation or self.data.train

    @property
    def schema(self) -> Schema | None:
        return self.data.schema if self.data else self.remembered


@dataclass(frozen=True)
class Wish:
    """What a panel is set to show. With no `aspect` it shows what suits the network, given its `usual` one.

    `layer` is the id of a pinned layer; without one it follows the selection. `choice` names a weight or a port.
    """

    usual: Literal["weights", "outputs"] = "outputs"
    aspect: Aspect | None = None
    layer: str | None = None
    choice: str = ""


@dataclass(frozen=True)
class View:
    """A wish, and the room for it. `lines` is how many named bars fit."""

    wish: Wish
    paper: Paper
    lines: int = 10


@dataclass(frozen=True, eq=False)
class Scene:
    """All that one frame is to hold. The sample is number `index` of `split`, and `graph` has the layers' names.

    `waiting` says why the engine can't be used yet, if it can't. `figures` asks for the lines under the weights.
    `card` and `miniature` are the papers for the sample and for the pictures of `nodes`, if they are wanted.
    `tried` holds the confidence and overlap that a detector's sliders are on.
    """

    subject: Subject
    graph: Graph
    split: Split | None
    index: int
    selected: str | None
    views: tuple[View, ...] = ()
    is_of_a_run: bool = False
    step: int | None = None
    moments: Moments | None = None
    waiting: str | None = None
    figures: bool = True
    card: Paper | None = None
    nodes: tuple[str, ...] = ()
    miniature: Paper | None = None
    wires: bool = False
    tried: Tried | None = None


@dataclass(frozen=True, eq=False)
class Sheet:
    """One view's picture, with what it turned out to be of, and the `aspects` and `choices` that could be had.

    `note` goes under the caption; None leaves the last one there. `arithmetic` can explain each value.
    """

    picture: Picture
    title: str = ""
    shown: Wish = Wish()
    aspects: tuple[Aspect, ...] = ()
    choices: tuple[str, ...] = ()
    note: str | None = ""
    arithmetic: Arithmetic | None = None
    short_title: str = ""


@dataclass(frozen=True, eq=False)
class SampleCard:
    """`truth` and `answer` are blank unless they are a class, a single number or a count of boxes.

    `answer_picture` is the prediction, where that is an image.
    """

    thumbnail: Picture
    truth: str
    answer: str
    answer_picture: Mosaic | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    """A sheet for each of the scene's views. `miniatures` (RGBA) and `gradient_sizes` are by layer id.

    It is `unfinished` if a history has more moments to read. `seconds` is the processor time that it took.
    """

    sheets: tuple[Sheet, ...]
    card: SampleCard | None = None
    miniatures: Mapping[str, Array] = field(default_factory=dict)
    gradient_sizes: Mapping[str, float] = field(default_factory=dict)
    unfinished: bool = False
    seconds: float = 0.0
