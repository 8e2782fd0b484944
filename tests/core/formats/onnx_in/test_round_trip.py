"""ONNX out and in again: exactly by the drawing in the file, and with the same outputs once that is stripped."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from layerloom.core import Dense, Input, Output, chain, data_from_arrays, from_template, load_data, train
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.project import Project
from layerloom.core.transfer.importing import import_model, read_import
from support.exported import shaken
from support.layer_cases import CASES, case_graph, case_name
from support.media_files import noise, save_picture
from support.onnx_models import run
from support.random_graphs import varied_graph
from support.round_trip import assert_comes_back, assert_stripped_comes_back
from support.tables import harvest, save_table


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_every_layer_from_its_nodes(case, tmp_path):
    model = shaken(case_graph(*case))
    model.export(tmp_path / "m.onnx", check=False)
    assert_stripped_comes_back(model, tmp_path / "m.onnx")


@pytest.mark.acceptance
@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_every_layer_from_the_stored_graph(case, tmp_path):
    assert_comes_back(shaken(case_graph(*case)), tmp_path / "m.onnx")


@pytest.mark.parametrize("seed", range(9, 13))
def test_random_graphs(seed, tmp_path):
    model = shaken(varied_graph(seed))
    assert_comes_back(model, tmp_path / "m.onnx")
    assert_stripped_comes_back(model, tmp_path / "m.onnx")


def test_a_table_with_categories_is_read_as_before(tmp_path):
    save_table(tmp_path / "t.csv", harvest())
    model = shaken(from_template("mlp", load_data(tmp_path / "t.csv")))
    assert any(feature.categories for feature in model.project.schema.inputs[0].features)
    back = assert_comes_back(model, tmp_path / "m.onnx")
    np.testing.assert_array_equal(back.predict(tmp_path / "t.csv"), model.predict(tmp_path / "t.csv"))
    cells = signature_of(model.analysis).inputs[0].from_data(*model.gather(tmp_path / "t.csv").arrays.values())
    np.testing.assert_allclose(back.predict(cells), run(tmp_path / "m.onnx", cells), rtol=1e-4, atol=1e-4)
    again = train(back, tmp_path / "t.csv", epochs=1, learning_rate=1e-20, threads=1)
    np.testing.assert_allclose(again.predict(tmp_path / "t.csv"), model.predict(tmp_path / "t.csv"), rtol=1e-4)


def test_a_sound_model_takes_the_same_samples_as_its_export(tmp_path):
    sound = SoundFormat(8000, 800, 200, 100, 256, 8, high=4000.0)
    schema = Schema((InputSchema("x", sound.shape, media=sound),), (TargetSchema("y", (2,), ("no", "yes")),))
    model = shaken(Project(chain(Input(sound.shape), Dense(2), Output()), schema=schema))
    back, clips = assert_comes_back(model, tmp_path / "m.onnx"), np.random.default_rng(0).random((3, 800), "f4") - 0.5
    np.testing.assert_allclose(back.predict(clips), run(tmp_path / "m.onnx", clips), atol=1e-4)


def test_an_edited_file_is_read_from_its_nodes_and_keeps_its_class_names(tmp_path):
    x, names = np.arange(40, dtype=np.uint8).reshape(20, 2), ['é "*/', "two\nlines"]
    data = data_from_arrays(x, np.array(names * 10))
    graph = chain(Input((2,)), Dense(2), Output())
    model = train(graph, data, epochs=1, threads=1)
    model.export(tmp_path / "m.onnx", check=False)
    edited = onnx.load(tmp_path / "m.onnx")
    (scale,) = (each for each in edited.graph.initializer if numpy_helper.to_array(each).size == 1)
    scale.CopyFrom(numpy_helper.from_array(2 * numpy_helper.to_array(scale), scale.name))
    onnx.save(edited, tmp_path / "m.onnx")
    back = import_model(tmp_path / "m.onnx")
    assert back.classes == model.classes
    np.testing.assert_allclose(back.predict(x), model.predict(2 * x), atol=1e-5)


def _other_opset(file):
    file.opset_import[0].version = 11


def _other_classes(file):
    next(entry for entry in file.metadata_props if entry.key == "classes").value = '["a", "b"]'


def _other_operator(file):
    next(node for node in file.graph.node if node.op_type == "Softmax").op_type = "LogSoftmax"


def _other_output(file):
    last = next(node for node in file.graph.node if node.op_type == "Softmax")
    file.graph.output[0].name = last.input[0]


@pytest.mark.parametrize("edit", [_other_opset, _other_classes, _other_operator, _other_output])
def test_no_edit_leaves_the_stored_layers_in_force_and_pictures_are_scaled_once(edit, tmp_path):
    pixels, path = noise(4, 4, 3), tmp_path / "m.onnx"
    x = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])
    data = data_from_arrays(x.repeat(4, 0), np.array(["no", "yes"] * 2), validation=0)
    train(chain(Input((3, 4, 4)), Dense(2), Output()), data, epochs=1, threads=1).export(path, check=False)
    edit(edited := onnx.load(path))
    onnx.save(edited, path)
    back = read_import(path)
    assert "Layerloom exported" not in back.notes[0]
    assert back.model.classes == (("a", "b") if edit is _other_classes else ("no", "yes"))
    save_picture(tmp_path / "a.png", pixels)
    np.testing.assert_allclose(back.model.predict(tmp_path / "a.png"), run(path, np.float32(x)), atol=1e-5)
