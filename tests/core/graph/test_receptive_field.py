import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core import Conv2d, Input, analyse, chain
from layerloom.core.graph.receptive_field import receptive_fields
from layerloom.core.templates.networks import lenet5
from layerloom.core.weights import complete_weights


def last_field(graph):
    return receptive_fields(analyse(graph)).get(graph.nodes[-1].id)


def measured(graph, repeats=1):
    """The widest span of input that gets a gradient in PyTorch from any one number of the last layer."""
    from support.in_torch import LAYERS, torch

    analysis = analyse(graph)
    weights = complete_weights(analysis, {}, 0)
    source = graph.nodes[0]
    x = torch.randn(repeats, *source.layer.shape, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    values = {source.id: (x.requires_grad_(),)}
    for node in analysis.order[1:]:
        own = {name: torch.tensor(np.array(array), dtype=x.dtype) for name, array in weights.get(node.id, {}).items()}
        arriving = [values[wire.source][wire.source_port] for wire in graph.wires_into(node.id)]
        result = LAYERS[node.layer.kind](node.layer, own, *arriving)
        values[node.id] = result if isinstance(result, tuple) else (result,)
    spans = []
    for number in values[graph.nodes[-1].id][0].sum(0).flatten():
        touched = np.argwhere(torch.autograd.grad(number, x, retain_graph=True)[0].abs().sum(0).numpy() > 0)
        if len(touched):
            spans.append(np.ptp(touched, axis=0)[-2:] + 1)
    return tuple(np.max(spans, 0))


def picture(*layers):
    return chain(Input((2, 17, 14)), *layers)


def branches(merge, *after):
    graph = picture(Conv2d(1, (5, 1), padding=(2, 0))).add(Conv2d(1, (1, 3), padding=(0, 2), dilation=2), "input")
    graph = graph.add(merge, "conv1", "conv2")
    for layer in after:
        graph = graph.add(layer, graph.nodes[-1].id)
    return graph


GRAPHS = {
    "strides": picture(Conv2d(2, 3, 2, 1), ll.Tanh(), Conv2d(1, (3, 2), (1, 2))),
    "dilation": picture(Conv2d(2, 3, dilation=(3, 1)), Conv2d(1, 2, dilation=2)),
    "pooling": picture(ll.AvgPool2d(2), Conv2d(1, 3), ll.AvgPool2d(3, 2, 1)),
    "sum": branches(ll.Add()),
    "concat": branches(ll.Concat(), Conv2d(1, 2, 2)),
    "depthwise after concat": branches(ll.Concat(), Conv2d(2, 2, 2, groups="depthwise")),
    "upsampling": picture(Conv2d(1, 3, 3), ll.Upsample(2), Conv2d(1, 3)),
    "transposed": picture(Conv2d(1, 3, 3), ll.ConvTranspose2d(1, (4, 2), 2, (1, 0))),
    "unpooling": picture(ll.AvgPool2d(4), ll.AvgUnpool2d(3, 2)),
    "padding": picture(ll.AvgPool2d(4), ll.ZeroPad(2), Conv2d(1, 2, 2)),
    "unused edge": picture(ll.AvgPool2d(4), ll.Dense(2)),
    "global": picture(Conv2d(2, 2, 3), ll.GlobalAvgPool()),
    "flatten": picture(Conv2d(1, 4, 4), ll.Flatten(), ll.Slice(2)),
    "rows": picture(Conv2d(1, 3, 2), ll.Dense(2, last_axis=True)),
    "patches": picture(Conv2d(4, 4, 4), ll.Reshape((4, -1)), ll.Permute(), ll.LayerNorm(), ll.Dense(2, last_axis=True)),
    "attention": picture(Conv2d(4, 4, 4), ll.Reshape((4, -1)), ll.Permute(), ll.SelfAttention(2)),
    "signal": chain(Input((3, 40)), ll.Conv1d(2, 5, 2), ll.AvgPool1d(2), ll.Conv1d(1, 3, dilation=2)),
    "first steps": chain(Input((9, 2)), ll.GRU(2, "sequence"), ll.Slice(3)),
}


@pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
def test_it_is_the_span_that_gets_a_gradient_in_pytorch(graph):
    assert last_field(graph) == measured(graph)


def test_a_max_pool_may_take_any_pixel_of_its_window():
    graph = picture(Conv2d(1, 3), ll.MaxPool2d(3), Conv2d(1, 2))
    assert last_field(graph) == measured(graph, repeats=64) == (8, 8)


def test_lenet5_has_its_known_fields():
    graph = lenet5()
    fields = receptive_fields(analyse(graph))
    sides = [fields[graph.node(name).id][0] for name in ("input", "conv1", "pool1", "conv2", "pool2", "dense1")]
    assert sides == [1, 5, 6, 14, 16, 28]


def test_rows_and_layers_that_do_not_fit_have_none():
    assert last_field(chain(Input((5,)), ll.Dense(2))) is None
    assert last_field(picture(Conv2d(1, 99), ll.ReLU())) is None


def test_a_huge_input_takes_no_huge_memory():
    assert last_field(chain(Input((3, 50_000, 50_000)), Conv2d(8, 3, 2), Conv2d(8, 3))) == (7, 7)
    assert last_field(chain(Input((3, 50_000, 50_000)), ll.Flatten())) is None
