"""What a run starts from, and how the document has moved on since."""

from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Event

import numpy as np

from layerloom.app.window.document import Document
from layerloom.core.arrays import Weights
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.schema import Schema
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.layers.weighted import Weighted
from layerloom.core.project import Project
from layerloom.core.runs.reading import Run
from layerloom.core.training.figures import Checkpoint
from layerloom.core.training.trainer import Trainer
from layerloom.core.transfer.adapting import adapts_to_data
from layerloom.core.transfer.resizing import schema_to_keep
from layerloom.core.weights import fitting_weights, starting_weights


@dataclass(frozen=True, eq=False)
class Resumed:
    run: Run
    checkpoint: Checkpoint


@dataclass(frozen=True, eq=False)
class Start:
    """The document as it was when a run began. `data` is `dataset`, scaled as `weights` expect.

    `origin` says where the weights came from, unless they are fresh.
    """

    project: Project
    analysis: Analysis
    dataset: Dataset
    data: Dataset
    weights: Weights
    origin: str = ""
    resumed: Resumed | None = None

    @property
    def continues(self) -> bool:
        return bool(self.origin or self.resumed)

    @property
    def step(self) -> int:
        return self.resumed.checkpoint.step if self.resumed else 0

    @property
    def kept_project(self) -> Project:
        """As the run's folder has it."""
        return replace(self.project, data=self.data.recipe or self.project.data, schema=self.data.schema)

    def trainer(self, site: Site = HERE, stop: Event | None = None) -> Trainer:
        if self.resumed:
            return Trainer.resume(self.project, self.data, self.resumed.checkpoint, site=site, stop=stop)
        return Trainer(self.project, self.data, self.weights, site=site, stop=stop)

    @classmethod
    def of(cls, document: Document, *, afresh: bool, origin: str = "") -> "Start":
        """Raises `LayerloomError` if asked to continue on data that the weights were not made for."""
        analysis, dataset, schema = document.analysis, document.dataset, document.project.schema
        assert dataset is not None
        if afresh:
            weights = _fresh_weights(document)
            # Pretrained layers adapt to the data, and other weights need it in their own terms.
            data = None if adapts_to_data(analysis.graph) else data_for(document, weights)
            return cls(document.project, analysis, dataset, data or dataset, weights)
        data = conform(dataset, schema_to_keep(schema, analysis) or schema) if schema else dataset
        weights = fitting_weights(analysis, document.weights)
        return cls(document.project, analysis, dataset, data, weights, origin or "the trained weights")

    def changes(self, document: Document) -> list[str]:
        """What a new run would do differently. Names, positions, layers off to one side and steering don't count."""
        ours = self.project.training
        theirs = document.project.training.replace(learning_rate=ours.learning_rate, clip=ours.clip)
        changed = {
            "network": _essence(document.analysis) != _essence(self.analysis),
            "data": document.dataset is not self.dataset,
            "training settings": theirs != ours,
        }
        return [part for part, differs in changed.items() if differs]


def has_trained_weights(document: Document) -> bool:
    """Whether continuing and starting afresh would differ."""
    current, fresh = fitting_weights(document.analysis, document.weights), _fresh_weights(document)
    return any(
        name not in fresh.get(node.id, {}) or not np.array_equal(array, fresh[node.id][name])
        for node in document.analysis.network
        for name, array in current.get(node.id, {}).items()
    )


def data_for(document: Document, weights: Weights) -> Dataset | None:
    """The document's data, in the scaling and class order that `weights` were trained with if it can be."""
    data, schema = document.dataset, document.project.schema
    if data is None or schema is None or schema == data.schema or not fitting_weights(document.analysis, weights):
        return data
    return _conformed(data, kept) if (kept := schema_to_keep(schema, document.analysis)) else data


@lru_cache(maxsize=1)
def _conformed(data: Dataset, schema: Schema) -> Dataset:
    try:
        return conform(data, schema)
    except LayerloomError:
        return data  # another task, to which a fresh run carries over frozen and given weights


def _fresh_weights(document: Document) -> Weights:
    return starting_weights(document.analysis, document.weights, document.given)


def _essence(analysis: Analysis) -> object:
    layers = {
        node.id: node.layer.replace(trainable=True)
        if isinstance(node.layer, Weighted) and node.layer.frozen
        else node.layer
        for node in analysis.network
    }
    return layers, {wire for wire in analysis.graph.wires if wire.target in layers}
