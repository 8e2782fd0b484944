"""Samples in the form that an export takes, and what the engine makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import areas
from layerloom.core.data.dataset import Split
from layerloom.core.data.media.decoding import Unusable
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.mel import band_edges
from layerloom.core.data.media.sounds import clip_of, sound_in
from layerloom.core.data.progress import CancelledError
from layerloom.core.engine.feed import Feed
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.exporting.job import Job
from layerloom.core.formats.exporting.signature import NO_BOX, ExportedOutput


@dataclass(frozen=True, eq=False)
class Samples:
    """`inputs` has a raw float32 batch for each of the signature's. If they are not real, `remark` says why."""

    inputs: tuple[Array, ...]
    kind: Literal["real", "rebuilt", "random"] = "real"
    remark: str = ""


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
    batches, rebuilt = [], False
    for each in job.signature.inputs:
        stored = split.inputs[each.part.name][rows]
        if not each.sound:
            batches.append(each.from_data(stored))
        elif (clips := _clips(split, rows, each.sound)) is not None:
            batches.append(clips)
        else:
            rebuilt = True
            batches.append(np.stack([_sound_like(spectrogram, each.sound) for spectrogram in stored]))
    if rebuilt:
        return Samples(tuple(batches), "rebuilt", "The data has no sound files, so its spectrograms were made audible.")
    return Samples(tuple(batches))


def engine_outputs(job: Job, inputs: Sequence[Array]) -> list[Array]:
    """What `predict` gives for these raw batches: one for each of the signature's outputs."""
    from layerloom.core.prediction.inference import predict

    signature = job.signature
    arrays = {part.name: np.zeros((len(inputs[0]), *part.shape), np.float32) for part in signature.schema.inputs}
    arrays |= {each.part.name: each.for_engine(raw) for each, raw in zip(signature.inputs, inputs, strict=True)}
    plain = any(each.boxes is None for each in signature.outputs)
    outputs = predict(job.analysis, job.weights, signature.schema, arrays, threads=1) if plain else {}
    return [_boxes(job, each, arrays) if each.boxes else outputs[each.name] for each in signature.outputs]


def _boxes(job: Job, output: ExportedOutput, arrays: Mapping[str, Array]) -> Array:
    from layerloom.core.engine import open_engine
    from layerloom.core.prediction.detecting import find_boxes
    from layerloom.core.training.feeding import input_feed

    assert output.boxes
    count = len(next(iter(arrays.values())))
    feed = Feed(input_feed(job.analysis.inputs, job.signature.schema, arrays))
    with open_engine(job.analysis.program(), job.weights, 1) as engine:
        candidates = find_boxes(engine, output.boxes, feed, np.arange(count))
    table = np.full((count, *output.shape), NO_BOX, np.float32)
    for rows, found in zip(table, map(output.boxes.chosen, candidates), strict=True):
        answers = np.column_stack([found.boxes, found.confidence, found.classes])[areas(found.boxes) > 0]
        rows[: len(answers)] = answers
    return table


def _clips(split: Split, rows: Array, format: SoundFormat) -> Array | None:
    if split.origins.files is None:
        return None
    try:
        sounds = (sound_in(Path(split.origins.files[row]).read_bytes()) for row in rows)
        return np.stack([clip_of(sound.samples, sound.rate, format) for sound in sounds])
    except (OSError, Unusable):
        return None


def _sound_like(spectrogram: Array, format: SoundFormat) -> Array:
    """A tone in the middle of each band, which swells and fades as the band does."""
    power = np.maximum(np.exp(spectrogram.reshape(format.bands, -1).astype(np.float64)) - format.floor, 0)
    levels = np.sqrt(power * 32 / (3 * format.window * format.fft))
    moments, middles = np.arange(format.length), np.arange(format.frames) * format.hop + format.window / 2
    clip = np.zeros(format.length)
    for hertz, level in zip(band_edges(format)[1:-1], levels, strict=True):
        clip += np.interp(moments, middles, level) * np.sin(2 * np.pi * hertz * (moments / format.rate + 1))
    return clip.clip(-1, 1).astype(np.float32)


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
    return Samples(tuple(batches), "random", reason)
