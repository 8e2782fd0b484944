import csv
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from layerloom.core import Input, Model, Project, from_template, load, template_names
from support.commands import refusal, run, run_json
from support.datasets import plane, save_idx, save_npz, small_network, stripes

X, Y = stripes()


def table_in(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_version_and_template_list():
    assert run("--version").stdout == f"layerloom {version('layerloom')}\n"
    assert [entry["name"] for entry in run_json("new", "--list")["templates"]] == list(template_names())
    assert "lenet5" in run("new", "--list").stdout


def test_the_window_is_opened_with_or_without_a_project(project, monkeypatch):
    opened = []
    monkeypatch.setattr("layerloom.app.window.launch.run_window", lambda path: opened.append(path) or 0)
    run()
    run(project)
    assert refusal("gone.layerloom") == "gone.layerloom: there is no such file."
    assert opened == [None, project]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("trian p.layerloom", "Did you mean “train”?"),
        ("new mlp", "Give a TEMPLATE and a PROJECT"),
        ("data", "Give one PATH"),
        ("data a.npz --validation 1", "below 1"),
        ("train p.layerloom --epochs 0", "Epochs must be a whole number from 1"),
        ("train p.layerloom --learning-rate nan", "Learning rate must be a number above 0"),
        ("train p.layerloom --optimizer best", "“adam”"),
        ("train p.layerloom --loss best", "“mse”"),
        ("train p.layerloom --resume --continue", "the run's own settings"),
        ("train p.layerloom --resume --validation 0", "the run's own settings"),
    ],
)
def test_wrong_usage_exits_with_2(arguments, words):
    assert words in run(*arguments.split(), status=2).stderr


def test_new_then_check():
    run("new", "lenet5", "a.layerloom")
    result = run_json("check", "a.layerloom")
    assert (result["parameters"], result["problems"]) == (61_706, [])
    shapes = [(layer["name"], layer["kind"], layer["shape"]) for layer in result["layers"]]
    assert shapes[:2] == [("input", "input", [1, 28, 28]), ("conv1", "conv2d", [6, 28, 28])]
    assert shapes[-1] == ("output", "output", [10])
    assert "61,706 trainable parameters" in run("check", "a.layerloom").stdout


def test_new_fits_the_network_and_stores_the_data_options():
    save_npz("a.npz", x=X, y=Y)
    run("new", "mlp", "a.layerloom", "--data", "a.npz", "--task", "regression", "--validation", "0")
    project = load("a.layerloom").project
    assert (project.data.task, project.data.validation, project.graph.node("output").layer.loss) == (
        "regression",
        0,
        "mse",
    )
    assert "accuracy" not in run_json("train", "a.layerloom", "--data", "a.npz", "--epochs", 1)["epochs"][0]


def test_new_refuses_a_classifier_on_data_with_no_labels():
    assert "learns from labels" in refusal("new", "lenet5", "a.layerloom", "--data", save_npz("x.npz", x=stripes()[0]))
    assert not Path("a.layerloom").exists()


def test_new_replaces_a_project_only_when_forced(project):
    before = project.read_bytes()
    assert refusal("new", "mlp", project).startswith("p.layerloom: it exists already.")
    assert "no such file" in refusal("new", "mlp", project, "--force", "--data", "gone.npz")
    assert project.read_bytes() == before
    assert run_json("new", "mlp", project, "--force")["parameters"] == 235_146


def test_check_prints_and_then_exits_with_1_if_it_cannot_train(project):
    one_class = save_npz("x.npz", x=stripes()[0], y=["down"] * 40)
    assert "It can't train yet" in run("new", "lenet5", "a.layerloom", "--data", one_class).stderr
    graph = from_template("lenet5").graph.replace_layer("input", Input((1, 8, 8)))
    Model(replace(load(project).project, graph=graph)).save("a.layerloom")
    result = run_json("check", "a.layerloom", status=1)
    assert result["problems"][0]["layer"] == "conv2"
    assert result["layers"][-1]["shape"] is None
    for command in (["train"], ["evaluate"], ["export", "w.npz"], ["predict", "stripes.npz"]):
        assert refusal(command[0], "a.layerloom", *command[1:]).startswith("a.layerloom: “pool1” gives 6×4×4")
    assert not Path("a.runs").exists()


def test_data_that_moved_is_asked_for(project):
    Path("stripes.npz").rename("moved.npz")
    for command in ("check", "train", "evaluate"):
        assert "data is no longer at" in refusal(command, project)
    run("predict", project, "moved.npz")
    run("train", project, "--data", "moved.npz", "--epochs", 1)
    assert run_json("evaluate", project)["samples"] == 10


def test_data_reports_what_there_is(project):
    result = run_json("data", "stripes.npz")
    assert (result["samples"], result["task"], result["classes"]) == (40, "classification", ["across", "down"])
    assert (result["class_counts"], result["splits"]) == ([20, 20], {"train": 36, "validation": 4})
    x, y = plane()
    assert "The task is regression" in run("data", save_npz("plane.npz", x=x, y=y)).stdout
    assert "no sample is usable" in refusal("data", save_npz("bad.npz", x=x * np.nan, y=y))


@pytest.mark.parametrize("command", ["check", "train", "evaluate", "predict a.npy", "export a.npz", "weights a.npz"])
def test_a_damaged_project_gets_one_line_and_is_untouched(command):
    Path("p.layerloom").write_bytes(b"PK junk")
    name, *rest = command.split()
    result = run(name, "p.layerloom", *rest, "--json", status=1)
    assert result.stdout == ""
    assert result.stderr == "Error: p.layerloom: it is damaged, cut short or not a Layerloom project.\n"
    assert Path("p.layerloom").read_bytes() == b"PK junk"


def test_evaluate_picks_the_split(project):
    def chosen(*options):
        result = run_json("evaluate", project, *options)
        return result["split"], result["samples"]

    names = np.array(["across", "down"])[Y]
    assert chosen() == ("validation", 10)
    assert chosen("--data", save_npz("one-class.npz", x=X[1::2], y=names[1::2])) == ("all", 20)
    assert chosen("--data", save_npz("b.npz", x_train=X, y_train=names, x_test=X[:3], y_test=names[:3])) == ("test", 3)
    assert "doesn't know the class “up”" in refusal("evaluate", project, "--data", save_npz("c.npz", x=X[:1], y=["up"]))


def test_predict_reads_each_kind_of_input_in_order(project):
    np.save("a.npy", X[:3])
    images, _ = save_idx(Path("idx"), X[3:5], Y[3:5], packed=True)
    result = run("predict", project, "a.npy", images, "idx", save_npz("b.npz", anything=X[5:6]), "--output", "out.npy")
    assert "Not trained yet: conv1, dense1. Initial weights from seed 0 are used." in result.stderr
    assert np.allclose(np.load("out.npy"), load(project).predict(X[[0, 1, 2, 3, 4, 3, 4, 5]]), atol=1e-6)


def test_predict_writes_each_kind_of_output(project):
    expected = load(project).predict(X)
    names = [["across", "down"][best] for best in expected.argmax(1)]
    for name in ("out.npz", "out.csv"):
        assert run_json("predict", project, "stripes.npz", "--output", name)["samples"] == 40
    with np.load("out.npz") as arrays:
        assert np.array_equal(arrays["output"], expected)
    header, *rows = table_in("out.csv")
    assert header == ["input", "prediction", "across", "down"]
    assert [row[:2] for row in rows] == [[str(row), name] for row, name in enumerate(names)]
    assert np.array_equal(np.array([row[2:] for row in rows], np.float32), expected)
    assert [entry["prediction"] for entry in run_json("predict", project, "stripes.npz")["predictions"]] == names
    assert run("predict", project, "stripes.npz").stdout.splitlines()[1].split()[:2] == ["0", names[0]]


def test_csv_holds_no_formula_and_keeps_other_names():
    save_npz("a.npz", x=X, y=np.array(["=SUM(A1)", "-1", "緑, 茶", "@x"] * 10))
    run("new", "mlp", "a.layerloom", "--data", "a.npz")
    run("predict", "a.layerloom", "a.npz", "--output", "out.csv")
    header, *rows = table_in("out.csv")
    assert set(header[2:]) == {"'=SUM(A1)", "-1", "緑, 茶", "'@x"}
    assert {row[1] for row in rows} <= set(header[2:])


def test_a_project_without_data_predicts_and_asks_for_data_to_train():
    Model(Project(small_network())).save("a.layerloom")
    np.save("a.npy", np.where(np.arange(2)[:, None, None], np.nan, X[:2]))
    first, second = run_json("predict", "a.layerloom", "a.npy")["predictions"]
    assert first["prediction"] in ("0", "1")
    assert (second["prediction"], second["outputs"]) == (None, {"output": [None, None]})
    assert refusal("train", "a.layerloom") == "a.layerloom: the project has no data. Give it some with --data PATH."


def test_results_never_replace_the_data(project):
    before = Path("stripes.npz").read_bytes()
    assert "would destroy" in refusal("export", project, "stripes.npz")
    assert "would destroy" in refusal("predict", project, "stripes.npz", "--output", "./stripes.npz")
    assert Path("stripes.npz").read_bytes() == before


@pytest.mark.parametrize("name", ["w.safetensors", "w.npz"])
def test_weights_go_from_one_project_to_another(project, name):
    source = load(project)
    other = replace(source.project, graph=small_network(), training=source.project.training.replace(seed=5))
    Model(other).save("other.layerloom")
    assert "Not trained yet" in run("export", project, name).stderr
    assert run_json("weights", "other.layerloom", name)["loaded"] == ["conv1", "dense1"]
    assert np.array_equal(load("other.layerloom").predict(X), source.predict(X))


def test_weights_that_do_not_fit_change_nothing(project):
    Model(Project(small_network(5))).export("w.npz")
    before = project.read_bytes()
    assert refusal("weights", project, "w.npz") == "w.npz: “dense1.weight” is 5×27, but the layer “dense1” needs 2×27."
    assert project.read_bytes() == before


def test_commands_import_no_qt_and_numba_only_to_run_a_network(project):
    script = """
import sys
from layerloom.app.cli import main
light = ["new mlp a.layerloom", "check a.layerloom", "data stripes.npz"]
light += ["export a.layerloom w.npz", "weights a.layerloom w.npz"]
for commands in (light, ["train p.layerloom --epochs 1", "evaluate p.layerloom", "predict p.layerloom stripes.npz"]):
    for command in commands:
        main(command.split(), standalone_mode=False)
    print("imported", [name for name in ("PySide6", "torch", "numba") if name in sys.modules], file=sys.stderr)
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    light, heavy = (line for line in output.splitlines() if line.startswith("imported"))
    assert light == "imported []"
    assert heavy in ("imported []", "imported ['numba']")


@pytest.mark.parametrize("command", [(), ("new", "mlp"), ("check",)], ids=str)
def test_a_name_that_is_too_long_is_refused_by_name(command, tmp_path):
    path = tmp_path / f"{'x' * 300}.layerloom"
    assert refusal(*command, path).startswith(f"{path}: ")
