"""Pictures without labels, which the user wants objects found and counted in."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.data.dataset import Origins, Split
from layerloom.core.data.inputs import Inputs
from layerloom.core.data.schema import Schema
from layerloom.core.detection.detections import Detections
from layerloom.core.detection.finding import Finder
from layerloom.core.detection.thresholds import Thresholds
from layerloom.core.model import Model
from layerloom.core.prediction.for_files import gather_sources
from layerloom.core.results.boxes import Survey


@dataclass(frozen=True, eq=False)
class OwnPictures:
    """`names` has one for each sample of the `batches`, and `split` holds those that can be used.

    They were read for a network of this `schema`.
    """

    sources: tuple[Path, ...]
    schema: Schema | None
    batches: Sequence[Inputs]
    names: Sequence[str]
    split: Split

    @classmethod
    def read(cls, model: Model, sources: Sequence[Path]) -> "OwnPictures":
        batches, names = gather_sources(model, sources, {})
        arrays = batches[0].arrays
        if len(batches) > 1:
            arrays = {key: np.concatenate([batch.arrays[key] for batch in batches]) for key in arrays}
        usable = np.flatnonzero(np.concatenate([batch.usable for batch in batches]))
        return cls(
            tuple(sources), model.project.schema, batches, names, Split(arrays, {}, usable, Origins(files=names))
        )

    def detections(self, survey: Survey, thresholds: Thresholds) -> Detections:
        """What `predict` would give. It runs no network."""
        network = survey.network
        finder = Finder(network.analysis, network.schema, None, None, survey.objective)
        return finder.placed(self.batches, self.names, survey.answers(thresholds))
