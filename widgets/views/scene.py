"""What the views are to show, and the pictures made of it. Both are immutable, so they may cross threads."""

from dataclasses import dataclass

from layerloom.core.arrays import Weights
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.graph.analysis import Analysis
from layerloom.widgets.views.pictures.kinds import Mosaic, Paper, Picture


@dataclass(frozen=True, eq=False)
class Earlier:
    """The previous snapshot's weights, and how many steps ago they were."""

    weights: Weights
    steps: int


@dataclass(frozen=True, eq=False)
class Subject:
    """A network at one moment. Layers that `weights` doesn't cover have the weights that `seed` starts them with."""

    analysis: Analysis
    weights: Weights
    seed: int
    data: Dataset | None
    earlier: Earlier | None = None

    @property
    def split(self) -> Split | None:
        """The samples on offer: ones that the network doesn't learn from, if there are any."""
        return None if self.data is None else self.data.validation or self.data.train


@dataclass(frozen=True, eq=False)
class Scene:
    """`layer` is the id of a layer whose shapes are known. `weight`, `port` and `sample` count from 0."""

    subject: Subject
    layer: str
    weight: int
    port: int
    sample: int
    weights_paper: Paper
    outputs_paper: Paper
    thumbnail_paper: Paper
    most_named_bars: int


@dataclass(frozen=True, eq=False)
class SampleCard:
    """`truth` and `answer` are blank unless they are a class or a single number.

    `answer_picture` is the prediction, where that is an image.
    """

    thumbnail: Mosaic
    truth: str
    answer: str
    answer_picture: Mosaic | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    weights: Picture
    outputs: Picture
    sample: SampleCard | None = None
    weight_figures: str = ""
