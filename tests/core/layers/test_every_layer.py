"""One harness for all layers, driven by the table in support/layer_cases.py."""

import numpy as np
import pytest

from layerloom.core import Model, load
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.project import Project
from support.layer_cases import CASES, TESTED_APART, case_graph, case_name
from support.rig import Rig, assert_close

each_case = pytest.mark.parametrize("case", CASES, ids=case_name)


def test_every_registered_layer_has_a_case():
    tested = {node.layer.kind for case in CASES for node in case_graph(*case).nodes}
    assert tested == set(layer_kinds()) - TESTED_APART
    assert {layer.kind for layer, _ in CASES} == tested - {"input", "output"}


@pytest.mark.parametrize("kind", layer_kinds().values(), ids=lambda kind: kind.kind)
def test_every_layer_explains_itself_and_its_settings(kind):
    assert kind.help().endswith(".")
    assert kind.title
    for field in kind.fields():
        assert field.setting.help.endswith(".")
        value = getattr(kind(), field.name)
        assert field.parse(field.format(value)) == value


@each_case
@pytest.mark.parametrize("stems", [True, False], ids=["inside", "first"])
def test_kernels_match_the_numpy_twin(case, stems):
    Rig(case_graph(*case, stems)).assert_engine_matches_twins()


@each_case
def test_kernels_match_the_twin_in_float64_on_three_shards(case):
    Rig(case_graph(*case), samples=29).assert_engine_matches_twins(np.float64, shards=3)


@each_case
def test_gradients_pass_finite_differences(case):
    Rig(case_graph(*case), samples=3).assert_gradients_match_differences()


@each_case
@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_outputs_and_gradients_match_pytorch(case):
    from support.in_torch import TorchNetwork

    rig = Rig(case_graph(*case))
    network = TorchNetwork(rig.graph, rig.weights)
    for ours, theirs in zip(rig.engine_outputs(), network.scores(rig.inputs).values(), strict=True):
        assert_close(ours, theirs.detach().numpy(), 1e-4)
    # PyTorch draws other masks, so dropout's gradient is held to the twin and to finite differences alone.
    if case[0].kind != "dropout":
        network.loss(rig.inputs, {key: target.array for key, target in rig.targets.items()}).backward()
        for weight, gradient in rig.engine_gradients()[1].items():
            assert_close(gradient, network.weights[weight.layer][weight.name].grad.numpy(), 1e-4, weight.name)


@each_case
def test_a_saved_layer_comes_back_the_same(case, tmp_path):
    rig = Rig(case_graph(*case))
    weights = {
        key: {name: each.astype(np.float32) for name, each in arrays.items()} for key, arrays in rig.weights.items()
    }
    Model(Project(rig.graph), weights).save(tmp_path / "case.layerloom")
    loaded = load(tmp_path / "case.layerloom")
    assert loaded.project.graph == rig.graph
    np.testing.assert_equal({key: dict(arrays) for key, arrays in loaded.weights.items()}, weights)
