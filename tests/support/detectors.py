"""Tiny detectors, and random boxes for them."""

import numpy as np

from layerloom.core import Conv2d, Graph, Input, Sigmoid, Tanh
from layerloom.core.engine.feed import Boxes, Feed
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.proposal_loss import ProposalLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.program.random_stream import sample_keys
from layerloom.core.program.twin import run_twins
from support.rig import SEED, STEP, Rig

PICTURE = (24, 32)


def _features(picture):
    graph = Graph().add(Input((2, *picture)), name="in").add(Conv2d(5, 4, stride=4), "in", name="conv")
    return graph.add(Tanh(), "conv", name="fine")


def yolo_graph(classes=2, scales=1, picture=PICTURE, **loss):
    graph, ends = _features(picture), []
    if scales > 1:
        graph = graph.add(Conv2d(4, 2, stride=2), "fine", name="coarse")
    for name, sizes in [("fine", (5, 5, 6, 9)), ("coarse", (12, 10, 11, 16, 20, 18))][:scales]:
        graph = graph.add(Conv2d(len(sizes) // 2 * (5 + classes), 1), name, name=f"{name} head")
        graph = graph.add(Yolo(classes), f"{name} head", name=f"{name} yolo")
        graph = graph.add(Anchors(sizes), name, name=f"{name} anchors")
        ends += [f"{name} yolo", f"{name} anchors"]
    return graph.add(YoloLoss(scales, **loss), *ends, name="loss")


def proposal_graph(squashed=False, exact=True, picture=PICTURE, **loss):
    graph = _features(picture).add(Conv2d(3, 1), "fine", name="scores").add(Conv2d(12, 1), "fine", name="deltas")
    graph = graph.add(Anchors((5, 5, 8, 11, 16, 14)), "fine", name="anchors")
    if squashed:
        graph = graph.add(Sigmoid(), "scores", name="squash")
    layer = GenerateProposals(20, 60, min_size=2, correct_transform_coords=exact)
    graph = graph.add(layer, "squash" if squashed else "scores", "deltas", "anchors", name="proposals")
    return graph.add(ProposalLoss(**loss), "proposals", name="loss")


def random_boxes(random, samples, most=6, classes=2, picture=PICTURE, whole=False):
    """The first picture has none. `whole` pixels give ties, and centres on the edges of cells."""
    frame = np.array(picture[::-1])
    sizes = random.uniform(2, frame * 0.6, (samples, most, 2))
    corners = random.random((samples, most, 2)) * (frame - sizes)
    boxes = np.dstack([random.integers(-1, classes, (samples, most)), corners, corners + sizes])
    boxes[0, :, 0] = -1
    return (boxes.round() if whole else boxes).astype(np.float32)


class BoxRig(Rig):
    def __init__(self, graph, samples=5, seed=0, most=6, whole=False):
        super().__init__(graph, samples, seed)
        (self.objective,) = self.program.objectives
        random, classes = np.random.default_rng(seed), max(self.objective.classes, 1)
        self.boxes = random_boxes(random, samples, most, classes, self.objective.picture, whole)
        self.feed = Feed(self.feed.inputs, {self.objective.layer: Boxes(self.boxes)})

    def twin_gradients(self, training=True):
        run, keys = self._twin_run(training), sample_keys(SEED, STEP, len(self.rows)) if training else None
        loss = run_twins(self.program, run, self.inputs).backward([self.objective.assign(self.boxes, keys)])
        return loss, run.gradients
