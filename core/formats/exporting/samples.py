"""Samples in the form that an export takes, and what the engine makes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Split
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.sounds import clip_of, sound_in
from layerloom.core.data.progress import CancelledError
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.exporting.job import Job
from layerloom.core.formats.exporting.signature import ExportedInput


@dataclass(frozen=True, eq=False)
class Samples:
    """`inputs` has a raw float32 batch for each of the signature's. If they are not real, `made_up` says why."""

    inputs: tuple[Array, ...]
    made_up: str | None = None


def samples_for(job: Job, count: int) -> Samples:
    """Up to `count`, spread over the data that was not trained on, if there is any. They are always the same."""
    try:
        data = job.data
    except CancelledError:
        raise
    except LayerloomError as error:
        return _made_up(job, count, str(error))
    split = data.test or data.validation or data.train
    rows = split.rows[np.linspace(0, len(split) - 1, min(count, len(split))).astype(np.intp)]
    try:
        return Samples(tuple(_real(each, split, rows) for each in job.signature.inputs))
    except (OSError, Unusable):
        return _made_up(job, count, "The data's sound files can't be read.")


def engine_outputs(job: Job, inputs: Sequence[Array]) -> list[Array]:
    """What `predict` gives for these raw batches: one for each of the signature's outputs."""
    from layerloom.core.training.inference import predict

    signature = job.signature
    arrays = {part.name: np.zeros((len(inputs[0]), *part.shape), np.float32) for part in signature.schema.inputs}
    arrays |= {each.part.name: each.for_engine(raw) for each, raw in zip(signature.inputs, inputs, strict=True)}
    outputs = predict(job.analysis, job.weights, signature.schema, arrays, threads=1)
    return [outputs[each.name] for each in signature.outputs]


def _real(each: ExportedInput, split: Split, rows: Array) -> Array:
    if not each.sound:
        return each.from_data(split.inputs[each.part.name][rows])
    if split.origins.files is None:
        raise FileNotFoundError
    return np.stack([_clip(Path(split.origins.files[row]), each.sound) for row in rows])


def _clip(path: Path, format: SoundFormat) -> Array:
    sound = sound_in(path.read_bytes())
    return clip_of(sound.samples, sound.rate, format)


def _made_up(job: Job, count: int, reason: str) -> Samples:
    """Values that are ordinary ones once they are scaled."""
    random, batches = np.random.default_rng(0), []
    for each in job.signature.inputs:
        if each.sound:
            batches.append(random.normal(0, 0.1, (count, *each.shape)).astype(np.float32))
            continue
        shape = (count, *each.part.shape)
        scaled = random.random(shape) if each.part.scaling.scale == (1 / 255,) else random.standard_normal(shape)
        batches.append(each.from_data(each.part.scaling.undo(scaled)))
    return Samples(tuple(batches), reason)
