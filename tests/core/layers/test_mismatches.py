"""What a layer says of a shape or a setting that it can't take."""

import pytest

from layerloom import core as ll
from layerloom.core.layers.registry import layer_kinds
from support.layer_cases import CASES, case_graph


@pytest.mark.parametrize(
    ("layer", "shape", "needs"),
    [
        (ll.Conv1d(), (3, 8, 8), "channels×length, such as 3×128. Use this layer's 2-D form"),
        (ll.Conv2d(), (3, 8), "channels×height×width, such as 1×28×28. Use this layer's 1-D form"),
        (ll.Conv2d(4, 3, dilation=4), (3, 8, 8), "at least 3×9×9 for its 9×9 window. Make the window 2×2 or smaller"),
        (ll.Conv2d(4, groups=2), (3, 8, 8), "both those 3 channels and its own 4 to split into 2 equal groups."),
        (ll.Conv2d(2, table=("10", "01")), (3, 8, 8), "3×2 connections for that, and its table has 2×2."),
        (ll.ConvTranspose2d(output_padding=1), (3, 8, 8), "an output padding below its stride of 1×1."),
        (ll.ConvTranspose1d(padding=9), (3, 8), "more than that to cut a border of 9 from."),
        (ll.MaxPool1d(2, padding=2), (3, 8), "padding of at most 1, half its 2 window."),
        (ll.GlobalAvgPool(), (9,), "an image or a signal, such as 8×7×7."),
        (ll.AvgUnpool2d(), (9,), "channels×height×width, such as 1×28×28. Move it before"),
        (ll.Upsample((2, 3)), (3, 8), "channels×height×width, or channels×length with one number."),
        (ll.LSTM(), (3, 8, 8), "steps×features, such as 50×3."),
        (ll.SelfAttention(4), (5, 6), "features that 4 heads can share, such as 5×8."),
        (ll.Reshape((5, -1)), (3, 8), "a multiple of 5 values to make 5×-1. Choose lengths that multiply to 24."),
        (ll.Permute(), (3, 8, 8), "2 axes for the order 1 0. Give an order of 3 axes."),
        (ll.Slice(4), (3, 8), "a length of at least 4 on axis 0."),
        (ll.Softmax(2), (3, 8), "at least 3 axes to work along axis 2. Choose an axis from 0 to 1."),
    ],
    ids=lambda value: getattr(value, "kind", ""),
)
def test_a_mismatch_names_both_layers_the_shapes_and_a_remedy(layer, shape, needs):
    graph = case_graph(layer, [shape], stems=False)
    (error,) = ll.analyse(graph).errors
    assert error.message.startswith(f"“input” gives {'×'.join(map(str, shape))}, but “tested” needs {needs}")
    assert error.wire == graph.wires[0]


def test_a_merge_blames_the_branch_that_differs():
    graph = case_graph(ll.Multiply(), [(3, 8), (3, 7)], stems=False)
    (error,) = ll.analyse(graph).errors
    assert error.message.startswith("“input2” gives 3×7, but “tested” needs 3×8, like its first input.")


def test_unpooling_needs_the_shape_of_its_places():
    graph = ll.chain(ll.Input((3, 8)), ll.MaxPool1d(places=True)).add(ll.MaxUnpool(), "input", ("pool1", 1))
    (error,) = ll.analyse(graph.add(ll.Output("mse"), "unpool1")).errors
    assert error.message.startswith("“input” gives 3×8, but “unpool1” needs 3×4, like its places.")


@pytest.mark.parametrize("shape", [(1,), (7,), (1, 1), (6, 7), (1, 1, 1), (6, 2, 7), (2, 3, 4, 5)], ids=str)
def test_no_shape_makes_a_layer_fail_in_its_own_code(shape):
    layers = [layer for layer, _ in CASES] + [kind() for kind in layer_kinds().values() if kind().input_ports]
    for layer in layers:
        sources = sum(port.type == "float" for port in layer.input_ports)
        graph = case_graph(layer, [shape] * sources, stems=False)
        for problem in ll.analyse(graph).errors:
            assert problem.message.startswith(tuple(f"“{node.name}” gives" for node in graph.nodes[:sources])), (
                problem.message
            )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ll.Conv1d(kernel=(2, 3)), "Kernel must be a whole number from 1 to 1,024"),
        (lambda: ll.Conv2d(table=("10", "1")), "Connections must be rows of 0 and 1, all of one length"),
        (lambda: ll.Reshape((-1, -1)), "at most one -1"),
        (lambda: ll.Permute((0, 2)), "Order must name each axis from 0 to 1 once"),
        (lambda: ll.Output(class_weights=(1, 0)), "each above 0"),
    ],
)
def test_a_wrong_setting_is_refused_with_what_is_allowed(make, message):
    with pytest.raises(ll.SettingError, match=message):
        make()
