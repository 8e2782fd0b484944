"""tiny-dnn's text weights, against its formulas in NumPy."""

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.formats.weights.matching import plan_loading
from layerloom.core.weights import complete_weights

RANDOM = np.random.default_rng(0)


def network(shape, *layers):
    return ll.Model(ll.Project(ll.chain(ll.Input(shape), *layers, ll.Output("mse"))))


def drawn(*shapes):
    return [RANDOM.uniform(-1, 1, shape) for shape in shapes]


def text_file(tmp_path, arrays):
    path = tmp_path / "w.txt"
    path.write_text(" ".join(f"{number:.8g}" for array in arrays for number in np.ravel(array)) + " ")
    return path


def loaded(model, tmp_path, arrays):
    project, match = plan_loading(model.project, text_file(tmp_path, arrays))
    return ll.Model(project, match.weights), " ".join(match.notes)


def refusal(model, path):
    with pytest.raises(ll.FileError) as caught:
        model.with_weights_from(path)
    return str(caught.value).removeprefix(str(path))


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


@pytest.mark.parametrize("scales", [3, 12], ids=["2015", "later"])
def test_both_pooling_layouts_then_a_dense_layer(tmp_path, scales):
    arrays = scale, shift, matrix, bias = drawn(scales, 3, (12, 2), 2)
    model, _ = loaded(network((3, 4, 4), ll.TrainableAvgPool2d(2), ll.Dense(2)), tmp_path, arrays)
    (x,) = drawn((5, 3, 4, 4))
    pooled = x.reshape(5, 3, 2, 2, 2, 2).mean((3, 5)) * scale[:3, None, None] + shift[:, None, None]
    np.testing.assert_allclose(model.predict(x), pooled.reshape(5, -1) @ matrix + bias, atol=1e-5)


@pytest.mark.parametrize("kind", [ll.Conv2d, ll.ConvTranspose2d])
def test_kernels_lie_by_output_then_input_and_those_between_groups_are_ignored(tmp_path, kind):
    arrays = kernels, bias = drawn((6, 4, 1, 1), 6)
    model, notes = loaded(network((4, 2, 2), kind(6, 1, groups=2)), tmp_path, arrays)
    (x,) = drawn((5, 4, 2, 2))
    linked = kernels[..., 0, 0] * np.kron(np.eye(2), np.ones((3, 2)))
    np.testing.assert_allclose(model.predict(x), np.einsum("oi,nihw->nohw", linked, x) + bias[:, None, None], atol=1e-5)
    assert "12 kernels" in notes and "set them to 1" in notes


@pytest.mark.parametrize("affine", [False, True])
def test_batch_norm_has_means_then_variances(tmp_path, affine):
    model, notes = loaded(network((2,), ll.BatchNorm(affine=affine)), tmp_path, [[1, -2], [4, 0.25]])
    np.testing.assert_allclose(model.predict(np.array([[3.0, 0.0]])), [[1, 4]], atol=1e-3)
    assert ("become 1 and 0" in notes) == affine
    assert "no variance is" in refusal(model, text_file(tmp_path, [[4, 0.25], [1, -2]]))


def test_an_rnn_brings_its_dense_layer(tmp_path):
    arrays = u, w, v, b, c = drawn((2, 3), (3, 3), (3, 3), 3, 3)
    model, _ = loaded(network((4, 2), ll.RNN(3), ll.Dense(3)), tmp_path, arrays)
    (x,), h = drawn((5, 4, 2)), np.zeros((5, 3))
    for step in range(4):
        h = np.tanh(x[:, step] @ u + h @ w + b)
    np.testing.assert_allclose(model.predict(x), h @ v + c, atol=1e-5)
    assert "Put a Dense of 3 units straight after “rnn1”" in refusal(network((4, 2), ll.RNN(3)), tmp_path / "w.txt")


def test_an_lstm_has_its_gates_in_the_order_ifgo(tmp_path):
    arrays = w, u, b = drawn((4, 2, 3), (4, 3, 3), (4, 1, 3))
    model, notes = loaded(network((4, 2), ll.LSTM(3)), tmp_path, arrays)
    (x,), h, c = drawn((5, 4, 2)), np.zeros((5, 3)), 0
    for step in range(4):
        i, f, g, o = x[:, step] @ w + h @ u + b
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
    np.testing.assert_allclose(model.predict(x), h, atol=1e-5)
    assert "passes on its output gate" in notes


def test_a_gru_has_its_state_matrices_in_another_order_and_says_that_it_differs(tmp_path):
    (wz, wr, wg), (uz, ur), (bz, br, bg) = drawn((3, 2, 3), (2, 3, 3), (3, 3))
    ug = np.diag([0.9, -0.7, 0.5])  # for which it doesn't matter when the reset gate is applied
    model, notes = loaded(network((4, 2), ll.GRU(3)), tmp_path, [wz, wr, wg, ug, uz, ur, bz, br, bg])
    (x,), h = drawn((5, 4, 2)), np.zeros((5, 3))
    for now in x.swapaxes(0, 1):
        z, r = sigmoid(now @ wz + h @ uz + bz), sigmoid(now @ wr + h @ ur + br)
        h = z * h + (1 - z) * np.tanh(now @ wg + (r * h) @ ug + bg)
    np.testing.assert_allclose(model.predict(x), h, atol=1e-5)
    assert "“gru1” will not give tiny-dnn's outputs" in notes


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (network((2, 6, 6), ll.Conv2d(4, 3, groups=2), ll.AvgPool2d(2), ll.BatchNorm(affine=False)), 76 + 20 + 8),
        (network((2, 2, 2), ll.AvgUnpool2d(2), ll.ConvTranspose2d(3, 2, table=("110", "011"), bias=False)), 10 + 24),
        (network((4, 2), ll.LSTM(3, "sequence"), ll.RNN(2, "sequence"), ll.Dense(2, last_axis=True)), 72 + 18),
        (network((4, 2), ll.RNN(3, bias=False), ll.Dense(1)), 24 + 4),
    ],
)
def test_what_is_written_reads_back_and_predicts_the_same(tmp_path, model, count):
    fresh = complete_weights(model.analysis, {}, 0)
    weights = {
        key: {name: np.float32(RANDOM.uniform(0.1, 1, a.shape)) for name, a in fresh[key].items()} for key in fresh
    }
    model = ll.Model(model.project, weights)
    assert model.export(tmp_path / "w.txt").check.passed
    assert len((tmp_path / "w.txt").read_text().split()) == count
    back = ll.Model(model.project, plan_loading(model.project, tmp_path / "w.txt")[1].weights)
    (x,) = drawn((3, *model.analysis.inputs[0].layer.shape))
    np.testing.assert_allclose(back.predict(x), model.predict(x), atol=1e-6)


def test_every_float_comes_back_exactly(tmp_path):
    numbers = RANDOM.integers(0, 0x7F000000, (1, 70_000), np.uint32).view(np.float32) * np.float32(-1)
    model = network((70_000,), ll.Dense(1, bias=False))
    model = ll.Model(model.project, {model.project.graph.node("dense1").id: {"weight": numbers}})
    model.export(tmp_path / "w.txt")
    assert model.compare_weights(tmp_path / "w.txt", 0).same


def test_layers_that_it_lacks_are_all_named_before_anything_is_written(tmp_path):
    model = network((4, 2), ll.SelfAttention(1), ll.LayerNorm(), ll.GRU(2), ll.BatchNorm(), ll.Dense(1))
    with pytest.raises(ll.FileError, match=r"“attention1”.*“norm1”.*“gru1”.*“norm2”.*Scale and shift"):
        model.export(tmp_path / "w.txt")
    assert not list(tmp_path.iterdir())
    assert "no layer like “attention1”, “norm1”" in refusal(model, text_file(tmp_path, [1]))


@pytest.mark.parametrize(
    ("count", "message"),
    [
        (0, "0 numbers, but the network needs 7 (4 in the pooling layout of 2015). They run out at “pool1”."),
        (5, "5 numbers, but the network needs 7 (4 in the pooling layout of 2015). They run out at “dense1”."),
        (9, "9 numbers, but the network needs 7 (4 in the pooling layout of 2015). 2 are left after “dense1”."),
        (7, "it has learned scales and biases for “pool1”, which is a plain average pool."),
    ],
)
def test_a_file_for_another_network(tmp_path, count, message):
    assert message in refusal(network((1, 2, 2), ll.AvgPool2d(2), ll.Dense(1)), text_file(tmp_path, [np.ones(count)]))


@pytest.mark.parametrize("word", ["nan", "-inf", "1,5", "1_0", "0x1p3", "1.2.3", "e", "\u0661", "1.#QNAN"])
def test_what_is_not_a_number_is_found(tmp_path, word):
    (tmp_path / "w.txt").write_bytes(f"1\r\n2 {word}".encode())
    assert refusal(network((2,), ll.Dense(1)), tmp_path / "w.txt").startswith(f", line 2, column 3: “{word}” is not a")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_white_space_and_any_spelling_of_a_number(tmp_path, encoding):
    (tmp_path / "w.TXT").write_bytes("\r\n +1.\t-.5E+001\r2e-1".encode(encoding))
    model = network((2,), ll.Dense(1)).with_weights_from(tmp_path / "w.TXT")
    np.testing.assert_allclose(model.predict(np.array([[1.0, 2.0]])), [[-8.8]], atol=1e-6)


def test_a_number_too_large_for_float32(tmp_path):
    assert "“dense1.bias” has values that are NaN" in refusal(
        network((1,), ll.Dense(1)), text_file(tmp_path, [1, 1e39])
    )
