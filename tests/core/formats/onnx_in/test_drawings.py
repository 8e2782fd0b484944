"""What real exporters write comes in with the same outputs, drawn as a person would draw it."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper

from layerloom.core import FileError, load
from layerloom.core.transfer.importing import import_model, read_import
from support.onnx_models import Sketch, kinds, run

KERAS = Path(__file__).parents[3] / "fixtures" / "keras"
FROM_KERAS = {
    "mlp": "dense selu affine dense sigmoid",
    "convnet": "conv2d relu max-pool2d conv2d relu dense softmax",
    "mobile": "scale conv2d conv2d affine silu global-avg-pool dense hard-sigmoid reshape multiply add relu6 "
    "global-avg-pool dense",
    "unet": "conv2d elu zero-pad crop crop avg-pool2d affine upsample conv-transpose2d concat conv2d softmax permute",
    "signal": "permute zero-pad crop conv1d relu max-pool1d conv1d global-max-pool dense",
    "lstm": "lstm lstm dense",
    "gru": "gru dense",
    "bidirectional": "lstm lstm concat dense",
    "transformer": "self-attention add layer-norm dense gelu permute global-avg-pool dense",
}


@pytest.mark.parametrize("name", FROM_KERAS)
def test_keras_models(name):
    model, samples = import_model(KERAS / f"{name}.onnx"), np.load(KERAS / "samples.npz")
    np.testing.assert_allclose(model.predict(samples[f"{name}_x"]), samples[f"{name}_y"], atol=1e-4, strict=True)
    assert kinds(model) == FROM_KERAS[name]


def test_a_channels_last_picture_is_drawn_channels_first_and_the_user_is_told():
    imported = read_import(KERAS / "unet.onnx")
    assert imported.model.project.graph.node("x").layer.shape == (3, 6, 8)
    assert "The input “x” is drawn channels first, as 3×6×8. Arrays of 6×8×3 are still taken." in imported.notes


def test_a_picture_that_could_be_read_either_way_stays_as_the_file_has_it(tmp_path):
    s = Sketch([3, 3, 3])
    y = s.Conv(s.Transpose("x", perm=[0, 3, 1, 2]), s.weights(2, 3, 2, 2))
    assert kinds(s.imported(tmp_path, y)) == "permute conv2d"


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mnist", {"opset": 9}),
        ("residual", {"batch": 1, "opset": 11}),
        ("by-hand", {"batch": 4, "opset": 11}),
        ("convnext", {"opset": 14}),
        ("encoder", {}),
        ("both-ends", {}),
        ("gru", {"batch": 1}),
        ("rnn", {"opset": 11}),
    ],
)
def test_pytorch_models(name, options, tmp_path):
    from support.torch_models import DRAWN, export

    x, y = export(name, tmp_path / "m.onnx", **options)
    model = import_model(tmp_path / "m.onnx")
    np.testing.assert_allclose(model.predict(x), y, atol=1e-4, strict=True)
    assert kinds(model) == DRAWN[name]


@pytest.mark.acceptance
def test_layers_take_the_names_of_pytorchs_modules_and_have_places(tmp_path):
    from support.torch_models import export

    export("residual", tmp_path / "m.onnx")
    import_model(tmp_path / "m.onnx").save(tmp_path / "m.layerloom")
    project = load(tmp_path / "m.layerloom").project
    assert {"x", "stem.0", "stem.3", "body.0", "body.2", "fc"} <= {node.name for node in project.graph.nodes}
    assert len(set(project.positions.values())) == len(project.graph.nodes)


def test_shared_and_sliced_weights_become_each_layers_own(tmp_path):
    s = Sketch([4])
    shared = s.weights(4, 4)
    y = s.MatMul(s.Relu(s.MatMul(s.Relu(s.MatMul("x", shared)), shared)), s.Slice(shared, [1], [3], [1]))
    model = s.imported(tmp_path, y)
    arrays = [held["weight"] for held in model.weights.values()]
    assert model.analysis.parameters == 16 + 16 + 8
    assert all(each.flags.owndata and each.flags.c_contiguous for each in arrays)


def _pad_then_conv(s):
    return s.Conv(s.Pad("x", [0, 0, 1, 2, 0, 0, 1, 2]), s.weights(2, 2, 3, 3))


def _same_by_pad(s):
    return s.Conv(s.Pad("x", [0, 0, 0, 0, 0, 0, 1, 1]), s.weights(2, 2, 3, 3), strides=[2, 2])


def _conv_then_bias(s):
    return s.Add(s.Conv("x", s.weights(3, 2, 1, 1)), s.Reshape(s.weights(3), [3, 1, 1]))


def _flattened_by_shape(s):
    shape = s.Concat(s.Unsqueeze(s.Gather(s.Shape("x"), 0), [0]), [-1], axis=0)
    return s.Add(s.MatMul(s.Reshape("x", shape), s.weights(48, 3)), np.zeros(3))


def _zoo_batch_norm(s):
    y = s.BatchNormalization("x", *(np.full(2, value) for value in (1.0, 0.0, 0.3, 2.0)))
    return s.Add(s.Mul(y, s.weights(2, 1, 1)), s.weights(2, 1, 1))


def _hard_coded_batch(s):
    return s.Gemm(s.Reshape("x", [1, 48]), s.weights(48, 3))


@pytest.mark.parametrize(
    ("build", "drawn"),
    [
        (_pad_then_conv, "conv2d"),
        (_same_by_pad, "conv2d"),
        (_conv_then_bias, "conv2d"),
        (_flattened_by_shape, "dense"),
        (_zoo_batch_norm, "batch-norm"),
        (lambda s: s.Mul(s.Sigmoid("x"), "x"), "silu"),
        (lambda s: s.Mul(s.Sigmoid(s.Mul("x", 1.702)), "x"), "scale sigmoid multiply"),
        (lambda s: s.Mul("x", s.Div(s.CastLike(1, "x"), s.CastLike(4, "x"))), "scale"),
        (lambda s: s.Div(s.Softplus(s.Mul("x", 3.0)), 3.0), "softplus"),
        (lambda s: s.Max("x", s.Mul("x", 0.2)), "leaky-relu"),
        (lambda s: s.Min(s.Relu("x"), 6.0), "relu6"),
        (lambda s: s.Min(s.Relu("x"), 1e5), "relu clamp"),
        (lambda s: s.Div(s.Sub("x", 0.5), 0.25), "scale"),
        (lambda s: s.Div(s.Sub("x", s.weights(2, 1, 1)), s.weights(2, 1, 1)), "affine"),
        (lambda s: s.Resize("x", "", [1.0, 1.0, 2.0, 3.0]), "upsample"),
        (lambda s: s.AveragePool("x", kernel_shape=[4, 6]), "global-avg-pool reshape"),
        (lambda s: s.Transpose(s.Relu(s.Transpose("x", perm=[0, 2, 3, 1])), perm=[0, 3, 1, 2]), "relu"),
    ],
)
def test_idioms(build, drawn, tmp_path):
    s = Sketch([2, 4, 6])
    assert kinds(s.imported(tmp_path, build(s))) == drawn


def test_a_bias_of_zeros_is_still_a_bias_and_a_normalised_input_is_frozen(tmp_path):
    s = Sketch([48])
    y = s.Add(s.MatMul(s.Sub("x", s.weights(48)), s.weights(48, 3)), np.zeros(3))
    assert s.imported(tmp_path, y).analysis.parameters == 48 * 3 + 3


def test_a_batch_of_one_that_is_written_into_a_reshape_becomes_any_batch(tmp_path):
    s = Sketch([2, 4, 6])
    path = s.save(tmp_path / "m.onnx", _hard_coded_batch(s))
    x = s.random.standard_normal((3, 2, 4, 6), np.float32)
    expected = np.concatenate([run(path, sample[None]) for sample in x])
    np.testing.assert_allclose(import_model(path).predict(x), expected, atol=1e-5)


def test_a_recurrent_model_that_takes_steps_first_takes_the_batch_first_here(tmp_path):
    s = Sketch(["batch", 3], batch=5)
    path = s.save(
        tmp_path / "m.onnx", s.Squeeze(s.LSTM("x", s.weights(1, 8, 3), s.weights(1, 8, 2), hidden_size=2), [1])
    )
    imported, x = read_import(path), s.random.standard_normal((5, 4, 3), np.float32)
    np.testing.assert_allclose(imported.model.predict(x.swapaxes(0, 1)), run(path, x).swapaxes(0, 1), atol=1e-5)
    assert any("the batch comes first" in note for note in imported.notes)


def test_several_inputs_and_outputs_keep_their_names_and_order(tmp_path):
    s = Sketch([3])
    s.inputs.append(Sketch([2]).inputs[0])
    s.inputs[1].name = "more"
    joined = s.Concat("more", "x", axis=1)
    outputs = s.Relu(joined), joined
    model = import_model(s.save(tmp_path / "m.onnx", *outputs))
    results = model.predict({"x": [[1, -2, 3]], "more": [[-4, 5]]})
    assert [(name, y.tolist()) for name, y in results.items()] == [
        (outputs[0], [[0, 5, 1, 0, 3]]),
        (outputs[1], [[-4, 5, 1, -2, 3]]),
    ]


def test_a_model_of_one_row_takes_a_batch_of_them(tmp_path):
    s = Sketch([], batch=4)
    path = s.save(tmp_path / "m.onnx", s.Relu(s.Add(s.MatMul("x", s.weights(4, 3)), s.weights(3))))
    imported, x = read_import(path), s.random.standard_normal((5, 4), np.float32)
    np.testing.assert_allclose(imported.model.predict(x), [run(path, row) for row in x], atol=1e-5)
    assert (kinds(imported.model), imported.difference is None) == ("dense relu", False)


@pytest.mark.acceptance
def test_pytorchs_attention_with_steps_first(tmp_path):
    from support.torch_models import Net, torch

    model, x = Net(lambda m, x: m.own(x, x, x)[0], own=torch.nn.MultiheadAttention(6, 2)).eval(), torch.randn(5, 3, 6)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (x,), tmp_path / "m.onnx", dynamo=False)
    imported, expected = import_model(tmp_path / "m.onnx"), model(x).detach().numpy().swapaxes(0, 1)
    np.testing.assert_allclose(imported.predict(x.numpy().swapaxes(0, 1)), expected, atol=1e-5)
    assert kinds(imported) == "self-attention"


@pytest.mark.parametrize(
    ("first", "activation", "refusal"),
    [("Identity", "Tanh", None), ("Identity", "Relu", "It is a loop, and not that of"), ("Sin", "Tanh", "Sin")],
)
def test_a_loop_is_a_recurrent_layer_only_if_it_computes_one(first, activation, refusal, tmp_path):
    s, inner = Sketch([5, 3], batch=2), Sketch([])
    s.nodes.append(helper.make_node(first, ["x"], ["begun"]))
    s.nodes.append(helper.make_node("Transpose", ["begun"], ["steps"], perm=[1, 0, 2]))
    inner.nodes.append(helper.make_node("Identity", ["going"], ["still going"]))
    inner.constant = s.constant
    entering = inner.Add(inner.MatMul(inner.Gather("steps", "step"), s.weights(3, 4)), s.weights(4))
    state = getattr(inner, activation)(inner.Add(entering, inner.MatMul("state", s.weights(4, 4))))
    types = TensorProto.INT64, TensorProto.BOOL, TensorProto.FLOAT
    given = list(map(helper.make_tensor_value_info, ("step", "going", "state"), types, ([], [], [2, 4])))
    made = list(map(helper.make_tensor_value_info, ("still going", state), types[1:], ([], [2, 4])))
    s.nodes.append(
        helper.make_node(
            "Loop",
            [*map(s.constant, (5, True, np.zeros((2, 4))))],
            ["y"],
            body=helper.make_graph(inner.nodes, "body", given, made),
        )
    )
    if refusal is None:
        assert kinds(s.imported(tmp_path, "y")) == "rnn"
    else:
        with pytest.raises(FileError, match=refusal):
            s.imported(tmp_path, "y")


def test_an_untrained_group_norm_keeps_its_scale_and_shift_to_learn(tmp_path):
    s = Sketch([4, 3, 3], opset=21)
    y = s.GroupNormalization(s.Conv("x", s.weights(4, 4, 1, 1)), np.ones(4), np.zeros(4), num_groups=2)
    assert import_model(s.save(tmp_path / "m.onnx", y)).analysis.parameters == 16 + 8


def test_a_convolution_is_not_named_after_the_batch_norm_that_was_folded_into_it(tmp_path):
    s = Sketch([2, 3, 3])
    s.weights(2, 2, 1, 1)
    s.constants[-1].name = weight = "stem.conv.weight"
    y = s.Min(s.Conv("x", weight), 0.0)
    s.nodes[0].metadata_props.add(key="pkg.torch.onnx.name_scopes", value="['', 'stem', 'stem.bn', 'getitem']")
    _, convolution, clamp, _ = s.imported(tmp_path, y).analysis.order
    assert (convolution.name, clamp.layer.summary) == ("stem.conv", "at most 0")
