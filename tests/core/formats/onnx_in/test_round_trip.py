"""ONNX out and in again: exactly by the drawing in the file, and with the same outputs once that is stripped."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from layerloom.core import Dense, Input, Output, chain, data_from_arrays, from_template, load_data, train
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.formats.exporting.signature import signature_of
from layerloom.core.importing import import_model
from layerloom.core.project import Project
from support.exported import shaken
from support.layer_cases import CASES, case_graph, case_name
from support.onnx_models import run
from support.random_graphs import varied_graph
from support.round_trip import assert_comes_back, assert_stripped_comes_back
from support.tables import harvest, save_table


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_every_layer(case, tmp_path):
    model = shaken(case_graph(*case))
    assert_comes_back(model, tmp_path / "m.onnx")
    assert_stripped_comes_back(model, tmp_path / "m.onnx")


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
