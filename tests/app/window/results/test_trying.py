import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom import core as ll
from layerloom.app.window.results import predicting
from layerloom.core.data.loading import load_data
from layerloom.core.data.progress import report_progress
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.widgets.results.page import OVERVIEW, TRY_IT
from support.commands import run
from support.own_data import cell_folder, cell_sheet, drop
from support.results_page import LEFT, blobs, picture_network, read_csv, trained

TURN = np.linspace(0, 2 * np.pi, 24)
DIGITS = {
    0: [list(zip(0.5 + 0.25 * np.cos(TURN), 0.5 + 0.38 * np.sin(TURN), strict=True))],
    1: [[(0.18, 0.1), (0.15, 0.4)]],
    4: [[(0.3, 0.15), (0.22, 0.55), (0.8, 0.52)], [(0.68, 0.15), (0.64, 0.9)]],
    7: [[(0.55, 0.5), (0.9, 0.5), (0.68, 0.98)]],
}


def without_data(model):
    return replace(model, project=replace(model.project, data=None))


def test_drawn_digits_are_recognised_even_with_the_data_gone(reader, tmp_path):
    reader.open(without_data(trained("lenet5", load_data("sample:digits"), 2)))
    assert "no data" in reader.page.matrix.notice.text()
    reader.user.press("Ctrl+T")
    for digit, strokes in DIGITS.items():
        reader.draw(*strokes)
        scores = reader.answer_for("Your drawing")
        assert scores.argmax() == digit
        assert reader.page.answer.view.accessibleName().startswith(f"The answer: {digit} (")
        saved = read_csv(reader.save(reader.page.answer, tmp_path / f"{digit}.csv"))
        np.testing.assert_array_equal(np.float32([row[1] for row in saved[1:]]), scores)
        QTest.mouseClick(reader.page.trying.pad, Qt.MouseButton.RightButton)
        reader.wait(lambda: reader.stage.sample is None)


def test_one_button_gives_a_network_that_learns_the_digits(reader):
    reader.user.press("Ctrl+T")
    reader.settle()
    reader.user.click(reader.page.trying.digits)
    reader.wait(lambda: reader.stage.is_live)
    assert reader.document.project.data.source == "sample:digits"
    reader.wait(lambda: reader.page.trying.pad.isVisible() and not reader.page.trying.digits.isVisible())


@pytest.fixture
def table(tmp_path):
    random = np.random.default_rng(0)
    dose, site = random.uniform(10, 90, 80).round(1), random.choice(["north", "south", "east"], 80)
    rows = [f"{d},{s},{3.01 * d + 50 * (s == 'south'):.3f}" for d, s in zip(dose, site, strict=True)]
    path = tmp_path / "trial.csv"
    path.write_text("\n".join(["dose,site,yield", *rows]))
    data = load_data(path, target="yield")
    return path, data, trained("mlp", data)


def test_a_typed_row_is_answered_like_the_same_row_in_a_file(reader, table, tmp_path):
    _, data, model = table
    reader.open(model, data)
    pane, picked = reader.page.trying, reader.stage.sample
    own = reader.page.evidence.view.evidence.prediction
    assert reader.listed[0][0] == f"row {picked.split.rows[picked.index] + 2}"
    reader.go_to(TRY_IT)
    QTest.mouseClick(pane.copy, LEFT)
    np.testing.assert_allclose(reader.answer_for("Your row"), own, rtol=1e-5)
    reader.go_to(OVERVIEW)
    assert reader.stage.sample is picked

    reader.open(without_data(model))
    reader.go_to(TRY_IT)
    assert list(pane.form.fields) == ["dose", "site"]
    QTest.keyClicks(pane.form.fields["dose"], "42.5")
    reader.choose(pane.form.fields["site"], "south")
    (tmp_path / "one.csv").write_text("dose,site\n42.5,south\n")
    np.testing.assert_allclose(reader.answer_for("Your row"), model.predict(tmp_path / "one.csv")[0], rtol=1e-5)
    assert {row[0] for row in reader.page.evidence.numbers()} == {"column", "dose", "site"}
    reader.page.grab()
    assert reader.page.evidence.view.evidence.question.subject == "yield"
    QTest.keyClicks(pane.form.fields["dose"], "x7")
    reader.wait(lambda: reader.parts.trying.is_idle)
    assert "42.5x7" in pane.notices.shown[0][0] and reader.stage.sample is None


def test_a_network_that_never_had_data_takes_plain_numbers(reader):
    model = Model(Project(ll.chain(ll.Input((2,)), ll.Dense(3), ll.Output())))
    reader.open(model)
    reader.go_to(TRY_IT)
    for field, text in zip(reader.page.trying.form.fields.values(), ("0.5", "-2"), strict=True):
        QTest.keyClicks(field, text)
    np.testing.assert_allclose(reader.answer_for("Your row"), model.predict([[0.5, -2]])[0], rtol=1e-5)


@pytest.fixture
def pictures(reader, tmp_path):
    """A folder of class folders, and the model on the page that was trained on it."""
    _, x, y = blobs(tmp_path, 2, 40)
    for number, (picture, label) in enumerate(zip(x, y, strict=True)):
        (tmp_path / "cells" / "ab"[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture[0]).save(tmp_path / "cells" / "ab"[label] / f"{number}.png")
    data = load_data(tmp_path / "cells", input_shapes=[(1, 8, 8)])
    model = trained(picture_network(2), data)
    reader.open(model, data)
    return tmp_path / "cells", model


def test_dropped_and_chosen_files_are_tried_and_never_become_training_data(reader, pictures, tmp_path):
    (folder, model), data, pane = pictures, reader.document.dataset, reader.page.trying
    reader.choose(reader.page.samples.which, "All")
    assert all((folder / row[0]).is_file() for row in reader.listed)
    paths = folder / "a" / "0.png", folder / "b" / "1.png"
    assert reader.drop(*paths)
    np.testing.assert_allclose(reader.answer_for("0.png"), model.predict(paths[0])[0], rtol=1e-5)
    pane.which.stepUp()
    np.testing.assert_allclose(reader.answer_for("1.png"), model.predict(paths[1])[0], rtol=1e-5)
    (tmp_path / "torn.png").write_bytes(paths[0].read_bytes()[:40])
    reader.user.click(pane.choose, tmp_path / "torn.png")
    reader.wait(lambda: reader.parts.trying.is_idle)
    assert "torn.png" in pane.notices.shown[0][0] and reader.stage.sample is None
    assert reader.document.dataset is data


def test_a_picture_and_its_columns_are_tried_together(reader, tmp_path):
    folder, sheet = cell_folder(tmp_path / "cells", flat=True), cell_sheet(tmp_path / "sheet.csv")
    data = load_data(sheet, joined=str(folder), target="kind", second_input=True)
    reader.open(trained("lenet5", data, 1), data)
    reader.choose(reader.page.samples.which, "All")
    own, file = reader.page.evidence.view.evidence.prediction, reader.page.judged.name(0)
    reader.go_to(TRY_IT)
    QTest.mouseClick(reader.page.trying.copy, LEFT)
    np.testing.assert_allclose(reader.answer_for("Your row"), own, rtol=1e-5)
    reader.page.trying.form.fill({"file": ""})
    assert reader.drop(file)
    reader.wait(lambda: reader.page.trying.form.cells["file"] == file)
    np.testing.assert_allclose(reader.answer_for("Your row"), own, rtol=1e-5)
    for method, column in (("Saliency of columns", "effect"), ("Grad-CAM", "grad-cam")):
        reader.choose(reader.page.evidence.method, method)
        assert next(iter(reader.page.evidence.numbers()))[-1] == column


def test_a_folders_csv_is_the_command_lines_and_unreadable_files_are_named(reader, pictures, tmp_path):
    (folder, model), user = pictures, reader.user
    (folder / "a" / "torn.png").write_bytes(b"\x89PNG")
    model.save(tmp_path / "cells.layerloom")
    run("predict", tmp_path / "cells.layerloom", folder, "--output", tmp_path / "command.csv")
    user.choose(reader.window.menus.actions["predict_folder"], folder, tmp_path / "window.csv", "OK")
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    assert len(read_csv(tmp_path / "window.csv")) > 40 and "torn.png" in user.read[-1]
    assert f"\n{Path(folder.name, 'a', 'torn.png')}: No prediction" in user.read[-1]


def test_predictions_never_overwrite_the_data_and_can_be_cancelled(reader, table, tmp_path, monkeypatch):
    (path, data, model), user, action = table, reader.user, reader.window.menus.actions["predict_file"]
    reader.open(model, data)
    before, other, output = path.read_bytes(), tmp_path / "other.csv", tmp_path / "out.csv"
    other.write_bytes(before)
    with monkeypatch.context() as patch:
        patch.setattr(reader.window.dialogs, "choose_destination", lambda *_: path)
        user.choose(action, other, "OK")
    assert "would destroy" in user.read[-1] and path.read_bytes() == before

    def endless(*_):
        while not threading.Event().wait(0.002):
            report_progress("Reading", 1, 4)

    monkeypatch.setattr(predicting, "predict_sources", endless)
    user.choose(action, other, output)
    reader.wait(
        lambda: (
            reader.page.predict_bar.progress.isVisible() and reader.page.predict_bar.progress.text() == "Reading 25%"
        )
    )
    assert not action.isEnabled()
    QTest.mouseClick(reader.page.predict_bar.cancel, LEFT)
    reader.wait(action.isEnabled)
    user.choose(action, other, output)
    reader.window.shutdown()
    assert not output.exists()


def test_unlabelled_pictures_dropped_on_a_trained_project_can_be_predicted_for_instead(reader, user, tmp_path):
    data = load_data(cell_folder(tmp_path / "cells", side=8))
    reader.open(trained(picture_network(2), data, 1), data)
    before = user.document.project
    user.window.reveal("network")
    page = drop(user, cell_folder(tmp_path / "new", 12, 8, flat=True))
    user.click(page.predict_button, tmp_path / "new.csv")
    reader.wait((tmp_path / "new.csv").exists)
    header, *rows = read_csv(tmp_path / "new.csv")
    assert (header[2:], len(rows), user.document.project) == (["long", "round"], 12, before)
