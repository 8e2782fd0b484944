from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPicture

from layerloom.core.training.figures import EpochFigures, Progress
from layerloom.widgets.runs.curves_dock import CurvesDock
from layerloom.widgets.runs.history import MOST_POINTS, History
from layerloom.widgets.theme import DARK, current_theme, themes
from support.pictures import screen_pixels


@pytest.fixture
def curves(qtbot):
    dock = CurvesDock()
    dock.resize(420, 250)
    with qtbot.waitExposed(dock):
        dock.show()
    yield dock.panel
    dock.close_plots()
    dock.close()
    dock.deleteLater()


def history_of(losses, accuracies=None):
    history = History()
    history.begin_run(1)
    epoch = EpochFigures(1, 1.0, None, 0.5, None if accuracies is None else 0.75, 1.0)
    history.add(Progress(0, np.asarray(losses), accuracies, 1, 1.0, epoch), len(losses))
    return history


def test_all_four_curves_show_at_once_with_their_latest_values(curves):
    curves.show_history(history_of([2.0, 1.0], np.array([0.25, 0.5])))
    loss, accuracy = curves.loss, curves.accuracy
    assert loss.isVisible() and accuracy.isVisible()
    assert loss.training.getData()[1].tolist() == [2, 1] and loss.dots.getData()[1].tolist() == [0.5]
    assert accuracy.training_legend.text().split()[1:] == ["training", "50.0%"]
    assert accuracy.validation_legend.text().split()[1:] == ["validation", "75.0%"]


def test_in_the_past_the_legend_gives_the_figures_of_that_moment(curves):
    history, plot = history_of([4.0, 3.0, 2.0, 1.0]), curves.loss
    curves.show_history(history, place=0.5)
    assert plot.training_legend.text().endswith(" 3") and not plot.validation_legend.text()
    curves.show_history(history, place=1.0)
    assert plot.training_legend.text().endswith(" 1") and plot.validation_legend.text().endswith(" 0.5")


def test_regression_has_no_accuracy(curves):
    curves.show_history(history_of([2.0, 1.0]))
    assert curves.loss.isVisible() and not curves.accuracy.isVisible()


@pytest.mark.parametrize("losses", [np.zeros(3), np.full(3, 1e38), np.full(3, np.nan), np.ones(500_000)])
def test_any_losses_stay_in_view_as_few_points(curves, losses):
    curves.show_history(history_of(losses))
    curves.grab()
    shown = curves.loss.training.getData()[1]
    low, high = curves.loss.plot.viewRange()[1]
    assert len(shown) <= MOST_POINTS and low < high and ((low <= shown) & (shown <= high)).all()


def test_the_curves_follow_the_theme(curves):
    curves.parent().show_history(history_of([2.0, 1.0]))
    before = themes().choice
    try:
        themes().choose("dark")
        assert (screen_pixels(curves.loss.plot) == QColor(DARK.validation).getRgb()[:3]).all(-1).any()
    finally:
        themes().choose(before)


def test_the_controls_choose_scale_smoothing_epochs_and_measure(curves):
    history = History()
    history.begin_run(1)
    epoch = EpochFigures(1, 37.0, None, 0.1, None, 1.0)
    history.add(Progress(0, np.array([100.0, 10.0, 1.0]), None, 6, 2.0, epoch, np.array([0.3, 0.2, 0.1])), 3)
    curves.parent().show_history(history)
    curves.log.click()
    assert curves.loss.training.getData()[1].tolist() == [2, 1, 0] and curves.loss.dots.getData()[1].tolist() == [-1]
    curves.log.click()
    curves.smoothing.setValue(1)
    assert curves.loss.training.getData()[1][1] == pytest.approx((10 + 0.3 * 100) / 1.3)
    curves.by_epoch.click()
    assert curves.loss.training.getData()[1].tolist() == [37]
    curves.choice.setCurrentText("Learning rate")
    assert curves.plot("rate").training.getData()[1].tolist() == [0.3, 0.2, 0.1] and not curves.loss.isVisible()
    curves.choice.setCurrentText("Speed")
    assert curves.plot("speed").training.getData()[1] == pytest.approx([3, 3, 3])


def test_the_pointer_reads_values_and_marks(curves):
    history = history_of([4.0, 3.0, 2.0, 1.0], np.array([0.1, 0.2, 0.3, 0.4]))
    history.set_marks([(3, "froze conv1")])
    curves.choice.setCurrentText("Loss")
    curves.show_history(history)
    curves.grab()
    plot = curves.loss
    plot.plot.scene().sigMouseMoved.emit(plot.plot.getViewBox().mapViewToScene(QPointF(0.5, 1)))
    assert plot.training_legend.text().endswith(" 3") and plot.title.text().endswith("poch 0.5, step 2")
    curves.read_at(0.75)
    assert plot.title.text() == "▼ froze conv1" and plot.marks.getData()[0].tolist() == [0.75, 0.75]


def test_hidden_curves_are_not_drawn(curves, qtbot):
    dock = curves.parent()
    dock.hide()
    dock.show_history(history_of([2.0, 1.0]))
    assert curves.plots == {}
    dock.show()
    qtbot.waitUntil(lambda: curves.plots != {} and len(curves.loss.training.getData()[1]) == 2)


def test_the_picture_has_the_curves(curves):
    curves.parent().show_history(history_of([2.0, 1.0]))
    image = curves.parent().picture()
    assert QColor(current_theme().training).rgb() in np.frombuffer(image.constBits(), np.uint32)


@pytest.mark.parametrize(("figure", "title"), [("validation_map50", "mAP@0.5"), ("validation_recall50", "Recall@0.5")])
def test_a_detectors_score_takes_the_place_of_accuracy(curves, figure, title):
    history, epoch = History(), EpochFigures(1, 1.0, None, 0.5, None, 1.0, **{figure: 0.25})
    history.begin_run(1)
    history.add(Progress(0, np.ones(3), None, 1, 1.0, epoch), 3)
    curves.show_history(history)
    plot = curves.accuracy
    assert (plot.isVisible(), plot.title.text(), plot.validation_legend.text()) == (True, title, "● validation  25.0%")


@pytest.mark.parametrize(("score", "name"), [("validation_map50", "mAP@0.5"), ("validation_recall50", "recall@0.5")])
def test_the_chooser_names_a_detectors_score(curves, score, name):
    history = History()
    history.begin_run(1)
    history.add(Progress(0, np.ones(2), None, 1, 1.0, EpochFigures(1, 1.0, None, 0.5, None, 1.0, **{score: 0.5})), 2)
    curves.show_history(history)
    assert [curves.choice.itemText(place) for place in (0, 2)] == [f"Loss, {name}", curves.accuracy.title.text()]
    curves.show_history(history_of([2.0, 1.0], np.array([0.25, 0.5])))
    assert [curves.choice.itemText(place) for place in (0, 2)] == ["Loss, accuracy", "Accuracy"]


@pytest.mark.parametrize("height", [160, 250])
def test_the_numbers_on_the_axes_are_all_drawn_whole_and_apart(curves, qtbot, height):
    history = history_of([15_000.0, 1.0], np.array([0.25, 0.5]))
    history.planned = history.reached = 1500
    curves.parent().resize(400, height)
    curves.show_history(history)
    qtbot.wait(20)
    for plot in (curves.loss.plot, curves.accuracy.plot):
        plot.grab()
        for axis in map(plot.getAxis, ("left", "bottom")):
            picture = QPicture()
            with QPainter(picture) as painter:
                painter.setFont(axis.style["tickFont"])
                boxes = [axis.mapRectToScene(box) for box, *_ in axis.generateDrawSpecs(painter)[2]]
            assert len(boxes) == len(axis._tickLevels[0]) > 1
            assert all(QRectF(plot.rect()).contains(box) for box in boxes)
            assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
