from dataclasses import replace

import numpy as np

from layerloom.core.data.dataset import Split
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.graph.graph import Graph, chain
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.merges import Concat
from layerloom.core.training.trainer import Trainer
from layerloom.core.weights import complete_weights
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.kinds import Notice
from support.training_window import same_weights, stripes, stripes_project, trained_headless


def train(desk):
    desk.train.trigger()
    desk.wait_for_end()
    assert not desk.failures


def test_sign_flips_and_mean_size_follow_each_step(make_desk):
    desk = make_desk(learning_rate=0.2)
    conv = desk.id_of("conv1")
    before = complete_weights(desk.document.analysis, {}, seed=0)[conv]["weight"]
    for _ in range(2):
        held = desk.document.weights
        desk.step.trigger()
        desk.wait(lambda held=held: desk.document.weights is not held)
        desk.wait_for_views()
        now = desk.document.weights[conv]["weight"]
        flips = np.count_nonzero(np.signbit(now) != np.signbit(before))
        text = desk.views.weights.note.text()
        assert flips and text.startswith(f"Mean size {format_number(np.abs(now).mean())} · {flips} sign flip")
        assert text.endswith("in 1 step")
        before = now


def test_early_stopping_keeps_the_best_weights_and_says_so(make_desk, monkeypatch):
    # Validation takes several calls and each is followed by a snapshot, as with a large network.
    monkeypatch.setattr("layerloom.app.window.training.run.Worker._snapshot_is_due", lambda run: True)
    monkeypatch.setattr("layerloom.core.training.trainer.Trainer._validate", _every_other_call())
    data = stripes()
    wrong = Split(data.validation.inputs, {"y": (data.validation.targets["y"] + 1) % 3}, data.validation.rows)
    data = replace(data, validation=wrong)
    desk = make_desk(data=data, epochs=50, early_stopping=2, learning_rate=0.05)
    train(desk)
    assert desk.status.startswith("Stopped early, after epoch 3 of 50. Kept the best weights, of epoch 1:")
    assert same_weights(desk.document.weights, trained_headless(desk.document.project, data))


def _every_other_call():
    validate, calls = Trainer._validate, []

    def slowly(trainer):
        calls.append(None)
        return None if len(calls) % 2 else validate(trainer)

    return slowly


def test_float64_is_started_only_for_a_run_that_asks(make_desk):
    desk = make_desk()
    train(desk)
    assert not desk.controls.float64_engine.is_ready
    desk.edit(training=desk.document.project.training.replace(precision="float64"))
    desk.controls.actions.afresh.trigger()
    assert desk.enabled() == ["Stop"]
    desk.wait_for_end()
    assert desk.controls.float64_engine.is_ready and not desk.failures
    assert same_weights(desk.document.weights, trained_headless(desk.document.project, stripes()))


def test_continuing_after_an_edit_keeps_the_weights_that_fit(desk):
    train(desk)
    graph, held = desk.document.project.graph, desk.document.weights
    desk.edit(graph=graph.replace_layer("dense1", Dense(3, weight_init="he")).replace_layer("dropout1", Dense(7)))
    desk.train.trigger()
    assert desk.controls.actions.start_menu.isVisible()
    desk.controls.actions.start_menu.close()
    desk.controls.actions.carry_on.trigger()
    desk.wait_for_end()
    kept = {desk.id_of("conv1"): held[desk.id_of("conv1")]}
    assert same_weights(desk.document.weights, trained_headless(desk.document.project, stripes(), kept))


def test_data_without_labels_trains_and_shows(make_desk):
    data = stripes()
    splits = {name: replace(getattr(data, name), targets={}) for name in ("train", "validation")}
    data = replace(data, schema=replace(data.schema, targets=()), **splits)
    graph = chain(Input((1, 8, 8)), Dense(64), Output("mse", target="input"))
    desk = make_desk(replace(stripes_project(), graph=graph), data)
    train(desk)
    desk.select("output")
    assert "validation loss" in desk.status
    assert not isinstance(desk.views.outputs.picture, Notice) and desk.views.card.truth.text() == ""


def test_each_of_several_outputs_shows_its_own_target(make_desk):
    data = stripes()
    inputs = {**data.train.inputs, "side": np.ones((120, 2), np.float32)}
    targets = {**data.train.targets, "height": np.full((120, 1), 7, np.float32)}
    schema = Schema(
        (*data.schema.inputs, InputSchema("side", (2,))), (*data.schema.targets, TargetSchema("height", (1,), None))
    )
    data = replace(data, schema=schema, train=Split(inputs, targets, data.train.rows), validation=None)
    graph = Graph().add(Input((1, 8, 8))).add(Input((2,)), name="side").add(Dense(4), "input")
    graph = graph.add(Concat(), "dense1", "side").add(Dense(3), "concat1").add(Dense(1), "concat1")
    graph = graph.add(Output(), "dense2", name="y").add(Output("mse"), "dense3", name="height")
    desk = make_desk(replace(stripes_project(), graph=graph), data)
    train(desk)
    desk.select("height")
    assert desk.views.card.truth.text() == "7"
    desk.select("y")
    assert desk.views.card.truth.text() in schema.targets[0].classes
