import numpy as np
import pytest
from PySide6.QtGui import QColor, QFontMetrics

from layerloom.core.training.figures import EpochFigures, Progress
from layerloom.widgets.theme import DARK, current_theme, themes
from layerloom.widgets.views.history import MOST_POINTS, History
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.pictures.kinds import Bars
from layerloom.widgets.views.pictures.weights import weight_picture
from layerloom.widgets.views.scene import SampleCard
from layerloom.widgets.views.training_views import TrainingViews
from support.pictures import screen_pixels


@pytest.fixture
def views(qtbot):
    views = TrainingViews()
    views.resize(1366, 250)
    with qtbot.waitExposed(views):
        views.show()
    yield views
    views.close_plots()
    views.close()
    views.deleteLater()


def history_of(losses, accuracies=None):
    history = History()
    history.begin_run(1)
    epoch = EpochFigures(1, 1.0, None, 0.5, None if accuracies is None else 0.75, 1.0)
    history.add(Progress(0, np.asarray(losses), accuracies, 1, 1.0, epoch), len(losses))
    return history


def painted(widget, colour):
    return (screen_pixels(widget) == QColor(colour).getRgb()[:3]).all(-1)


def test_all_four_curves_show_at_once_with_their_latest_values(views):
    views.curves.show_history(history_of([2.0, 1.0], np.array([0.25, 0.5])))
    loss, accuracy = views.curves.loss, views.curves.accuracy
    assert loss.isVisible() and accuracy.isVisible()
    assert loss.training.getData()[1].tolist() == [2, 1] and loss.dots.getData()[1].tolist() == [0.5]
    assert accuracy.training_legend.text().split()[1:] == ["training", "50.0%"]
    assert accuracy.validation_legend.text().split()[1:] == ["validation", "75.0%"]


def test_regression_has_no_accuracy(views):
    views.curves.show_history(history_of([2.0, 1.0]))
    assert views.curves.loss.isVisible() and not views.curves.accuracy.isVisible()


@pytest.mark.parametrize("losses", [np.zeros(3), np.full(3, 1e38), np.full(3, np.nan), np.ones(500_000)])
def test_any_losses_stay_in_view_as_few_points(views, losses):
    views.curves.show_history(history_of(losses))
    views.grab()
    shown = views.curves.loss.training.getData()[1]
    low, high = views.curves.loss.plot.viewRange()[1]
    assert len(shown) <= MOST_POINTS and low < high and ((low <= shown) & (shown <= high)).all()


def test_the_screen_shows_a_mosaic_pixel_for_pixel(views, qtbot):
    views.weights.show_picture(weight_picture(np.ones((2, 2)), views.weights.view.paper))
    qtbot.wait(1)  # the colour bar has appeared, so the layout settles
    picture = weight_picture(np.random.default_rng(0).normal(size=(6, 1, 5, 5)), views.weights.view.paper)
    views.weights.show_picture(picture)
    screen, (height, width, _) = screen_pixels(views.weights.view), picture.pixels.shape
    top, left = (screen.shape[0] - height) // 2, (screen.shape[1] - width) // 2
    opaque = picture.pixels[..., 3] > 0
    assert np.array_equal(screen[top : top + height, left : left + width][opaque], picture.pixels[opaque][:, :3])
    assert views.weights.colour_bar.scale == picture.scale and views.weights.caption.text() == picture.caption


def test_bars_are_as_long_as_their_values(views):
    views.weights.show_picture(Bars(np.array([2.0, -1.0, np.nan])))
    theme, view = current_theme(), views.weights.view
    up, down, bad = (painted(view, colour).sum(0).max() for colour in (theme.positive, theme.negative, "#ff00ff"))
    assert up > 50 and abs(up - 2 * down) <= 2 and abs(bad - up - down) <= 2


def test_the_right_answer_has_its_own_colour_and_its_share_of_the_track(views):
    views.outputs.show_picture(Bars(np.array([0.75, 0.25]), names=("<b>cat</b>", "dog"), marked=0))
    theme, view = current_theme(), views.outputs.view
    right, wrong = (painted(view, colour)[:, 120:].any(0).nonzero()[0].max() for colour in (theme.success, theme.wire))
    assert right > wrong


def test_the_chooser_shows_only_with_a_choice_and_keeps_it(views):
    panel = views.weights
    panel.offer(["weight", "bias"])
    panel.chooser.setCurrentIndex(1)
    panel.offer(["weight_ih", "weight_hh", "bias"])
    assert panel.chooser.isVisible() and panel.choice == 2
    panel.offer(["weight"])
    assert not panel.chooser.isVisible() and panel.choice == 0


def test_the_views_follow_the_theme(views, qtbot):
    views.curves.show_history(history_of([2.0, 1.0]))
    before = themes().choice
    try:
        with qtbot.waitSignal(views.changed):
            themes().choose("dark")
        assert views.weights.view.paper.dark
        assert painted(views, DARK.panel).mean() > 0.8 and painted(views.curves.loss.plot, DARK.validation).any()
    finally:
        themes().choose(before)


def test_the_colour_bar_makes_room_for_long_numbers(views, qtbot):
    bar = views.weights.colour_bar
    for reach in (1.0, 2.68e31):
        views.weights.show_picture(weight_picture(np.array([[reach, 0], [0, 0]]), views.weights.view.paper))
        qtbot.wait(1)
    needed = QFontMetrics(small_font(bar.font())).horizontalAdvance("−2.68e+31 2.68e+31")
    qtbot.waitUntil(lambda: bar.width() >= needed)


def test_a_long_class_name_goes_on_to_a_second_line(views, qtbot):
    picture = weight_picture(np.eye(2), views.outputs.thumbnail.paper)
    views.outputs.show_sample(SampleCard(picture, "sound", "bearing fault at hub"))
    qtbot.wait(1)
    pixels = screen_pixels(views.outputs.answer)
    inked = (pixels != pixels[-1, -1]).any(axis=(1, 2)).nonzero()[0]
    assert inked.max() - inked.min() > views.fontMetrics().height()
