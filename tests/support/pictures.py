"""Reading pictures back, to hold them to the arrays that they show."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from layerloom.widgets.views.pictures.colours import ramp_colours

NO_BUTTON, NO_KEY = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


def tile_colours(picture, number, shape):
    """The colour at the middle of each value's patch in one tile."""
    tile = picture.pixels[picture.grid.box(number)]
    rows, columns = (((np.arange(n) + 0.5) * size / n).astype(int) for n, size in zip(shape, tile.shape, strict=False))
    assert (tile[..., 3] == 255).all()
    return tile[rows][:, columns, :3]


def assert_colours_show(colours, scale, values):
    """Looks each colour up on the colour bar, as a reader would, and compares the number found with the array's."""
    distances = np.abs(colours.astype(np.int16)[..., None, :] - ramp_colours(scale.ramp)).sum(-1)
    assert distances.min(-1).max() == 0
    read = np.linspace(scale.low, scale.high, distances.shape[-1])[distances.argmin(-1)]
    np.testing.assert_allclose(read, values, atol=(scale.high - scale.low) / 250, rtol=0)


def assert_tile_shows(picture, number, values):
    assert_colours_show(tile_colours(picture, number, values.shape), picture.scale, values)


def image_pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def screen_pixels(widget):
    return image_pixels(widget.grab().toImage())


def place_of(view, tile, row, column):
    """Where a value of an unzoomed mosaic is in its view."""
    grid, (height, width) = view.picture.grid, view.picture.tiles.shape[1:3]
    rows, columns = grid.box(tile)
    within = QPointF(
        columns.start + (column + 0.5) * grid.width / width, rows.start + (row + 0.5) * grid.height / height
    )
    return view.painter.target.topLeft() + within


def point_at(view, position, buttons=NO_BUTTON):
    event = QMouseEvent(QEvent.Type.MouseMove, position, view.mapToGlobal(position), NO_BUTTON, buttons, NO_KEY)
    QApplication.sendEvent(view, event)
    return view.pointed


def turn_wheel(view, position, notches):
    turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(view, QWheelEvent(position, position, QPoint(), turn, NO_BUTTON, NO_KEY, phase, False))
