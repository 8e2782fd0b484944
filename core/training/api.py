"""Training from Python, in one call."""

from collections.abc import Callable
from typing import Any

from layerloom.core.cluster.site import DeviceName, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.loading import load_data, recipe_beside
from layerloom.core.errors import GraphError
from layerloom.core.graph.graph import Graph
from layerloom.core.model import AnyPath, Model, input_shapes, plan_run
from layerloom.core.project import Project
from layerloom.core.training.figures import EpochFigures


def train(
    network: Graph | Project | Model,
    data: Dataset | AnyPath,
    *,
    continue_training: bool = False,
    on_epoch: Callable[[EpochFigures], object] | None = None,
    device: DeviceName = "cpu",
    workers: int = 0,
    cluster: str = "",
    merge_every: int = 1,
    **settings: Any,
) -> Model:
    """Trains afresh, or with `continue_training` from a model's weights. `settings` are those of `TrainingSettings`."""
    from layerloom.core.training.trainer import Trainer  # late, since it loads the engine

    model, data = model_and_data(network, data)
    project, data, weights = plan_run(model, data, settings, continue_training)
    with Trainer(project, data, weights, site=Site(device, workers, cluster, merge_every)) as trainer:
        while not trainer.finished:
            epoch = trainer.advance().epoch
            if epoch and on_epoch:
                on_epoch(epoch)
        weights = {**model.weights, **trainer.snapshot().weights}
        return Model(project, weights, model.given, epochs=tuple(trainer.epochs), kept_epoch=trainer.kept_epoch)


def model_and_data(network: Graph | Project | Model, data: Dataset | AnyPath) -> tuple[Model, Dataset]:
    """From whatever a script has. A project's own data is read with the project's choices."""
    if not isinstance(network, Graph | Project | Model):
        raise GraphError(
            f"The network must be a Graph, Project or Model, not {type(network).__name__}. load(path) opens a file."
        )
    project = Project(network) if isinstance(network, Graph) else network
    model = project if isinstance(project, Model) else Model(project)
    if not isinstance(data, Dataset):
        data = load_data(input_shapes=input_shapes(model.project), **vars(recipe_beside(model.project.data, data, {})))
    return model, data
