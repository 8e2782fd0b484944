"""How each kind of box is drawn. The kinds differ in line and mark, so that colour is left to name the class."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPen

from layerloom.widgets.data.box_painter import box_colours
from layerloom.widgets.theme import DARK
from layerloom.widgets.views.pictures.boxed import Boxed

Kind: TypeAlias = Literal["found", "false alarm", "true", "missed", "ignored", "proposal", "kept", "suppressed"]

MOST_SUPPRESSED = 600  # more would only hide the picture
_SOLID, _DASHED, _DOTTED = Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine
# A line's style, width and opacity.
_LINES: dict[Kind, tuple[Qt.PenStyle, float, float]] = {
    "found": (_SOLID, 1.8, 1),
    "kept": (_SOLID, 1.8, 1),
    "false alarm": (_SOLID, 1.8, 1),
    "true": (_DASHED, 1, 0.9),
    "missed": (_DASHED, 1.8, 1),
    "ignored": (_DOTTED, 1, 0.8),
    "proposal": (_SOLID, 1, 0.35),
    "suppressed": (_SOLID, 1, 0.45),
}


@dataclass(frozen=True)
class Mark:
    """One box, in the picture's own units. A true one has no `confidence`."""

    kind: Kind
    box: QRectF
    colour: str
    name: str
    confidence: float | None = None
    is_faint: bool = False

    @property
    def label(self) -> str:
        return self.name if self.confidence is None else f"{self.name} {self.confidence:.0%}"


def marks_of(picture: Boxed, most_suppressed: int | None = MOST_SUPPRESSED) -> list[Mark]:
    """The last lies on top."""
    seen, colours = picture.review, box_colours(max(len(picture.names), len(picture.true_names)))

    def mark(kind: Kind, corners: list[float], place: int, confidence: float | None = None) -> Mark:
        box, is_true = QRectF(QPointF(*corners[:2]), QPointF(*corners[2:4])), confidence is None
        colour = DARK.text if kind in ("true", "ignored", "suppressed") else colours[place]
        colour = DARK.advice if picture.proposes and kind in ("missed", "kept") else colour
        is_other = picture.only not in (None, place) and (is_true or not picture.proposes)
        return Mark(kind, box, colour, (picture.true_names if is_true else picture.names)[place], confidence, is_other)

    def predicted(kinds: list[Kind], boxes: list[list[float]], places: list[int], sure: list[float]) -> list[Mark]:
        return [mark(*each) for each in zip(kinds, boxes, places, sure, strict=True)][::-1]

    answer = [each.tolist() for each in (seen.answer.boxes, seen.answer.classes, seen.answer.confidence)]
    if picture.candidates is not None:
        some = picture.candidates.first(most_suppressed or len(picture.candidates))
        kept = {tuple(box) for box in answer[0]}
        gone = np.array([tuple(box) not in kept for box in some.boxes.tolist()], bool)
        rest = [each[gone].tolist() for each in (some.boxes, some.classes, some.confidence)]
        return [*predicted(["suppressed"] * len(rest[0]), *rest), *predicted(["kept"] * len(answer[0]), *answer)]
    truths = list(_true_kinds(picture))
    under = [mark(kind, row[1:], int(row[0])) for kind, row in truths if kind != "missed"]
    if picture.heat:
        return under
    spare: Kind = "proposal" if picture.proposes else "found" if seen.truth is None else "ignored"
    pairs = zip(seen.right.tolist(), seen.false.tolist(), strict=True)
    kinds: list[Kind] = ["found" if right else "false alarm" if false else spare for right, false in pairs]
    over = sorted(predicted(kinds, *answer), key=lambda each: each.kind != "proposal")
    return [*under, *over, *(mark(kind, row[1:], int(row[0])) for kind, row in truths if kind == "missed")]


def paint_mark(painter: QPainter, kind: Kind, box: QRectF, colour: str, *, faint: bool = False) -> None:
    """A dark edge keeps it in sight on any picture. A false alarm is crossed out, and a miss is hatched."""
    style, width, opacity = _LINES[kind]
    edge = QColor(DARK.canvas)
    edge.setAlpha(150)
    painter.setOpacity(opacity * (0.2 if faint else 1))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if kind == "missed":
        for shade, shift in ((edge, 1), (QColor(colour), 0)):
            painter.setBrushOrigin(shift, 0)
            painter.fillRect(box, QBrush(shade, Qt.BrushStyle.BDiagPattern))
    for pen in (QPen(edge, width + 1.2), QPen(QColor(colour), width, style))[opacity < 0.5 :]:
        painter.setPen(pen)
        painter.drawRect(box)
        if kind == "false alarm":
            pen.setWidthF(pen.widthF() - 0.6)
            painter.setPen(pen)
            painter.drawLines([QLineF(box.topLeft(), box.bottomRight()), QLineF(box.topRight(), box.bottomLeft())])
    painter.setOpacity(1)


def _true_kinds(picture: Boxed) -> Iterator[tuple[Kind, list[float]]]:
    if truth := picture.review.truth:
        yield from (("ignored", row) for row in truth.ignored.tolist())
        for row, missed in zip(truth.boxes.tolist(), picture.review.missed.tolist(), strict=True):
            yield "missed" if missed and not picture.heat else "true", row
