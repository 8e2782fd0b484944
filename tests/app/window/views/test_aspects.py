"""What each kind of view shows, held to PyTorch, NumPy and `Model.predict`."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from layerloom import core as ll
from layerloom.app.window.stage import Sample
from layerloom.app.window.views.drawing import Drawing
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.graph.analysis import analyse
from layerloom.core.project import Project
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.weights import complete_weights
from layerloom.widgets.views.pictures.kinds import Bars, Boundary, Notice, Paper
from layerloom.widgets.views.pictures.numbers import rows_of
from layerloom.widgets.views.pictures.planes import class_colours
from layerloom.widgets.views.scene import Scene, Subject, View, Wish
from layerloom.widgets.views.working_popup import WorkingPopup, sentence
from support.layer_cases import CASES, case_graph
from support.looking import KeptMoments, choose, points
from support.pictures import assert_tile_shows, place_of, point_at, screen_pixels
from support.training_window import CLASSES


def weights_of(desk):
    return complete_weights(desk.document.analysis, desk.document.weights, 0)


def in_torch(desk, x):
    """The stripes network: its first layer's weight and output, and its scores."""
    torch = pytest.importorskip("torch")
    conv, dense = (
        {name: torch.tensor(array, requires_grad=True) for name, array in weights_of(desk)[desk.id_of(layer)].items()}
        for layer in ("conv1", "dense1")
    )
    maps = torch.nn.functional.conv2d(torch.tensor(x / 255).float(), **conv)
    maps.retain_grad()
    return conv["weight"], maps, torch.nn.functional.linear(maps.relu().flatten(1), **dense)


@pytest.mark.parametrize("made_up", [False, True])
def test_gradients_are_pytorchs_of_the_loss_or_else_of_the_winning_score(desk, made_up):
    split = desk.document.dataset.validation
    x, y = split.inputs["x"][split.rows[[3]]], split.targets["y"][split.rows[3]]
    desk.stage.show_sample(Sample(Split({"x": x}, {}, np.arange(1)), 0, "Drawn") if made_up else Sample(split, 3))
    weight, maps, scores = in_torch(desk, x)
    (scores.max() if made_up else -scores.log_softmax(1)[0, y]).backward()
    for panel, text, gradient in (
        (desk.views.weights, "Gradients of the weights", weight.grad[:, 0]),
        (desk.views.outputs, "Gradients of the outputs", maps.grad[0]),
    ):
        picture = choose(desk, panel, text)
        for number, tile in enumerate(gradient.numpy()):
            assert_tile_shows(picture, number, tile)


def test_every_view_follows_a_sample_from_elsewhere_until_the_user_goes_back(desk):
    desk.select("input")
    card, browsed = desk.views.card, desk.views.outputs.picture.values
    drawn = np.random.default_rng(1).integers(0, 255, (1, 1, 8, 8)).astype(np.float32)
    desk.stage.show_sample(Sample(Split({"x": drawn}, {}, np.arange(1)), 0, "Your drawing"))
    desk.wait_for_views()
    assert_tile_shows(desk.views.outputs.picture, 0, drawn[0, 0] / 255)
    assert (card.heading.text(), card.truth.text()) == ("Your drawing", "") and card.answer.text() in CLASSES
    desk.select("output")
    assert desk.views.outputs.picture.marked is None and not card.number.isVisible()
    card.back.click()
    desk.select("input")
    assert desk.stage.sample is None and np.array_equal(desk.views.outputs.picture.values, browsed)
    assert card.number.isVisible() and not card.back.isVisible()


def test_pointing_at_a_feature_map_shows_the_sum_that_made_the_value(desk):
    desk.wait_for_views()
    panel, split = desk.views.outputs, desk.document.dataset.validation
    point_at(panel.view, place_of(panel.view, 2, 1, 4))
    working, value = panel.popup.working, panel.picture.values[2, 1, 4]
    assert panel.caption.text().endswith("at channel 2, row 1, column 4") and panel.popup.isVisible()
    np.testing.assert_allclose(working.patch, split.inputs["x"][split.rows[0], :, 1:4, 4:7] / 255, rtol=1e-6)
    assert np.array_equal(working.kernel, weights_of(desk)[desk.id_of("conv1")]["weight"][2])
    assert working.result == pytest.approx(value, abs=1e-6) and sentence(working).startswith("The sum of 9 products")
    assert len(np.unique(screen_pixels(panel.popup).reshape(-1, 3), axis=0)) > 30
    desk.views.hide()
    assert not panel.popup.isVisible()


def test_dead_units_are_counted_over_a_batch(desk):
    conv = desk.id_of("conv1")
    arrays = {"weight": np.abs(weights_of(desk)[conv]["weight"]), "bias": np.array([0, -99, -0.6, -99], np.float32)}
    desk.document.set_weights({conv: arrays}, desk.document.dataset.schema)
    picture, train = choose(desk, desk.views.outputs, "Dead and saturated units"), desk.document.dataset.train
    maps = in_torch(desk, train.inputs["x"][train.rows])[1].detach().numpy()
    np.testing.assert_allclose(picture.values, (maps > 0).mean((0, 2, 3)), atol=1e-3)
    assert picture.verdicts == ("", "dead", "", "dead") and picture.caption.startswith("2 dead and 0 saturated")


def test_histograms_ratios_and_flips_come_from_the_kept_moments(desk):
    conv, start, random = desk.id_of("conv1"), weights_of(desk), np.random.default_rng(0)
    arrays = {step: random.normal(0, 1 + step, (4, 1, 3, 3)).astype(np.float32) for step in (0, 5, 25)}
    kept = {step: {**start, conv: {**start[conv], "weight": array}} for step, array in arrays.items()}
    desk.stage.moments = moments = KeptMoments(kept)
    desk.stage.show(replace(desk.stage.subject, weights=kept[5]), 5)
    histogram = choose(desk, desk.views.weights, "Histogram over time")
    assert (histogram.steps, histogram.now) == ((0, 5, 25), 1)
    assert np.array_equal(histogram.counts, [np.histogram(array, histogram.edges)[0] for array in arrays.values()])
    lines = choose(desk, desk.views.outputs, "Update ratio and sign flips")
    ratio = np.linalg.norm(arrays[25] - arrays[5]) / np.linalg.norm(arrays[25]) / 20
    assert lines.steps.tolist() == [5, 25]
    assert lines.values[:, 1] == pytest.approx([ratio, np.mean(arrays[25] * arrays[5] < 0)], rel=1e-5)
    reads = moments.reads
    desk.stage.show(replace(desk.stage.subject, weights=kept[25]), 25)
    desk.wait_for_views()
    assert moments.reads == reads and desk.views.weights.picture.now == 2
    for choice in ("outputs", "gradients of the outputs"):
        assert choose(desk, desk.views.weights, choice).counts.sum(1).tolist() == [16 * 4 * 6 * 6] * 3


def test_a_finished_run_has_a_history_in_which_the_weights_moved(desk):
    desk.train.trigger()
    desk.wait_for_end()
    histogram = choose(desk, desk.views.weights, "Histogram over time")
    before, after = (
        each[desk.id_of("conv1")]["weight"]
        for each in (complete_weights(desk.document.analysis, {}, 0), desk.document.weights)
    )
    assert histogram.steps[0] == 0 and len(histogram.steps) > 2
    assert np.array_equal(
        histogram.counts[[0, -1]], [np.histogram(each, histogram.edges)[0] for each in (before, after)]
    )


def planar_desk(make_desk, classes):
    data = points() if classes else points(None)
    end = (ll.Dense(3), ll.Output()) if classes else (ll.Dense(1), ll.Output("mse"))
    graph = ll.chain(ll.Input((2,)), ll.Dense(5), ll.Tanh(), *end)
    desk = make_desk(Project(graph, training=TrainingSettings(epochs=15, learning_rate=0.1)), data)
    desk.train.trigger()
    desk.wait_for_end()
    desk.wait_for_views()
    return desk


@pytest.mark.parametrize("classes", [True, False])
def test_two_inputs_open_on_the_map_of_what_the_model_predicts(make_desk, classes):
    desk = planar_desk(make_desk, classes)
    boundary, maps = desk.views.weights.picture, desk.views.outputs.picture
    assert isinstance(boundary, Boundary) and desk.views.outputs.title.text() == "Unit maps of tanh1"
    table = np.array(list(rows_of(boundary))[1:], np.float32)
    np.testing.assert_allclose(table[:, 2:], desk.document.model().predict(table[:, :2]), rtol=1e-4, atol=1e-5)
    assert table[0, 0] < table[-1, 0] and table[0, 1] > table[-1, 1]
    dense, side = weights_of(desk)[desk.id_of("dense1")], maps.values.shape[1]
    scaled = desk.document.dataset.schema.inputs[0].scaling.apply(boundary.plane.lattice(side))
    expected = np.tanh(scaled @ dense["weight"].T + dense["bias"]).T.reshape(5, side, side)
    np.testing.assert_allclose(maps.values, expected, atol=1e-5)
    assert_tile_shows(maps, 3, expected[3] / np.abs(expected[3]).max())


def test_a_click_on_the_plane_tries_that_point_and_the_colours_are_its_class(make_desk):
    desk = planar_desk(make_desk, classes=True)
    view, model = desk.views.weights.view, desk.document.model()
    room, screen, seen = view.painter.room, screen_pixels(view).astype(int), set()
    inks = np.array([QColor(each).getRgb()[:3] for each in class_colours(3, dark=False)]) - 255
    for share in (0.02, 0.98):
        spot = (room.topLeft() + QPointF(room.width() * share, room.height() / 2)).toPoint()
        before = desk.stage.sample
        QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=spot)
        desk.wait(lambda before=before: desk.stage.sample is not before)
        desk.wait_for_views()
        predicted = int(model.predict(desk.stage.sample.split.inputs["x"]).argmax())
        tint = screen[spot.y(), spot.x()] - 255
        assert (inks @ tint / np.linalg.norm(inks, axis=1)).argmax() == predicted
        assert desk.views.card.answer.text() == model.classes[predicted]
        assert view.picture.marker == pytest.approx((share, 0.5), abs=0.01)
        seen.add(predicted)
    assert len(seen) == 2
    x = desk.document.dataset.train.inputs["x"][10:]
    assert view.picture.dots.places[x[:, 0].argmax(), 0] == view.picture.dots.places[:, 0].max() > 0.9


def test_an_image_output_shows_input_output_and_target_in_a_row(make_desk):
    desk = make_desk(
        Project(ll.chain(ll.Input((1, 8, 8)), ll.Conv2d(1, padding="same"), ll.Output("mse", target="input")))
    )
    desk.wait_for_views()
    data, parts = desk.document.dataset, desk.views.outputs.picture.parts
    x = data.validation.inputs["x"][data.validation.rows[:1]]
    predicted = ll.Model(replace(desk.document.project, schema=data.schema)).predict(x)
    assert np.array_equal(parts["Input"].values, x[0]) and np.array_equal(parts["Target"].values, x[0])
    np.testing.assert_allclose(parts["Output"].values, predicted[0], atol=1e-3)


def test_attention_is_a_map_for_each_head_as_in_pytorch():
    torch = pytest.importorskip("torch")
    scene = scene_of(ll.SelfAttention(2, positions=False), [(5, 6)], ["outputs"])
    attention = torch.nn.MultiheadAttention(6, 2, batch_first=True)
    weights = complete_weights(scene.subject.analysis, {}, 0)[scene.selected]
    attention.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    x = torch.tensor(next(iter(scene.split.inputs.values()))[:1])
    picture = Drawing().draw(scene).sheets[0].picture
    for head, shares in enumerate(attention(x, x, x, average_attn_weights=False)[1][0]):
        assert_tile_shows(picture, head, shares.detach().numpy())


def scene_of(layer, shapes, aspects):
    graph, random = case_graph(layer, shapes, stems=False), np.random.default_rng(0)
    analysis = analyse(graph)
    inputs, targets = (
        {node.name: random.random((4, *analysis.facts[node.id].shapes[0]), np.float32) for node in nodes}
        for nodes in (analysis.inputs, analysis.outputs)
    )
    schema = Schema(
        tuple(InputSchema(name, array.shape[1:]) for name, array in inputs.items()),
        tuple(TargetSchema(name, array.shape[1:]) for name, array in targets.items()),
    )
    split, views = (
        Split(inputs, targets, np.arange(4)),
        tuple(View(Wish(aspect=each), Paper(150, 230)) for each in aspects),
    )
    subject = Subject(analysis, {}, 0, Dataset(schema, split))
    return Scene(
        subject,
        graph,
        split,
        0,
        graph.node("tested").id,
        views,
        nodes=tuple(analysis.facts),
        miniature=Paper(36, 36),
        wires=True,
    )


def test_every_kind_of_layer_has_every_picture_and_they_all_paint(desk):
    aspects, panel = (
        ["outputs", "output gradients", "histogram", "units", "weights", "weight gradients"],
        desk.views.outputs,
    )
    for case in {type(case[0]): case for case in CASES}.values():
        scene = scene_of(*case, aspects)
        frame, facts = Drawing().draw(scene), scene.subject.analysis.facts
        trains = [
            bool(facts[scene.selected].weights),
            any(each.trainable for each in facts[scene.selected].weights[:1]),
        ]
        assert [not isinstance(sheet.picture, Notice) for sheet in frame.sheets] == [True] * 4 + trains, case
        assert frame.miniatures.keys() == facts.keys() and scene.selected in frame.gradient_sizes
        assert all(max(pixels.shape[:2]) <= 36 for pixels in frame.miniatures.values())
        assert isinstance(frame.sheets[0].picture, Bars) == (
            sum(n > 1 for n in frame.sheets[0].picture.values.shape) <= 1
        )
        for sheet in frame.sheets:
            panel.show_sheet(sheet)
            assert not panel.image().isNull()
        if arithmetic := frame.sheets[0].arithmetic:
            panel.show_sheet(frame.sheets[0])
            popup = WorkingPopup(panel)
            popup.show_working(arithmetic.working(0), panel)
            assert not popup.grab().isNull()
            popup.hide()
