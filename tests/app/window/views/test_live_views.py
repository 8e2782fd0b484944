from dataclasses import dataclass

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from layerloom.app.window.views import view_feed
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.graph.graph import Graph, chain
from layerloom.core.layers.base import Layer, Port
from layerloom.core.layers.convolution import Conv2d, ConvTranspose2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.project import Project
from layerloom.core.weights import complete_weights
from layerloom.widgets.views.pictures.kinds import Mosaic, Notice
from support.looking import choose
from support.pictures import assert_tile_shows
from support.training_window import CLASSES, ENDLESS, stripes_project


def convolved(desk, arrays, sample):
    split = desk.document.dataset.validation
    patches = sliding_window_view(split.inputs["x"][split.rows[sample], 0] / 255, (3, 3))
    return np.einsum("hwij,cij->chw", patches, arrays["weight"][:, 0]) + arrays["bias"][:, None, None]


def test_before_training_the_first_filters_and_their_outputs_show(desk):
    desk.wait_for_views()
    arrays = complete_weights(desk.document.analysis, {}, 0)[desk.id_of("conv1")]
    assert desk.views.weights.title.text() == "Weights of conv1 (untrained)"
    assert_tile_shows(desk.views.weights.picture, 3, arrays["weight"][3, 0])
    assert_tile_shows(desk.views.outputs.picture, 3, convolved(desk, arrays, 0)[3])
    assert not desk.document.weights


def test_after_training_they_show_the_trained_weights_for_the_chosen_sample(desk):
    desk.train.trigger()
    desk.wait_for_end()
    desk.views.card.number.setValue(5)
    desk.wait_for_views()
    arrays, split = desk.document.weights[desk.id_of("conv1")], desk.document.dataset.validation
    assert desk.views.weights.title.text() == "Weights of conv1"
    assert_tile_shows(desk.views.weights.picture, 0, arrays["weight"][0, 0])
    assert_tile_shows(desk.views.outputs.picture, 2, convolved(desk, arrays, 4)[2])
    assert desk.views.card.truth.text() == CLASSES[split.targets["y"][split.rows[4]]]
    choose(desk, desk.views.weights, "bias")
    assert np.array_equal(desk.views.weights.picture.values, arrays["bias"])


def test_while_training_the_pictures_change(make_desk):
    desk = make_desk(epochs=ENDLESS)
    desk.wait_for_views()
    panels = (desk.views.weights, desk.views.outputs)
    before = [panel.picture.pixels for panel in panels]
    desk.train.trigger()
    desk.wait(lambda: not any(np.array_equal(p.picture.pixels, old) for p, old in zip(panels, before, strict=True)))
    assert desk.controls.is_running


def test_the_output_layer_names_its_classes_and_has_no_weights(desk):
    desk.select("output")
    bars, outputs = desk.views.outputs.picture, desk.views.card
    assert bars.names == CLASSES and np.isclose(bars.values.sum(), 1)
    assert outputs.truth.text() == CLASSES[bars.marked] and outputs.answer.text() == CLASSES[bars.values.argmax()]
    assert desk.views.weights.picture.caption.startswith("This layer has no weights")


@dataclass(frozen=True)
class Fork(Layer):
    kind = "fork"
    title = "Fork"

    @property
    def output_ports(self):
        return (Port("once"), Port("twice"))

    def lower(self, program, *inputs):
        return inputs[0], program.add(inputs[0], inputs[0])


def test_a_layer_with_several_ports_offers_them_even_in_an_unfinished_graph(make_desk):
    desk = make_desk(Project(chain(Input((1, 8, 8)), Fork())))
    desk.select("fork1")
    choose(desk, desk.views.outputs, "twice")
    split = desk.document.dataset.validation
    assert_tile_shows(desk.views.outputs.picture, 0, split.inputs["x"][split.rows[0], 0] / 255 * 2)


def test_regression_shows_numbers(make_desk):
    x = np.random.default_rng(0).normal(size=(64, 5)).astype(np.float32)
    schema = Schema((InputSchema("x", (5,)),), (TargetSchema("y", (1,), scaling=Scaling((0.5,), (-50.0,))),))
    data = Dataset(schema, Split({"x": x}, {"y": np.full((64, 1), 102.0, np.float32)}, np.arange(64)))
    desk = make_desk(Project(chain(Input((5,)), Dense(1), Output("mse"))), data)
    desk.train.trigger()
    desk.wait_for_end()
    desk.wait_for_views()
    arrays = desk.document.weights[desk.id_of("dense1")]
    predicted = ((arrays["weight"] @ x[0] + arrays["bias"]).item() + 50) / 0.5
    assert (desk.views.card.truth.text(), desk.views.card.answer.text()) == ("102", f"{predicted:.3g}")


def test_empty_views_say_what_to_do(desk):
    weights, outputs = desk.views.weights, desk.views.outputs
    desk.document.set_dataset(None)
    desk.wait_for_views()
    assert isinstance(weights.picture, Mosaic) and "data" in outputs.picture.caption
    desk.edit(graph=desk.document.project.graph.remove("conv1"))
    desk.select("relu1")
    assert "Nothing feeds" in weights.picture.caption
    desk.select("dense1")
    assert "A layer before this one" in outputs.picture.caption
    desk.edit(graph=Graph())
    desk.wait_for_views()
    assert "Drag" in weights.picture.caption


def test_data_that_does_not_fit_the_input_is_said_and_the_weights_still_show(make_desk):
    desk = make_desk(Project(chain(Input((1, 9, 9)), Dense(3), Output())))
    desk.wait_for_views()
    assert isinstance(desk.views.weights.picture, Mosaic) and isinstance(desk.views.outputs.picture, Notice)
    assert "1×8×8" in desk.views.outputs.picture.caption


def test_a_network_too_large_to_hold_is_not_previewed(make_desk):
    desk = make_desk(Project(chain(Input((1, 8, 8)), Dense(1_000_000), Dense(1_000_000), Output())))
    desk.wait_for_views()
    assert "too large to preview" in desk.views.weights.picture.caption


def test_hidden_views_draw_nothing_and_catch_up_when_shown(desk):
    desk.wait_for_views()
    desk.views.hide()
    frames = desk.feed.frames
    desk.train.trigger()
    desk.wait_for_end()
    assert desk.feed.frames == frames
    desk.views.show()
    desk.wait_for_views()
    assert_tile_shows(desk.views.weights.picture, 0, desk.document.weights[desk.id_of("conv1")]["weight"][0, 0])


@pytest.mark.parametrize("groups", [1, 2])
def test_a_transposed_convolution_has_a_column_for_each_filter(make_desk, groups):
    desk = make_desk(Project(chain(Input((1, 8, 8)), Conv2d(4), ConvTranspose2d(6, groups=groups))))
    desk.select("deconv1")
    weight = complete_weights(desk.document.analysis, {}, 0)[desk.id_of("deconv1")]["weight"]
    picture = desk.views.weights.picture
    assert picture.caption == f"6 filters across, {4 // groups} channels down."
    assert_tile_shows(picture, 6 + 4, weight[1, 4] if groups == 1 else weight[3, 1])


def test_a_predicted_image_shows_beside_the_sample_whichever_layer_is_selected(make_desk):
    graph = chain(Input((1, 8, 8)), Conv2d(4, padding="same"), Conv2d(1, padding="same"), Output("mse", target="input"))
    desk = make_desk(Project(graph))
    desk.select("conv1")
    outputs = desk.views.card
    assert outputs.answer_picture.isVisible() and not outputs.truth.isVisible()
    shown = outputs.answer_picture.picture
    desk.select("output")
    assert np.array_equal(outputs.answer_picture.picture.pixels, shown.pixels)
    assert not np.array_equal(outputs.thumbnail.picture.pixels, shown.pixels)
    desk.edit(graph=stripes_project().graph)
    desk.wait_for_views()
    assert outputs.truth.isVisible() and not outputs.answer_picture.isVisible()


def test_after_an_edit_slow_views_wait_for_a_lull_and_quick_ones_do_not(desk, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(view_feed, "monotonic", lambda: clock[0])

    def set_channels(channels):
        desk.edit(graph=desk.document.project.graph.replace_layer("conv1", Conv2d(channels)))

    monkeypatch.setattr(view_feed, "SLOW_FRAME", np.inf)
    desk.wait_for_views()
    set_channels(5)
    desk.wait_for_views()
    assert len(desk.views.weights.picture.values) == 5
    monkeypatch.setattr(view_feed, "SLOW_FRAME", -1)
    monkeypatch.setattr(view_feed, "LULL", 0.02)
    frames = desk.feed.frames
    for channels in (6, 7, 8):  # each edit puts the frame off again
        set_channels(channels)
        clock[0] += 0.015
        desk.qtbot.wait(40)
    assert desk.feed.frames == frames and not desk.feed.is_up_to_date
    clock[0] += 0.015
    desk.wait_for_views()
    assert len(desk.views.weights.picture.values) == 8


@pytest.mark.parametrize("height", [170, 250])
def test_the_samples_picture_leaves_room_for_its_words(desk, height):
    desk.views.resize(1000, height)
    card = desk.views.card
    desk.wait(card.truth.text)
    desk.wait_for_views()
    assert card.column.sizeHint().height() <= card.height() == height


def test_in_a_tall_dock_the_views_are_stacked(desk):
    desk.views.resize(500, 620)
    desk.wait_for_views()
    first, second = desk.views.panels
    assert first.geometry().bottom() < second.y() and desk.views.in_sight == [first, second]
