import math

import numpy as np
import pytest

from layerloom.core.engine.feed import Boxes, Feed
from layerloom.core.graph.analysis import analyse
from layerloom.core.program.augmentation import Augmentation, augmented, moved
from layerloom.core.program.boxes.moving import moved_boxes
from layerloom.core.program.random_stream import sample_keys
from layerloom.core.training.feeding import with_augmentation
from layerloom.core.training.gradient_check import check_gradients
from support.detectors import PICTURE, BoxRig, proposal_graph, yolo_graph
from support.rig import SEED, STEP, assert_close

GRAPHS = {
    "yolo": yolo_graph(),
    "yolo of one class, as YOLOv3": yolo_graph(1, neighbours=False, match=1, ignore=0.3),
    "yolo at two scales": yolo_graph(3, 2, match=0.4, box_weight=2, object_weight=0.5, class_weight=3, weight=0.7),
    "proposals": proposal_graph(),
    "few proposals": proposal_graph(positive=0.4, sampled=9, positive_share=0.4, box_weight=2, weight=0.7),
    "squashed proposals": proposal_graph(squashed=True, sampled=40),
}
every_detector = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)


def objective_of(graph):
    return analyse(graph).program().objectives[0]


@every_detector
@pytest.mark.parametrize(("dtype", "shards"), [(np.float32, 2), (np.float64, 1)])
def test_the_engine_matches_the_twins(graph, dtype, shards):
    BoxRig(graph).assert_engine_matches_twins(dtype, shards)


@every_detector
def test_crowded_boxes_with_ties_are_assigned_as_the_twin_does(graph):
    for seed in range(3):
        rig = BoxRig(graph, 19, seed, most=25, whole=True)
        (loss, gradients), (twin_loss, twins) = rig.engine_gradients(np.float64), rig.twin_gradients()
        assert_close(loss, twin_loss, 1e-10)
        for weight, gradient in gradients.items():
            assert_close(gradient, twins[weight], 1e-10)


@every_detector
def test_the_test_phase_draws_nothing(graph):
    rig = BoxRig(graph)
    with rig.open(np.float64) as engine:
        forwards, backwards = (engine.forward(rig.feed, rows, [])[1] for rows in (rig.rows, rig.rows[::-1]))
        traced = engine.trace(rig.feed, rig.rows, []).weight_gradients
    loss, gradients = rig.twin_gradients(training=False)
    assert_close(forwards.total[0], loss, 1e-10)
    assert forwards.losses[0, 0].tolist() == backwards.losses[0, 0, ::-1].tolist()
    for weight, gradient in gradients.items():
        assert_close(traced[weight], gradient, 1e-10)


@every_detector
def test_the_gradient_check_passes_and_reaches_every_weight(graph):
    checks = list(check_gradients(analyse(graph), {}))
    assert len(checks) == len(analyse(graph).program().weights)
    assert all(check.passed and check.norm > 0 for check in checks)


def test_a_yolo_box_goes_to_its_cell_and_its_nearest_neighbours():
    box = np.array([[[1, 10, 4.5, 16, 14.5]]])  # 6×10 about (13, 9.5), in the cell of column 3 and row 2
    targets, weights = (each.reshape(6, 8, 2, 7) for each in objective_of(yolo_graph()).assign(box))
    assert np.argwhere(targets[..., 4]).tolist() == [[1, 3, 1], [2, 2, 1], [2, 3, 1]]
    np.testing.assert_allclose(targets[2, 3, 1], [0.375, 0.4375, 0, math.log(10 / 9), 1, 0, 1])
    np.testing.assert_allclose(targets[2, 2, 1, :2], [0.875, 0.4375])
    assert weights[2, 3].tolist() == [[0, 0, 0, 0, 1, 0, 0], [40, 40, 40, 40, 1, 1, 1]]
    alone = objective_of(yolo_graph(neighbours=False)).assign(box)[0][0]
    np.testing.assert_allclose(alone[alone[:, 4] > 0, :2], [[0.25, 0.375]])


@pytest.mark.parametrize("name", ["yolo", "yolo at two scales", "yolo of one class, as YOLOv3"])
def test_yolo_targets_decode_to_the_boxes(name):
    objective = objective_of(GRAPHS[name])
    boxes = np.array([[[0, 1, 2, 6.5, 8], [objective.classes - 1, 12, 5, 31, 22]]])
    (found,) = objective.found(objective.assign(boxes)[0])
    chosen = objective.chosen(found)
    np.testing.assert_allclose(sorted(np.column_stack([chosen.classes, chosen.boxes]).tolist()), boxes[0], atol=1e-5)


def test_sampling_keeps_its_limits_and_is_fair():
    rig = BoxRig(GRAPHS["few proposals"], most=12)
    boxes = rig.boxes[[1] * 2000]
    targets, weights = rig.objective.assign(boxes[:1], sample_keys(1, 2, 1))
    assert np.count_nonzero(weights[..., 4]) == 9
    assert np.count_nonzero(weights[..., 4] * targets[..., 4]) == 3 < targets[..., 4].sum()
    drawn = rig.objective.assign(boxes, sample_keys(1, 2, len(boxes)))[1].mean(0)
    np.testing.assert_allclose(drawn[:, 4], rig.objective.assign(boxes[:1])[1][0, :, 4], atol=0.005)


def test_boxes_that_are_no_boxes_never_reach_a_kernel():
    rig = BoxRig(GRAPHS["yolo"])
    expected = rig.engine_gradients()[0]
    junk = np.tile([[0, np.nan, 1, 5, 5], [1, 3, 3, 3, 9], [0, 9, 9, 2, 2], [np.nan, 1, 1, 5, 5]], (5, 1, 1))
    rig.feed = Feed(rig.feed.inputs, {rig.objective.layer: Boxes(np.concatenate([junk, rig.boxes], 1))})
    assert rig.engine_gradients()[0] == expected
    rig.feed = Feed(rig.feed.inputs, {rig.objective.layer: Boxes(np.tile([2.0, 1, 1, 5, 5], (5, 1, 1)))})
    with pytest.raises(ValueError, match="the class 2, but the network's are numbered 0 to 1"):
        rig.engine_gradients()


@pytest.mark.parametrize(
    "changes",
    [
        {"flip_rows": True, "flip_columns": True},
        {"shift": 0.1},
        {"crop": 0.2},
        {"rotation": 180},
        {"rotation": 40, "flip_rows": True, "shift": 0.05, "crop": 0.1},
    ],
)
def test_a_box_stays_on_its_object(changes):
    rows, columns = np.indices((96, 128)) + 0.5
    ellipse = np.float64(((columns - 72) / 18) ** 2 + ((rows - 42) / 9) ** 2 < 1)
    draws = Augmentation(**changes).draw(3, np.arange(2), 6, (1, 96, 128)).reshape(12, -1)
    boxes = moved_boxes(np.tile([2, 54, 33, 90, 51], (12, 1, 1)), draws, (96, 128))
    assert len(np.unique(boxes, axis=0)) > 2
    for draw, (box,) in zip(draws, boxes, strict=True):
        down, across = np.nonzero(moved(ellipse[None], draw)[0] > 0.5)
        np.testing.assert_allclose(box, [2, across.min(), down.min(), across.max() + 1, down.max() + 1], atol=1)


def test_a_box_is_cut_at_the_frame_and_dropped_if_little_is_left():
    draw = np.array([[1, 0, 0, 1, 0, 8, 1, 1, 0, 0]], float)
    boxes = moved_boxes(np.array([[[0, 4, 2, 14, 8], [1, 0, 2, 10, 8], [-1, 0, 0, 0, 0]]]), draw, PICTURE)[0]
    assert boxes[:, 0].tolist() == [0, -1, -1]
    assert boxes[0].tolist() == [0, 0, 2, 6, 8]


@pytest.mark.parametrize("name", ["yolo", "few proposals"])
def test_training_moves_the_boxes_with_the_pictures(name):
    rig, changes = BoxRig(GRAPHS[name]), Augmentation(True, True, 0.2, 0.3, 30, 0.2)
    rig.feed = with_augmentation(rig.feed, changes)
    loss = rig.engine_gradients(np.float64, shards=2)[0]
    (draws,) = changes.draw(SEED, np.array([STEP]), 5, (2, *PICTURE))
    rig.inputs = {key: np.stack([*map(augmented, x, [0] * 5, draws)]) for key, x in rig.inputs.items()}
    rig.boxes = moved_boxes(rig.boxes, draws, PICTURE)
    assert_close(loss, rig.twin_gradients()[0], 1e-6)
