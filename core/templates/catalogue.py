"""The templates by name."""

from collections.abc import Callable
from dataclasses import dataclass, field

from layerloom.core.data.dataset import Dataset
from layerloom.core.data.loading import SAMPLE, load_data
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.graph import Graph
from layerloom.core.project import Project
from layerloom.core.templates import networks
from layerloom.core.templates.fitting import fit_to_data
from layerloom.core.training.settings import TrainingSettings


@dataclass(frozen=True)
class Template:
    description: str
    graph: Callable[[], Graph]
    sample: str = SAMPLE
    training: TrainingSettings = field(default_factory=TrainingSettings)


_TEMPLATES = {
    "mlp": Template(
        "Two dense layers of 256 and 128 units. The quickest to train, and it takes data of any shape.",
        networks.mlp,
    ),
    "lenet5": Template(
        "The small classic for pictures: two convolutions with pooling, then three dense layers.",
        networks.lenet5,
    ),
    "convnet": Template(
        "Two wider convolutions with pooling, then two dense layers. Slower than lenet5, and more accurate.",
        networks.convnet,
        training=TrainingSettings(batch_size=128),
    ),
}


def template_names() -> tuple[str, ...]:
    return tuple(_TEMPLATES)


def describe_template(name: str) -> str:
    return find_template(name).description


def from_template(name: str, data: Dataset | None = None) -> Project:
    """A new project on the template's sample, or fitted to `data`."""
    template = find_template(name)
    data = data or load_data(template.sample)
    graph = fit_to_data(template.graph(), data.schema)
    return Project(graph, data=data.recipe, schema=data.schema, training=template.training)


def find_template(name: str) -> Template:
    if name not in _TEMPLATES:
        raise LayerloomError(f"There is no template “{name}”. The templates are {', '.join(_TEMPLATES)}.")
    return _TEMPLATES[name]
