"""Pinning, enlarging, saving, the canvas, and what happens to them in mid-run."""

import csv
import gc
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from layerloom import core as ll
from layerloom.app.window.main_window import MainWindow
from layerloom.app.window.stage import Sample
from layerloom.app.window.views.drawing import WIRE_BATCH
from layerloom.core.data.dataset import Split
from layerloom.core.engine.cpu.engine import Engine
from layerloom.core.looking.plane import spread_over
from layerloom.core.project import Project
from layerloom.core.weights import complete_weights
from layerloom.widgets.views.pictures.kinds import Mosaic, Notice
from layerloom.widgets.views.scene import ASPECTS, Wish
from support.editor import dispose, show
from support.looking import choose
from support.pictures import assert_tile_shows, image_pixels, place_of, point_at
from support.seeds import seeds
from support.systems import posix_only
from support.training_window import ENDLESS, PATIENCE, stripes, stripes_project


def settle(qtbot, window):
    qtbot.wait(1)
    qtbot.waitUntil(lambda: window.training.engine.is_ready and window.views.feed.is_up_to_date, timeout=PATIENCE)


def take_on(qtbot, window, project):
    window.document.edit(project, "Replace")
    window.document.set_dataset(stripes())
    window.canvas.zoom_to_fit()
    window.reveal("layer")
    settle(qtbot, window)


def test_of_several_selected_layers_the_views_show_the_one_with_most_weights(desk):
    graph = desk.document.project.graph
    desk.document.select([graph.node(name).id for name in ("conv1", "relu1", "dense1")])
    desk.wait_for_views()
    assert desk.views.weights.title.text().startswith("Weights of dense1")


def test_pinned_views_stay_on_their_layers_through_edits_and_deletion(desk):
    views, graph = desk.views, desk.document.project.graph
    for name in ("conv1", "dense1"):
        desk.select(name)
        views.weights.pin.click()
    desk.select("relu1")
    first, second = views.pinned
    assert [panel.title.text() for panel in views.pinned] == [
        f"Weights of {name} (untrained)" for name in ("conv1", "dense1")
    ]
    desk.edit(graph=graph.replace_layer("conv1", ll.Conv2d(7)))
    desk.wait_for_views()
    assert (first.picture.values.shape, second.picture.values.shape) == ((7, 1, 3, 3), (3, 7 * 36))
    desk.edit(graph=graph.remove("dense1"))
    desk.wait_for_views()
    assert "deleted" in second.picture.caption and isinstance(first.picture, Mosaic)
    desk.document.undo()
    first.pin.click()
    desk.wait_for_views()
    assert views.pinned == [second] and second.picture.values.shape == (3, 7 * 36)


def test_pinned_views_are_saved_with_the_project_and_can_be_undone(user, qtbot, tmp_path):
    window, views = user.window, user.window.views.views
    take_on(qtbot, window, stripes_project())
    for name in ("conv1", "relu1", "dense1"):
        user.document.select([user.hand.id(name)])
        settle(qtbot, window)
        views.outputs.pin.click()
    views.pinned[2].set_wish(replace(views.pinned[2].wish, aspect="weights", choice="bias"))
    views.pinned[0].pin.click()
    assert user.document.undo_label == "unpin a view"
    user.document.undo()
    project = user.document.project
    user.document.edit(replace(project, graph=project.graph.remove("relu1")), "delete")
    user.press("Ctrl+S", tmp_path / "lesson.layerloom")
    window.files.new()
    assert views.pinned == []
    window.files.open(tmp_path / "lesson.layerloom")
    qtbot.waitUntil(lambda: len(views.pinned) == 2)
    wishes = [(panel.wish.layer, panel.wish.aspect, panel.wish.choice) for panel in views.pinned]
    assert wishes == [(user.hand.id("conv1"), "outputs", "out"), (user.hand.id("dense1"), "weights", "bias")]
    assert not user.document.modified


def test_an_enlarged_view_stays_live_with_the_dock_hidden(desk):
    desk.wait_for_views()
    QTest.mouseDClick(desk.views.weights.view, Qt.MouseButton.LeftButton)
    (large,) = desk.views.enlarged
    desk.views.hide()
    desk.train.trigger()
    desk.wait_for_end()
    desk.wait_for_views()
    assert large.view.height() > desk.views.weights.view.height() and desk.stage.is_watched
    assert_tile_shows(large.picture, 1, desk.document.weights[desk.id_of("conv1")]["weight"][1, 0])
    QTest.keyClick(large.view, Qt.Key.Key_Escape)
    assert desk.views.enlarged == [] and not desk.stage.is_watched


def test_a_frame_takes_one_pass_and_packs_only_the_weights_that_it_needs(desk, monkeypatch):
    desk.wait_for_views()
    calls = []
    for name in ("forward", "load_one"):
        real = getattr(Engine, name)
        monkeypatch.setattr(Engine, name, lambda *call, real=real: (calls.append(call[1]), real(*call))[1])
    subject = desk.stage.subject
    scene = replace(desk.feed.scene(), views=tuple(panel.wanted for panel in desk.views.panels * 2))
    moved = replace(subject, weights=complete_weights(subject.analysis, {}, 1))
    desk.feed._artist._drawing.draw(replace(scene, subject=moved))
    assert [getattr(each, "layer", "pass") for each in calls] == [desk.id_of("conv1")] * 2 + ["pass"]


@posix_only("symbolic links")
def test_views_save_as_png_and_csv_and_film_frames_show_their_subject(user, qtbot, tmp_path):
    window = user.window
    take_on(qtbot, window, stripes_project())
    panel = window.views.views.outputs
    for name in ("view.png", "view.csv"):
        user.click(panel.save, tmp_path / name)
        qtbot.waitUntil((tmp_path / name).exists)
    header, *rows = csv.reader((tmp_path / "view.csv").read_text().splitlines())
    assert header == ["channel", "row", "column", "value"] and rows[43][:3] == ["1", "1", "1"]
    assert np.array_equal(np.array([row[3] for row in rows], np.float32), panel.picture.values.ravel())
    saved, tile = image_pixels(QImage(tmp_path / "view.png")), panel.picture.pixels[panel.picture.grid.box(0)][..., :3]
    corners = np.argwhere((saved == tile[0, 0]).all(-1))
    assert any(np.array_equal(saved[y : y + len(tile), x : x + tile.shape[1]], tile) for y, x in corners)
    (tmp_path / "folder.csv").symlink_to(tmp_path / "gone" / "x.csv")
    user.click(panel.save, tmp_path / "folder.csv", "OK")
    assert "can't be saved" in user.read[-1]

    film, subject = window.views.film(480, 240), window.stage.subject
    other = replace(subject, weights=complete_weights(subject.analysis, {}, 1))
    first, second, again = (image_pixels(film.frame(each, "step")) for each in (subject, other, subject))
    assert first.shape == (240, 480, 3) and np.array_equal(first, again) and not np.array_equal(first, second)


def test_nodes_show_their_outputs_for_the_sample_until_that_is_turned_off(user, qtbot):
    window, marks = user.window, user.window.canvas.drawing.marks
    take_on(qtbot, window, stripes_project())
    window.workspace.docks["layer"].hide()
    drawn = np.zeros((1, 1, 8, 8), np.uint8)
    drawn[..., 2, 5] = 255
    before = {layer: image_pixels(image) for layer, image in marks.pictures.items()}
    window.stage.show_sample(Sample(Split({"x": drawn}, {}, np.arange(1)), 0))
    settle(qtbot, window)
    assert marks.pictures.keys() == window.document.analysis.facts.keys()
    assert not any(np.array_equal(image_pixels(marks.pictures[layer]), old) for layer, old in before.items())
    assert np.array_equal(image_pixels(marks.pictures[user.hand.id("input")])[4::9, 4::9, 0], drawn[0, 0])
    assert window.stage.is_watched
    window.menus.actions["node_pictures"].trigger()
    assert not marks.pictures and not window.stage.is_watched
    window.menus.actions["node_pictures"].trigger()
    window.reveal("data")
    assert not window.stage.is_watched


def test_wires_are_tinted_by_pytorchs_gradients_so_that_a_vanishing_one_shows(user, qtbot):
    torch = pytest.importorskip("torch")
    window, hidden = user.window, [each for _ in range(5) for each in (ll.Dense(6), ll.Sigmoid())]
    window.menus.actions["tint_wires"].trigger()
    take_on(qtbot, window, Project(ll.chain(ll.Input((64,)), *hidden, ll.Dense(3), ll.Output())))
    analysis, train = window.document.analysis, window.document.dataset.train
    weights, rows = complete_weights(analysis, {}, 0), train.rows[spread_over(len(train), WIRE_BATCH)]
    values = [torch.tensor(train.inputs["x"][rows].reshape(-1, 64) / 255, requires_grad=True)]
    for node in analysis.network[1:-1]:
        arrays = {name: torch.tensor(array).double() for name, array in weights.get(node.id, {}).items()}
        values.append(torch.nn.functional.linear(values[-1], **arrays) if arrays else values[-1].sigmoid())
    loss = torch.nn.functional.cross_entropy(values[-1], torch.tensor(train.targets["y"][rows]).long())
    sizes = np.array([gradient.norm(dim=1).sum() for gradient in torch.autograd.grad(loss, values)])
    tints = [window.canvas.drawing.marks.tints[node.id] for node in analysis.network[:-1]]
    np.testing.assert_allclose(tints, (1 + np.log10(sizes / sizes.max()) / 4).clip(0), atol=1e-3)
    assert tints[1] < 0.3 and tints[-1] > 0.9
    window.menus.actions["tint_wires"].trigger()
    assert window.canvas.drawing.marks.tints is None


@pytest.mark.parametrize("seed", seeds(1, 3))
def test_closing_views_and_deleting_their_layers_in_mid_run_does_no_harm(make_desk, seed):
    desk, random = make_desk(epochs=ENDLESS), np.random.default_rng(seed)
    views, graph = desk.views, desk.document.project.graph
    desk.train.trigger()
    desk.wait_for_steps()
    for aspect in ASPECTS:
        name = str(random.choice(["conv1", "relu1", "dense1"]))
        desk.document.select([desk.id_of(name)])
        views.outputs.set_wish(Wish(aspect=aspect))
        frames = desk.feed.frames
        desk.wait(lambda frames=frames: desk.feed.frames > frames)
        views.outputs.pin.click()
        views.outputs.enlarge.click()
        for act in (
            lambda name=name: desk.edit(graph=graph.remove(name)),
            views.hide,
            views.show,
            views.close_enlarged,
        ):
            desk.qtbot.wait(int(random.integers(1, 12)))
            act()
        views.pinned[0].pin.click()
        desk.document.undo()
    desk.stop.trigger()
    desk.wait_for_end()
    assert not desk.failures and not isinstance(choose(desk, views.outputs, "Outputs"), Notice)


@pytest.mark.parametrize("delay", [1, 30, 110])
def test_closing_the_window_in_mid_run_leaves_nothing_behind(qtbot, make_desk, delay):
    window = show(qtbot, MainWindow(), 1366, 740)
    window.reveal("network")
    window.menus.actions["tint_wires"].trigger()
    take_on(qtbot, window, stripes_project(epochs=ENDLESS))
    views = window.views.views
    views.weights.pin.click()
    views.weights.enlarge.click()
    views.weights.set_wish(Wish(aspect="histogram"))
    point_at(views.outputs.view, place_of(views.outputs.view, 0, 0, 0))
    window.training.actions.train.trigger()
    qtbot.waitUntil(lambda: bool(window.stage.step), timeout=PATIENCE)
    qtbot.wait(delay)
    window.files.may_discard = lambda: True
    assert window.close() and not window.training.is_running
    assert not views.enlarged and not views.outputs.popup.isVisible()
    dispose(window)
    gc.collect()
