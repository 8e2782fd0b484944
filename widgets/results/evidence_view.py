"""Painting a sample with the evidence for its answer laid over it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from layerloom.core.arrays import Array
from layerloom.core.results.columns import column_effects, is_row, slot_names
from layerloom.core.results.evidence import Evidence, is_picture
from layerloom.widgets.data.looks import thinned
from layerloom.widgets.results.bars import Bar, bars_that_fit, paint_named_bars
from layerloom.widgets.results.marks import LEFT, RIGHT
from layerloom.widgets.results.sample_pictures import (
    MOST_LANES,
    as_lanes,
    paint_line,
    picture_pixels,
    upright,
)
from layerloom.widgets.results.wording import amount
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import small_font
from layerloom.widgets.views.painting.easel import as_image
from layerloom.widgets.views.pictures.captions import format_number
from layerloom.widgets.views.pictures.colours import ColourScale, finite_range, ramp_colours, signed_scale

OPACITY = 0.65
_HEAT = ColourScale("sequential", 0, 1)


def strength(evidence: Evidence) -> Array:
    """From 0 to 1, over a picture's pixels or a signal's channels × time. A pixel's strongest channel counts."""
    assert evidence.heat is not None
    heat = np.abs(np.nan_to_num(evidence.heat))
    if not is_picture(evidence.sample.shape):
        heat = as_lanes(heat)
    elif evidence.method.kind == "saliency":
        heat = heat.max(0)
    return np.asarray(heat / (heat.max() or 1))


def overlaid(evidence: Evidence) -> Array:
    """The picture in grey, under the heat's colours."""
    sample, heat = (thinned(upright(evidence.source, each)) for each in (evidence.sample, strength(evidence)))
    grey = picture_pixels(sample).mean(-1, keepdims=True)
    return np.asarray(np.rint(grey * (1 - OPACITY) + _HEAT.paint(heat) * OPACITY), np.uint8)


class EvidenceView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.evidence: Evidence | None = None
        self.setAccessibleName("The sample, and the evidence for its answer")

    def show_evidence(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (evidence := self.evidence):
            return
        with QPainter(self) as painter:
            painter.setFont(small_font(self.font()))
            area = QRectF(self.rect())
            if evidence.method.kind == "comparison":
                paint_comparison(painter, area, evidence)
            elif is_row(evidence.source):
                _paint_columns(painter, area, evidence)
            elif is_picture(evidence.sample.shape):
                _paint_picture(painter, area, evidence)
            else:
                _paint_signal(painter, area, evidence)


def paint_comparison(painter: QPainter, area: QRectF, evidence: Evidence) -> None:
    """A large output beside its target, on one scale."""
    answer, truth, theme = evidence.prediction, evidence.truth, current_theme()
    if not is_picture(answer.shape):
        area, key = _with_key(painter, area)
        pens = [QPen(QColor(theme.muted), 1, Qt.PenStyle.DashLine), QPen(QColor(theme.accent), 1.2)]
        signals = [as_lanes(each) for each in (truth, answer) if each is not None]
        _paint_lanes(painter, area, signals, pens[-len(signals) :], ())
        painter.setPen(QColor(theme.muted))
        painter.drawText(key, LEFT, "The answer" if truth is None else "Solid: the answer. Dashed: the truth.")
        return
    ends = finite_range(answer if truth is None else truth)
    pictures = [("Answer", picture_pixels(thinned(answer), ends))]
    if is_picture(evidence.sample.shape) and not (evidence.question.rebuilds and truth is not None):
        pictures.insert(0, ("Input", picture_pixels(thinned(upright(evidence.source, evidence.sample)))))
    if truth is not None:
        error = thinned(answer - truth).mean(0)
        scale = signed_scale(error, "diverging-dark" if theme.is_dark else "diverging")
        pictures += [("Truth", picture_pixels(thinned(truth), ends)), ("Answer − truth", scale.paint(error))]
        area, key = _with_key(painter, area)
        _paint_key(painter, key, ramp_colours(scale.ramp), amount(scale.low), amount(scale.high))
    _paint_side_by_side(painter, area, [(title, as_image(pixels)) for title, pixels in pictures])


def _paint_picture(painter: QPainter, area: QRectF, evidence: Evidence) -> None:
    pictures = [("Sample", as_image(picture_pixels(thinned(upright(evidence.source, evidence.sample)))))]
    if evidence.heat is not None:
        pictures.append(
            ("Grad-CAM" if evidence.method.kind == "grad-cam" else "Saliency", as_image(overlaid(evidence)))
        )
        area, key = _with_key(painter, area)
        _paint_key(painter, key, ramp_colours(_HEAT.ramp), "nothing", "most")
    _paint_side_by_side(painter, area, pictures)


def _paint_signal(painter: QPainter, area: QRectF, evidence: Evidence) -> None:
    theme, lanes = current_theme(), as_lanes(evidence.sample)
    if evidence.heat is not None:
        area, key = _with_key(painter, area)
        _paint_key(painter, key, _tinted(np.linspace(0, 1, 64)), "nothing", "most")
        painter.drawImage(area, as_image(_tinted(strength(evidence)[:MOST_LANES])))
    _paint_lanes(painter, area, [lanes], [QPen(QColor(theme.text), 1)], slot_names(evidence.source))


def _paint_columns(painter: QPainter, area: QRectF, evidence: Evidence) -> None:
    gradient = np.zeros(evidence.sample.shape) if evidence.heat is None else np.nan_to_num(evidence.heat)
    effects = column_effects(evidence.source, evidence.sample, gradient)
    area, key = _with_key(painter, area)
    shown = effects[: bars_that_fit(painter, area)]
    bars = [
        Bar(
            f"{each.column} {'=' if each.is_category else '>'} {each.cell or '(missing)'}",
            each.effect,
            format_number(each.effect),
            "positive" if each.effect > 0 else "negative",
        )
        for each in shown
    ]
    paint_named_bars(painter, area, bars, -abs(shown[0].effect) or -1, abs(shown[0].effect) or 1)
    painter.setPen(QColor(current_theme().muted))
    painter.drawText(key, RIGHT, "← lowers it    raises it →")
    if len(shown) < len(effects):
        painter.drawText(key, LEFT, f"{len(shown)} strongest of {len(effects):,}")


def _paint_lanes(
    painter: QPainter, area: QRectF, signals: Sequence[Array], pens: Sequence[QPen], names: Sequence[str]
) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    channels, theme = len(signals[0]), current_theme()
    shown = min(channels, MOST_LANES)
    for number in range(shown):
        lane = QRectF(area.left(), area.top() + number * area.height() / shown, area.width(), area.height() / shown)
        ends = finite_range(np.stack([signal[number] for signal in signals]))
        for signal, pen in zip(signals, pens, strict=True):
            paint_line(painter, lane.adjusted(0, 3, 0, -3), signal[number], ends, pen)
        painter.setPen(QColor(theme.border))
        painter.drawRect(lane)
        painter.setPen(QColor(theme.text))
        name = names[number] if len(names) == channels else f"{number + 1} of {channels}" if channels > 1 else ""
        label = painter.boundingRect(lane.adjusted(3, 1, 0, 0), Qt.AlignmentFlag.AlignLeft, name)
        painter.fillRect(label, QColor(theme.panel))
        painter.drawText(label, name)


def _paint_side_by_side(painter: QPainter, area: QRectF, pictures: Sequence[tuple[str, QImage]]) -> None:
    """In as many rows as make them largest."""
    line, keep = painter.fontMetrics().height(), Qt.AspectRatioMode.KeepAspectRatio

    def cell(columns: int) -> QSizeF:
        return QSizeF(area.width() / columns, area.height() / -(-len(pictures) // columns))

    def fitted(image: QImage, columns: int) -> QSizeF:
        return QSizeF(image.size()).scaled((cell(columns) - QSizeF(6, line + 2)).expandedTo(QSizeF(1, 1)), keep)

    columns = max(range(len(pictures), 0, -1), key=lambda each: fitted(pictures[-1][1], each).width())
    painter.setPen(QColor(current_theme().muted))
    for number, (title, image) in enumerate(pictures):
        room, size = cell(columns), fitted(image, columns)
        left = area.left() + number % columns * room.width()
        top = area.top() + number // columns * room.height() + (room.height() - size.height() - line) / 2
        painter.drawText(QRectF(left, top, room.width(), line), Qt.AlignmentFlag.AlignCenter, title)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, size.width() < 2 * image.width())
        painter.drawImage(
            QRectF(left + (room.width() - size.width()) / 2, top + line, size.width(), size.height()), image
        )


def _with_key(painter: QPainter, area: QRectF) -> tuple[QRectF, QRectF]:
    line = painter.fontMetrics().height()
    return area.adjusted(0, 0, -1, -line - 3), QRectF(area.left(), area.bottom() - line, area.width(), line)


def _paint_key(painter: QPainter, area: QRectF, colours: Array, low: str, high: str) -> None:
    bar = QRectF(area.center().x() - area.width() / 6, area.top() + 3, area.width() / 3, area.height() - 6)
    painter.drawImage(bar, as_image(colours[None]))
    painter.setPen(QColor(current_theme().muted))
    painter.drawText(QRectF(area.left(), area.top(), bar.left() - area.left() - 6, area.height()), RIGHT, low)
    painter.drawText(QRectF(bar.right() + 6, area.top(), area.width() / 3, area.height()), LEFT, high)


def _tinted(heat: Array) -> Array:
    """One hue, as see-through as the heat is low, so that a line stays legible over it. It is premultiplied."""
    colour = QColor(current_theme().positive)
    return np.asarray(heat[..., None] * OPACITY * (colour.red(), colour.green(), colour.blue(), 255), np.uint8)
