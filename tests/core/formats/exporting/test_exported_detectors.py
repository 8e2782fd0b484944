"""An exported detector decodes and suppresses its boxes as the engine does."""

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.errors import FileError
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposal_loss import ProposalLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.layers.registry import built_in_kinds
from support.exported import RUNNERS, assert_exports_as_it_predicts, assert_finds_the_same_boxes, shaken
from support.layer_cases import case_graph

both = pytest.mark.parametrize("suffix", RUNNERS)
PICTURES = np.random.default_rng(0).standard_normal((3, 2, 32, 48), np.float32) * 3


def yolo(scales=1, **settings):
    graph, ports = ll.Graph().add(ll.Input((2, 32, 48))), []
    for scale in range(1, scales + 1):
        graph = graph.add(ll.Conv2d(16, 4, (4 * scale, 8)), "input").add(Yolo(3), f"conv{scale}")
        graph = graph.add(Anchors((9 * scale, 14, 20, 11)), f"conv{scale}")
        ports += [f"yolo{scale}", f"anchors{scale}"]
    return graph.add(YoloLoss(scales, **settings), *ports)


def proposals(squashed=False, **settings):
    graph = ll.Graph().add(ll.Input((2, 32, 48))).add(ll.Conv2d(2, 4, 4), "input").add(ll.Conv2d(8, 4, 4), "input")
    graph = graph.add(ll.Sigmoid() if squashed else ll.Identity(), "conv1", name="scores")
    graph = graph.add(ll.Scale(0.3), "conv2").add(Anchors((9, 14, 20, 11)), "conv1")
    return graph.add(GenerateProposals(**{"min_size": 5} | settings), "scores", "scale1", "anchors1")


def test_these_are_all_the_detection_layers():
    tested = {node.layer.kind for node in (*yolo().nodes, *proposals().add(ProposalLoss(), "proposals1").nodes)}
    assert {kind for kind, layer in built_in_kinds().items() if layer.family == "Detection"} <= tested


@pytest.mark.parametrize("activation", ["sigmoid", "softsign"])
def test_the_yolo_layer(activation, tmp_path):
    assert_exports_as_it_predicts(shaken(case_graph(Yolo(2, activation), [(14, 3, 4)])), tmp_path)


@both
@pytest.mark.parametrize(
    "graph",
    [yolo(), yolo(2, confidence=0.1, overlap=0.2, most=7), yolo(2, confidence=0, overlap=1, neighbours=False)],
)
def test_yolo_boxes(graph, suffix, tmp_path):
    assert assert_finds_the_same_boxes(shaken(graph), tmp_path / f"net{suffix}", PICTURES) > 15


@both
def test_a_picture_with_no_boxes(suffix, tmp_path):
    assert assert_finds_the_same_boxes(shaken(yolo(confidence=1)), tmp_path / f"net{suffix}", PICTURES[:1] * 0) == 0


@both
def test_a_branch_that_only_gives_the_anchors_their_size(suffix, tmp_path):
    graph = ll.Graph().add(ll.Input((2, 32, 48))).add(ll.Conv2d(6, 8, 8), "input").add(Yolo(1), "conv1")
    graph = graph.add(ll.ReLU(), "input").add(ll.Conv2d(1, 8, 8), "relu1").add(Anchors((9, 9)), "conv2")
    assert assert_finds_the_same_boxes(
        shaken(graph.add(YoloLoss(), "yolo1", "anchors1")), tmp_path / f"net{suffix}", PICTURES
    )


RULES = [
    {},
    {"squashed": True, "post_nms_top_n": 9, "pre_nms_top_n": 30, "correct_transform_coords": True},
    {"post_nms_top_n": 0, "pre_nms_top_n": 0, "nms_threshold": 0.3, "im_width": 30.5, "spatial_scale": 0.2},
    {"post_nms_top_n": 50, "pre_nms_top_n": 8},
    {"min_size": 100},
]


@pytest.mark.parametrize("rule", RULES)
def test_region_proposals(rule, tmp_path):
    graph = proposals(**rule)
    found = assert_finds_the_same_boxes(
        shaken(graph.add(ProposalLoss(), "proposals1")), tmp_path / "net.onnx", PICTURES
    )
    assert (found == 0) == ("min_size" in rule)
    for port in range(2):
        graph = graph.add(ll.Output("mse"), ("proposals1", port))
    assert_exports_as_it_predicts(shaken(graph), tmp_path, suffixes=[".onnx"])


def test_the_check_counts_boxes(tmp_path):
    pytest.importorskip("onnxruntime")
    check = shaken(yolo(confidence=0.3)).export(tmp_path / "net.onnx").check
    assert check.passed and "boxes match" in check.message


def test_pytorch_names_the_proposals(tmp_path):
    with pytest.raises(FileError, match="“proposals1”: PyTorch has nothing that does what Generate proposals does"):
        shaken(proposals().add(ProposalLoss(), "proposals1")).export(tmp_path / "net.py")
    assert not list(tmp_path.iterdir())
