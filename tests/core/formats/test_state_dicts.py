"""Weights go to and from PyTorch's own modules by name."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from layerloom import core as ll
from support.rig import assert_close

torch = pytest.importorskip("torch", reason="needs PyTorch: pip install '.[peers]'")
nn = torch.nn

PAIRS = [
    (ll.Conv1d(6, 3, groups=2), lambda: nn.Conv1d(4, 6, 3, groups=2), (4, 9)),
    (ll.ConvTranspose2d(6, 3, 2, groups=2), lambda: nn.ConvTranspose2d(4, 6, 3, 2, groups=2), (4, 3, 5)),
    (ll.BatchNorm(), lambda: nn.BatchNorm2d(4), (4, 3, 5)),
    (ll.BatchNorm(affine=False), lambda: nn.BatchNorm1d(4, affine=False), (4,)),
    (ll.LayerNorm(), lambda: nn.LayerNorm(6), (5, 6)),
    (ll.RNN(7, "sequence"), lambda: nn.RNN(6, 7, batch_first=True), (5, 6)),
    (ll.LSTM(7, "sequence"), lambda: nn.LSTM(6, 7, batch_first=True), (5, 6)),
    (ll.GRU(7, "sequence"), lambda: nn.GRU(6, 7, batch_first=True), (5, 6)),
    (ll.SelfAttention(2, positions=False), lambda: nn.MultiheadAttention(6, 2, batch_first=True), (5, 6)),
]


def alone(layer, shape):
    graph = ll.Graph().add(ll.Input(shape)).add(layer, "input", name="body.0").add(ll.Output("mse"), "body.0")
    return ll.Model(ll.Project(graph))


def network(module):
    return nn.ModuleDict({"body": nn.Sequential(module)}).eval()


@pytest.mark.parametrize(("layer", "make", "shape"), PAIRS, ids=[layer.kind for layer, *_ in PAIRS])
def test_a_state_dict_goes_in_and_comes_out(layer, make, shape, tmp_path):
    torch.manual_seed(0)
    first, second, x = network(make()), network(make()), torch.randn(3, *shape)
    for tensor in first.state_dict().values():
        tensor += 0.3 * torch.rand(tensor.shape) if tensor.is_floating_point() else 5
    save_file({name: tensor.numpy() for name, tensor in first.state_dict().items()}, tmp_path / "in.safetensors")
    alone(layer, shape).with_weights_from(tmp_path / "in.safetensors").save(tmp_path / "a.layerloom")
    model = ll.load(tmp_path / "a.layerloom")
    assert model.compare_weights(tmp_path / "in.safetensors", 0).same
    model.export(tmp_path / "out.safetensors")
    second.load_state_dict({name: torch.tensor(a) for name, a in load_file(tmp_path / "out.safetensors").items()})
    for each in (first, second):
        y = each.body[0](*[x] * (3 if layer.kind == "self-attention" else 1))
        assert_close(model.predict(x.numpy()), (y[0] if isinstance(y, tuple) else y).detach().numpy(), 1e-5)


def test_kernels_that_a_table_leaves_out_are_ignored(tmp_path):
    np.savez(tmp_path / "w.npz", **{"body.0.weight": [[[2.0], [np.nan]], [[9.0], [3.0]]]})
    with pytest.warns(UserWarning, match="2 kernels for “body.0” that its connection table leaves out"):
        model = alone(ll.Conv1d(2, 1, bias=False, table=("10", "01")), (2, 1)).with_weights_from(tmp_path / "w.npz")
    assert model.predict(np.ones((1, 2, 1))).ravel().tolist() == [2, 3]
    assert model.compare_weights(tmp_path / "w.npz", 0).same
