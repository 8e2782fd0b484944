"""What would send a kernel out of bounds, or be misread, is refused by both engines before any kernel runs."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.engine import open_engine_on
from layerloom.core.engine.cpu import layout
from layerloom.core.engine.cpu.kernels.copying import pick
from layerloom.core.engine.cpu.parameters import Packing, Parameters
from layerloom.core.engine.cpu.steps.jobs import Matrix
from layerloom.core.engine.cpu.tape import indices
from layerloom.core.engine.door import TooLargeError, UnfitError
from layerloom.core.engine.feed import Boxes, Feed, Labels, Numbers
from layerloom.core.errors import LayerloomError
from layerloom.core.program.augmentation import Augmentation
from layerloom.core.program.optimiser import Optimiser
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value
from layerloom.core.program.window import Window
from layerloom.core.training.feeding import with_augmentation
from support.detectors import BoxRig, proposal_graph, yolo_graph
from support.rig import Rig

ONE = np.ones(1)


@pytest.fixture(params=["cpu", "cuda"])
def device(request, monkeypatch):
    if request.param == "cuda":
        pytest.importorskip("numba_cuda", reason="needs the extra “cuda”")
        monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")
    return request.param


@pytest.fixture(scope="module")
def rig():
    return Rig(ll.chain(ll.Input((4,)), ll.Dense(3), ll.Output()))


@pytest.fixture
def engine(rig, device):
    with open_engine_on(device, rig.program, rig.weights, 1) as opened:
        yield opened


def fed(rig, inputs=None, target=None):
    return Feed(
        rig.feed.inputs if inputs is None else dict.fromkeys(rig.inputs, inputs),
        rig.feed.targets if target is None else dict.fromkeys(rig.targets, target),
    )


def assert_refused(rig, device, feed, rows, message):
    """By each way in."""

    def learner(engine):
        return engine.learner(feed, Optimiser(), batch=5, shards=1, seed=0)

    for use in (
        lambda engine: engine.forward(feed, rows, ()),
        lambda engine: engine.trace(feed, rows, ()),
        lambda engine: learner(engine).train(rows[None], 0, ONE),
        lambda engine: learner(engine).gradients(rows),
        lambda engine: learner(engine).loss(rows),
    ):
        with open_engine_on(device, rig.program, rig.weights, 1) as engine, pytest.raises(UnfitError, match=message):
            use(engine)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([0, 5], "no row 5"),
        ([-1], "no row -1"),
        (np.array([2**64 - 1], np.uint64), f"no row {2**64 - 1}"),
        ([2**32], f"no row {2**32}"),
        ([np.nan], "whole row numbers"),
        ([0.5], "whole row numbers"),
        ([True], "whole row numbers"),
        ([[0, 1]], r"whole row numbers|as \[step, sample\]"),
    ],
    ids=str,
)
def test_rows(rig, device, rows, message):
    assert_refused(rig, device, rig.feed, np.array(rows), message)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (Labels(np.array([0, 3, 0, 0, 0])), "the class 3, but the network's are numbered 0 to 2"),
        (Labels(np.array([0, -1, 0, 0, 0]), np.ones(3)), "the class -1"),
        (Labels(np.array([0, 2**32, 0, 0, 0])), f"the class {2**32}"),
        (Labels(np.array([0, 1.5, np.nan, 0, 0])), "one whole number for each sample"),
        (Labels(np.zeros((5, 3), int)), "one whole number for each sample"),
        (Labels(np.zeros(1, int)), "no row 1"),
        (Labels(np.zeros(5, int), np.ones(2)), "3 classes need a weight each"),
        (Numbers(np.zeros((5, 2))), "don't fit"),
        (Boxes(np.zeros((5, 1, 5))), "needs numbers or labels"),
    ],
)
def test_targets(rig, device, target, message):
    assert_refused(rig, device, fed(rig, target=target), rig.rows[:2], message)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (Numbers(np.zeros((5, 3))), r"shape \(3,\) don't fit \(4,\)"),
        (Numbers(np.zeros((5, 1, 9, 9)), augmentation=Augmentation(shift=0.5)), "don't fit"),
        (Numbers(np.zeros((0, 4))), "no row 1"),
        (Numbers(np.zeros(())), "list of real numbers"),
        *((Numbers(np.zeros((5, 4), kind)), "list of real numbers") for kind in (complex, object, "U1", "M8[s]")),
        (Labels(np.zeros(5, int)), "needs numbers"),
    ],
)
def test_inputs(rig, device, inputs, message):
    assert_refused(rig, device, fed(rig, inputs), rig.rows[:2], message)


def test_an_input_that_is_not_fed(rig, device):
    assert_refused(rig, device, Feed({}, rig.targets), rig.rows, "needs numbers")


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (Boxes(np.zeros((2, 1, 4))), r"\[sample, box, 5\]"),
        (Boxes(np.zeros((2, 5))), r"\[sample, box, 5\]"),
        (Boxes(np.zeros((1, 1, 5))), "no row 1"),
        (Boxes(np.tile([99.0, 0, 0, 4, 4], (2, 1, 1))), "the class 99"),
        (Labels(np.zeros(2, int)), "needs boxes"),
    ],
)
def test_boxes(device, target, message):
    rig = BoxRig(yolo_graph(picture=(12, 16)), 2)
    assert_refused(rig, device, fed(rig, target=target), rig.rows, message)


@pytest.mark.parametrize("make", [yolo_graph, proposal_graph])
def test_boxes_that_are_not_finite_or_far_outside_are_harmless(make):
    rig = BoxRig(make(picture=(12, 16)), 2)
    wild = [[np.nan] * 5, [np.inf, 0, 0, 4, 4], [0, -np.inf, 0, 4, 4], [0, 9, 9, 1, 1], [0, -1e30, -1e30, 1e30, 1e30]]
    feed = with_augmentation(fed(rig, target=Boxes(np.tile(wild, (2, 1, 1)))), Augmentation(rotation=180, shift=1))
    with rig.open() as engine:
        assert np.isfinite(engine.learner(feed, Optimiser(), batch=2, shards=1, seed=0).loss(rig.rows))
        assert np.isfinite(engine.forward(feed, rig.rows, ())[1].losses).all()


@pytest.mark.parametrize("make", [yolo_graph, proposal_graph])
def test_a_detection_loss_of_ones_own_must_have_an_anchor_for_each_row_of_scores(make):
    objective = BoxRig(make(picture=(12, 16)), 1).objective
    (rows, width), (grid, *others) = objective.scores.shape, objective.grids
    for change in (
        {"scores": Value((rows + 1, width))},
        {"scores": Value((rows, 5 if objective.classes else 6))},
        {"scores": Value((rows * width,))},
        {"grids": (replace(grid, anchors=grid.anchors[:, :2]), *others)},
        {"grids": ()},
    ):
        with pytest.raises(ValueError, match=r"anchor"):
            replace(objective, **change)


def test_steps_must_fit_the_learner(rig, engine):
    learner, rows = rig.learner(engine), rig.rows[None]
    many = learner.most_steps + 1
    for arguments, message in (
        ((np.zeros((1, 6), int), 0, ONE), "not 1 of 6"),
        ((np.zeros((many, 5), int), 0, np.ones(many)), f"not {many} of 5"),
        ((rows[:, :0], 0, ONE), "not 1 of 0"),
        ((rows[:0], 0, ONE[:0]), "not 0 of 5"),
        ((rig.rows, 0, ONE), r"\[step, sample\]"),
        ((rows, 0, np.ones(2)), "a rate each"),
        ((rows, 0, ONE, slice(-2, None)), "a run of their places"),
        ((rows, 0, ONE, slice(0, 4, 2)), "a run of their places"),
        ((np.array([[0, 1, 7]]), 0, ONE, slice(0, 2)), "no row 7"),
    ):
        with pytest.raises(UnfitError, match=message):
            learner.train(*arguments)
    for batch, shards in ((0, 1), (5, 0), (-1, 1), (2**31, 1)):
        with pytest.raises(UnfitError, match="must be from 1"):
            engine.learner(rig.feed, Optimiser(), batch=batch, shards=shards, seed=0)


def test_weights_gradients_and_the_optimisers_memory(rig, engine):
    learner, weight, before = rig.learner(engine), rig.trainable[0], engine.weights()
    sound = {each: np.zeros(each.shape) for each in rig.trainable}
    for wrong in (np.zeros((4, 3)), np.zeros(12), np.zeros((1, 4)), np.zeros((3, 4), complex), np.full((3, 4), "1")):
        for use in (
            lambda wrong: engine.load({weight.layer: {**rig.weights[weight.layer], weight.name: wrong}}),
            lambda wrong: engine.load_one(weight, wrong),
            lambda wrong: learner.apply(sound | {weight: wrong}, 0, 1.0),
            lambda wrong: learner.load_state(learner.state() | {weight: np.stack([wrong, wrong])}),
        ):
            with pytest.raises(UnfitError, match=r"real numbers of the shape \(3, 4\)"):
                use(wrong)
    with pytest.raises(UnfitError, match="two running means"):
        learner.load_state(learner.state() | {weight: np.zeros((1, 3, 4))})
    with pytest.raises(UnfitError, match="no numbers for"):
        engine.load({})
    np.testing.assert_equal(dict(engine.weights()), dict(before))


@pytest.mark.parametrize("dtype", [np.float16, np.int32, ">f4"])
def test_precision_and_threads(rig, device, dtype):
    with pytest.raises(UnfitError, match="float32 or float64"):
        open_engine_on(device, rig.program, rig.weights, 1, dtype)
    with pytest.raises(UnfitError, match="“threads” must be from 1"):
        rig.open(threads=0)


def test_arrays_may_lie_in_memory_in_any_way(rig, engine):
    x = next(iter(rig.inputs.values())).astype(np.float32)
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    labels, rows = next(iter(rig.targets.values())).array, np.array([3, 9, 1, 9], np.uint8)[::2]
    expected = engine.forward(fed(rig, Numbers(x)), np.array([3, 1]), ())[1].losses
    engine.load(
        {layer: {name: np.asfortranarray(a) for name, a in held.items()} for layer, held in rig.weights.items()}
    )
    for array in (np.asfortranarray(x), x[::-1].copy()[::-1], x.repeat(2, 1)[:, ::2], unaligned, x.astype(">f4")):
        feed = fed(rig, Numbers(array), Labels(labels.astype(">u2").repeat(2)[::2]))
        np.testing.assert_array_equal(engine.forward(feed, rows, ())[1].losses, expected)


def test_an_array_that_is_filled_while_in_use_is_read_afresh_even_if_it_must_be_copied(rig, engine):
    feed = fed(rig, numbers := Numbers(np.zeros((5, 4), np.int16), is_fixed=False))
    before = engine.forward(feed, rig.rows, ())[1].losses
    numbers.array[:] = 3
    assert (engine.forward(feed, rig.rows, ())[1].losses != before).all()


def test_a_trace_sees_samples_as_they_are_even_if_training_augments_them():
    rig = Rig(ll.chain(ll.Input((1, 3, 3)), ll.Dense(2), ll.Output()))
    (value,), (x,) = rig.program.inputs.values(), rig.inputs.values()
    with rig.open(np.float64) as engine:
        trace = engine.trace(with_augmentation(rig.feed, Augmentation(shift=0.5, brightness=0.5)), rig.rows, [value])
    np.testing.assert_array_equal(trace.values[value], x)


@pytest.mark.parametrize("amount", [np.nan, np.inf, -1e300])
@pytest.mark.parametrize("move", ["shift", "crop", "rotation"])
def test_pictures_are_never_moved_by_what_is_no_distance(move, amount):
    with pytest.raises(ValueError, match="can't be moved"):
        Augmentation(**{move: amount})


def test_a_program_holds_no_empty_value():
    for make in (lambda builder: builder.input((3, 0)), lambda builder: builder.constant(np.zeros(0))):
        with pytest.raises(ValueError, match="holds nothing"):
            make(ll.Builder())


def test_a_mask_is_only_ever_a_table_of_a_convolutions_channels():
    def convolve(mask, groups=1):
        builder = ll.Builder()
        weight = builder.weight("weight", (2, 2 // groups, 3), mask=mask)
        return builder.convolve(builder.input((2, 3)), weight, None, Window((3,), (1,), (0,), (0,), (1,)), groups)

    table, dense = np.eye(2, dtype=bool)[..., None], ll.Builder()
    assert convolve(table).shape == (2, 1)
    for make in (
        lambda: convolve(table.repeat(3, 2)),
        lambda: convolve(table[None]),
        lambda: convolve(2 * table),
        lambda: convolve(table[:, :1], groups=2),
        lambda: dense.product(dense.input((2,)), dense.weight("weight", (2, 2), mask=table[..., 0])),
    ):
        with pytest.raises(ValueError, match="has a mask"):
            make()


def test_a_batch_that_int32_cannot_count_is_refused(device):
    rig = Rig(ll.chain(ll.Input((1, 256, 256)), ll.BatchNorm(), ll.GlobalAvgPool(), ll.Output("mse")), 1)
    remedy = r"smaller batch|batch size of [\d,]+ would fit"
    with open_engine_on(device, rig.program, rig.weights, 1) as engine, pytest.raises(LayerloomError, match=remedy):
        engine.learner(rig.feed, Optimiser(), batch=2**15, shards=1, seed=0)


def test_the_processors_tables_never_wrap_round():
    builder, parameters = ll.Builder(), Parameters(np.dtype(np.float32))
    # In groups of two, these few weights are packed as a full matrix.
    weight, window = builder.weight("weight", (2**16, 2, 1)), Window((1,), (1,), (0,), (0,), (1,))
    builder.convolve(builder.input((2**16, 1)), weight, None, window, groups=2**15)
    parameters.declare(weight, lambda: Packing(ONE, 2**31))
    tracemalloc.start()
    for make in (
        lambda: open_engine_on("cpu", Program(builder.inputs, tuple(builder.operations), ()), {}),
        lambda: layout.plain((2**16, 2**15), 8),
        lambda: layout.along((1, 2**30), 0, 8),
        lambda: Matrix(2**16, 2**15, 8),
        lambda: indices(np.array([2**31])),
        parameters.allocate,
    ):
        with pytest.raises(TooLargeError):
            make()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26


def test_a_kernel_that_is_called_directly_takes_only_arrays_that_lie_as_it_reads_them():
    x, places = np.zeros(4, np.float32), np.zeros(4, np.int32)
    for source in (x.astype(np.float64), x[::2], np.zeros(17, np.uint8)[1:].view(np.float32), 0):
        with pytest.raises(TypeError, match="contiguous, aligned array of float32"):
            pick.run(x.dtype, source, x, places, 1)
