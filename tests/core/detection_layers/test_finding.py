import numpy as np
import pytest

from layerloom.core import Input, Output, analyse, chain
from layerloom.core.engine import open_engine
from layerloom.core.engine.feed import Feed, Numbers
from layerloom.core.layers.detection import Yolo
from layerloom.core.prediction.detecting import find_boxes
from layerloom.core.program.boxes.geometry import overlaps
from support.detectors import BoxRig, proposal_graph, yolo_graph


def found_by(rig):
    with rig.open() as engine:
        return find_boxes(engine, rig.objective, rig.feed, rig.rows)


def test_the_yolo_layers_known_answer():
    program = analyse(chain(Input((12, 1, 1)), Yolo(1), Output("mse"))).program()
    feed = Feed(dict.fromkeys(program.inputs, Numbers(np.zeros((1, 12, 1, 1), np.float32))))
    with open_engine(program, {}, 1) as engine:
        (y,), _ = engine.forward(feed, np.arange(1), [program.objectives[0].prediction])
    assert y.ravel().tolist() == [0.5, 0.5, 0, 0, 0.5, 0.5] * 2


def test_yolo_gives_every_candidate_best_first_and_a_map_for_each_scale():
    rig = BoxRig(yolo_graph(scales=2, confidence=0.3, overlap=0.2, most=7))
    for found in found_by(rig):
        assert len(found) == 6 * 8 * 2 + 3 * 4 * 3
        assert (np.diff(found.confidence) <= 0).all()
        assert (found.boxes >= 0).all()
        assert (found.boxes <= [32, 24, 32, 24]).all()
        assert [each.shape for each in found.objectness] == [(6, 8), (3, 4)]
        chosen = rig.objective.chosen(found)
        assert len(chosen) == 7
        assert chosen.confidence.min() >= 0.3
        rivals = np.triu(chosen.classes[:, None] == chosen.classes, 1)
        assert overlaps(chosen.boxes, chosen.boxes)[rivals].max() <= 0.2


@pytest.mark.parametrize("squashed", [False, True])
@pytest.mark.parametrize("exact", [False, True])
def test_suppressing_the_candidates_gives_the_layers_own_proposals(squashed, exact):
    rig = BoxRig(proposal_graph(squashed, exact))
    for found in found_by(rig):
        again, own = found.kept(0, rig.objective.overlap, rig.objective.most), rig.objective.chosen(found)
        assert (len(found), len(own)) == (60, 20)
        np.testing.assert_allclose(again.boxes, own.boxes, atol=1e-5)
        np.testing.assert_allclose(again.confidence, own.confidence, rtol=1e-5)


def test_proposal_targets_decode_to_the_boxes():
    objective, box = BoxRig(proposal_graph()).objective, [6.5, 3, 15, 17]
    (targets,), _ = objective.assign(np.array([[[0, *box]]]))
    held = targets[:, 4] > 0
    decoded = objective.propose.rule.decoded(objective.anchors[held] - [0, 0, 1, 1], targets[held, :4])
    np.testing.assert_allclose(decoded + np.array([0, 0, 1, 1]), [box] * max(held.sum(), 1))


@pytest.mark.parametrize("graph", [yolo_graph(), proposal_graph()], ids=["yolo", "proposals"])
def test_a_network_that_has_diverged_finds_nothing_and_has_no_finite_loss(graph):
    rig = BoxRig(graph)
    rig.weights[graph.node("conv").id]["bias"][:] = np.nan
    assert [len(rig.objective.chosen(found)) for found in found_by(rig)] == [0] * 5
    assert np.isnan(rig.engine_gradients()[0])
