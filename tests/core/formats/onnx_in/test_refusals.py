"""What can't be imported is named, and a damaged or greedy file does no harm."""

import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper

from layerloom.core import FileError
from layerloom.core.formats.onnx_in import arithmetic, checking
from layerloom.core.formats.onnx_in.refusals import ImportRefusedError, ShapeNeededError
from layerloom.core.layers.activations import Tanh
from layerloom.core.transfer.importing import import_model, read_import
from support.onnx_models import Sketch, classifier, kinds
from support.systems import posix_only


def refused(path):
    with pytest.raises(ImportRefusedError) as caught:
        import_model(path)
    return [(each.node, each.operator) for each in caught.value.refusals], str(caught.value)


def test_all_unsupported_nodes_are_listed_at_once_and_no_others(tmp_path):
    s = Sketch([2, 6, 6])
    s.Tan("x", name="unused")
    y = s.MaxPool(s.Sin("x", name="wave"), name="gappy", kernel_shape=[2, 2], dilations=[2, 2])
    y = s.Reshape(y, s.Floor(s.Shape(y)))
    y = s.Fancy(s.Exp(s.Relu(s.Hardmax(y, name="hard")), name="grow"), name="own", domain="com.example")
    nodes, message = refused(s.save(tmp_path / "m.onnx", y))
    expected = [("wave", "Sin"), ("gappy", "MaxPool"), ("hard", "Hardmax"), ("grow", "Exp")]
    assert nodes == [*expected, ("own", "com.example.Fancy")]
    assert message.startswith(f"{tmp_path / 'm.onnx'}: 5 nodes can't be turned into layers.\n  Sin (“wave”): No layer")


@pytest.mark.parametrize("batch", ["N", 3])
@pytest.mark.parametrize(
    "build",
    [
        lambda s: s.Softmax("x", axis=0, name="mixer"),
        lambda s: s.Sub("x", s.ReduceMean("x", axes=[0], name="mixer")),
        lambda s: s.MatMul("x", s.Transpose("x"), name="mixer"),
        lambda s: s.Add("x", s.Transpose("x"), name="mixer"),
    ],
)
def test_work_across_the_batch_is_refused(build, batch, tmp_path):
    s = Sketch([3], batch)
    nodes, message = refused(s.save(tmp_path / "m.onnx", build(s)))
    assert [node for node, _ in nodes] == ["mixer"]
    assert "across the batch" in message


def test_results_that_depend_on_the_batch_size_are_refused(tmp_path):
    s = Sketch([3])
    y = s.Div("x", s.Cast(s.Gather(s.Shape("x", name="size"), 0), to=onnx.TensorProto.FLOAT))
    assert refused(s.save(tmp_path / "m.onnx", y))[0] == [("size", "Shape")]


def test_whole_numbers_are_taken_only_once_they_are_cast(tmp_path):
    s = Sketch([3], element=onnx.TensorProto.UINT8)
    assert refused(s.save(tmp_path / "m.onnx", s.Add("x", "x", name="wraps")))[0] == [("wraps", "Add")]
    y = s.Div(s.Cast("x", to=onnx.TensorProto.FLOAT), 255.0)
    assert import_model(s.save(tmp_path / "m.onnx", y)).predict(np.uint8([[0, 51, 255]]))[0] == pytest.approx(
        [0, 0.2, 1]
    )


def test_open_lengths_are_asked_for(tmp_path):
    path = classifier(tmp_path / "m.onnx", (3, "height", "width"))
    with pytest.raises(ShapeNeededError, match=r"“x” is 3×\?×\?.*--input-shape x=3x32x32"):
        import_model(path)
    with pytest.raises(FileError, match=r"is 3×\?×\?, and can't be 1×9×9"):
        import_model(path, (1, 9, 9))
    with pytest.raises(FileError, match=r"it has no input “y”\. Its inputs are x"):
        import_model(path, {"y": (3, 9, 9)})
    assert import_model(path, (3, 9, 7)).project.graph.node("x").layer.shape == (3, 9, 7)


def test_a_wrong_conversion_would_be_caught_by_onnxruntime(tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    path = classifier(tmp_path / "m.onnx")
    assert read_import(path).difference < 1e-5
    monkeypatch.setitem(arithmetic._LAYERS, "Relu", lambda call: Tanh())
    with pytest.raises(FileError, match="would give other results"):
        import_model(path)


def test_without_onnxruntime_a_small_model_is_compared_with_onnxs_own_evaluator(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "lack_of", lambda extra: "Install it.")
    imported = read_import(classifier(tmp_path / "m.onnx"))
    assert imported.difference < 1e-5
    assert "reference evaluator" in imported.notes[0]
    monkeypatch.setitem(arithmetic._LAYERS, "Relu", lambda call: Tanh())
    imported = read_import(tmp_path / "m.onnx")
    assert imported.difference is None
    assert "disagrees" in imported.notes[0]


def test_without_onnxruntime_a_large_model_says_that_it_was_not_compared(tmp_path, monkeypatch):
    monkeypatch.setattr(checking, "lack_of", lambda extra: "Install it.")
    monkeypatch.setattr(checking, "_MOST_REFERENCE_VALUES", 10)
    imported = read_import(classifier(tmp_path / "m.onnx"))
    assert imported.difference is None
    assert imported.notes == ("Its outputs were not compared with the file's. Install it.",)


def _with_outside_weights(folder, **entries):
    model = onnx.load(classifier(folder / "m.onnx"))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    model = onnx.load(folder / "m.onnx", load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        entry.value = entries.get(entry.key, entry.value)
    (folder / "m.onnx").write_bytes(model.SerializeToString())
    return folder / "m.onnx"


def test_external_data_is_read_from_the_models_folder(tmp_path):
    x = np.ones((1, 1, 8, 8))
    expected = import_model(classifier(tmp_path / "whole.onnx")).predict(x)
    np.testing.assert_array_equal(import_model(_with_outside_weights(tmp_path)).predict(x), expected)


@posix_only("symbolic links")
@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "../private"}, "outside the model's own folder"),
        ({"location": "link"}, "outside the model's own folder"),
        ({"location": "up/private"}, "outside the model's own folder"),
        ({"location": "ABSOLUTE"}, "outside the model's own folder"),
        ({"location": "gone.data"}, "“gone.data”, which is missing"),
        ({"location": "a\0b"}, "it is damaged"),
        ({"length": str(1 << 50)}, "cut short"),
        ({"offset": "-1"}, "cut short"),
        ({"offset": "many"}, "it is damaged"),
    ],
)
def test_external_data_is_read_from_nowhere_else(entries, message, tmp_path):
    folder, private = tmp_path / "model", tmp_path / "private"
    folder.mkdir()
    private.write_bytes(bytes(1000))
    (folder / "link").symlink_to(private)
    (folder / "up").symlink_to(tmp_path)
    entries = {key: value.replace("ABSOLUTE", str(private)) for key, value in entries.items()}
    with pytest.raises(FileError, match=message):
        import_model(_with_outside_weights(folder, **entries))


@pytest.mark.parametrize(
    "greedy",
    [
        lambda s: s.ConstantOfShape([1 << 20, 1 << 20]),
        lambda s: s.Expand(1.0, [1 << 40]),
        lambda s: s.Tile([1.0], [1 << 40]),
        lambda s: s.Range(0.0, 1e12, 1.0),
        lambda s: s.Pad([1.0], [0, 1 << 40]),
        lambda s: s.Add(s.ConstantOfShape([1 << 20, 1]), s.ConstantOfShape([1, 1 << 20])),
        lambda s: s.MatMul(s.ConstantOfShape([1 << 20, 1]), s.ConstantOfShape([1, 1 << 20])),
        lambda s: s.Expand(s.Unsqueeze("x", [1]), [1, 1 << 40, 1]),
        lambda s: s.Pad("x", [0, 0, 0, 1 << 40], mode="edge"),
        lambda s: s.Resize("x", "", [1.0, 1e12]),
    ],
)
def test_a_small_file_cannot_ask_for_much_memory(greedy, tmp_path):
    s = Sketch([3])
    path = s.save(tmp_path / "m.onnx", s.Add("x", greedy(s)))
    tracemalloc.start()
    try:
        refused(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def _calling(tmp_path, depth, calls):
    s = Sketch([3])
    model = s.model(s.f0("x", domain="own"))
    model.opset_import.append(helper.make_opsetid("own", 1))
    for level in range(depth):
        operator, domain = (f"f{level + 1}", "own") if level + 1 < depth else ("Tanh", "")
        nodes = [helper.make_node(operator, [f"a{n}"], [f"a{n + 1}"], domain=domain) for n in range(calls)]
        model.functions.append(
            helper.make_function("own", f"f{level}", ["a0"], [f"a{calls}"], nodes, model.opset_import)
        )
    onnx.save(model, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_functions_are_written_out_unless_they_multiply_without_end(tmp_path):
    assert kinds(import_model(_calling(tmp_path, 2, 2))) == "tanh tanh tanh tanh"
    with pytest.raises(FileError, match="far more than can be drawn"):
        import_model(_calling(tmp_path, 30, 3))


@pytest.mark.parametrize("content", [b"", b"not a model", b"\x08\x07", b"PK\x03\x04" + bytes(50)])
def test_other_files_are_refused(content, tmp_path):
    (tmp_path / "m.onnx").write_bytes(content)
    with pytest.raises(FileError, match=r"m\.onnx: it is damaged, cut short or not an ONNX model"):
        import_model(tmp_path / "m.onnx")


@pytest.mark.parametrize("trials", [48, pytest.param(240, marks=pytest.mark.acceptance)])
def test_damage_anywhere_gives_a_model_or_a_clear_error(trials, tmp_path):
    content, random = classifier(tmp_path / "m.onnx").read_bytes(), np.random.default_rng(0)
    messages = []
    for trial in range(trials):
        damaged = bytearray(content[: random.integers(len(content))] if trial % 8 == 0 else content)
        if damaged:
            damaged[random.integers(len(damaged))] = random.choice([0, 1, 2, 7, 127, 255, random.integers(256)])
        (tmp_path / "m.onnx").write_bytes(damaged)
        try:
            read_import(tmp_path / "m.onnx", compare=False).model.save(tmp_path / "m.layerloom")
        except FileError as error:
            messages.append(str(error))
    assert len(messages) > trials * 5 // 12
    assert all(message.startswith(str(tmp_path / "m.onnx")) for message in messages)


CAUSAL = np.triu(np.full((4, 4), -np.inf), 1)


@pytest.mark.parametrize("form", ["Add", "Where"])
def test_an_infinite_mask_before_a_softmax_is_taken_and_never_learned(form, tmp_path):
    s = Sketch([4, 3])
    scores = s.MatMul(s.MatMul("x", s.weights(3, 3)), s.Transpose("x", perm=[0, 2, 1]))
    masked = s.Add(scores, CAUSAL) if form == "Add" else s.Where(CAUSAL < 0, -np.inf, scores)
    model = s.imported(tmp_path, s.MatMul(s.Softmax(masked, axis=2), "x"))
    assert [node.layer.kind for node in model.analysis.order if node.id in model.weights and not node.layer.frozen] == [
        "dense"
    ]


@pytest.mark.parametrize(("mask", "then"), [(CAUSAL, "Tanh"), (CAUSAL.T + CAUSAL[:, 3:], "Softmax")])
def test_infinity_is_refused_where_it_would_show(mask, then, tmp_path):
    s = Sketch([4, 4])
    assert refused(s.save(tmp_path / "m.onnx", getattr(s, then)(s.Add("x", mask, name="mask"))))[0] == [("mask", "Add")]


def test_a_float64_model_is_refused_with_a_remedy(tmp_path):
    s = Sketch([3], element=onnx.TensorProto.DOUBLE)
    assert "model.float()" in refused(s.save(tmp_path / "m.onnx", s.Tanh("x")))[1]
