"""Messages on the canvas: a layer's problems, with buttons that mend them, or why a wire is refused."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPen

from layerloom.core.drawing.sizes import COLUMN_PITCH, Point, Rect
from layerloom.widgets.canvas.geometry import breakable, canvas_font, colour, qrect, text_height
from layerloom.widgets.theme import Theme

_BRIEF_WIDTH = COLUMN_PITCH - 24
_FULL_WIDTH = 290.0
_PADDING = 5.0
_BRIEF_LINES = 2  # what fits between two rows of layers, with a wire
_CLEARANCE = 30.0


@dataclass(frozen=True)
class Remark:
    text: str
    is_error: bool
    rect: Rect
    buttons: tuple[tuple[str, Rect], ...] = ()

    def moved(self, across: float, down: float) -> "Remark":
        buttons = tuple((title, rect.moved(across, down)) for title, rect in self.buttons)
        return replace(self, rect=self.rect.moved(across, down), buttons=buttons)

    def paint(self, painter: QPainter, theme: Theme) -> None:
        painter.setPen(QPen(colour(theme.error if self.is_error else theme.advice), 0.6))
        painter.setBrush(colour(theme.error_fill if self.is_error else theme.advice_fill))
        painter.drawRoundedRect(qrect(self.rect), 4, 4)
        painter.setFont(canvas_font(11))
        painter.setPen(colour(theme.text))
        painter.drawText(
            qrect(self.rect).adjusted(_PADDING, _PADDING - 2, -_PADDING, 0), Qt.TextFlag.TextWordWrap, self.text
        )
        for number, (title, rect) in enumerate(self.buttons):
            painter.setPen(QPen(colour(theme.border if number else theme.accent), 1))
            painter.setBrush(colour(theme.panel if number else theme.accent))
            painter.drawRoundedRect(qrect(rect), 4, 4)
            painter.setPen(colour(theme.text if number else theme.on_accent))
            painter.drawText(
                qrect(rect.grown(-_PADDING, 0)), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, title
            )


def brief_remark(text: str, is_error: bool, box: Rect) -> Remark:
    shown = _shortened(text)
    return _laid_out(shown, is_error, _BRIEF_WIDTH, ()).moved(box.centre[0], box.bottom + 7)


def full_remark(text: str, is_error: bool, box: Rect, buttons: Sequence[str], room: Rect) -> Remark:
    """Under the box, or else over or beside it, if only there would it be in view."""
    remark = _laid_out(text, is_error, _FULL_WIDTH, tuple(buttons))
    below, above = box.bottom + 8, box.top - 8 - remark.rect.height
    fits_below = below + remark.rect.height <= room.bottom or above < room.top or box.top > room.bottom
    if fits_below and below + remark.rect.height > room.bottom and box.meets(room):
        reach = _FULL_WIDTH / 2 + 14
        for x in (box.right + reach, box.left - reach):
            if _within(x, room) == x:
                return remark.moved(x, max(room.bottom - 4 - remark.rect.height, room.top + 4))
    x = _within(box.centre[0], room) if box.meets(room) else box.centre[0]
    return remark.moved(x, below if fits_below else above)


def refusal_near(text: str, point: Point, room: Rect) -> Remark:
    """Above the point, clear of any layer's own remark, unless the view has no room there."""
    remark = _laid_out(text, True, _FULL_WIDTH, ())
    above = point[1] - _CLEARANCE - remark.rect.height
    return remark.moved(_within(point[0], room), above if above > room.top else point[1] + _CLEARANCE)


def _within(x: float, room: Rect) -> float:
    half = _FULL_WIDTH / 2 + 4
    return max(min(x, room.right - half), room.left + half)


@lru_cache(1024)
def _shortened(text: str) -> str:
    width = _BRIEF_WIDTH - 2 * _PADDING
    most, shown = text_height("\n".join("x" * _BRIEF_LINES), 11, width), text if len(text) < 90 else f"{text[:89]}…"
    while len(shown) > 2 and text_height(breakable(shown, 11, width), 11, width) > most:
        shown = (shown.rsplit(" ", 1)[0] if " " in shown else shown[:-2]) + "…"
    return shown


@lru_cache(1024)
def _laid_out(text: str, is_error: bool, width: float, titles: tuple[str, ...]) -> Remark:
    """With the middle of its top edge at (0, 0)."""
    inner = width - 2 * _PADDING
    text = breakable(text, 11, inner)
    y, buttons = text_height(text, 11, inner) + 2 * _PADDING - 3, []
    for title in titles:
        height = text_height(title, 11, inner - 2 * _PADDING) + 7
        buttons.append((title, Rect(-inner / 2, y, inner / 2, y + height)))
        y += height + 4
    return Remark(text, is_error, Rect(-width / 2, 0, width / 2, y), tuple(buttons))
