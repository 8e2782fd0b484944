import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import Dense, Graph, Model, Project, from_template, load
from layerloom.core.drawing.placement import placed
from layerloom.core.project import Note
from support import onnx_models
from support.commands import refusal, run, run_json
from support.datasets import save_npz
from support.media_files import save_picture
from support.onnx_models import Sketch, classifier


def test_an_onnx_model_predicts_as_it_did_and_trains_on_unscaled_data():
    path = classifier(Path("m.onnx"))
    result = run_json("import", path, "p.layerloom")
    assert (result["layers"], result["parameters"], result["can_train"]) == (6, 50, True)
    x = np.random.default_rng(0).integers(256, size=(20, 1, 8, 8), dtype=np.uint8)
    np.save("x.npy", x.astype(np.float32))
    save_npz("d.npz", x=x, y=np.arange(20) % 2)
    for _ in range(2):
        run("predict", "p.layerloom", "x.npy", "--output", "y.npy")
        np.testing.assert_allclose(np.load("y.npy"), onnx_models.run(path, np.load("x.npy")), rtol=1e-4)
        trained = run_json("train", "p.layerloom", "--data", "d.npz", "--epochs", 1, "--learning-rate", 1e-20)
        assert "accuracy" in trained["epochs"][0]
    run("export", "p.layerloom", "again.onnx")
    np.testing.assert_allclose(onnx_models.run("again.onnx", np.load("x.npy")), np.load("y.npy"), rtol=1e-4)


def test_a_refusal_names_every_node_and_leaves_the_project(project):
    s, before = Sketch([3]), project.read_bytes()
    s.save("m.onnx", s.Cos(s.Sin("x", name="first"), name="esc\x1b[2J"))
    assert "exists already" in refusal("import", "m.onnx", project)
    assert run("import", "m.onnx", project, "--force", status=1).stderr.splitlines() == [
        "Error: m.onnx: 2 nodes can't be turned into layers.",
        "  Sin (“first”): No layer does this.",
        "  Cos (“esc\\x1b[2J”): No layer does this.",
    ]
    assert project.read_bytes() == before
    assert "can't replace the file that it is made from" in refusal("import", "m.onnx", "m.onnx", "--force")


def test_open_lengths_are_given_by_an_option():
    classifier("m.onnx", (3, "h", "w"))
    assert "--input-shape x=3x32x32" in refusal("import", "m.onnx", "p.layerloom")
    run("import", "m.onnx", "p.layerloom", "--input-shape", "big", status=2)
    run("import", "m.onnx", "p.layerloom", "--input-shape", "x=3x9x7")
    assert load("p.layerloom").project.graph.node("x").layer.shape == (3, 9, 7)


@pytest.mark.parametrize("broken", [False, True])
def test_a_graph_goes_out_and_comes_in_with_its_drawing(broken):
    drawn = placed(Project(Graph().add(Dense(3), name='é "*/\n')) if broken else from_template("resnet8"))
    Model(replace(drawn, notes=(Note("<b>mind</b>", (5.0, 7.0)),))).save("p.layerloom")
    run("export", "p.layerloom", "g.json")
    assert run_json("import", "g.json", "q.layerloom")["can_train"] is not broken
    before, after = load("p.layerloom").project, load("q.layerloom")
    assert after.project == Project(before.graph, before.positions, blocks=before.blocks, notes=before.notes)
    assert not after.weights


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("coco.json", json.dumps({"images": [], "annotations": []}), "it is JSON, but not a graph that Layerloom"),
        ("list.json", "[1]", "it is JSON, but not a graph that Layerloom"),
        ("cut.json", '{"format": 1,\n "graph": {', "it is damaged at line 2"),
        ("new.json", '{"format": 2, "graph": 0}', "it was made by a newer Layerloom"),
        ("m.pt", "", "only .onnx and .json files hold a network"),
    ],
)
def test_other_files_are_refused(name, content, message):
    Path(name).write_text(content)
    assert refusal("import", name, "p.layerloom").startswith(f"{name}: {message}")
    assert not Path("p.layerloom").exists()


@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"]])
def test_a_single_sigmoid_is_trained_and_scored_on_two_classes(labels):
    s = Sketch([2])
    run("import", s.save("m.onnx", s.Sigmoid(s.MatMul("x", [[5.0], [0.0]]))), "p.layerloom")
    x = np.float32([[-2, 0], [2, 1]] * 10) + s.random.random((20, 2), np.float32)
    save_npz("d.npz", x=x, y=np.array(labels * 10))
    assert run_json("evaluate", "p.layerloom", "--data", "d.npz")["loss"] < 0.01
    run("train", "p.layerloom", "--data", "d.npz", "--epochs", 1)
    assert run_json("evaluate", "p.layerloom")["loss"] < 0.01
    assert run_json("evaluate", "p.layerloom", "--data", "d.npz")["loss"] < 0.01


def test_a_channels_last_model_trains_on_a_folder_of_pictures_and_on_keras_arrays():
    fixtures = Path(__file__).parents[2] / "fixtures" / "keras"
    run("import", fixtures / "mobile.onnx", "p.layerloom")
    x = np.random.default_rng(0).integers(256, size=(12, 8, 8, 3), dtype=np.uint8)
    for number, pixels in enumerate(x):
        save_picture(Path(f"pictures/{number // 4}/{number}.png"), pixels)
    expected = onnx_models.run(fixtures / "mobile.onnx", x.astype(np.float32))
    for data in ("pictures", save_npz("d.npz", x=x, y=np.arange(12) // 4)):
        run("train", "p.layerloom", "--data", data, "--epochs", 1, "--learning-rate", 1e-20)
        for samples in (x, "pictures"):
            np.testing.assert_allclose(load("p.layerloom").predict(samples), expected, atol=1e-4)
