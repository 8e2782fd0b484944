"""Loading weights, and starting from pretrained ResNet-18, in the window."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from layerloom.core import Conv2d, Dense, GlobalAvgPool, Input, Model, Output, Project, chain, load_data
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.transfer.adapting import SCALING_LAYER, SCALING_NAME
from layerloom.core.transfer.fetching import weights_path
from layerloom.core.weights import complete_weights
from support.datasets import stripes
from support.own_data import cell_folder, cell_sheet, settle
from support.pretrained import local_hub, made_up_weights, striped_folder

PATIENCE = 120_000


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    with local_hub(monkeypatch) as server:
        yield server


def wait(user, condition):
    user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)


def settled(user):
    transfer = user.window.transfer
    wait(user, lambda: transfer.dialog and not transfer.dialog.progress.is_working)
    return transfer.dialog


def drop(user, path):
    content = QMimeData()
    content.setUrls([QUrl.fromLocalFile(str(path))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    user.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, content, *keys))


def rows(dialog):
    items = map(dialog.table.topLevelItem, range(dialog.table.topLevelItemCount()))
    return [[item.text(column) for column in range(4)] for item in items]


@pytest.mark.parametrize("name", ["w.safetensors", "w.npz", "w.txt"])
def test_weights_are_previewed_and_change_nothing_until_loaded(user, tmp_path, name):
    document, load = user.document, user.window.menus.actions["load_weights"]
    theirs, ours = (complete_weights(document.analysis, {}, seed) for seed in (5, 6))
    Model(document.project, theirs).export(tmp_path / name)
    document.set_weights(ours)
    conv = document.project.graph.node("conv1").id
    user.choose(load, tmp_path / name)
    dialog = settled(user)
    assert rows(dialog)[0][:2] == ["conv1", "6×1×5×5, 6"] and "5 of 5 layers" in dialog.heading.text()
    assert "replace the trained weights, which are not saved" in dialog.consequence.text()
    user.click(dialog.cancel_button)
    assert document.weights[conv] is ours[conv]
    drop(user, tmp_path / name)
    user.click(settled(user).go_button)
    np.testing.assert_array_equal(document.weights[conv]["weight"], theirs[conv]["weight"])
    assert set(document.given) == set(theirs) and document.undo_label is None


def test_a_file_that_does_not_fit_says_why_and_may_be_data(user, tmp_path):
    np.savez(tmp_path / "w.npz", **{"conv1.weight": np.ones((2, 2)), "conv1.bias": np.ones(6)})
    drop(user, tmp_path / "w.npz")
    dialog = settled(user)
    assert "the layer “conv1” needs 6×1×5×5" in dialog.failure.text()
    assert not (dialog.go_button.isEnabled() or user.document.weights)
    user.click(dialog.data_button, "OK")
    assert "can't be used as data" in user.read[-1]
    np.savez(tmp_path / "data.npz", **dict(zip("xy", stripes(), strict=True)))
    drop(user, tmp_path / "data.npz")
    wait(user, lambda: user.document.project.data.source.endswith("data.npz"))


def test_one_tick_mends_lenets_table(user, shared):
    user.window.files.new_from_template("lenet5-classic")
    drop(user, shared / "data/tiny-dnn/lenet-2015.txt")
    assert "36 kernels for “conv2”" in settled(user).notes.text()
    settled(user).connect_box.click()
    user.click(settled(user).go_button)
    assert user.document.project.graph.node("conv2").layer.table == "all"
    answer = user.document.model().predict(np.zeros((1, 1, 28, 28), np.uint8))
    np.testing.assert_allclose(answer[0, :3], [-0.6743, 0.5884, -0.5863], atol=1e-4)


def test_three_clicks_then_training_then_fine_tuning(user, hub, tmp_path):
    window, document = user.window, user.document
    window.reveal("start")
    user.click(window.start.page.pretrained_button)
    dialog = settled(user)
    assert not dialog.go_button.isEnabled() and "47 MB will be downloaded" in dialog.weights.text()
    user.click(dialog.folder_button, striped_folder(tmp_path / "stripes", 3))
    assert "“across”, “down”, from pictures of 64×128" in settled(user).plan.text() and not hub.asked
    user.click(dialog.go_button)
    wait(user, lambda: document.name == "stripes")
    assert (window.workspace.page, document.analysis.parameters) == ("network", 2 * 513)
    assert document.dataset.schema == document.project.schema

    conv = document.project.graph.node("conv1").id
    given = document.given[conv]["weight"]
    document.edit(replace(document.project, training=document.project.training.replace(epochs=1, threads=1)), "")
    window.training.actions.train.trigger()
    wait(user, lambda: not window.training.is_running)
    assert document.model().untrained_layers == ()
    np.testing.assert_array_equal(document.weights[conv]["weight"], given)
    user.choose(window.menus.actions["unfreeze"], "Unfreeze and continue training")
    wait(user, lambda: not window.training.is_running)
    assert 0 < np.abs(document.weights[conv]["weight"] - given).max() < 1e-4
    assert document.undo_label == "unfreeze" and not window.menus.actions["unfreeze"].isEnabled()


def trained_on_cells(user, tmp_path):
    """A small network that is built like the pretrained one, at a working size of 16×16."""
    document, data = user.document, load_data(cell_folder(tmp_path / "cells"), image_size=(16, 16))
    graph = chain(Input((1, 16, 16))).add(SCALING_LAYER, "input", name=SCALING_NAME)
    graph = graph.add(Conv2d(4, 3, trainable=False), SCALING_NAME).add(GlobalAvgPool(), "conv1", name="pool")
    graph = graph.add(Dense(2), "pool").add(Output(), "dense1")
    project = Project(graph, data=data.recipe, schema=data.schema, training=TrainingSettings(epochs=1, threads=1))
    document.replace(Model(project), dataset=data)
    return train(user, afresh=True)


def train(user, *, afresh):
    user.window.training.train(afresh=afresh)
    wait(user, lambda: not (user.window.training.is_running or user.document.model().untrained_layers))
    return user.document.project.schema.inputs[0]


@pytest.mark.parametrize("afresh", [True, False])
def test_trained_weights_follow_the_data_to_another_working_size(user, tmp_path, afresh):
    before, data = trained_on_cells(user, tmp_path), user.window.data
    data.keeper.adjust(replace(user.document.project.data, image_size=(8, 12), image_fit="pad"), "resize")
    settle(user)
    data.network.fit()
    assert user.window.stage.subject.data.schema.inputs[0].shape == (1, 8, 12)
    after = train(user, afresh=afresh)
    assert after.shape == (1, 8, 12) and (after.scaling == before.scaling) != afresh
    assert after.media.fit == ("pad" if afresh else "stretch")


def test_other_pictures_get_a_trained_networks_working_size(user, tmp_path):
    trained_on_cells(user, tmp_path)
    user.window.data.take_drop([cell_folder(tmp_path / "more", side=20)])
    settle(user)
    assert user.document.project.data.source.endswith("more") and not user.document.analysis.errors


def test_loaded_pictures_are_offered_it_and_a_download_can_fail_or_be_cancelled(user, hub, tmp_path):
    window, document = user.window, user.document
    drop(user, striped_folder(tmp_path / "stripes", 3))
    offer = window.data.page.next_step.pretrained_button
    wait(user, offer.isVisible)
    before = document.project
    hub.may_finish.clear()
    user.click(offer)
    dialog = settled(user)
    user.click(dialog.go_button)
    wait(user, lambda: dialog.progress.bar.value() > 0)
    assert "Downloading" in dialog.progress.label.text()
    user.click(dialog.cancel_button)
    hub.may_finish.set()
    wait(user, lambda: not list(weights_path().parent.iterdir()))

    hub.content = None
    user.click(offer)
    user.click(settled(user).go_button)
    assert "404" in settled(user).failure.text() and document.project == before
    (tmp_path / "own.safetensors").write_bytes(made_up_weights())
    user.click(settled(user).file_button, tmp_path / "own.safetensors")
    user.click(settled(user).go_button)
    wait(user, lambda: document.given)
    window.reveal("data")
    assert not offer.isVisible() and "The first epoch should take" in window.data.page.next_step.label.text()


def test_data_that_cannot_suit_is_explained(user, tmp_path):
    user.choose(user.window.menus.actions["pretrained"])
    unsorted = striped_folder(tmp_path / "stripes", 3) / "down"
    user.click(settled(user).folder_button, unsorted)
    assert "a subfolder for each class" in settled(user).failure.text()
    assert not settled(user).go_button.isEnabled()


@pytest.mark.parametrize("sheet_first", [False, True])
def test_the_dialog_joins_a_folder_and_its_sheet(user, tmp_path, sheet_first):
    (tmp_path / "office").mkdir()
    folder, sheet = cell_folder(tmp_path / "cells", flat=True), cell_sheet(tmp_path / "office/labels.csv")
    user.choose(user.window.menus.actions["pretrained"])
    choices = [(settled(user).folder_button, folder), (settled(user).table_button, sheet)]
    for button, path in choices[:: -1 if sheet_first else 1]:
        user.click(button, path)
        dialog = settled(user)
        if sheet_first and path == sheet:
            assert "choose their folder too" in dialog.failure.text()
    assert "“long”, “round” (the column “kind”)" in dialog.plan.text() and dialog.go_button.isEnabled()
    assert not dialog.failure.isVisible()
