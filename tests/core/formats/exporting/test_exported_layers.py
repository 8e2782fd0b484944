"""ONNX and PyTorch give the engine's numbers for every layer."""

from dataclasses import dataclass

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_out import operations as in_onnx
from layerloom.core.formats.torch_out import operations as in_torch
from layerloom.core.layers.base import Layer
from layerloom.core.layers.registry import built_in_kinds
from layerloom.core.program.functions import FUNCTIONS
from layerloom.core.program.initialisers import Initialiser
from layerloom.core.program.operations.elementwise import Apply
from layerloom.core.program.window import Window
from support.exported import RUNNERS, assert_exports_as_it_predicts, shaken, torch_module
from support.layer_cases import CASES, case_graph, case_name
from support.random_graphs import random_graph, varied_graph

both = pytest.mark.parametrize("suffix", RUNNERS)

# Settings in which the other frameworks' rules differ from ours.
AWKWARD = [
    (ll.Conv2d(3, (2, 4), stride=2, padding="same"), [(2, 7, 6)]),
    (ll.ConvTranspose2d(3, (3, 2), 2, "same"), [(2, 3, 4)]),
    (ll.ConvTranspose2d(3, 1, 3, "same"), [(2, 3, 2)]),
    (ll.ConvTranspose1d(3, 4, 1, "same", dilation=3), [(2, 5)]),
    (ll.MaxPool2d((2, 3), (3, 2), padding=1, round_up=True), [(2, 5, 4)]),
    (ll.MaxPool1d(1, 3, round_up=True), [(2, 5)]),
    (ll.LocalResponseNorm(3, 0, 0.5, 2), [(4, 2, 2)]),
    (ll.LocalResponseNorm(2, 1), [(7,)]),
    (ll.BatchNorm(), [(2, 3, 2, 2)]),
    (ll.LayerNorm(over="sample", affine=False), [(3, 4)]),
    (ll.Upsample(7), [(2, 1, 41)]),
    (ll.Upsample(1), [(2, 3)]),
    (ll.GlobalMaxPool(), [(3, 1, 1)]),
    (ll.Scale(), [(4,)]),
    (ll.Dropout(0), [(4,)]),
    (ll.ZeroPad(0), [(2, 3)]),
]


@pytest.mark.parametrize("case", CASES + AWKWARD, ids=case_name)
def test_every_case(case, tmp_path):
    assert_exports_as_it_predicts(shaken(case_graph(*case, stems=False)), tmp_path)


def test_no_built_in_layer_or_function_is_left_out():
    detection = {kind for kind, layer in built_in_kinds().items() if layer.family == "Detection"}
    assert {layer.kind for layer, _ in CASES} | detection | {"input", "output"} == set(built_in_kinds())
    assert set(in_onnx.FUNCTIONS) == set(in_torch.FUNCTIONS) == set(FUNCTIONS)


@pytest.mark.parametrize("pool", [ll.MaxPool2d(3, 2, 1, True, True), ll.MaxPool2d((2, 3), 4, places=True)])
def test_unpooling_gives_back_the_size_that_was_pooled(pool, tmp_path):
    graph = ll.Graph().add(ll.Input((2, 9, 6))).add(pool, "input", name="pool").add(ll.Conv2d(2, 1), "pool")
    graph = graph.add(ll.MaxUnpool(), "conv1", ("pool", 1)).add(ll.Output("mse"), "unpool1")
    assert_exports_as_it_predicts(shaken(graph), tmp_path)


@pytest.mark.parametrize("after", [ll.MaxPool2d(3, 2), ll.AvgPool2d(3, 1, 1), ll.Conv2d(2, 3, padding="same")])
def test_a_border_of_zeros_is_not_taken_for_a_pools_own_padding(after, tmp_path):
    graph = ll.chain(ll.Input((2, 5, 5)), ll.Scale(1, -9), ll.ZeroPad(1), after, ll.Output("mse"))
    assert_exports_as_it_predicts(shaken(graph), tmp_path)


@pytest.mark.parametrize("seed", range(8))
def test_random_graphs(seed, tmp_path):
    graph = varied_graph(seed) if seed % 4 else random_graph(seed)
    assert_exports_as_it_predicts(shaken(graph, seed), tmp_path, samples=1 + seed % 3)


def _weight(program, name, *shape):
    return program.weight(name, shape, Initialiser("gaussian", 0.4))


def _unpooled(program, x):
    return program.max_unpool(*program.max_pool_with_places(x, Window((3, 3), (2, 1), (2, 0), (0, 2), (1, 1))))


_ODD = Window((2, 3), (2, 1), (3, 0), (0, 1), (2, 1))
OWN = {
    "convolve": lambda p, x: p.convolve(x, _weight(p, "w", 4, 2, 2, 3), _weight(p, "1 b.c", 4), _ODD, 2),
    "transposed": lambda p, x: p.convolve_transposed(
        x, _weight(p, "w", 4, 2, 2, 3), _weight(p, "b", 2), _ODD, (2, 9, 7)
    ),
    "average": lambda p, x: p.average_pool(x, _ODD),
    "spread": lambda p, x: p.spread(x, _ODD, (9, 7)),
    "unpool": _unpooled,
    "product": lambda p, x: p.product(x, _weight(p, "weight", 3, 6)),
    "normalise": lambda p, x: p.batch_normalise(
        p.normalise(x, 1, 1e-3, centre=True), None, _weight(p, "b", 4), 0.1, 0.1
    ),
    "repeat": lambda p, x: p.pad(p.repeat(x, (2, 1, 3)), [(1, 0), (0, 0), (0, 2)]),
    "lstm": lambda p, x: p.recur("lstm", p.reshape(x, (10, 12)), _weight(p, "w", 12, 3), _weight(p, "b", 12)),
    "gru": lambda p, x: p.recur("gru", p.reshape(x, (10, 12)), _weight(p, "w", 12, 4), _weight(p, "b", 12)),
    "rnn": lambda p, x: p.recur("rnn", p.reshape(x, (10, 12)), _weight(p, "w", 12, 12), None),
}


def own_layer(lower):
    @dataclass(frozen=True)
    class Own(Layer):
        kind, title = "own", "Home-made"

        def lower(self, program, *inputs):
            return lower(program, *inputs)

    return Own()


@pytest.mark.parametrize("name", OWN)
def test_a_layer_of_a_plug_in_falls_back_on_its_operations(name, tmp_path):
    graph = case_graph(own_layer(OWN[name]), [(4, 5, 6)], stems=False)
    assert_exports_as_it_predicts(shaken(graph), tmp_path)


def test_a_subclass_is_not_taken_for_its_parent(tmp_path):
    @dataclass(frozen=True)
    class Doubled(ll.LSTM):
        def lower(self, program, *inputs):
            return program.apply("line", super().lower(program, *inputs), 2.0)

    assert_exports_as_it_predicts(shaken(case_graph(Doubled(3), [(4, 2)])), tmp_path)


@both
def test_a_layer_that_cannot_be_expressed_is_named_and_nothing_is_written(suffix, tmp_path):
    class Unheard(Apply):
        pass

    layer = own_layer(lambda program, x: program._add(Unheard, [x], x.shape, "relu"))
    with pytest.raises(FileError, match=r"“tested”: \w+ has nothing that does what Home-made does"):
        shaken(case_graph(layer, [(4,)])).export(tmp_path / f"net{suffix}")
    assert not list(tmp_path.iterdir())


def test_the_module_goes_on_training_as_it_was_drawn(tmp_path):
    torch = pytest.importorskip("torch")
    graph = ll.chain(
        ll.Input((2, 5, 5)), ll.Conv2d(2, 1, trainable=False), ll.Conv2d(2, 3, table=("10", "11")), ll.Output("mse")
    )
    shaken(graph).export(tmp_path / "net.py", check=False)
    network = torch_module(tmp_path / "net.py").train()
    network(torch.ones(2, 2, 5, 5)).sum().backward()
    assert network.conv1.weight.grad is None
    assert np.array_equal(network.conv2.weight.grad.abs().sum((2, 3)) > 0, [[True, True], [False, True]])
