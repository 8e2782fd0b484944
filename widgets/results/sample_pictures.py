"""Drawing raw samples: pictures as they look, and signals as lines."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from layerloom.core.arrays import Array
from layerloom.core.data.media.formats import SoundFormat
from layerloom.core.data.schema import InputSchema
from layerloom.core.results.evidence import is_picture
from layerloom.widgets.data.looks import thinned
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.painting.easel import as_image
from layerloom.widgets.views.pictures.colours import ColourScale, finite_range

MOST_LANES = 8


def upright(part: InputSchema, array: Array) -> Array:
    """A spectrogram has its low notes at the bottom."""
    return array[..., ::-1, :] if isinstance(part.media, SoundFormat) else array


def picture_pixels(picture: Array, ends: tuple[float, float] | None = None) -> Array:
    """In colour if it has three channels, and else their mean in grey. 8-bit pictures keep their brightness."""
    scale = ColourScale("grey", *(ends or ((0, 255) if picture.dtype == np.uint8 else finite_range(picture))))
    return scale.paint_rgb(np.moveaxis(picture, 0, -1)) if len(picture) == 3 else scale.paint(picture.mean(0))


def as_lanes(signal: Array) -> Array:
    """Channels × time."""
    return np.moveaxis(signal, int(np.argmax(signal.shape)), -1).reshape(-1, max(signal.shape))


def paint_line(painter: QPainter, area: QRectF, values: Array, ends: tuple[float, float], pen: QPen) -> None:
    low, high = ends
    heights = (
        np.nan_to_num((values.astype(np.float64) - low) / (high - low)) if high > low else np.full(len(values), 0.5)
    )
    places = (np.arange(len(values)) + 0.5) / len(values)
    if len(values) > 2 * (columns := max(1, int(area.width()))):
        # Each column of pixels keeps its extremes, so that no spike is lost.
        starts = np.arange(columns) * len(values) // columns
        heights = np.stack([np.minimum.reduceat(heights, starts), np.maximum.reduceat(heights, starts)], 1).ravel()
        places = places[starts].repeat(2)
    xs, ys = area.left() + places * area.width(), area.bottom() - np.clip(heights, 0, 1) * area.height()
    painter.setPen(pen)
    painter.drawPolyline([QPointF(x, y) for x, y in zip(xs.tolist(), ys.tolist(), strict=True)])


def small_picture(part: InputSchema, sample: Array, side: int) -> QImage:
    if is_picture(sample.shape):
        image = as_image(picture_pixels(thinned(upright(part, sample), 4 * side)))
        smooth = max(image.width(), image.height()) * 2 > side
        mode = Qt.TransformationMode.SmoothTransformation if smooth else Qt.TransformationMode.FastTransformation
        return image.scaled(QSize(side, side), Qt.AspectRatioMode.KeepAspectRatio, mode)
    theme, lanes = current_theme(), as_lanes(sample)[:3]
    image = QImage(side * 4 // 3, side, QImage.Format.Format_RGB32)
    image.fill(QColor(theme.canvas))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for number, lane in enumerate(lanes):
            area = QRectF(0, number * side / len(lanes) + 1, image.width(), side / len(lanes) - 2)
            paint_line(painter, area, lane, finite_range(lane), QPen(QColor(theme.text), 0.7))
    return image
