import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from layerloom.core import Graph, Input, Output
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.graph.analysis import analyse
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.program.boxes.geometry import Grid, unsuppressed
from layerloom.core.program.operations.base import TwinRun


def lowered(layer, scores, deltas, anchors):
    graph = Graph()
    for name, array in zip("sda", (scores, deltas, anchors), strict=True):
        graph = graph.add(Input(array.shape[1:]), name=name)
    return analyse(graph.add(layer, *"sda", name="p").add(Output("mse"), "p")).program()


def by_kernels(layer, *arrays, threads=1):
    program = lowered(layer, *arrays)
    feed = Feed({key: Numbers(array) for key, array in zip(program.inputs, arrays, strict=True)})
    with open_engine(program, {}, threads, arrays[0].dtype) as engine:
        return engine.forward(feed, np.arange(len(arrays[0])), program.operations[-1].outputs)[0]


def by_twin(layer, *arrays):
    return lowered(layer, *arrays).operations[-1].twin(TwinRun({}), *arrays)[0]


both = pytest.mark.parametrize("run", [by_kernels, by_twin])


@pytest.fixture
def known(shared):
    return json.loads((shared / "reference" / "generate_proposals.json").read_text())


def in_one_cell(run, boxes, scores=None, deltas=None, shift=0, shape=(1, 1), **settings):
    """Boxes as anchors, moved by `shift` so that none is clipped, and by default in their own order."""
    count, cells = len(boxes), shape[0] * shape[1]
    scores = -np.arange(count * cells).reshape(*shape, count).transpose(2, 0, 1) if scores is None else scores
    deltas = np.zeros((4 * count, *shape)) if deltas is None else deltas
    arrays = np.reshape(scores, (1, count, *shape)), np.reshape(deltas, (1, -1, *shape)), np.add([boxes], shift)
    wide_open = {"im_width": 4096, "im_height": 4096, "min_size": 0, "nms_threshold": 1, "spatial_scale": 1}
    layer = GenerateProposals(**wide_open | {"correct_transform_coords": True} | settings)
    proposals, _, ((kept,),) = run(layer, *(np.float32(each) for each in arrays))
    return proposals[0, : int(kept), 1:] - np.float64(shift)


@both
def test_the_known_proposals(known, run):
    case = known["proposals"]
    arrays = (np.float32([case[name]]) for name in ("scores", "deltas", "anchors"))
    (proposals,), (scores,), (count,) = run(GenerateProposals(**case["settings"]), *arrays)
    assert count == [case["expected_count"]]
    np.testing.assert_allclose(proposals[:9], case["expected_proposals"], rtol=0, atol=case["tolerance"])
    np.testing.assert_array_equal(scores[:9], np.float32(case["expected_scores"]))
    assert not proposals[9:].any()
    assert not scores[9:].any()


@both
def test_the_known_batch_with_no_survivors(known, run):
    case = known["empty"]
    deltas = np.linspace(*case["deltas_linspace"], np.prod(case["deltas_shape"])).reshape(case["deltas_shape"])
    anchors = np.full((3, *case["anchors_shape"]), case["anchors_value"])
    arrays = map(np.float32, (np.full(case["scores_shape"], case["scores_value"]), deltas, anchors))
    proposals, scores, counts = run(GenerateProposals(**case["settings"]), *arrays)
    assert counts[:, 0].tolist() == case["expected_count"]
    assert not proposals.any()
    assert not scores.any()


@both
def test_the_known_anchors(known, run):
    case = known["anchors"]
    shape, scale = (case["height"], case["width"]), case["spatial_scale"]
    assert Grid(*shape, (1 / scale,) * 2, np.array(case["anchors"])).placed().tolist() == case["expected"]
    assert in_one_cell(run, case["anchors"], shift=256, shape=shape, spatial_scale=scale).tolist() == case["expected"]


@both
def test_the_known_decoding(known, run):
    case = known["decode"]
    exact = case["correct_transform_coords"]
    boxes = in_one_cell(run, case["boxes"], deltas=case["deltas"], shift=100, correct_transform_coords=exact)
    np.testing.assert_allclose(boxes, case["expected"], rtol=0, atol=case["tolerance"])


@both
def test_the_known_suppression(known, run):
    boxes, scores = np.array(known["nms"]["boxes"]), known["nms"]["scores"]
    for case in known["nms"]["cases"]:
        for most, kept in ((0, case["keep"]), (case["top_n"], case["keep_top_n"])):
            found = in_one_cell(run, boxes, scores, nms_threshold=case["threshold"], post_nms_top_n=most)
            assert found.tolist() == boxes[kept].tolist()


@both
def test_the_earlier_of_equal_scores_is_first_and_negative_scores_count(run):
    boxes = [[20 * at, 0, 20 * at + 9, 9] for at in range(6)]
    found = in_one_cell(run, boxes, [-2, -1, -2, -1, -3, -2], pre_nms_top_n=4)
    assert found[:, 0].tolist() == [20, 60, 0, 40]


@both
def test_an_overlap_of_just_the_threshold_is_kept(run):
    boxes = [[0, 0, 9, 9], [0, 0, 9, 4]]
    assert [len(in_one_cell(run, boxes, nms_threshold=limit)) for limit in (0.5, 0.499)] == [2, 1]


@both
def test_growth_is_capped_and_a_nan_drops_only_its_own_box(run):
    deltas = [[0, 0, 1e30, np.inf], [np.nan, 0, 0, 0], [0, 0, 0, np.nan], [0] * 4, [0] * 4]
    found = in_one_cell(run, [[1000, 1000, 1015, 1015]] * 5, [5, 4, 3, np.nan, 1], deltas)
    np.testing.assert_allclose(found, [[508, 508, 1507, 1507], [1000, 1000, 1015, 1015]])


def test_each_sample_of_a_long_batch_has_its_own_place():
    arrays = np.ones((300, 1, 1, 1)), np.zeros((300, 4, 1, 1)), np.tile([0, 0, 19, 19], (300, 1, 1))
    layer = GenerateProposals(im_width=50, im_height=50)
    assert by_kernels(layer, *map(np.float32, arrays), threads=2)[0][:, 0, 0].tolist() == list(range(300))


def test_suppression_keeps_classes_apart():
    boxes = np.array([[0, 0, 10, 10], [1, 0, 10, 10], [0, 1, 10, 10]])
    assert unsuppressed(boxes, 0.5, 0, classes=np.array([0, 1, 0])).tolist() == [0, 1]


@settings(derandomize=True, deadline=None, max_examples=120, database=None)
@given(
    seed=st.integers(0, 1 << 30),
    dtype=st.sampled_from([np.float32, np.float64]),
    ties=st.booleans(),
    spread=st.sampled_from([0, 0.3, 3, 1e30]),
    spoilt=st.booleans(),
    layer=st.builds(
        GenerateProposals,
        post_nms_top_n=st.sampled_from([-1, 0, 1, 7, 2**31 - 1]),
        pre_nms_top_n=st.sampled_from([-1, 0, 1, 13, 6000]),
        nms_threshold=st.sampled_from([0, 0.3, 0.7, 1]),
        min_size=st.sampled_from([0, 0, 4, 1000]),
        im_width=st.sampled_from([0.5, 30.5, 64]),
        im_height=st.sampled_from([20, 48]),
        spatial_scale=st.sampled_from([1 / 8, 0.3]),
        correct_transform_coords=st.booleans(),
    ),
)
def test_the_kernels_match_their_twin(seed, dtype, ties, spread, spoilt, layer):
    random = np.random.default_rng(seed)
    samples, kinds, rows, columns = random.integers(1, [4, 5, 7, 7])
    scores = random.normal(size=(samples, kinds, rows, columns))
    corners = random.integers(-10, 5, (samples, kinds, 2))
    arrays = [
        (scores.round() if ties else scores).astype(dtype),
        (random.normal(size=(samples, 4 * kinds, rows, columns)) * spread).astype(dtype),
        np.dstack([corners, corners + random.integers(-1, 25, corners.shape)]).astype(dtype),
    ]
    for array in arrays if spoilt else ():
        array.flat[random.integers(array.size, size=2)] = random.choice([np.nan, np.inf, -np.inf], 2)
    with np.errstate(invalid="ignore"):
        expected = by_twin(layer, *arrays)
    for ours, twins in zip(by_kernels(layer, *arrays), expected, strict=True):
        np.testing.assert_allclose(ours, twins, rtol=1e-6, atol=1e-9)
    assert np.isfinite(expected[0]).all()
