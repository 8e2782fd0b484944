"""An export takes raw values, and gives what `predict` gives."""

import ast
import json

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.encoding import Feature
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.media.mel import log_mel
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.formats.exporting.description import describe
from layerloom.core.formats.exporting.signature import signature_of
from support.exported import RUNNERS, assert_close, exported_outputs, shaken, torch_module
from support.media_files import save_sound, tone

both = pytest.mark.parametrize("suffix", RUNNERS)
AWKWARD = [
    'say "hi"',
    "it's */ over",
    "two\nlines",
    "café ☕",
    '"""',
    "back\\",
    "{0}",
    "\0\u2028\ud800",
    "forward",
    "1",
]


def bare(part, target=None):
    """A network that gives back what its input layer is fed."""
    graph = ll.chain(ll.Input(part.shape), ll.Output("mse"))
    return ll.Model(ll.Project(graph, schema=Schema((part,), (target or TargetSchema("y", part.shape),))))


@both
def test_columns_by_hand(suffix, tmp_path):
    features = (
        Feature("a", fill=7),
        Feature("b", "category", categories=("p", "q", "r")),
        Feature("c", "date", 20_000.5, 20_000),
    )
    part = InputSchema("x", (5,), Scaling((2, 1, 1, 1, 10), (1, 0, 0, 0, 0)), features=features)
    raw = np.float32([[3, 2, 20_002], [np.nan, -1, np.nan], [0, np.nan, 19_999], [1, 3, 20_000], [1, 0, 20_000]])
    wanted = [[7, 0, 0, 1, 20], [15, 0, 0, 0, 5], [1, 0, 0, 0, -10], [3, 0, 0, 0, 0], [3, 1, 0, 0, 0]]
    assert_close(exported_outputs(bare(part), tmp_path / f"net{suffix}", raw), [np.float32(wanted)])


@both
@pytest.mark.parametrize("axis", [0, -1])
def test_a_window_of_rows_and_an_origin_that_float32_cannot_hold(axis, suffix, tmp_path):
    features = (Feature("kind", "category", categories=("p", "q")), Feature("t", fill=2**24 + 1, origin=2**24 + 1))
    raw, wanted = (
        np.float32([[[1, 0, -1, 1], [2**24, 2**24 + 4, np.nan, 2**24 + 2]]]),
        np.float32([[[0, 1, 0, 0], [1, 0, 0, 1], [-2, 6, 0, 2]]]),
    )
    raw, wanted = (each.swapaxes(1, 2).copy() if axis else each for each in (raw, wanted))
    model = bare(InputSchema("x", wanted.shape[1:], Scaling((1, 1, 2), (0, 0, 0), axis), features=features))
    assert_close(exported_outputs(model, tmp_path / f"net{suffix}", raw), [wanted])
    (note,) = model.export(tmp_path / f"net{suffix}", check=False).notes
    assert "“t” only to the nearest 2," in note
    (each,) = signature_of(model.analysis).inputs
    assert_close([model.predict(each.for_engine(raw))], [wanted])
    said = " ".join(describe(signature_of(model.analysis), model.analysis))
    assert ("one whole row, then" if axis else "all of one column, then") in said


@both
@pytest.mark.parametrize("shape", [(2, 3), (6,)])
def test_channels_are_scaled_and_the_target_is_unscaled(shape, suffix, tmp_path):
    part = InputSchema("x", (2, 3), Scaling((0.5, 2.0), (1.0, -1.0)))
    target = TargetSchema("y", (2, 3), scaling=Scaling((0.1, 0.2, 4.0), (0.0, -3.0, 1.0), -1))
    model = ll.Model(ll.Project(ll.chain(ll.Input(shape), ll.Output("mse")), schema=Schema((part,), (target,))))
    raw = np.arange(12, dtype=np.float32).reshape(2, 2, 3)
    wanted = ((raw * [[0.5], [2]] + [[1], [-1]] - [0, -3, 1]) / [0.1, 0.2, 4]).reshape(2, *shape)
    assert_close(exported_outputs(model, tmp_path / f"net{suffix}", raw), [wanted])
    assert_close([model.predict(raw)], [wanted])


@both
@pytest.mark.parametrize("sound", [SoundFormat(length=2000), SoundFormat(8000, 999, 101, 37, 127, 9, 0, 4000, 1e-3)])
def test_the_log_mel_step(sound, suffix, tmp_path):
    clips = np.random.default_rng(0).normal(0, [[0.2], [0.002], [0]], (3, sound.length)).astype(np.float32)
    clips[0] += tone(440, sound.rate)[: sound.length]
    model = bare(InputSchema("x", sound.shape, Scaling((0.25,), (1.0,)), media=sound))
    assert_close(exported_outputs(model, tmp_path / f"net{suffix}", clips), [log_mel(clips, sound) / 4 + 1])


@both
def test_one_array_feeds_two_inputs_and_one_value_two_outputs(suffix, tmp_path):
    graph = ll.Graph().add(ll.Input((1, 2, 2)), name="a").add(ll.Input((4,)), name="b").add(ll.Flatten(), "a")
    graph = graph.add(ll.Add(), "flatten1", "b").add(ll.Output("mse"), "add1").add(ll.Output("mse"), "add1")
    schema = Schema((InputSchema("x", (2, 2), Scaling((3.0,))),), (TargetSchema("y", (4,)),))
    raw = np.float32([[[1, 2], [3, 4]]])
    given = exported_outputs(ll.Model(ll.Project(graph, schema=schema)), tmp_path / f"net{suffix}", raw)
    assert_close(given, [6 * raw.reshape(1, 4)] * 2)


def test_a_table_is_checked_on_its_own_rows(tmp_path):
    pytest.importorskip("onnxruntime")
    model = shaken(ll.from_template("table-regression"))
    check = model.export(tmp_path / "net.onnx").check
    assert check.passed and "32 real samples" in check.message
    row = {"species": "Gentoo", "island": "Mars", "bill_length_mm": "47.5", "sex": "male", "year": "2009"}
    wanted = model.predict_outputs(model.gather_row({"bill_depth_mm": "", "flipper_length_mm": "", **row}))
    raw = np.float32([[2, -1, 47.5, np.nan, np.nan, 1, 2009]])
    assert_close(RUNNERS[".onnx"](tmp_path / "net.onnx", raw), list(wanted.values()))
    said = "\n".join(describe(signature_of(model.analysis), model.analysis))
    assert '0: "species", a category: 0 "Adelie", 1 "Chinstrap", 2 "Gentoo"' in said
    assert 'In the units of "body_mass_g".' in said


def test_sounds_are_checked_on_their_files(tmp_path):
    pytest.importorskip("onnxruntime")
    for number in range(12):
        hiss = np.random.default_rng(number).normal(0, 0.01, 4000)
        save_sound(
            tmp_path / "sounds" / "ab"[number % 2] / f"{number}.wav", tone(300 + 90 * number, seconds=0.25) + hiss
        )
    model = shaken(ll.from_template("mlp", tmp_path / "sounds"))
    check = model.export(tmp_path / "net.onnx").check
    assert check.passed and "real sample" in check.message


def test_a_picture_is_described():
    picture = PictureFormat(3, 4, 6, "uint16", fit="pad", white=4095)
    model = bare(InputSchema("x", picture.shape, Scaling((1 / 4095,)), media=picture))
    said = " ".join(describe(signature_of(model.analysis), model.analysis))
    for words in (
        "3×4×6",
        "red, green, blue",
        "as stored (from 0 to 4095",
        "pad with zeros to 4 high and 6 wide",
        "raw values",
    ):
        assert words in said


@both
def test_names_stay_text(suffix, tmp_path):
    graph = ll.Graph().add(ll.Input((len(AWKWARD),)), name="x")
    for name in [*AWKWARD, "say hi", "class", "_", "forward.weight"]:
        graph = graph.add(ll.Dense(len(AWKWARD)), graph.nodes[-1].id, name=name)
    graph = (
        graph.add(ll.Add(), '"""', "_").add(ll.Add(), "add1", "forward.weight").add(ll.Output(), "add2", name="é'\n")
    )
    part = InputSchema("x", (len(AWKWARD),), features=tuple(map(Feature, AWKWARD)))
    model = shaken(ll.Project(graph, schema=Schema((part,), (TargetSchema("y", part.shape, tuple(AWKWARD)),))))
    raw, path = np.ones((2, len(AWKWARD)), np.float32), tmp_path / f'a "b" é{suffix}'
    assert_close(exported_outputs(model, path, raw), [model.predict(raw)])
    if suffix == ".py":
        (classes,) = (each for each in ast.parse(path.read_text("utf-8")).body if isinstance(each, ast.Assign))
        assert ast.literal_eval(classes.value) == AWKWARD
    else:
        written = pytest.importorskip("onnx").load(path)
        assert json.loads({each.key: each.value for each in written.metadata_props}["classes"]) == AWKWARD
        assert {node.name for node in written.graph.node} >= {*AWKWARD[:7], "é'\n"}


def test_no_name_hides_what_a_module_has_already(tmp_path):
    graph = ll.Graph().add(ll.Input((1,)), name="self")
    for name in dir(pytest.importorskip("torch").nn.Module()):
        graph = graph.add(ll.Dense(1), graph.nodes[-1].id, name=name)
    model = shaken(graph.add(ll.Output("mse"), graph.nodes[-1].id))
    model.export(tmp_path / "net.py", check=False)
    network = torch_module(tmp_path / "net.py")
    assert not {name for name, _ in network.named_children()} & {node.name for node in graph.nodes}


def test_the_files_read_like_the_drawing(tmp_path):
    model = shaken(ll.from_template("lenet5"))
    model.export(tmp_path / "net.onnx", check=False)
    written = pytest.importorskip("onnx").load(tmp_path / "net.onnx")
    assert (written.ir_version, [(each.domain, each.version) for each in written.opset_import]) == (8, [("", 17)])
    assert written.graph.input[0].type.tensor_type.shape.dim[0].dim_param == "batch"
    named = [(node.name, node.op_type) for node in written.graph.node if "/" not in node.name]
    assert named[:3] == [("conv1", "Conv"), ("relu1", "Relu"), ("pool1", "MaxPool")]
    assert [name for name, _ in named] == [node.name for node in model.analysis.network[1:]]
    model.export(tmp_path / "net.py", check=False)
    text = (tmp_path / "net.py").read_text("utf-8")
    assert "self.conv1 = nn.Conv2d(1, 6, 5" in text and "x = self.conv1(x)\n        x = F.relu(x)" in text
    assert model.reset().with_weights_from(tmp_path / "net.safetensors").compare_weights(model).same
