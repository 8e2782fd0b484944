import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from layerloom.core.model import Model
from layerloom.core.prediction.for_files import detect_sources
from layerloom.core.results.network import Runner
from layerloom.widgets.results.page import FIGURES, OVERVIEW, PROJECTION, TRY_IT
from layerloom.widgets.results.wording import percent
from support.box_files import scenes
from support.results_page import blobs, picture_network, read_csv, tiny_detector, trained


@pytest.fixture
def detector(reader, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory)
    reader.open(model, data)
    return model, data


@pytest.fixture
def slides(tmp_path):
    for scene in scenes(5, (120, 160)):
        scene.save(tmp_path / "slides")
    return tmp_path / "slides"


def cells(pane):
    model = pane.model
    return [[model.index(row, n).data() for n in range(model.columnCount())] for row in range(model.rowCount())]


def slide(reader, name, step):
    getattr(reader.page.boxes.sliders, name).setValue(step)
    reader.settle()


def save(reader, action, path, *answers):
    reader.user.choose(action, path, *answers)
    reader.wait(lambda: not (reader.parts.predicting.is_busy or reader.user.answers))


def test_the_scores_are_those_of_evaluate(reader, detector, tmp_path):
    (model, data), page = detector, reader.page
    expected = model.evaluate(data).boxes
    assert [page.tabs.tabText(n) for n in range(4)] == ["Scores", "Precision and recall", "Counts", "Your pictures"]
    assert page.headline.text() == f"Validation: mAP@0.5 {percent(expected.map50)}"
    assert [row[:4] for row in cells(page.boxes.scores)[:-1]] == [
        [name, percent(each.ap50), str(each.boxes), str(each.found)] for name, each in expected.classes.items()
    ]
    reader.go_to(FIGURES)
    curve = expected.classes["red"].curve
    rows = [row[1:] for row in read_csv(reader.save(page.boxes.curves, tmp_path / "pr.csv")) if row[0] == "red"]
    assert np.array(rows, float) == pytest.approx(np.c_[curve.confidence, curve.recall, curve.precision], abs=1e-5)
    reader.go_to(PROJECTION)
    rows = read_csv(reader.save(page.boxes.counts, tmp_path / "counts.csv"))[1:]
    errors = [abs(int(true) - int(counted)) for _, name, true, counted in rows if name == "green"]
    assert np.mean(errors) == pytest.approx(expected.classes["green"].count_error)


def test_the_worst_picture_leads_and_a_click_shows_another(reader, detector, tmp_path):
    panes = reader.page.boxes
    slide(reader, "confidence", 5)
    mistakes = [int(row[3]) + int(row[4]) for row in cells(panes.pictures)]
    assert mistakes == sorted(mistakes, reverse=True)
    assert mistakes[0]
    reader.click_cell(panes.pictures.table, 2, 0)
    name, true, _, missed, false = cells(panes.pictures)[2]
    assert panes.picture.title.text() == name
    assert reader.stage.sample.split.origins.name(reader.stage.sample.split.rows[reader.stage.sample.index]).endswith(
        name
    )
    assert panes.picture.view.picture.original.pixels.shape == (60, 80, 3)
    kinds = [row[0] for row in read_csv(reader.save(panes.picture, tmp_path / "one.csv"))]
    assert [kinds.count(kind) for kind in ("missed", "false alarm")] == [int(missed), int(false)]
    assert kinds.count("true") == kinds.count("found") == int(true) - int(missed)
    reader.choose(panes.picture.showing, "Only the mistakes")
    assert len(read_csv(reader.save(panes.picture, tmp_path / "wrong.csv"))) == 1 + int(missed) + int(false)
    reader.click_cell(panes.scores.table, 0, 0)
    assert sum(int(row[1]) for row in cells(panes.pictures)) == int(cells(panes.scores)[0][2])
    assert panes.picture.view.picture.only == 0
    reader.click_cell(panes.scores.table, 2, 0)
    assert panes.picture.view.picture.only is None
    reader.choose(panes.picture.showing, "Objectness")
    assert len(read_csv(reader.save(panes.picture, tmp_path / "map.csv"))) == 1 + 4 * 4


def test_sliders_run_no_network_and_can_be_kept_and_undone(reader, detector, monkeypatch):
    panes, document, sliders = reader.page.boxes, reader.document, reader.page.boxes.sliders
    before = panes.results.found.sum()
    assert not (sliders.keep.isEnabled() or sliders.reset.isEnabled())
    with monkeypatch.context() as patch:
        patch.delattr(Runner, "batches")
        slide(reader, "confidence", 5)
        lowered = panes.results.found.sum()
        slide(reader, "overlap", 95)
        assert 0 < before < lowered < panes.results.found.sum()
    assert document.undo_label is None
    dock = reader.window.views
    reader.wait(lambda: dock.feed.is_up_to_date)
    assert dock.views.weights.picture.caption == panes.picture.caption.text()
    shown = cells(panes.scores)
    reader.user.click(sliders.keep)
    reader.settle()
    layer = document.project.graph.node("boxes").layer
    assert (layer.confidence, layer.overlap, sliders.keep.isEnabled()) == (0.05, 0.95, False)
    assert cells(panes.scores) == shown
    document.undo()
    reader.settle()
    assert (sliders.confidence.value(), panes.results.found.sum()) == (50, before)
    slide(reader, "confidence", 99)
    best = panes.results.scores.counting_confidence
    reader.user.click(sliders.best)
    reader.settle()
    assert panes.results.thresholds.confidence == pytest.approx(best)
    QTest.keyClick(sliders.overlap, Qt.Key.Key_Right)
    reader.user.click(sliders.reset)
    reader.settle()
    assert (sliders.overlap.value(), panes.results.found.sum()) == (45, before)


def test_proposals_have_recall_and_say_why_they_have_no_counts(reader, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory, "region-proposals")
    reader.open(model, data)
    panes, expected = reader.page.boxes, model.evaluate(data).boxes
    assert reader.page.headline.text() == f"Validation: recall@0.5 {percent(expected.recall50)}"
    assert [row[3] for row in cells(panes.scores)[:-1]] == [percent(each.recall) for each in expected.classes.values()]
    assert [line[-1, 1] for line in panes.curves.plot.points.lines] == [e.recall for e in expected.classes.values()]
    assert "Proposals are not counts" in panes.counts.notice.text()
    reader.choose(panes.picture.showing, "Before")
    slide(reader, "overlap", 10)
    picture = panes.picture.view.picture
    assert len(picture.candidates) > len(picture.review.answer) > 0
    reader.user.click(panes.sliders.keep)
    assert reader.document.project.graph.node("proposals").layer.nms_threshold == 0.1


def test_a_dropped_folder_is_counted_and_saved_as_predict_would(reader, detector, slides, tmp_path):
    (model, _), panes = detector, reader.page.boxes
    (slides / "torn.png").write_text("not a picture")
    assert reader.drop(slides)
    reader.wait(lambda: reader.parts.feed.boxes.detections)
    slide(reader, "confidence", 20)
    expected = detect_sources(model, [slides], confidence=0.2)
    total = sum(expected.counts.values())
    assert total
    assert reader.page.headline.text() == f"{total} found in 5 pictures"
    assert "torn.png" in panes.own.problems.shown[0][0]
    assert cells(panes.own_pictures) == [
        [f"p{n}.png", str(len(each.boxes)), *map(str, each.counts.values())] for n, each in enumerate(expected[:5])
    ]
    assert reader.stage.sample.title == "p0.png"
    save(reader, panes.own.save_counts, tmp_path / "counts.csv")
    expected.save_counts(tmp_path / "expected.csv")
    assert read_csv(tmp_path / "counts.csv") == read_csv(tmp_path / "expected.csv")
    save(reader, panes.own.save_boxes, tmp_path / "boxes.json")
    assert len(json.loads((tmp_path / "boxes.json").read_text())["annotations"]) == total
    for name in ("slides with boxes", "slides with boxes 2"):
        save(reader, panes.own.save_pictures, tmp_path)
        assert [Image.open(each).size for each in (tmp_path / name).iterdir()] == [(160, 120)] * 5
    save(reader, panes.own.save_pictures, slides, "OK")
    assert "would be counted" in reader.user.read[-1]
    reader.go_to(OVERVIEW)
    assert reader.page.headline.text().startswith("Validation")
    assert not reader.stage.sample.title
    reader.go_to(TRY_IT)
    assert reader.stage.sample.title == "p0.png"
    reader.user.click(panes.own.clear)
    reader.settle()
    assert "Drop a folder" in panes.own.notice.text()
    assert (reader.stage.sample, panes.own.export.isEnabled()) == (None, False)


def test_pictures_are_counted_without_the_data_and_bad_ones_are_named(reader, tmp_path_factory, slides, tmp_path):
    model, _ = tiny_detector(tmp_path_factory)
    reader.open(Model(replace(model.project, data=None), model.weights))
    panes = reader.page.boxes
    assert "“Your pictures”" in panes.scores.notice.text()
    (torn := tmp_path / "torn.png").write_text("not a picture")
    reader.drop(torn)
    reader.wait(lambda: "torn.png" in panes.own.notice.text())
    reader.user.click(panes.own.choose_file, slides / "p1.png")
    reader.wait(lambda: reader.parts.feed.boxes.detections)
    reader.settle()
    assert panes.picture.caption.text().startswith(f"{len(model.detect(slides / 'p1.png')[0].boxes)} found")


def test_the_menu_writes_boxes_at_the_sliders_settings(reader, detector, slides, tmp_path):
    slide(reader, "confidence", 10)
    reader.user.choose(reader.window.menus.actions["predict_folder"], slides, tmp_path / "boxes.csv", "OK")
    assert "Stretched to the proportions" in reader.user.read[-1]
    detect_sources(detector[0], [slides], confidence=0.1).save(tmp_path / "expected.csv")
    assert read_csv(tmp_path / "boxes.csv") == read_csv(tmp_path / "expected.csv")


def test_a_run_and_its_timeline_are_followed(reader, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory)
    reader.open(Model(replace(model.project, training=model.project.training.replace(epochs=3))), data)
    assert "untrained" in reader.warning
    untrained, training = reader.page.headline.text().partition(":")[2], reader.window.training
    training.actions.train.trigger()
    reader.wait(lambda: reader.document.weights and not training.is_running)
    reader.settle()
    assert reader.page.headline.text().endswith(percent(reader.document.model().evaluate(data).map50))
    training.travel.go_to(0)
    reader.wait(lambda: "step 0" in reader.page.headline.text())
    assert reader.page.headline.text() == f"Validation, step 0:{untrained}"


def test_the_page_goes_from_a_detector_to_a_classifier_and_back(reader, detector, slides, tmp_path):
    page = reader.page
    slide(reader, "confidence", 5)
    reader.drop(slides)
    reader.wait(lambda: reader.parts.feed.boxes.detections)
    reader.go_to(OVERVIEW)
    data = blobs(tmp_path)[0]
    reader.open(trained(picture_network(), data, 1), data)
    assert (
        page.matrix.isVisible(),
        page.predict_bar.predict.isVisible(),
        page.predict_bar.count_folder.isVisible(),
    ) == (True, True, False)
    assert page.headline.text().endswith("right")
    reader.open(*detector)
    assert (
        page.matrix.isVisible(),
        page.predict_bar.predict.isVisible(),
        page.predict_bar.count_folder.isVisible(),
    ) == (False, False, True)
    assert (page.boxes.sliders.confidence.value(), reader.parts.feed.boxes.own) == (50, None)


def test_weights_that_have_blown_up_are_named(reader, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory)
    head = model.project.graph.node("head").id
    broken = {name: np.full_like(array, np.nan) for name, array in model.weights[head].items()}
    reader.open(Model(model.project, {**model.weights, head: broken}), data)
    assert f"{len(data.validation)} pictures got NaN" in reader.warning
    for tab in (FIGURES, PROJECTION):
        reader.go_to(tab)
        reader.page.grab()
    reader.choose(reader.page.boxes.picture.showing, "Objectness")
    assert "16 are NaN" in reader.page.boxes.picture.caption.text()
