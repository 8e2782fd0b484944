"""The int8 C against its NumPy twin, and the twin against the floats."""

import re

import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.media.mel import log_mel
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.formats.c_out.grids import Grid, channel_table, quantise_rows
from layerloom.core.formats.c_out.obstacles import obstacles
from layerloom.core.formats.c_out.self_test import side_by_side
from layerloom.core.formats.c_out.sound import log_mel_twin
from layerloom.core.formats.exports import export_model
from support.c_programs import (
    STRICT,
    assert_int8_matches,
    branching_ends,
    job_for,
    model_of,
    needs_gcc,
    run,
    side_by_side_graph,
    write,
)
from support.datasets import plane, small_network, stripes
from support.layer_cases import CASES, case_graph
from support.random_graphs import random_graph
from support.tables import harvest, save_table


def has_int8_form(graph):
    return not obstacles(ll.analyse(graph), True)


def residual_network():
    graph = ll.chain(ll.Input((2, 9, 9)), ll.Conv2d(6, 3, bias=False), ll.BatchNorm(), ll.ReLU6())
    graph = graph.add(ll.Conv2d(6, 3, padding=1, groups="depthwise"), graph.nodes[-1].id, name="depthwise")
    graph = graph.add(ll.Add(), "depthwise", graph.nodes[-2].id)
    for layer in (ll.ReLU(), ll.Conv2d(9, 1), ll.Tanh(), ll.Conv2d(7, 2), ll.MaxPool2d(2), ll.ReLU(), ll.Dense(4)):
        graph = graph.add(layer, graph.nodes[-1].id)
    return graph.add(ll.Output(), graph.nodes[-1].id)


@needs_gcc
def test_the_c_gives_the_twins_integers_and_they_follow_the_floats(tmp_path):
    graphs = [*(case_graph(*case, stems=False) for case in CASES), *map(random_graph, range(8))]
    graphs = [*filter(has_int8_form, graphs), residual_network(), branching_ends()]
    kinds = {node.layer.kind for graph in graphs for node in graph.nodes}
    assert kinds >= {"dense", "conv1d", "conv2d", "max-pool2d", "avg-pool1d", "global-avg-pool", "add", "concat"}
    assert_int8_matches(model_of(side_by_side_graph(graphs)), tmp_path)
    code = (tmp_path / "model.c").read_text()
    assert "static const float" not in code
    inside = re.search(r"^void model_run_int8.*?^}", code, re.DOTALL | re.MULTILINE)[0]
    assert all(name.endswith("_int8") for name in re.findall(r"^    (\w+)\(", inside, re.MULTILINE))
    assert ".floats" not in inside


@needs_gcc
def test_the_log_mel_twin_rounds_as_the_c_does(tmp_path):
    sounds = SoundFormat(8000, 900, 100, 70, 128, 12, 20, 4000), SoundFormat(8000, 300, 50, 40, 75, 5, 100, 3000)
    parts = tuple(InputSchema(f"input_{place}", sound.shape, media=sound) for place, sound in enumerate(sounds))
    targets = tuple(TargetSchema(f"output_{place}", sound.shape) for place, sound in enumerate(sounds))
    graph = side_by_side_graph([ll.chain(ll.Input(sound.shape), ll.Output("mse")) for sound in sounds])
    write(job_for(ll.Model(ll.Project(graph, schema=Schema(parts, targets))), tmp_path / "model.c"))
    clips = [np.random.default_rng(0).normal(0, 0.2, (4, sound.length)).astype(np.float32) for sound in sounds]
    twins = side_by_side([log_mel_twin(*pair) for pair in zip(clips, sounds, strict=True)])
    given = run(tmp_path / "model.c", side_by_side(clips), STRICT)
    assert (given == twins).mean() > 0.95  # All but the logarithm's last bit, now and then.
    np.testing.assert_allclose(given, twins, rtol=2e-7)
    np.testing.assert_allclose(twins, side_by_side(list(map(log_mel, clips, sounds))), atol=1e-4)


@needs_gcc
def test_a_trained_classifier_keeps_its_accuracy_and_takes_bytes_as_they_are(tmp_path):
    x, y = stripes(200)
    data = ll.data_from_arrays(x[:, None], y, validation=0.5)
    model = ll.train(small_network(), data, epochs=20, batch_size=10)
    report = export_model(model, tmp_path / "model.c", int8=True, data=lambda: data)
    figures = report.quantised
    assert (figures.measure, figures.samples, figures.split) == ("accuracy", 100, "validation")
    assert figures.before == model.evaluate(data).accuracy == figures.after == 1
    assert 'Input "input": value - 128.' in (tmp_path / "model.h").read_text()
    scores = run(tmp_path / "model.c", (x.reshape(len(x), -1).astype(int) - 128).astype(np.int8), STRICT)
    assert np.array_equal(scores.argmax(1), y)


def test_a_regressor_reports_its_rmse_in_the_targets_units(tmp_path):
    x, y = plane(400)
    data = ll.data_from_arrays(x, y)
    model = ll.train(ll.chain(ll.Input((3,)), ll.Dense(8), ll.ReLU(), ll.Dense(1), ll.Output("mse")), data, epochs=30)
    figures = export_model(model, tmp_path / "model.c", int8=True, data=lambda: data, check=False).quantised
    assert figures.measure == "rmse"
    assert figures.before == pytest.approx(model.evaluate(data).rmse, rel=1e-4)
    assert 0 < abs(figures.after - figures.before) < 0.02 * y.std()


@needs_gcc
def test_a_table_with_categories_passes_its_check(tmp_path):
    data = ll.load_data(save_table(tmp_path / "harvest.csv", harvest()))
    model = ll.train(ll.from_template("mlp", data), data, epochs=1)
    assert any(feature.kind == "category" for feature in data.schema.inputs[0].features)
    assert export_model(model, tmp_path / "model.c", int8=True).check.passed


def test_every_layer_with_no_int8_form_is_named_before_anything_is_written(tmp_path):
    layers = ll.LSTM(4, "sequence"), ll.LayerNorm(), ll.SelfAttention(2), ll.Softmax(), ll.Dense(3), ll.Softmax()
    model = model_of(ll.chain(ll.Input((5, 3)), *layers, ll.Output()))
    with pytest.raises(ll.LayerloomError) as refusal:
        export_model(model, tmp_path / "model.c", int8=True)
    assert re.findall("“(.*?)”", str(refusal.value)) == [node.name for node in model.project.graph.nodes[1:5]]
    with pytest.raises(ll.LayerloomError, match="int8 is calibrated on the training data"):
        export_model(model_of(small_network()), tmp_path / "model.c", int8=True)
    assert not list(tmp_path.iterdir())


def test_sums_stay_within_int32_for_huge_biases_dead_channels_and_very_many_inputs():
    rows = np.stack([np.ones(200_000), np.zeros(200_000), np.full(200_000, 1e-12)])
    bias, x, y = np.array([0.0, 3.0, -5.0]), Grid.covering(0, 1), Grid.covering(-8, 8)
    weights, channels = quantise_rows(rows, bias, x, y, zero_in_bias=True)
    assert (128 * np.abs(weights.astype(np.int64)).sum(1) + np.abs(channels["bias"].astype(np.int64)) < 2**31).all()
    sums = x.zero * weights.astype(np.int64).sum(1) + channels["bias"]
    np.testing.assert_allclose(sums * channels["multiplier"] / 2.0 ** channels["shift"] * y.step, bias, atol=1e-3)
    factors = np.geomspace(1e-12, 1e3, 50)
    table = channel_table(0, factors)
    np.testing.assert_allclose(table["multiplier"] / 2.0 ** table["shift"], factors, rtol=1e-4)
