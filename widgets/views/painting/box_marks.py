"""How each kind of box is drawn. The kinds differ in line and mark, so that colour is left to name the class."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from layerloom.core.program.boxes.found import Found
from layerloom.widgets.data.box_painter import box_colours
from layerloom.widgets.theme import DARK
from layerloom.widgets.views.pictures.boxed import Boxed

Kind: TypeAlias = Literal[
    "found", "false alarm", "true", "missed", "unsure", "ignored", "proposal", "kept", "suppressed"
]

MOST_SUPPRESSED = 600  # more would only hide the picture
_FAINT = 0.2
_SAME_PLACE = 0.002  # pixels
_SOLID, _DASHED, _DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
# A line's style, width and opacity.
_LINES: dict[Kind, tuple[Qt.PenStyle, float, float]] = {
    "found": (_SOLID, 1.8, 1),
    "kept": (_SOLID, 1.8, 1),
    "false alarm": (_SOLID, 1.8, 1),
    "true": (_DASHED, 1, 0.9),
    "missed": (_DASHED, 1.8, 1),
    "unsure": (_SOLID, 1, 0.9),
    "ignored": (_DOTTED, 1, 0.8),
    "proposal": (_SOLID, 1, 0.7),
    "suppressed": (_SOLID, 1, 0.6),
}


@dataclass(frozen=True)
class Mark:
    """One box, in the picture's own units. A true one has no `confidence`."""

    kind: Kind
    box: QRectF
    colour: str
    name: str
    confidence: float | None = None
    strength: float = 1.0

    @property
    def label(self) -> str:
        return self.name if self.confidence is None else f"{self.name} {self.confidence:.0%}"


def marks_of(picture: Boxed, most_suppressed: int | None = MOST_SUPPRESSED) -> list[Mark]:
    """The last lies on top."""
    seen, colours = picture.review, box_colours(max(len(picture.names), len(picture.true_names)))

    def mark(kind: Kind, corners: list[float], place: int, confidence: float | None = None) -> Mark:
        box, is_true = QRectF(QPointF(*corners[:2]), QPointF(*corners[2:4])), confidence is None
        colour = own_colour(kind, picture.proposes) or colours[place]
        is_other = picture.only not in (None, place) and (is_true or not picture.proposes)
        strength = _FAINT if is_other else 1.0
        if picture.proposes and confidence is not None and kind != "found":
            least = _FAINT * (2 if kind == "kept" else 1)
            strength = least + (1 - least) * confidence  # hundreds of equal lines would hide the few that matter
        return Mark(kind, box, colour, (picture.true_names if is_true else picture.names)[place], confidence, strength)

    def predicted(kinds: Kind | list[Kind], found: Found) -> list[Mark]:
        columns = (each.tolist() for each in (found.boxes, found.classes, found.confidence))
        each_kind = kinds if isinstance(kinds, list) else [kinds] * len(found)
        return [mark(*each) for each in zip(each_kind, *columns, strict=True)][::-1]

    if picture.candidates is not None:
        some = picture.candidates.first(most_suppressed or len(picture.candidates))
        # The engine's proposals and these candidates are decoded apart, and may differ by rounding.
        is_kept = (np.abs(some.boxes[:, None] - seen.answer.boxes).max(2, initial=0) < _SAME_PLACE).any(1)
        gone = Found(some.boxes[~is_kept], some.confidence[~is_kept], some.classes[~is_kept])
        return [*predicted("suppressed", gone), *predicted("kept", seen.answer)]
    truths = list(_true_kinds(picture))
    under = [mark(kind, row[1:], int(row[0])) for kind, row in truths if kind != "missed"]
    if picture.heat:
        return under
    spare: Kind = "proposal" if picture.proposes else "found" if seen.truth is None else "ignored"
    pairs = zip(seen.right.tolist(), seen.false.tolist(), strict=True)
    kinds: list[Kind] = ["found" if right else "false alarm" if false else spare for right, false in pairs]
    over = sorted(predicted(kinds, seen.answer), key=lambda each: each.kind != "proposal")
    misses = [mark(kind, row[1:], int(row[0])) for kind, row in truths if kind == "missed"]
    if picture.only_mistakes:
        return [*(each for each in over if each.kind == "false alarm"), *misses]
    return [*under, *misses, *(predicted("unsure", picture.unsure) if picture.unsure else ()), *over]


def own_colour(kind: Kind, proposes: bool) -> str | None:
    """None for the kinds that take their class's."""
    if kind in ("true", "unsure", "ignored", "suppressed"):
        return DARK.text
    return (DARK.advice if kind in ("missed", "kept") else DARK.accent) if proposes else None


def paint_mark(
    painter: QPainter, kind: Kind, box: QRectF, colour: str, strength: float = 1.0, weight: float = 1.0
) -> None:
    """A dark edge keeps it in sight on any picture. A false alarm is crossed out, and a miss is hatched."""
    style, width, opacity = _LINES[kind]
    edge, width = QColor(DARK.canvas), max(1.0, width * weight)
    edge.setAlpha(130)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if kind == "missed":
        painter.setOpacity(0.55 * strength)
        for shade, shift in ((edge, 1), (QColor(colour), 0)):
            painter.setBrushOrigin(shift, 0)
            painter.fillRect(box, QBrush(shade, Qt.BrushStyle.BDiagPattern))
    painter.setOpacity(opacity * strength)
    has_edge = kind not in ("proposal", "suppressed")
    for pen in (QPen(edge, width + 1), QPen(QColor(colour), width, style))[not has_edge :]:
        painter.setPen(pen)
        painter.drawRect(box)
        if kind == "false alarm":
            pen.setWidthF(pen.widthF() - width + 1)
            painter.setPen(pen)
            painter.drawLines([QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())])
    painter.setOpacity(1)


def _true_kinds(picture: Boxed) -> Iterator[tuple[Kind, list[float]]]:
    if truth := picture.review.truth:
        yield from (("ignored", row) for row in truth.ignored.tolist())
        for row, missed in zip(truth.boxes.tolist(), picture.review.missed.tolist(), strict=True):
            yield "missed" if missed and not picture.heat else "true", row
