import json

import numpy as np
import pytest
import safetensors
import safetensors.numpy

from layerloom.core import Dense, FileError, GraphError, Model, Project, data_from_arrays
from support.datasets import save_npz, small_network, stripes

SHAPES = {"conv1.weight": (3, 1, 3, 3), "conv1.bias": (3,), "dense1.weight": (2, 27), "dense1.bias": (2,)}
ARRAYS = {name: np.random.default_rng(0).normal(size=shape).astype(np.float32) for name, shape in SHAPES.items()}


@pytest.fixture
def model():
    return Model(Project(small_network(), schema=data_from_arrays(*stripes()).schema))


def test_npz_has_the_networks_layers_in_order(model, tmp_path):
    with_stray = model.project.graph.add(Dense(4), "relu1", name="stray")
    Model(Project(with_stray)).export(tmp_path / "w.NPZ")
    with np.load(tmp_path / "w.NPZ") as arrays:
        assert [(name, array.shape) for name, array in arrays.items()] == list(SHAPES.items())


def test_safetensors_states_the_preprocessing_and_classes(model, tmp_path):
    model.with_weights_from(save_npz(tmp_path / "w.npz", **ARRAYS)).export(tmp_path / "w.safetensors")
    with safetensors.safe_open(tmp_path / "w.safetensors", "np") as file:
        assert all(np.array_equal(file.get_tensor(name), array) for name, array in ARRAYS.items())
        metadata = file.metadata()
    assert json.loads(metadata["order"]) == list(SHAPES)
    assert json.loads(metadata["classes"]) == ["0", "1"]
    assert json.loads(metadata["preprocessing"])["inputs"][0]["scale"] == [1 / 255]


def test_export_refuses_errors_and_unknown_suffixes(model, tmp_path):
    with pytest.raises(GraphError, match="Nothing feeds “pool1”"):
        Model(Project(model.project.graph.remove("relu1"))).export(tmp_path / "w.npz")
    with pytest.raises(FileError, match=r"must be one of .*\.safetensors, \.npz"):
        model.export(tmp_path / "w.pt")
    assert not list(tmp_path.iterdir())


def test_a_file_may_cover_some_layers(model, tmp_path):
    some = {name: array.astype(np.float64) for name, array in ARRAYS.items() if name.startswith("conv")}
    safetensors.numpy.save_file(some, tmp_path / "w.safetensors")
    loaded = model.with_weights_from(tmp_path / "w.safetensors")
    conv = model.project.graph.node("conv1").id
    assert list(loaded.given) == [conv]
    assert loaded.weights[conv]["weight"].dtype == np.float32
    assert (model.untrained_layers, loaded.untrained_layers) == (("conv1", "dense1"), ("dense1",))


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_pytorchs_weights_predict_here_as_they_do_there(model, tmp_path, dtype):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    peer = torch.nn.ModuleDict({"conv1": torch.nn.Conv2d(1, 3, 3), "dense1": torch.nn.Linear(27, 2)})
    save_file(peer.to(getattr(torch, dtype)).state_dict(), tmp_path / "w.safetensors")
    x, peer = stripes()[0], peer.float()
    pooled = torch.max_pool2d(peer.conv1(torch.tensor(x[:, None] / 255).float()).relu(), 2)
    expected = peer.dense1(pooled.flatten(1)).softmax(1).detach().numpy()
    assert np.allclose(model.with_weights_from(tmp_path / "w.safetensors").predict(x), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dense1.weight": np.zeros((27, 2))}, "“dense1.weight” is 27×2, but the layer “dense1” needs 2×27."),
        ({"dense1.bias": None}, "it has weights for “dense1”, but not “dense1.bias”."),
        ({"conv1.bias": np.array([0, np.nan, 0])}, "“conv1.bias” has values that are NaN or infinite."),
        ({"conv1.bias": np.array(["a", "b", "c"])}, "“conv1.bias” holds values of the type <U1, not real numbers."),
        (
            {"fc.weight": np.zeros(1)},
            "the network has no place for “fc.weight”. "
            "Its weights are conv1.weight, conv1.bias, dense1.weight, dense1.bias.",
        ),
        (dict.fromkeys(ARRAYS), "it holds no weights."),
    ],
)
def test_a_file_that_does_not_fit(model, tmp_path, changes, message):
    path = save_npz(tmp_path / "w.npz", **{name: a for name, a in (ARRAYS | changes).items() if a is not None})
    with pytest.raises(FileError) as caught:
        model.with_weights_from(path)
    assert str(caught.value) == f"{path}: {message}"
