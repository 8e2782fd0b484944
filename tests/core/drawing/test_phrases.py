import pytest

import layerloom.core as ll
from layerloom.core.errors import LayerloomError
from layerloom.core.layers.registry import layer_kinds
from support.drawings import typed, wired


@pytest.mark.parametrize(
    ("text", "layer"),
    [
        ("input, conv 32 5 2 same", ll.Conv2d(32, 5, 2, "same")),
        ("input 3x50, conv 8", ll.Conv1d(8)),
        ("input 3, 50, pool", ll.MaxPool1d()),
        ("conv 1d k=5 stride 2 no bias", ll.Conv1d(kernel=5, stride=2, bias=False)),
        ("conv 8 3x5 depthwise", ll.Conv2d(8, (3, 5), groups="depthwise")),
        ("Dense 10 last-axis", ll.Dense(10, last_axis=True)),
        ("fc 7", ll.Dense(7)),
        ("bn", ll.BatchNorm()),
        ("gap", ll.GlobalAvgPool()),
        ("max pool 3", ll.MaxPool2d(3)),
        ("drop 0,25", ll.Dropout(0.25)),
        ("reshape 4,-1", ll.Reshape((4, -1))),
        ("output mse", ll.Output("mse")),
        ("relu > tanh; ", ll.Tanh()),
    ],
)
def test_what_is_typed(text, layer):
    assert typed(text).graph.nodes[-1].layer == layer


def test_every_layer_is_found_by_its_title_and_by_its_kind():
    for kind, layer in layer_kinds().items():
        assert typed(kind).graph.nodes[0].layer == typed(layer.title).graph.nodes[0].layer == layer()


def test_names_branches_and_merges():
    project = typed("input, relu as start, tanh, sigmoid from start, concat tanh1 input")
    assert wired(project) == {
        ("input", "start", 0),
        ("start", "tanh1", 0),
        ("start", "sigmoid1", 0),
        *((source, "concat1", port) for port, source in enumerate(["sigmoid1", "tanh1", "input"])),
    }


def test_nothing_can_follow_an_output_so_a_layer_goes_before_it():
    assert wired(typed("relu", typed("input, output"), after="output")) == {
        ("input", "relu1", 0),
        ("relu1", "output", 0),
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conv 0", "Channels must be a whole number from 1 to 65,536, not 0"),
        ("relu 3", "ReLU has no setting left for “3”"),
        ("conv fish", "no setting “fish”, and no layer is named “fish”"),
        ("conv size=3", "has no setting “size”"),
        ("conv no", "Type what follows “no”"),
        ("zzz, relu", "No layer or block matches “zzz”"),
        ("tanh, tanh, add tan", "could be tanh1, tanh2"),
        ("input, tanh, relu input", "ReLU has no other input"),
        ("relu x3", "Only a block can be repeated"),
        ("input, relu as input", "already a layer named “input”"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(LayerloomError, match=message):
        typed(text)
