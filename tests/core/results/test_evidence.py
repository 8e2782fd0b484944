import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.dataset import Split
from layerloom.core.data.encoding import Feature
from layerloom.core.data.errors import DataError
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.graph.analysis import analyse
from layerloom.core.results.columns import column_effects
from layerloom.core.results.evidence import Method, find_evidence, methods_for
from layerloom.core.results.network import Network, Runner
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.table import TEMPLATES
from layerloom.core.weights import complete_weights
from support.in_torch import LAYERS, functional, torch

CLASSES = TargetSchema("y", (3,), ("a", "b", "c"))
PICTURES = (2, 12, 10), (ll.Conv2d(4), ll.ReLU(), ll.MaxPool2d(2), ll.Conv2d(5, padding=1), ll.Tanh(), ll.MaxPool2d(2))
SIGNALS = (2, 30), (ll.Conv1d(4, stride=2), ll.ReLU(), ll.Conv1d(5), ll.Tanh(), ll.MaxPool1d(2))
STEPS_FIRST = (30, 2), (ll.Permute((1, 0)), *SIGNALS[1])


def make(shape, layers, target=CLASSES, **source):
    part = InputSchema("x", shape, source.pop("scaling", Scaling((0.5,), (-0.1,))), **source)
    end = ll.Output("cross-entropy" if target.classes else "mse")
    analysis = analyse(ll.chain(ll.Input(shape), *layers, ll.Dense(target.shape[0]), end))
    network = Network(analysis, Schema((part,), (target,)), complete_weights(analysis, {}, 3))
    x = np.random.default_rng(0).normal(size=(4, *shape)).astype(np.float32)
    return network, Split({"x": x}, {}, np.array([3, 1]))


def in_torch(network, split, index, explained):
    """Each layer's output by id, holding the gradient of one score."""
    raw = split.inputs["x"][split.rows[[index]]]
    values = {network.analysis.network[0].id: (x := torch.tensor(raw * 0.5 - 0.1, requires_grad=True))}
    for node in network.analysis.network[1:-1]:
        weights = {name: torch.tensor(np.float32(array)) for name, array in network.weights.get(node.id, {}).items()}
        x = LAYERS[node.layer.kind](node.layer, weights, x)
        values[node.id] = x = x[0] if isinstance(x, tuple) else x
        x.retain_grad()
    x[0, x.argmax() if explained is None else explained].backward()
    return values


@pytest.mark.parametrize("case", [PICTURES, SIGNALS, STEPS_FIRST], ids=["pictures", "signals", "steps first"])
def test_grad_cam_and_saliency_match_pytorch_at_every_layer_and_for_every_class(case):
    network, split = make(*case)
    (question,), runner, seen = network.questions, Runner(), 0
    methods = methods_for(network, question)
    assert network.analysis.graph.node(methods[0].layer).layer.kind == "tanh"
    assert [method.kind for method in methods] == ["grad-cam"] * (6 if case is PICTURES else 5) + ["saliency"]
    for explained in (None, 0, 1, 2):
        values = in_torch(network, split, 1, explained)
        for method in methods:
            value = values[method.layer]
            expected = value.grad[0]
            if method.kind == "grad-cam":
                cam = (value.grad.mean(tuple(range(2, value.ndim)), keepdim=True) * value).sum(1, keepdim=True).relu()
                size, mode = ((12, 10), "bilinear") if case is PICTURES else (30, "linear")
                expected = functional.interpolate(cam, size, mode=mode)[0, 0].detach()
            heat = find_evidence(runner, network, question, split, 1, method, explained).heat
            np.testing.assert_allclose(heat, expected.numpy(), atol=1e-6, rtol=1e-3)
            seen += bool(heat.any())
    assert seen > 2 * len(methods)


def test_a_residual_network_is_explained_after_its_last_sum_and_a_dense_one_by_saliency():
    schema = Schema((InputSchema("x", (3, 16, 16)),), (CLASSES,))
    for name, kind, place in (("resnet8", "grad-cam", -4), ("mlp", "saliency", 0)):
        network = Network(analyse(TEMPLATES[name].draw(Ends.of(schema)), schema), schema, {})
        assert methods_for(network, network.questions[0])[0] == Method(kind, network.analysis.network[place].id)


def test_a_columns_effect_on_a_linear_network_is_the_true_change_in_the_targets_own_units():
    features = Feature("dose"), Feature("site", "category", categories=("x", "y", "z")), Feature("age")
    scaling = Scaling((0.1, 2.0, 2.0, 2.0, 0.5), (0.0,) * 5)
    network, _ = make(
        (5,), (), TargetSchema("y", (1,), None, Scaling((0.01,), (-3.0,))), scaling=scaling, features=features
    )
    rows = np.array([[7, 0, 1, 0, 40], [17, 0, 1, 0, 40], [7, 1, 0, 0, 40], [7, 0, 0, 1, 40], [7, 0, 1, 0, 42]], "f")
    split, (question,) = Split({"x": rows}, {}, np.arange(5)), network.questions
    found = [find_evidence(Runner(), network, question, split, n, methods_for(network, question)[0]) for n in range(5)]
    own, more_dose, at_x, at_z, older = (float(each.prediction[0]) for each in found)
    effects = {
        each.column: (each.cell, each.effect) for each in column_effects(found[0].source, rows[0], found[0].heat)
    }
    assert effects == {
        "dose": ("7", pytest.approx(more_dose - own, abs=0.01)),
        "site": ("y", pytest.approx(own - (at_x + at_z) / 2, abs=0.01)),
        "age": ("40", pytest.approx(older - own, abs=0.01)),
    }


def test_a_sample_that_is_not_finite_gets_no_answer_and_one_of_another_size_is_refused():
    network, split = make(*SIGNALS)
    (question,) = network.questions
    method = methods_for(network, question)[0]
    split.inputs["x"][3, 0, 0] = -np.inf
    evidence = find_evidence(Runner(), network, question, split, 0, method)
    assert np.isnan(evidence.prediction).all() and evidence.heat is None
    with pytest.raises(DataError, match="no “x” of 2×30"):
        find_evidence(Runner(), network, question, Split({"x": np.zeros((1, 5))}, {}, np.arange(1)), 0, method)
