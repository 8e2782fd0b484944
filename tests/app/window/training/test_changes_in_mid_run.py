from dataclasses import replace

import numpy as np
import pytest

from layerloom.core.layers.dense import Dense
from layerloom.core.model import Model
from layerloom.widgets.views.pictures.kinds import Mosaic
from support.training_window import ENDLESS, same_weights, stripes, stripes_project, trained_headless


@pytest.fixture
def desk(make_desk):
    desk = make_desk(epochs=ENDLESS)
    desk.train.trigger()
    desk.wait_for_steps()
    return desk


def test_moving_renaming_and_stray_layers_are_not_changes_to_the_run(desk):
    desk.edit(positions={desk.id_of("conv1"): (5.0, 5.0)})
    desk.edit(graph=desk.document.project.graph.rename("conv1", "edges").add(Dense(2)))
    desk.wait(lambda: desk.views.weights.title.text() == "Weights of edges")
    desk.wait_for_steps()
    assert not desk.controls.curves.banner.isVisible()


def test_a_real_change_is_announced_until_it_is_undone(desk):
    desk.edit(graph=desk.document.project.graph.replace_layer("dense1", Dense(7)))
    desk.edit(training=replace(desk.document.project.training, batch_size=5))
    assert (
        desk.controls.curves.banner.isVisible()
        and "the network and training settings" in desk.controls.curves.banner.text()
    )
    desk.wait_for_steps()
    desk.document.undo()
    desk.document.undo()
    assert not desk.controls.curves.banner.isVisible()


def test_deleting_the_watched_layer_again_and_again_loses_nothing(desk, qtbot):
    document, project = desk.document, desk.document.project
    for turn in range(30):
        name = ("conv1", "dense1", "input", "output")[turn % 4]
        document.select([desk.id_of(name)])
        qtbot.wait(turn % 7)
        desk.edit(graph=project.graph.remove(name))
        qtbot.wait(turn % 5)
        document.undo()
    desk.edit(graph=project.graph.remove("conv1"))
    desk.stop.trigger()
    desk.wait_for_end()
    document.undo()
    assert same_weights(document.model().weights, trained_headless(project, document.dataset, steps=desk.steps))
    assert not desk.failures and not desk.controls.curves.banner.isVisible()


def test_a_layer_added_in_mid_run_says_that_it_is_not_in_it(desk):
    desk.edit(graph=desk.document.project.graph.add(Dense(2), "conv1", name="late"))
    desk.document.select([desk.id_of("late")])
    desk.wait(lambda: "not part of the network that is being trained" in desk.views.weights.picture.caption)
    desk.stop.trigger()
    desk.wait_for_end()
    desk.wait_for_views()
    assert isinstance(desk.views.weights.picture, Mosaic)


def test_another_project_gets_nothing_from_the_old_run(desk, qtbot):
    left_behind = []
    desk.document.about_to_be_replaced.connect(lambda: left_behind.append((desk.document.weights, desk.steps)))
    old = desk.document.project
    desk.document.replace(Model(stripes_project()), dataset=stripes())
    assert not desk.controls.is_running and desk.steps == 0 and desk.status == ""
    desk.wait_for_views()
    assert not desk.document.weights and not desk.document.modified
    ((weights, steps),) = left_behind
    assert same_weights(weights, trained_headless(old, stripes(), steps=steps))


def test_loading_weights_stops_the_run_and_both_are_kept(desk):
    loaded = {desk.id_of("conv1"): {"weight": np.ones((4, 1, 3, 3), np.float32), "bias": np.ones(4, np.float32)}}
    desk.document.set_weights(loaded, given=loaded)
    assert not desk.controls.is_running and "loaded" in desk.messages[-1]
    trained = trained_headless(desk.document.project, desk.document.dataset, steps=desk.steps)
    assert same_weights(desk.document.weights, {**trained, **loaded})


@pytest.mark.parametrize("state", ["starting", "running", "paused"])
def test_closing_at_any_moment_keeps_the_weights_so_far(make_desk, state):
    for _ in range(4):
        desk = make_desk(epochs=ENDLESS)
        desk.wait_for_views()
        desk.train.trigger()
        if state != "starting":
            desk.wait_for_steps()
        if state == "paused":
            desk.pause.trigger()
        desk.controls.shutdown()
        document = desk.document
        assert not desk.controls.is_running and not desk.failures
        if desk.steps:
            expected = trained_headless(document.project, document.dataset, steps=desk.steps)
            assert same_weights(document.weights, expected)
        else:
            assert not document.weights
