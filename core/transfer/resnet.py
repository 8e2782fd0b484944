"""ResNet-18 without its head, frozen, for other layers to sit on."""

from layerloom.core.graph.graph import Graph
from layerloom.core.layers.enlarging import Upsample
from layerloom.core.layers.weighted import Weighted
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.networks.residual import resnet18_body, with_head
from layerloom.core.templates.sketch import Sketch
from layerloom.core.transfer.adapting import SCALING_LAYER, SCALING_NAME

_LEAST_SIDE = 64  # which leaves the last stage 2×2


def draw_backbone(net: Sketch, stride: int = 32) -> None:
    """Adds ImageNet's scaling and the frozen stages. A stride of 4, 8, 16 or 32 gives 64, 128, 256 or 512 channels."""
    net.add(SCALING_LAYER, name=SCALING_NAME)
    first = len(net.graph.nodes)
    resnet18_body(net, stride)
    for node in net.graph.nodes[first:]:
        if isinstance(node.layer, Weighted):
            net.graph = net.graph.replace_layer(node.id, node.layer.replace(trainable=False))


def with_new_head(ends: Ends) -> Graph:
    """Small samples that can't be read at another size, as arrays can't, are enlarged by the network."""
    net = Sketch(ends.sample)
    if (factor := -(-_LEAST_SIDE // max(ends.sample[1:]))) > 1:
        net.add(Upsample(factor), name="enlarge")
    draw_backbone(net)
    return with_head(net, ends)
