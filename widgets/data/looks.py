"""How a sample's numbers become a thumbnail."""

import colorsys
import math
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from layerloom.core.arrays import Array
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.schema import InputSchema
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.painting.easel import as_image
from layerloom.widgets.views.pictures.colours import ColourScale

_SAMPLES_MEASURED = 24
_SIDE_MEASURED = 96
_MOST_SIGNALS = 8
_MOST_PIXELS = 1024


@dataclass(frozen=True, eq=False)
class Look:
    """`low` and `high` hold each channel's black and white. All samples share them, so that they can be compared."""

    part: InputSchema
    low: Array
    high: Array

    @classmethod
    def of(cls, part: InputSchema, array: Array, rows: Array) -> "Look":
        """A 16-bit camera rarely fills its range, so anything but 8 bits is stretched over the values that occur."""
        chosen = rows[:: math.ceil(len(rows) / _SAMPLES_MEASURED)]
        some = np.stack([_reduced(part, array[row], _SIDE_MEASURED) for row in chosen])
        values = some.swapaxes(0, 1).reshape(some.shape[1], -1).astype(np.float64)
        low, high = (0, 255) if array.dtype == np.uint8 else (values.min(1), values.max(1))
        if _is_colour(part):
            low, high = np.min(low), np.max(high)
        return cls(part, np.broadcast_to(low, len(values)), np.broadcast_to(high, len(values)))

    def scaled(self) -> "Look":
        """The same look for the values that the network is fed."""
        scale, offset = (
            _by_channel(self.part, each).reshape(len(self.low), -1)[:, 0]
            for each in self.part.scaling.spread(self.part.shape)
        )
        return replace(self, low=self.low * scale + offset, high=self.high * scale + offset)

    def image(self, sample: Array, side: int, channel: int | None = None) -> QImage:
        """At most `side` pixels each way. `channel` picks one of a picture's."""
        values = _reduced(self.part, sample, 4 * side)
        along = (-1,) + (1,) * (values.ndim - 1)
        spans = np.where(self.high > self.low, self.high - self.low, 1)
        shares = np.clip((values - self.low.reshape(along)) / spans.reshape(along), 0, 1)
        if shares.ndim == 2:
            return _signals(shares[:_MOST_SIGNALS], side)
        image = as_image(self._colours(shares if channel is None else shares[channel : channel + 1]))
        shape, modes = Qt.AspectRatioMode, Qt.TransformationMode
        return image.scaled(
            side,
            side,
            shape.IgnoreAspectRatio if isinstance(self.part.media, SoundFormat) else shape.KeepAspectRatio,
            modes.SmoothTransformation if max(shares.shape[1:]) > side else modes.FastTransformation,
        )

    def _colours(self, shares: Array) -> Array:
        if isinstance(self.part.media, SoundFormat):
            return ColourScale("sequential", 0, 1).paint(shares[0, ::-1])
        if len(shares) == 1:
            tints = np.ones((1, 3))
        elif len(shares) == 2:
            tints = np.array([[0, 1, 0], [1, 0, 1]])  # green and magenta, as microscopists merge two stains
        else:
            tints = np.array([colorsys.hsv_to_rgb(place / len(shares), 1, 1) for place in range(len(shares))])
        return np.asarray(np.rint(255 * np.tensordot(shares, tints / tints.sum(0), (0, 0))), np.uint8)


def _is_colour(part: InputSchema) -> bool:
    planes = isinstance(part.media, PictureFormat) and part.media.planes
    return len(part.shape) == 3 and part.shape[0] == 3 and not planes


def _by_channel(part: InputSchema, sample: Array) -> Array:
    """Channels × length for a window, whose longer axis is time, and else channels × height × width."""
    sample = sample.reshape(part.shape)
    if sample.ndim == 2:
        return sample.T if len(sample) > sample.shape[1] and not part.features else sample
    return sample.reshape(-1, *sample.shape[-2:])


def thinned(picture: Array, longest: int = _MOST_PIXELS) -> Array:
    """Every so many pixels, so that neither of its last two axes is longer."""
    step = math.ceil(max(picture.shape[-2:]) / longest)
    return picture[..., ::step, ::step]


def _reduced(part: InputSchema, sample: Array, longest: int) -> Array:
    values = _by_channel(part, sample)
    return thinned(values, longest) if values.ndim == 3 else thinned(values[:, None], longest)[:, 0]


def _signals(shares: Array, side: int) -> QImage:
    theme = current_theme()
    image = QImage(side, side, QImage.Format.Format_RGB32)
    image.fill(QColor(theme.canvas))
    across = np.linspace(2, side - 2, shares.shape[1])
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for place, signal in enumerate(shares):
            down = (place + 0.95 - 0.9 * signal) * side / len(shares)
            painter.setPen(QPen(QColor(theme.series[1 + place]), 1))
            painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y in zip(across, down, strict=True)]))
    return image
