"""Arrays whose names are not the network's, and what a file says beside its weights."""

import numpy as np
import pytest
from safetensors.numpy import save_file

from layerloom import core as ll
from layerloom.core.formats.numpy_files import NumpyFile, encode_npz
from layerloom.core.formats.weights.matching import plan_loading
from layerloom.core.formats.weights.sources import looks_like_weights
from support.datasets import save_npz, small_network, stripes

# Three layers of one shape, and a last one.
PROJECT = ll.Project(ll.chain(ll.Input((3,)), *[ll.Dense(3)] * 3, ll.Dense(2), ll.Output("mse")))


def layers(*names):
    """Each is filled with its place in the network."""
    rows = [3] * (len(names) - 1) + [2]
    return {
        f"{name}.{kind}": np.full(shape, float(place))
        for place, (name, count) in enumerate(zip(names, rows, strict=True))
        for kind, shape in (("weight", (count, 3)), ("bias", (count,)))
    }


def matched(tmp_path, arrays, suffix=".npz", project=PROJECT):
    path = tmp_path / f"w{suffix}"
    save_file(arrays, path) if suffix == ".safetensors" else save_npz(path, **arrays)
    return plan_loading(project, path)[1]


def places(match):
    return [{float(array.mean()) for array in held.values()} for held in match.weights.values()]


GUESS = "by order (a guess)"


@pytest.mark.parametrize(
    ("names", "suffix", "hows"),
    [
        (["z", "y", "x", "w"], ".npz", ["by order"] * 4),
        (["net.0", "net.2", "net.10", "a"], ".safetensors", [GUESS] * 3 + ["by order"]),
        ([f"module.dense{number}" for number in (1, 2, 3, 4)], ".safetensors", ["by name"] * 4),
        (["dense1", "dense2", "a", "b"], ".safetensors", ["by name"] * 2 + ["by order"] * 2),
        (["dense0", "dense1", "dense2", "dense3"], ".safetensors", [GUESS] * 3 + ["by order"]),
        (["dense0", "dense1", "dense2", "last"], ".npz", ["by order"] * 4),
    ],
)
def test_each_layer_gets_its_own(tmp_path, names, suffix, hows):
    match = matched(tmp_path, layers(*names), suffix)
    assert places(match) == [{0}, {1}, {2}, {3}]
    assert [row.how for row in match.layers] == hows
    assert ("natural order" in " ".join(match.notes)) == (GUESS in hows)


def test_arrays_with_no_names_at_all(tmp_path):
    np.savez(tmp_path / "w.npz", *layers(*"abcd").values())
    assert places(plan_loading(PROJECT, tmp_path / "w.npz")[1]) == [{0}, {1}, {2}, {3}]
    short = dict(zip("w1 b1 w2 b2 w3 b3 w4 b4".split(), layers(*"abcd").values(), strict=True))  # noqa: SIM905
    assert places(matched(tmp_path, short, ".safetensors")) == [{0}, {1}, {2}, {3}]


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_a_sequential_from_pytorch_predicts_as_it_did_there(tmp_path, suffix):
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    nn = torch.nn
    peer = nn.Sequential(
        *(make() for _ in range(4) for make in (lambda: nn.Linear(3, 3), lambda: nn.BatchNorm1d(3), nn.Tanh))
    )
    x = torch.randn(8, 3)
    peer(x)
    ours = ll.Project(ll.chain(ll.Input((3,)), *[ll.Dense(3), ll.BatchNorm(), ll.Tanh()] * 4, ll.Output("mse")))
    match = matched(tmp_path, {name: each.numpy() for name, each in peer.state_dict().items()}, suffix, ours)
    np.testing.assert_allclose(ll.Model(ours, match.weights).predict(x.numpy()), peer.eval()(x).detach(), atol=1e-5)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (layers(*"zyx"), "6 such arrays, where 8 are needed. The layer “dense3” needs a weight of 3×3 and a bias of 3"),
        (layers(*"zyxwv"), "After the last layer, “dense4”, there is no place for “w.weight”, “w.bias”."),
        (layers(*"zyxw") | {"w.weight": np.ones((3, 2))}, "“dense4” needs .* “w.weight” is 3×2 .* PyTorch's order"),
        ({"arr_0": np.ones((3, 3)), "arr_1": np.ones(4)}, "“dense1” needs .* “arr_1” is 4"),
    ],
)
def test_a_wrong_count_or_shape_names_the_layer(tmp_path, arrays, message):
    with pytest.raises(ll.FileError, match=message):
        matched(tmp_path, arrays)


def test_weights_that_nothing_tells_apart_are_not_guessed(tmp_path):
    project = ll.Project(ll.chain(ll.Input((3,)), ll.BatchNorm(), ll.Output("mse")))
    with pytest.raises(ll.FileError, match="tell the weights of “norm1” apart"):
        matched(tmp_path, dict.fromkeys(["gamma", "beta", "mean", "var"], np.ones(3)), ".safetensors", project)


def test_a_pickle_is_refused_with_a_way_out(tmp_path):
    with pytest.raises(ll.FileError, match=r"pickle.*save_file"):
        plan_loading(PROJECT, tmp_path / "w.pth")


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_the_preprocessing_and_classes_travel_with_the_weights(tmp_path, suffix):
    x, y = stripes()
    schema = ll.data_from_arrays(x, np.array(["qué", '"b"'])[y]).schema
    model = ll.Model(ll.Project(small_network(), schema=schema))
    model.export(tmp_path / f"w{suffix}")
    renamed = ll.Model(ll.Project(small_network().rename("conv1", "first")))
    with pytest.warns(UserWarning) as heard:
        loaded = renamed.with_weights_from(tmp_path / f"w{suffix}")
    assert "takes the file's preprocessing" in str(heard[-1].message)
    assert loaded.project.schema == schema
    np.testing.assert_array_equal(loaded.predict(x), model.predict(x))


def test_more_than_a_zip_comment_holds(tmp_path):
    about = {"classes": "x" * 70_000}
    (tmp_path / "w.npz").write_bytes(encode_npz({"a": np.ones(1)}, about))
    with NumpyFile(tmp_path / "w.npz") as file:
        assert (file.names, file.about()) == (["a"], about)


def test_weights_are_told_from_data(tmp_path):
    np.savez(tmp_path / "plain.npz", *layers(*"abcd").values())
    np.savez(tmp_path / "named.npz", **layers("other"))
    np.savez(tmp_path / "data.npz", x=np.ones((5, 3)), y=np.ones(5), weight=np.ones(5))
    np.savez(tmp_path / "bare data.npz", np.ones((5, 3)), np.ones(5))
    texts = {"line.txt": "1 2e-3 " * 20_000, "table.txt": "1 2 3\n" * 9, "words.txt": "a b\n1 2\n", "empty.txt": ""}
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    ll.Model(PROJECT).export(tmp_path / "ours.txt")
    found = {path.name for path in tmp_path.iterdir() if looks_like_weights(path, ll.analyse(PROJECT.graph))}
    assert found == {"plain.npz", "named.npz", "line.txt", "ours.txt"}


def test_a_network_with_no_output_takes_names_but_has_no_order(tmp_path):
    project = ll.Project(PROJECT.graph.remove("output"))
    arrays = layers("dense1", "dense2", "dense3", "dense4")
    assert places(matched(tmp_path, arrays, project=project)) == [{0}, {1}, {2}, {3}]
    with pytest.raises(ll.FileError, match=r"no place for “other”.* has no output"):
        matched(tmp_path, arrays | {"other": np.ones(1)}, project=project)
