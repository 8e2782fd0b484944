"""What a run starts from, and how the document has moved on since."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from layerloom.app.window.document import Document
from layerloom.core.arrays import Weights
from layerloom.core.data.conform import conform
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.schema import Schema
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Project
from layerloom.core.weights import fitting_weights, starting_weights


@dataclass(frozen=True, eq=False)
class Start:
    """The document as it was when a run began. `data` is `dataset`, scaled as `weights` expect."""

    project: Project
    analysis: Analysis
    dataset: Dataset
    data: Dataset
    weights: Weights

    @classmethod
    def of(cls, document: Document, *, afresh: bool) -> "Start":
        """Raises `LayerloomError` if asked to continue on data that the weights were not made for."""
        analysis, dataset, schema = document.analysis, document.dataset, document.project.schema
        assert dataset is not None
        if afresh:
            weights = _fresh_weights(document)
            return cls(document.project, analysis, dataset, data_for(document, weights) or dataset, weights)
        data = conform(dataset, schema) if schema else dataset
        return cls(document.project, analysis, dataset, data, fitting_weights(analysis, document.weights))

    def changes(self, document: Document) -> list[str]:
        """What a new run would do differently. Names, positions and layers off to one side don't count."""
        changed = {
            "network": _essence(document.analysis) != _essence(self.analysis),
            "data": document.dataset is not self.dataset,
            "training settings": document.project.training != self.project.training,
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
    return _conformed(data, schema)


@lru_cache(maxsize=1)
def _conformed(data: Dataset, schema: Schema) -> Dataset:
    try:
        return conform(data, schema)
    except LayerloomError:
        return data  # another task, to which a fresh run carries over frozen and given weights


def _fresh_weights(document: Document) -> Weights:
    return starting_weights(document.analysis, document.weights, document.given)


def _essence(analysis: Analysis) -> object:
    layers = {node.id: node.layer for node in analysis.network}
    return layers, {wire for wire in analysis.graph.wires if wire.target in layers}
