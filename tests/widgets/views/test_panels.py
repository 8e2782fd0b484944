import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from layerloom.widgets.theme import DARK, current_theme, themes
from layerloom.widgets.views.pictures.colours import ColourScale
from layerloom.widgets.views.pictures.kinds import Bars, Histogram, Lines
from layerloom.widgets.views.pictures.numbers import rows_of
from layerloom.widgets.views.pictures.outputs import image_row, output_picture, thumbnail
from layerloom.widgets.views.pictures.paper import Viewport
from layerloom.widgets.views.pictures.weights import weight_picture
from layerloom.widgets.views.scene import SampleCard, Sheet, Wish
from layerloom.widgets.views.title_button import TitleButton
from layerloom.widgets.views.training_views import TrainingViews
from support.pictures import assert_colours_show, place_of, point_at, screen_pixels, turn_wheel

RANDOM = np.random.default_rng(0)
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def views(qtbot):
    views = TrainingViews()
    views.resize(900, 250)
    with qtbot.waitExposed(views):
        views.show()
    yield views
    views.close()
    views.deleteLater()


def painted(widget, colour):
    return (screen_pixels(widget) == QColor(colour).getRgb()[:3]).all(-1)


def read_out(text):
    """The value and its indices."""
    value, where = text.replace("−", "-").split(" at ")
    return float(value), tuple(map(int, re.findall(r"\d+", where)))


def test_the_screen_shows_a_mosaic_pixel_for_pixel_beside_its_colour_bar(views):
    view = views.weights.view
    picture = weight_picture(RANDOM.normal(size=(6, 1, 5, 5)), view.paper)
    views.weights.show_sheet(Sheet(picture))
    screen, (height, width, _) = screen_pixels(view), picture.pixels.shape
    top, left = (view.paper.height - height) // 2, (view.paper.width - width) // 2
    opaque = picture.pixels[..., 3] > 0
    assert np.array_equal(screen[top : top + height, left : left + width][opaque], picture.pixels[opaque][:, :3])
    line, scale = view.easel.line, picture.scale
    bar = screen[line:-line, (view.paper.width + view.width()) // 2].astype(int)
    assert np.abs(bar - scale.paint(np.linspace(scale.high, scale.low, len(bar)))).max() <= 6
    assert views.weights.caption.text() == picture.caption


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((6, 1, 5, 4), {}),
        ((40, 30, 3, 3), {}),
        ((4, 3, 3, 3), {"transposed_groups": 2}),
        ((30, 2000), {}),
        ((5, 36), {"sample": (1, 6, 6)}),
    ],
)
def test_the_value_and_index_under_the_pointer_are_those_of_its_pixel_at_any_zoom(views, shape, options):
    weight, panel = RANDOM.normal(size=shape), views.weights
    panel.show_sheet(Sheet(weight_picture(weight, panel.view.paper, **options)))
    for notches in (0, 4, -9):
        point_at(panel.view, QPointF(-1, -1))
        turn_wheel(panel.view, QPointF(210, 120), notches)
        screen, found = screen_pixels(panel.view), 0
        for x, y in RANDOM.integers(8, (panel.view.paper.width - 8, panel.view.height() - 8), (60, 2)):
            if point_at(panel.view, QPointF(x, y)):
                value, index = read_out(panel.caption.text())
                assert value == pytest.approx(weight[index], rel=1e-4)
                assert_colours_show(screen[y, x], panel.picture.scale, weight[index])
                found += 1
        assert found > 3 or notches < 0


def test_zooming_keeps_the_value_under_the_pointer_and_dragging_takes_it_along(views):
    view = views.outputs.view
    views.outputs.show_sheet(Sheet(output_picture(RANDOM.normal(size=(8, 6, 6)), view.paper)))
    spot = place_of(view, 5, 2, 3)
    assert read_out(point_at(view, spot).text)[1] == (5, 2, 3)
    turn_wheel(view, spot, 6)
    assert view.viewport.zoom > 3 and read_out(view.pointed.text)[1] == (5, 2, 3)
    QTest.mousePress(view, LEFT, pos=spot.toPoint())
    point_at(view, spot + QPointF(40, -30), LEFT)
    QTest.mouseRelease(view, LEFT, pos=spot.toPoint())
    assert read_out(point_at(view, spot + QPointF(40, -30)).text)[1] == (5, 2, 3)
    QTest.keyClick(view, Qt.Key.Key_0)
    assert view.viewport == Viewport()


def test_a_colour_reads_as_three_numbers(views):
    image, view = np.arange(48.0).reshape(3, 4, 4), views.outputs.view
    views.outputs.show_sheet(Sheet(image_row(None, image, image + 1, view.paper)))
    middle = view.painter._parts["Target"].target.center() + QPointF(2, 2)
    assert point_at(view, middle).text == "Target: 11, 27, 43 at row 2, column 2"


def test_bars_are_as_long_as_their_values_and_can_be_read(views):
    views.weights.show_sheet(Sheet(Bars(np.array([2.0, -1.0, np.nan]))))
    theme, view = current_theme(), views.weights.view
    up, down, bad = (painted(view, colour).sum(0).max() for colour in (theme.positive, theme.negative, "#ff00ff"))
    assert up > 50 and abs(up - 2 * down) <= 2 and abs(bad - up - down) <= 2
    y, x = np.argwhere(painted(view, theme.negative))[0]
    assert point_at(view, QPointF(x, y)).text == "−1 at unit 1"


def test_the_right_answer_has_its_own_colour_and_its_share_of_the_track(views):
    views.outputs.show_sheet(Sheet(Bars(np.array([0.75, 0.25]), names=("<b>cat</b>", "dog"), marked=0)))
    theme, view = current_theme(), views.outputs.view
    right, wrong = (painted(view, colour)[:, 120:].any(0).nonzero()[0].max() for colour in (theme.success, theme.wire))
    assert right > wrong


def test_traces_and_histograms_can_be_read_and_tabled(views):
    view = views.outputs.view
    lines = Lines(np.array([0, 10, 40]), np.array([[1, 2, 3], [4, 5, 6.0]]), ("a", "b"))
    views.outputs.show_sheet(Sheet(lines))
    assert point_at(view, view.painter.room.bottomRight() - QPointF(3, 9)).text == "6 at b, step 40"
    assert list(map(list, rows_of(lines)))[::2] == [["step", "a", "b"], [10, 2, 5]]
    histogram = Histogram((0, 7), np.array([-1, 0, 1.0]), np.array([[1, 2], [4, 3]]), 1)
    views.outputs.show_sheet(Sheet(histogram))
    corner = view.painter.room.topRight() + QPointF(-9, 9)
    assert_colours_show(screen_pixels(view)[int(corner.y()), int(corner.x())], ColourScale("sequential", 0, 1), 3 / 4)
    assert point_at(view, corner).text == "3 from 0 to 1, at step 7"
    assert list(rows_of(histogram))[-1] == [7, 0, 1, 3]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("fill", [0, np.nan, np.inf, -3e38, 1e-45])
def test_any_numbers_paint_and_read_in_any_room(views, fill):
    view = views.outputs.view
    for size in ((900, 250), (1, 1)):
        views.resize(*size)
        for shape, axes in (((1,), None), ((5000,), None), ((2, 900), ("channel", "step")), ((3, 4, 4), None)):
            views.outputs.show_sheet(Sheet(output_picture(np.full(shape, fill, np.float32), view.paper, axes)))
            turn_wheel(view, view.painter.room.center(), 30)
            point_at(view, view.painter.room.center())
            assert not view.grab().isNull()


def test_the_views_follow_the_theme(views, qtbot):
    before = themes().choice
    try:
        with qtbot.waitSignal(views.changed):
            themes().choose("dark")
        assert views.weights.view.paper.dark
        assert painted(views, DARK.panel).mean() > 0.8
    finally:
        themes().choose(before)


def test_a_long_class_name_goes_on_to_a_second_line(views, qtbot):
    views.card.show_card(SampleCard(thumbnail(np.eye(2), views.card.thumbnail.paper), "sound", "bearing fault at hub"))
    qtbot.wait(1)
    pixels = screen_pixels(views.card.answer)
    inked = (pixels != pixels[-1, -1]).any(axis=(1, 2)).nonzero()[0]
    assert inked.max() - inked.min() > views.fontMetrics().height()


def test_a_titles_arrow_stays_beside_its_short_form(qtbot):
    title = TitleButton()
    qtbot.addWidget(title)
    title.set_text("A title that is far too long for the room that it has", "Hi")
    title.resize(200, 24)
    pixels = screen_pixels(title)
    assert 20 < (pixels != pixels[-1, -1]).any(axis=(0, 2)).nonzero()[0].max() < 60


def test_the_dock_can_be_small_however_many_views_are_pinned(views):
    views.outputs.show_sheet(Sheet(Bars(np.ones(2)), shown=Wish(aspect="outputs", layer="any")))
    for _ in range(5):
        views.outputs.pin.click()
    assert len(views.pinned) == 5
    assert views.minimumSizeHint().width() < 300 and views.minimumSizeHint().height() < 180
