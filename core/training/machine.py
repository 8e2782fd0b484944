"""An engine that is set up to train one network on one data set."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.cluster.site import HERE, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.engine import open_engine_on, thread_count
from layerloom.core.errors import LayerloomError
from layerloom.core.graph.analysis import analyse
from layerloom.core.graph.memory import require_memory
from layerloom.core.program.values import Weight
from layerloom.core.project import Project
from layerloom.core.training.feeding import judged_output, split_feed, with_augmentation
from layerloom.core.transfer.caching import open_for_training
from layerloom.core.weights import complete_weights

_MEMORY = "optimiser/"


class Machine:
    """The optimiser's memory of a frozen layer is put aside, for when the layer learns again.

    If `site` has workers, this only merges and validates, on the processor. Each of theirs `takes_shares`.
    """

    def __init__(
        self,
        project: Project,
        data: Dataset,
        weights: Weights,
        shards: int | None = None,
        site: Site = HERE,
        *,
        takes_shares: bool = False,
    ) -> None:
        settings = project.training
        self.analysis = analysis = analyse(project.graph, data.schema)
        self.program = analysis.program()
        if not len(data.train):
            raise LayerloomError("The data has no samples to train on.")
        self.batch = min(settings.batch_size, len(data.train))
        require_memory(analysis, self.batch, np.dtype(settings.precision).itemsize)
        self.shards = shards or min(thread_count(settings.threads), self.batch)
        self.feed = with_augmentation(split_feed(analysis, data.schema, data.train), settings.make_augmentation())
        self.validation_feed = split_feed(analysis, data.schema, data.validation) if data.validation else None
        self.judged = judged_output(analysis, self.feed)
        weights = complete_weights(analysis, weights, settings.seed)
        device = site.device if site.is_local else "cpu"
        opener = partial(open_engine_on, device, threads=settings.threads, dtype=settings.precision)
        self.engine = (
            open_for_training(opener, self.program, weights, self.feed, data.train.rows, settings.precision)
            if site.is_local and not takes_shares
            else opener(self.program, weights)
        )
        self.learner = self.engine.learner(
            self.feed, settings.make_optimiser(), batch=self.batch, shards=self.shards, seed=settings.seed
        )
        self.learning = {_key(weight): weight for weight in self.program.weights if weight.trainable}
        self._aside: dict[str, Array] = {}

    def close(self) -> None:
        self.engine.close()

    def memory(self) -> dict[str, Array]:
        return self._aside | {_key(weight): means for weight, means in self.learner.state().items()}

    def load_memory(self, state: Mapping[str, Array]) -> None:
        """A weight that `state` lacks has never been trained."""
        self.learner.load_state(
            {each: state[key] if key in state else np.zeros((2, *each.shape)) for key, each in self.learning.items()}
        )
        self._aside = {key: state[key] for key in state if key.startswith(_MEMORY) and key not in self.learning}


def _key(weight: Weight) -> str:
    return f"{_MEMORY}{weight.layer}/{weight.name}"
