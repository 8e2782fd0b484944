"""The losses written again, box by box, with PyTorch's own loss functions and gradients."""

import itertools
import math

import numpy as np
import pytest

from layerloom.core import Output
from support.detectors import PICTURE, BoxRig, proposal_graph, yolo_graph
from support.rig import assert_close

torch = pytest.importorskip("torch")
functional = torch.nn.functional


def heads(rig, names):
    from support.in_torch import TorchNetwork

    graph = rig.graph.remove(*(node.id for node in rig.graph.nodes if node.layer.family == "Detection"))
    for name in names:
        graph = graph.add(Output("mse"), name)
    network = TorchNetwork(graph, rig.weights)
    scores = network.scores(rig.inputs)
    return network, [scores[node.id] for node in graph.nodes[-len(names) :]]


def overlap(one, other):
    """Of two boxes given as centre and size."""
    shared = math.prod(
        max(
            0,
            min(one[i] + one[i + 2] / 2, other[i] + other[i + 2] / 2)
            - max(one[i] - one[i + 2] / 2, other[i] - other[i + 2] / 2),
        )
        for i in (0, 1)
    )
    return shared / (one[2] * one[3] + other[2] * other[3] - shared)


def true_boxes(rows):
    return [(int(c), ((x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1)) for c, x1, y1, x2, y2 in rows.tolist() if c >= 0]


def placed(rig, name, rows, columns):
    sizes = np.reshape(rig.graph.node(name).layer.sizes, (-1, 2)).tolist()
    stride = PICTURE[0] / rows
    cells = itertools.product(range(len(sizes)), range(rows), range(columns))
    return {(a, y, x): ((x + 0.5) * stride, (y + 0.5) * stride, *sizes[a]) for a, y, x in cells}, stride


def assert_matches(rig, network, loss):
    loss.backward()
    ours, gradients = rig.engine_gradients(np.float64)
    assert_close(ours, loss.item(), 1e-9)
    for weight, gradient in gradients.items():
        assert_close(gradient, network.weights[weight.layer][weight.name].grad.numpy(), 1e-9, weight.name)


@pytest.mark.parametrize("neighbours", [True, False])
def test_the_yolo_loss(neighbours):
    rig = BoxRig(yolo_graph(3, 2, neighbours=neighbours, match=0.5, ignore=0.4, class_weight=2), samples=3)
    network, maps = heads(rig, ["fine head", "coarse head"])
    grids = [placed(rig, f"{name} anchors", *x.shape[2:]) for name, x in zip(("fine", "coarse"), maps, strict=True)]
    shapes, total = {anchor[2:] for anchors, _ in grids for anchor in anchors.values()}, 0
    for (anchors, stride), batch in zip(grids, maps, strict=True):
        for raw, rows in zip(batch.unflatten(1, (-1, 8)).permute(0, 1, 3, 4, 2), rig.boxes, strict=True):
            for (a, y, x), anchor in anchors.items():
                claims = []
                for label, box in true_boxes(rows):
                    alike = {shape: overlap((0, 0, *shape), (0, 0, *box[2:])) for shape in shapes}
                    is_best = alike[anchor[2:]] == max(alike.values())
                    (column, across), (row, down) = divmod(box[0] / stride, 1), divmod(box[1] / stride, 1)
                    cells = [(row, column), (row + np.sign(down - 0.5), column), (row, column + np.sign(across - 0.5))]
                    if (y, x) in cells[: 3 if neighbours else 1] and (is_best or alike[anchor[2:]] >= 0.5):
                        claims.append((is_best and (y, x) == cells[0], overlap(anchor, box), label, box))
                scores = raw[a, y, x]
                if claims:
                    *_, label, box = max(claims)
                    aim = [(box[i] - anchor[i]) / stride / (1 + neighbours) + 0.5 for i in (0, 1)]
                    aim = scores.new_tensor(
                        [*aim, *(math.log(box[i] / anchor[i]) for i in (2, 3)), 1, *np.eye(3)[label]]
                    )
                    said = torch.cat([scores[:2].sigmoid(), scores[2:4]])
                    total += 40 * functional.huber_loss(said, aim[:4], reduction="sum")
                    shares = scores.new_tensor([1, 2, 2, 2])
                    total += functional.binary_cross_entropy_with_logits(scores[4:], aim[4:], shares, reduction="sum")
                elif all(overlap(anchor, box) < 0.4 for _, box in true_boxes(rows)):
                    total += functional.softplus(scores[4])
    assert_matches(rig, network, total / 3)


def test_the_proposal_loss():
    rig = BoxRig(proposal_graph(positive=0.5, sampled=1000, box_weight=3), samples=3)
    network, (scores, deltas) = heads(rig, ["scores", "deltas"])
    anchors, total = placed(rig, "anchors", 6, 8)[0], 0
    for logits, moves, rows in zip(scores, deltas.unflatten(1, (-1, 4)).permute(0, 1, 3, 4, 2), rig.boxes, strict=True):
        boxes, losses = [box for _, box in true_boxes(rows)], []
        best = {box: max(overlap(anchor, box) for anchor in anchors.values()) for box in boxes}
        for at, anchor in anchors.items():
            claims = [(overlap(anchor, box) == best[box], overlap(anchor, box), box) for box in boxes]
            is_best, most, box = max(claims, default=(False, 0, None))
            if is_best or most >= 0.5:
                aim = [(box[i] - anchor[i]) / anchor[i + 2] for i in (0, 1)]
                aim = moves.new_tensor([*aim, *(math.log(box[i] / anchor[i]) for i in (2, 3))])
                smooth = functional.smooth_l1_loss(moves[at], aim, beta=1 / 9, reduction="sum")
                losses.append(functional.softplus(-logits[at]) + 3 * smooth)
            elif most < 0.3:
                losses.append(functional.softplus(logits[at]))
        total += torch.stack(losses).mean()
    assert_matches(rig, network, total / 3)
