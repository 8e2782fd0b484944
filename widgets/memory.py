"""What training a project would ask of this computer's memory."""

import numpy as np

from layerloom.core.errors import LayerloomError
from layerloom.core.graph.memory import require_memory, training_bytes
from layerloom.core.wording import size_in_words
from layerloom.widgets.editable import Editable


def memory_estimate(document: Editable) -> str:
    return size_in_words(training_bytes(document.analysis, *_batch_and_itemsize(document)))


def memory_refusal(document: Editable) -> str | None:
    try:
        require_memory(document.analysis, *_batch_and_itemsize(document))
    except LayerloomError as error:
        return str(error)
    return None


def itemsize(document: Editable) -> int:
    return np.dtype(document.project.training.precision).itemsize


def _batch_and_itemsize(document: Editable) -> tuple[int, int]:
    settings, data = document.project.training, document.dataset
    batch = min(settings.batch_size, len(data.train)) if data else settings.batch_size
    return batch, itemsize(document)
