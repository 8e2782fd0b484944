"""Networks that find boxes. Each head can sit on a small body of its own, or on ResNet-18."""

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.heads import head_of
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.arithmetic import Scale
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.detection import Anchors, Yolo
from layerloom.core.layers.detection_losses import YoloLoss
from layerloom.core.layers.enlarging import Upsample
from layerloom.core.layers.merges import Concat
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.proposal_loss import ProposalLoss
from layerloom.core.layers.proposals import GenerateProposals
from layerloom.core.layers.shapes import Crop
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.sketch import Sketch

_LARGEST_FOR_A_FINE_GRID = 160  # the picture's longer side


def yolo_tiny(ends: Ends) -> Graph:
    """Where the grid is coarse, the smallest anchor gets one twice as fine, on which small boxes fit far better."""
    net, anchors = _stem(ends), _anchors(ends)
    if _stride(ends) == 8:
        return _yolo_head(_narrow_end(net), ends)
    detail, shape, coarse = net.last, net.shape, _deep_end(net).last
    net.then(Conv2d(32, kernel=1, bias=False), BatchNorm(), ReLU(), Upsample())
    net.then(*(Crop(0, length, axis) for axis, length in enumerate(shape) if axis and length % 2))
    net.add(Concat(), net.last, detail)
    net.then(Conv2d(48, padding=1, bias=False), BatchNorm(), ReLU())
    grids = _grid(net, ends, net.last, Anchors(anchors.sizes[:2]), "fine_")
    grids += _grid(net, ends, coarse, Anchors(anchors.sizes[2:]))
    net.add(YoloLoss(scales=2), *grids, name="boxes")
    return net.graph


def region_proposals(ends: Ends) -> Graph:
    return _proposal_head((_narrow_end if _stride(ends) == 8 else _deep_end)(_stem(ends)), ends)


def yolo_on_resnet(ends: Ends) -> Graph:
    return _yolo_head(_resnet_body(ends), ends)


def proposals_on_resnet(ends: Ends) -> Graph:
    return _proposal_head(_resnet_body(ends), ends)


def _stride(ends: Ends) -> int:
    return 8 if max(ends.sample[1:]) <= _LARGEST_FOR_A_FINE_GRID else 16


def _stem(ends: Ends) -> Sketch:
    """Down to a stride of 8."""
    net = Sketch(ends.sample)
    # A pale background gives the first filters large means, which batch norm's running averages would lag behind.
    net.add(Scale(*(float(f"{each / ends.spread:.3g}") for each in (1, -ends.mean))), name="centre")
    return _with_stages(net, (16, 2), (32, 2), (64, 2), (64, 1))


def _narrow_end(net: Sketch) -> Sketch:
    return _with_stages(net, (64, 1))


def _deep_end(net: Sketch) -> Sketch:
    return _with_stages(net, (128, 2), (128, 1), (128, 1))


def _with_stages(net: Sketch, *stages: tuple[int, int]) -> Sketch:
    for channels, stride in stages:
        net.then(Conv2d(channels, stride=stride, padding=1, bias=False), BatchNorm(), ReLU())
    return net


def _resnet_body(ends: Ends) -> Sketch:
    # That package draws on this one.
    from layerloom.core.transfer.resnet import draw_backbone

    net = Sketch(ends.sample)
    draw_backbone(net, _stride(ends))
    net.add(Conv2d(128, padding=1, bias=False), name="neck")
    net.add(BatchNorm(), name="neck_norm")
    net.add(ReLU(), name="neck_relu")
    return net


def _yolo_head(net: Sketch, ends: Ends) -> Graph:
    net.add(YoloLoss(), *_grid(net, ends, net.last, _anchors(ends)), name="boxes")
    return net.graph


def _grid(net: Sketch, ends: Ends, features: str, anchors: Anchors, prefix: str = "") -> list[str]:
    """One scale's two wires for the loss."""
    yolo = Yolo(len(ends.boxes.classes)) if ends.boxes else Yolo()
    net.add(head_of(anchors.count * yolo.box_channels), features, name=f"{prefix}head")
    return [net.add(yolo, name=f"{prefix}yolo"), net.add(anchors, features, name=f"{prefix}anchors")]


def _proposal_head(net: Sketch, ends: Ends) -> Graph:
    features, anchors = net.last, _anchors(ends)
    heads = [
        net.add(head_of(anchors.count * each), features, name=name) for name, each in (("scores", 1), ("deltas", 4))
    ]
    scale = ends.boxes.scale if ends.boxes else 1.0
    proposals = GenerateProposals(100, min_size=4, im_scale=scale, correct_transform_coords=True)
    net.add(proposals, *heads, net.add(anchors, features, name="anchors"), name="proposals")
    net.add(ProposalLoss(), name="boxes")
    return net.graph


def _anchors(ends: Ends) -> Anchors:
    """A first guess, for where there are no boxes to fit them to."""
    return Anchors(tuple(_stride(ends) * cells for cells in (1.5, 1.5, 3, 3, 5, 5)))
