import numpy as np
import pytest
from PySide6.QtGui import QColor, QFontMetrics

from layerloom.widgets.theme import DARK, current_theme, themes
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
    views.close()
    views.deleteLater()


def painted(widget, colour):
    return (screen_pixels(widget) == QColor(colour).getRgb()[:3]).all(-1)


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
    before = themes().choice
    try:
        with qtbot.waitSignal(views.changed):
            themes().choose("dark")
        assert views.weights.view.paper.dark
        assert painted(views, DARK.panel).mean() > 0.8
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
