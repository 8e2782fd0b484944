"""Several inputs and targets, none, pictures as targets, and sequences: from arrays to predictions."""

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core import DataError, Dense, Input, Output, chain, data_from_arrays, load_data, train
from support.commands import refusal, run, run_json
from support.datasets import save_npz, stripes

RANDOM = np.random.default_rng(0)
LEFT, RIGHT = RANDOM.normal(size=(2, 200, 2))
SIDE, TOTAL = np.where(LEFT[:, 0] > 0, "east", "west"), 1000 + 50 * (LEFT[:, 1] + RIGHT[:, 0])
FAST = {"epochs": 40, "batch_size": 20, "learning_rate": 0.03}


def forked():
    graph = ll.Graph().add(Input((2,)), name="left").add(Input((2,)), name="right").add(ll.Concat(), "left", "right")
    graph = graph.add(Dense(1), "concat1").add(Output("mse", weight=0.5), "dense1", name="total")
    return graph.add(Dense(2), "left").add(Output(), "dense2", name="side")


def test_dictionaries_are_matched_to_layers_by_name():
    data = data_from_arrays({"right": RIGHT, "left": LEFT}, {"side": SIDE, "total": TOTAL})
    model = train(forked(), data, **FAST)
    outputs = model.predict({"left": LEFT, "right": RIGHT})
    assert np.abs(outputs["total"][:, 0] - TOTAL).max() < 1
    assert np.mean(outputs["side"].argmax(1) == (SIDE == "west")) > 0.95
    reordered = data_from_arrays({"left": LEFT, "right": RIGHT}, {"total": TOTAL + 5, "side": SIDE}, validation=0)
    scores = model.evaluate(reordered)
    assert scores.outputs["total"].rmse == pytest.approx(5, abs=0.2)
    assert scores.outputs["total"].loss == pytest.approx(0.5 * (5 * data.schema.targets[1].scaling.scale[0]) ** 2, 0.1)
    assert scores.loss == pytest.approx(sum(each.loss for each in scores.outputs.values()))
    assert scores.accuracy == scores.outputs["side"].accuracy > 0.95


def test_a_file_of_named_arrays_goes_through_every_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arrays = {"x_left": LEFT, "x_right": RIGHT, "y_side": (SIDE == "west").astype(int), "y_total": TOTAL}
    test = {f"{name}_test": array[150:] for name, array in reversed(arrays.items())}
    training = {name.replace("_", "_train_"): array[:150] for name, array in arrays.items()}
    save_npz("d.npz", **training, **test, class_names_side=["east", "west"])
    described = run_json("data", "d.npz")
    assert [(each["name"], each["classes"]) for each in described["targets"]] == [
        ("side", ["east", "west"]),
        ("total", []),
    ]
    assert (described["samples"], described["problems"]) == (200, [])
    assert "200 samples of 2 (left) and 2 (right)" in run("data", "d.npz").stdout
    ll.Model(ll.Project(forked())).save("p.layerloom")
    run("train", "p.layerloom", "--data", "d.npz", "--epochs", 40, "--batch-size", 20, "--learning-rate", 0.03)
    for options in ((), ("--data", save_npz("whole.npz", **arrays))):
        outputs = run_json("evaluate", "p.layerloom", *options)["outputs"]
        assert outputs["side"]["accuracy"] > 0.9 and outputs["total"]["r2"] > 0.99
    assert "\ntotal: loss " in run("evaluate", "p.layerloom").stdout
    for source in ("d.npz", save_npz("bare.npz", right=RIGHT[150:], left=LEFT[150:])):
        run("predict", "p.layerloom", source, "-o", "out.npz")
        with np.load("out.npz") as written:
            assert written["side"].shape == (50, 2)
            assert np.abs(written["total"][:, 0] - TOTAL[150:]).max() < 2
    assert "needs the arrays left, right" in refusal("predict", "p.layerloom", save_npz("half.npz", left=LEFT))


def test_a_sample_that_is_bad_in_any_array_is_skipped_in_all():
    right, total = RIGHT.copy(), TOTAL.copy()
    right[3], total[[3, 8]] = np.nan, np.inf
    data = data_from_arrays({"left": LEFT, "right": right}, {"side": SIDE, "total": total}, validation=0)
    assert [problem.where for problem in data.problems] == ["x['right'], sample 3", "y['total'], sample 8"]
    np.testing.assert_allclose(data.train.targets["total"][data.train.rows, 0], np.delete(TOTAL, [3, 8]), 1e-6)


def test_arrays_that_do_not_belong_together_are_refused():
    with pytest.raises(DataError, match=r"x\['left'\] has 200 samples, but x\['right'\] has 199"):
        data_from_arrays({"left": LEFT, "right": RIGHT[1:]}, SIDE)
    with pytest.raises(
        DataError, match=r"test split must have the training split's inputs \(left, right\), but has left"
    ):
        data_from_arrays({"left": LEFT, "right": RIGHT}, SIDE, test=({"left": LEFT}, SIDE))
    with pytest.raises(DataError, match="holds no arrays"):
        data_from_arrays({})


def test_each_target_may_have_its_own_task():
    targets = {"a": np.arange(200) % 3, "b": np.arange(200) % 3}
    schema = data_from_arrays(LEFT, targets, task={"b": "regression"}).schema
    assert [part.classes for part in schema.targets] == [("0", "1", "2"), None]
    with pytest.raises(ll.SettingError, match="A task is given for “c”, but the targets are a, b"):
        data_from_arrays(LEFT, targets, task={"c": "regression"})


@pytest.mark.parametrize("labelled", [False, True])
def test_an_autoencoder_needs_no_labels(labelled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = 500 + LEFT @ RANDOM.normal(0, 30, (2, 5))
    np.save("x.npy", x)
    ll.Model(ll.Project(chain(Input((5,)), Dense(2), Dense(5), Output("mse", "input")))).save("p.layerloom")
    source = save_npz("d.npz", x=x, **({"y": SIDE} if labelled else {}))
    run("train", "p.layerloom", "--data", source, "--epochs", 60, "--batch-size", 20, "--learning-rate", 0.02)
    for other in ("x.npy", save_npz("other.npz", x=x, y=TOTAL)):
        assert run_json("evaluate", "p.layerloom", "--data", other)["r2"] > 0.99
    predicted = run_json("predict", "p.layerloom", "x.npy")
    assert predicted["classes"] == []
    assert np.abs([each["prediction"] for each in predicted["predictions"]] - x).mean() < 2
    assert "There are no targets" in run("data", "x.npy").stdout


def test_a_classifier_says_that_it_lacks_labels_and_a_misnamed_target_is_not_overlooked(tmp_path):
    with pytest.raises(ll.GraphError, match="The data has no target left for “output”"):
        train(chain(Input((2,)), Dense(2), Output()), data_from_arrays(LEFT))
    with pytest.raises(DataError, match="but this file has x, answers"):
        load_data(save_npz(tmp_path / "d.npz", x=LEFT, answers=SIDE))


def test_pictures_as_targets_come_back_in_their_own_units():
    x = np.stack([stripes(seed=seed)[0] for seed in range(3)], -1)
    graph = chain(Input((3, 8, 8)), ll.Conv2d(3, 1), Output("mse"))
    model = train(graph, data_from_arrays(x, 255 - x), epochs=150, batch_size=8, learning_rate=0.03)
    assert np.abs(model.predict(x) - (255 - x).transpose(0, 3, 1, 2)).mean() < 3


@pytest.mark.parametrize("steps_first", [True, False])
def test_each_channel_of_a_sequence_has_its_own_scaling(steps_first, tmp_path):
    y = np.arange(120) % 2
    x = (RANDOM.normal(size=(120, 9, 2)) + y[:, None, None] * [3, 0]) * [1e-3, 1e3] + [5, -7000]
    x = x if steps_first else x.swapaxes(1, 2)
    graph = chain(Input(x.shape[1:]), ll.GRU(4) if steps_first else ll.Conv1d(4), Dense(2), Output())
    model = train(graph, data_from_arrays(x, y), epochs=10, batch_size=20, learning_rate=0.03)
    assert model.project.schema == data_from_arrays(x, y, input_shapes=[x.shape[1:]]).schema
    np.testing.assert_allclose(model.project.schema.inputs[0].scaling.scale, [1e3 / 1.8, 1e-3], rtol=0.1)
    model.save(tmp_path / "a.layerloom")
    assert np.array_equal(ll.load(tmp_path / "a.layerloom").predict(x).argmax(1), y)
    assert model.evaluate(data_from_arrays(x, y)).accuracy == 1
