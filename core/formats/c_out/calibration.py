"""Choosing each value's int8 grid from the training data, and measuring what int8 costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.progress import CancelledError, report_progress
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.c_out import twin
from layerloom.core.formats.c_out.grids import Grid
from layerloom.core.formats.c_out.plan import Plan, int8_plan
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.job import Job, Quantised
from layerloom.core.graph.data_fit import rebuilds_input
from layerloom.core.model import evaluation_split
from layerloom.core.prediction.inference import picked, predict
from layerloom.core.program.operations.softmax import SoftmaxOver
from layerloom.core.program.values import Value
from layerloom.core.training.feeding import input_feed

# For each job: the fewest samples, the most, and the multiply-adds that decide between the two.
_TO_MEASURE, _TO_CHOOSE, _TO_SCORE = (100, 4096, 2e10), (8, 512, 2e9), (200, 20_000, 2e11)
_NUMBERS_AT_A_TIME = 1 << 22
_NUMBERS_KEPT = 1 << 17
_CLIPPED_SHARES = (0.0, 1e-4, 1e-3)
_SCORE_DEPTH = 12.0  # A score this far below the best has a probability under 1e-5.
_BYTES = Grid(float(np.float32(1 / 255)), -128)


@dataclass(frozen=True)
class _Spread:
    """A value's extremes, a fair sample of its numbers, and the least that is worth telling apart."""

    low: float
    high: float
    numbers: Array
    floor: float

    def grid(self, clipped: float) -> Grid:
        low, high = np.quantile(self.numbers, [clipped, 1 - clipped]) if clipped else (self.low, self.high)
        return Grid.covering(max(float(low), self.floor), float(high))


def calibrate(job: Job) -> Plan:
    """Rare extremes make a grid coarse, so it tries clipping a few, and keeps whatever follows the floats best."""
    train = _data(job).train
    wanted: list[Value] = []

    def note(value: Value) -> Grid:
        wanted.append(value)
        return Grid()

    outline = int8_plan(job.analysis, {}, note)
    assert outline.integers
    spreads, fixed = _measure(job, outline, train, wanted), _byte_inputs(job, train)
    trial = picked(train, _places(job, train, _TO_CHOOSE))
    floats, decoded, tried = _float_outputs(job, trial), _decoded(job, trial), []
    for number, share in enumerate(_CLIPPED_SHARES):
        report_progress("Choosing the int8 ranges", number, len(_CLIPPED_SHARES))
        exits = outline.integers.exits
        grids = {value: spread.grid(0.0 if value in exits else share) for value, spread in spreads.items()} | fixed
        plan = int8_plan(job.analysis, job.weights, grids.__getitem__)
        pairs = zip(twin.predict(plan, decoded), floats, strict=True)
        tried.append((sum(np.square(ours - theirs).mean() / (theirs.var() or 1) for ours, theirs in pairs), plan))
    return min(tried, key=lambda pair: pair[0])[1]


def score(job: Job, plan: Plan) -> Quantised | None:
    """Before and after, on the first output that has classes, or else the first. None if the data has no targets."""
    name, split = evaluation_split(job.data)
    outputs = job.signature.outputs
    place = next((place for place, each in enumerate(outputs) if each.classes), 0)
    judged = outputs[place]
    rebuilds = rebuilds_input(job.analysis.graph.node(judged.layer))
    if judged.target not in (split.inputs if rebuilds else split.targets):
        return None
    assert judged.target is not None
    places, totals = _places(job, split, _TO_SCORE), np.zeros(2)
    for batch in _batches(split, places, job.analysis.numbers[1] // 8, "Measuring the int8 network"):
        truth = (batch.inputs if rebuilds else batch.targets)[judged.target]
        for side, given in enumerate([_float_outputs(job, batch), twin.predict(plan, _decoded(job, batch))]):
            rows = given[place].reshape(len(batch), -1).astype(np.float64)
            each = rows.argmax(1) == truth if judged.classes else np.square(rows - truth.reshape(rows.shape)).mean(1)
            totals[side] += each.sum()
    before, after = (totals / len(places) if judged.classes else np.sqrt(totals / len(places))).tolist()
    return Quantised("accuracy" if judged.classes else "rmse", before, after, len(places), name)


def _data(job: Job) -> Dataset:
    try:
        return job.data
    except CancelledError:
        raise
    except LayerloomError as error:
        raise FileError(f"{job.path} was not written, since int8 is calibrated on the training data. {error}") from None


def _places(job: Job, split: Split, limits: tuple[int, int, float]) -> Array:
    """Drawn at random, since data often comes class by class, or in turns."""
    fewest, most, work = limits
    count = min(len(split), most, max(fewest, int(work / (1 + job.analysis.multiply_adds))))
    return np.sort(np.random.default_rng(0).choice(len(split), count, replace=False))


def _batches(split: Split, places: Array, numbers: int, doing: str) -> Iterator[Split]:
    size = max(1, _NUMBERS_AT_A_TIME // max(numbers, 1))
    for first in range(0, len(places), size):
        report_progress(doing, first, len(places))
        yield picked(split, places[first : first + size])


def _measure(job: Job, outline: Plan, train: Split, wanted: Sequence[Value]) -> dict[Value, _Spread]:
    assert outline.integers
    places, random = _places(job, train, _TO_MEASURE), np.random.default_rng(0)
    exits, tail = outline.integers.exits, outline.integers.tail
    scores = {each.x: each.axis + 1 for each in tail if isinstance(each, SoftmaxOver) and exits.count(each.x) == 1}
    extremes: dict[Value, list[tuple[float, float, float]]] = {value: [] for value in wanted}
    kept: dict[Value, list[Array]] = {value: [] for value in wanted}
    with open_engine(job.analysis.program(), job.weights, job.project.training.threads) as engine:
        for batch in _batches(train, places, sum(value.size for value in wanted), "Calibrating"):
            feed = Feed(input_feed(job.analysis.inputs, job.signature.schema, batch.inputs))
            for value, array in zip(wanted, engine.forward(feed, batch.rows, wanted)[0], strict=True):
                floor = array.max(scores[value]).min() - _SCORE_DEPTH if value in scores else -np.inf
                extremes[value].append((array.min(), array.max(), floor))
                count = 1 + _NUMBERS_KEPT * len(batch) // len(places)
                kept[value].append(array.ravel() if array.size <= count else random.choice(array.ravel(), count))
    spreads = {}
    for value in wanted:
        lows, highs, floors = np.array(extremes[value], np.float64).T
        if not np.isfinite([lows, highs]).all():
            raise FileError(f"{job.path} was not written: {_maker(job, value)} gives values that are not finite.")
        spreads[value] = _Spread(lows.min(), highs.max(), np.concatenate(kept[value]), floors.min())
    return spreads


def _maker(job: Job, value: Value) -> str:
    program = job.analysis.program()
    makers = {each.y: each.layer for each in program.operations} | {own: key for key, own in program.inputs.items()}
    return f"“{job.analysis.graph.node(makers[value]).name}”"


def _byte_inputs(job: Job, train: Split) -> dict[Value, Grid]:
    """8-bit values go in as they are, less 128, whatever range the training data happens to have."""
    inputs = job.analysis.program().inputs
    return {
        inputs[each.layers[0]]: _BYTES
        for each in job.signature.inputs
        if train.inputs[each.part.name].dtype == np.uint8
        if (each.scaling.scale, each.scaling.offset) == ((1 / 255,), (0.0,))
    }


def _decoded(job: Job, batch: Split) -> list[Array]:
    """A data set holds sounds as spectrograms already."""
    arrays = ((each, batch.inputs[each.part.name]) for each in job.signature.inputs)
    return [array if each.sound else twin.decode(each, each.from_data(array)) for each, array in arrays]


def _float_outputs(job: Job, batch: Split) -> list[Array]:
    outputs = predict(job.analysis, job.weights, job.signature.schema, batch.inputs, job.project.training.threads)
    return [outputs[each.name] for each in job.signature.outputs]
