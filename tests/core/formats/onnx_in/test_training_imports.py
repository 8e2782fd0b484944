"""An imported model keeps its outputs, takes data as it is, and trains plainly from its own weights."""

from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import data_from_arrays, load, load_data, train
from layerloom.core.results.judging import judge
from layerloom.core.results.network import Network, Runner
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.transfer.importing import import_model
from layerloom.core.transfer.input_scaling import INPUT_SCALINGS, with_input_scaling
from layerloom.core.transfer.tuning import to_unfreeze
from support.commands import run_json
from support.datasets import stripes
from support.media_files import noise, save_picture
from support.onnx_models import Sketch, classifier, run
from support.tables import save_table

STILL = {"epochs": 1, "learning_rate": 1e-20, "threads": 1}


def test_logits_stay_logits_and_data_is_not_scaled(tmp_path):
    path, (x, y) = classifier(tmp_path / "m.onnx"), stripes()
    x = x.astype(np.float32).reshape(-1, 1, 8, 8) * 3 + 500
    model, data, logits = import_model(path), data_from_arrays(x, y, validation=0), run(path, x)
    assert model.project.training == TrainingSettings()
    shifted = logits.astype(float) - logits.max(1, keepdims=True)
    loss = np.mean(np.log(np.exp(shifted).sum(1)) - shifted[np.arange(len(y)), y])
    assert model.evaluate(data).loss == pytest.approx(loss, 1e-3)
    train(model, data, **STILL).save(tmp_path / "p.layerloom")
    again = train(load(tmp_path / "p.layerloom"), data, **STILL)
    np.testing.assert_allclose(again.predict(x), logits, rtol=1e-4)


def test_it_learns_as_a_classifier_and_a_fresh_run_starts_from_the_files_weights(tmp_path):
    x, y = stripes()
    x = x.reshape(-1, 1, 8, 8) / np.float32(x.max())
    model, data = import_model(classifier(tmp_path / "m.onnx")), data_from_arrays(x, y, validation=0)
    trained = train(model, data, epochs=40, learning_rate=0.03, threads=1)
    assert trained.evaluate(data).accuracy == 1
    np.testing.assert_allclose(train(trained, data, **STILL).predict(x), model.predict(x), atol=1e-5)


def test_a_tables_columns_and_targets_go_in_and_come_out_as_they_are(tmp_path):
    s, rows = Sketch([2]), [(20_000_000 + 8 * n, 3.5 * n, 900.5 + n * n) for n in range(30)]
    path = s.save(tmp_path / "m.onnx", s.MatMul("x", [[1e-6], [2.0]]))
    table = save_table(tmp_path / "t.csv", [("a", "b", "y"), *rows]) or tmp_path / "t.csv"
    model = train(import_model(path), load_data(table, target="y"), **STILL)
    np.testing.assert_allclose(model.predict(table), run(path, np.float32(rows)[:, :2]), rtol=1e-5)


def test_one_sigmoid_learns_two_classes(tmp_path):
    s = Sketch([2])
    model = import_model(s.save(tmp_path / "m.onnx", s.Sigmoid(s.MatMul("x", s.weights(2, 1)))))
    x = s.random.standard_normal((60, 2), np.float32)
    data = data_from_arrays(x, np.where(x[:, 0] > 0, "yes", "no"), validation=0)
    trained = train(model, data, epochs=60, learning_rate=0.1, threads=1)
    assert np.mean((trained.predict(x)[:, 0] > 0.5) == (x[:, 0] > 0)) > 0.9


@pytest.mark.parametrize("ending", ["Softmax", "LogSoftmax", "Identity"])
def test_a_network_with_no_dense_layer_learns_by_cross_entropy(ending, tmp_path):
    s = Sketch([3, 4, 4], opset=9)
    path = s.save(tmp_path / "m.onnx", getattr(s, ending)(s.GlobalAveragePool(s.Conv("x", s.weights(3, 3, 1, 1)))))
    x = s.random.standard_normal((30, 3, 4, 4), np.float32)
    data = data_from_arrays(x, x.mean((2, 3)).argmax(1), validation=0)
    trained = train(import_model(path), data, epochs=80, learning_rate=0.1, threads=1)
    assert trained.analysis.outputs[0].layer.loss == "cross-entropy"
    assert trained.evaluate(data).accuracy > 0.85
    assert trained.predict(x).shape == (30, 3, 1, 1)


def test_a_picture_goes_in_as_its_bytes_until_preprocessing_is_added(tmp_path):
    path, pixels = classifier(tmp_path / "m.onnx", (3, 8, 8)), noise(8, 8, 3)
    save_picture(tmp_path / "a.png", pixels)
    model, x = import_model(path), pixels.transpose(2, 0, 1)[None].astype(np.float32)
    np.testing.assert_allclose(model.predict(tmp_path / "a.png"), run(path, x), rtol=1e-4)
    mean, spread = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    for name, scaled in (("signed", x / 127.5 - 1), ("imagenet", (x / 255 - mean) / spread), ("unit", x / 255)):
        project, weights = with_input_scaling(model.project, INPUT_SCALINGS[name])
        model = replace(model, project=project, weights={**model.weights, **weights})
        np.testing.assert_allclose(model.predict(tmp_path / "a.png"), run(path, scaled), atol=1e-4)
        assert to_unfreeze(project.graph) == []


def _linear(folder, outputs):
    s = Sketch([3])
    x, weights = s.random.standard_normal((8, 3), np.float32), s.random.uniform(-1, 1, (3, outputs))
    return import_model(s.save(folder / "m.onnx", s.MatMul("x", weights))), x, weights


def _sigmoid(z):
    return 1 / (1 + np.exp(-z))


BITS, FEW = np.array([0, 1, 1, 0, 1, 0, 0, 1]), np.array([0, 3, 1, 3, 0, 1, 1, 3])
NUMBERS, TICKS = np.linspace(-40, 90.5, 16).reshape(8, 2), np.stack([BITS, BITS[::-1], FEW % 2], 1).astype(np.float32)


@pytest.mark.parametrize(
    ("outputs", "y", "loss", "slope"),
    [
        (2, NUMBERS, "mse", lambda z: z - NUMBERS),
        (1, FEW, "mse", lambda z: 2 * (z - FEW[:, None])),
        (1, np.array(["no", "yes"])[BITS], "binary-cross-entropy", lambda z: _sigmoid(z) - BITS[:, None]),
        (3, TICKS, "binary-cross-entropy", lambda z: (_sigmoid(z) - TICKS) / 3),
        (5, FEW, "cross-entropy", lambda z: np.exp(z) / np.exp(z).sum(1, keepdims=True) - np.eye(5)[FEW]),
    ],
    ids=["regressor", "counts", "one logit", "several ticks", "absent classes"],
)
def test_the_first_data_settles_the_loss(outputs, y, loss, slope, tmp_path):
    model, x, weights = _linear(tmp_path, outputs)
    data = data_from_arrays(x, y, validation=0)
    trained = train(model, data, epochs=1, batch_size=8, optimizer="sgd", learning_rate=0.1, threads=1)
    assert trained.analysis.outputs[0].layer.loss == loss
    assert model.evaluate(data).loss == pytest.approx(trained.epochs[0].loss, 1e-4)
    np.testing.assert_allclose(trained.predict(x), x @ (weights - 0.1 * x.T @ slope(x @ weights) / 8), atol=1e-4)


def test_one_logit_has_an_accuracy_and_a_loss_that_was_asked_for_stays(tmp_path):
    model, x, _ = _linear(tmp_path, 1)
    np.savez(tmp_path / "d.npz", x=x, y=BITS)
    for asked, loss in (((), "binary-cross-entropy"), (("--loss", "mse"), "mse")):
        model.save(path := tmp_path / f"{loss}.layerloom")
        run_json("train", path, "--data", tmp_path / "d.npz", "--validation", 0, "--epochs", 1, "--threads", 1, *asked)
        assert load(path).analysis.outputs[0].layer.loss == loss
    trained = load(tmp_path / "binary-cross-entropy.layerloom")
    assert trained.evaluate(tmp_path / "d.npz").accuracy == np.mean((trained.predict(x)[:, 0] > 0) == BITS)
    network = Network(trained.analysis, trained.project.schema, trained.weights)
    results = judge(Runner(), network, network.questions[0], trained.prepare(tmp_path / "d.npz").train)
    assert results.overall.rmse == pytest.approx(
        np.sqrt(np.mean((_sigmoid(trained.predict(x)[:, 0]) - BITS) ** 2)), 1e-4
    )


def test_one_logit_on_a_table_of_words_validates_folds_and_exports(tmp_path):
    model, _, _ = _linear(tmp_path, 1)
    x = np.random.default_rng(1).standard_normal((40, 3)).round(2)
    table, path = tmp_path / "t.csv", tmp_path / "p.layerloom"
    save_table(table, [("a", "b", "c", "ill"), *((*row, "yes" if row.sum() > 0 else "no") for row in x)])
    model.save(path)
    run_json("sweep", path, "--data", table, "--folds", 2, "--epochs", 1, "--threads", 1)
    (epoch,) = run_json("train", path, "--data", table, "--validation", 0.5, "--epochs", 1, "--threads", 1)["epochs"]
    assert epoch["validation_accuracy"] == pytest.approx(run_json("evaluate", path)["accuracy"])
    load(path).export(tmp_path / "m.c", int8=True, check=False)  # which has to read the table again
