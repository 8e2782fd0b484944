"""Reading pictures back, to hold them to the arrays that they show."""

import numpy as np
from PySide6.QtGui import QImage

from layerloom.widgets.views.pictures.colours import ramp_colours


def tile_colours(picture, number, shape):
    """The colour at the middle of each value's patch in one tile."""
    tile = picture.pixels[picture.grid.box(number)]
    rows, columns = (((np.arange(n) + 0.5) * size / n).astype(int) for n, size in zip(shape, tile.shape, strict=False))
    assert (tile[..., 3] == 255).all()
    return tile[rows][:, columns, :3]


def assert_tile_shows(picture, number, values):
    """Looks each colour up on the colour bar, as a reader would, and compares the number found with the array's."""
    scale = picture.scale
    colours = tile_colours(picture, number, values.shape).astype(np.int16)
    distances = np.abs(colours[..., None, :] - ramp_colours(scale.ramp)).sum(-1)
    assert distances.min(-1).max() == 0
    read = np.linspace(scale.low, scale.high, distances.shape[-1])[distances.argmin(-1)]
    np.testing.assert_allclose(read, values, atol=(scale.high - scale.low) / 250, rtol=0)


def screen_pixels(widget):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
