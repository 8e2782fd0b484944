"""What the canvas shows, kept equal to the document."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QImage

from layerloom.core.drawing.placement import placed
from layerloom.core.drawing.sizes import Point, Rect, bounds
from layerloom.core.graph.parts import Wire
from layerloom.core.graph.problems import Problem
from layerloom.core.project import Project
from layerloom.widgets.canvas.fix_finder import FixFinder
from layerloom.widgets.canvas.geometry import qrect
from layerloom.widgets.canvas.marks import Cost, Marks
from layerloom.widgets.canvas.remarks import Remark, brief_remark, full_remark
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.editable import Editable


class CanvasScene(QObject):
    """Selected layers are the document's, since other panels follow them. Selected wires and notes are known only here.

    `project` is the document's with every layer placed. During a drag, `sheet` may show another.
    """

    changed = Signal()
    pictures_changed = Signal()
    selection_changed = Signal()

    def __init__(self, document: Editable, parent: QObject) -> None:
        super().__init__(parent)
        self.document = document
        self.marks = Marks()
        self.finder = FixFinder(self)
        self.refusal: tuple[str, Point] | None = None
        self._shown = document.project
        self.project = placed(self._shown)
        self.sheet = Sheet(self.project)
        self.finder.found.connect(self.changed)
        self.refresh()

    @property
    def layers(self) -> dict[str, Rect]:
        """The box that shows each layer, which may be its block's."""
        return {layer: self.sheet.rects[box] for layer, box in self.sheet.outline.box_of.items()}

    @property
    def costs(self) -> Mapping[str, Cost]:
        return self.marks.costs

    @property
    def selected_boxes(self) -> list[str]:
        return self.sheet.outline.boxes_of(self.document.selection)

    def refresh(self) -> None:
        document, marks = self.document, self.marks
        if document.project is not self._shown:
            notes_before, self._shown = self.project.notes, document.project
            self.project = placed(self._shown)
            self.sheet = Sheet(self.project, self.sheet)
            into = self.project.graph.wiring.into
            marks.wires = frozenset(wire for wire in marks.wires if wire in into.get(wire.target, ()))
            if len(notes_before) != len(self.project.notes):
                marks.notes = frozenset()
        problems: dict[str, list[Problem]] = {}
        for problem in sorted(document.analysis.problems, key=lambda problem: not problem.is_error):
            if problem.layer is not None:
                problems.setdefault(self.sheet.outline.box_of[problem.layer], []).append(problem)
        boxes = self.selected_boxes
        marks.problems, marks.boxes = problems, frozenset(boxes)
        marks.wrong_wires = {each.wire for each in document.analysis.errors if each.wire}
        self.finder.look_for(document.analysis, problems.get(boxes[0], ()) if len(boxes) == 1 else ())
        self.changed.emit()

    def preview(self, project: Project | None) -> None:
        """Shows the layers and notes at other places, without editing the document. None ends that."""
        self.sheet = Sheet(project or self.project, self.sheet)
        self.changed.emit()

    def select(self, layers: Iterable[str] = (), wires: Iterable[Wire] = (), notes: Iterable[int] = ()) -> None:
        self.marks.wires, self.marks.notes = frozenset(wires), frozenset(notes)
        self.document.select(layers)
        self.selection_changed.emit()
        self.changed.emit()

    def refuse(self, reason: str, point: Point = (0.0, 0.0)) -> None:
        """Says why something can't be done, near the point, until the next gesture. An empty reason ends that."""
        if reason or self.refusal:
            self.refusal = (reason, point) if reason else None
            self.changed.emit()

    def show_pictures(self, pictures: Mapping[str, QImage]) -> None:
        """Each layer's current output, in place of all that were shown. A collapsed block shows its last layer's."""
        before = self.marks.pictures
        self.marks.pictures = {layer: picture for layer, picture in pictures.items() if not picture.isNull()}
        if not before.keys() <= self.marks.pictures.keys():
            self.changed.emit()  # icons come back
        elif pictures:
            self.pictures_changed.emit()

    def tint_wires(self, sizes: Mapping[str, float] | None) -> None:
        """By the size of the gradient at each source layer, from 0 to 1. None brings the plain wires back."""
        if sizes != self.marks.tints:
            self.marks.tints = None if sizes is None else dict(sizes)
            self.changed.emit()

    def show_costs(self, seconds: Mapping[str, float], total: float) -> None:
        if seconds or self.marks.costs:
            self.marks.costs = {layer: Cost(time, time / total) for layer, time in seconds.items()}
            self.changed.emit()

    def remarks(self, room: Rect) -> dict[str, Remark]:
        """Of the boxes in view that have problems. That of a box selected alone comes last, in full, with its fixes."""
        found: dict[str, Remark] = {}
        near = room.grown(150, 150)
        if not self.marks.problems:
            return found
        boxes = [rect for rect in self.sheet.rects.values() if rect.meets(near)]
        alone = next(iter(self.marks.boxes)) if len(self.marks.boxes) == 1 else None
        for box in sorted(self.marks.problems, key=lambda box: box == alone):
            rect, problems = self.sheet.rects[box], self.marks.problems[box]
            if not rect.meets(near):
                continue
            text = " ".join(problem.message for problem in problems[:3])
            if box in self.sheet.outline.blocks and len(problems) > 1:
                text = f"{len(problems)} problems inside. {text}"
            if box == alone and self.sheet.project is self.project and not self.marks.lit_ports:
                titles = [fix.title for fix in self.finder.fixes]
                found[box] = full_remark(text, problems[0].is_error, rect, titles, room)
            else:
                brief = brief_remark(text, problems[0].is_error, rect)
                # Where it would cover a layer, the badge and the tooltip must do.
                if not any(map(brief.rect.meets, boxes)):
                    found[box] = brief
        return found

    def drawn_area(self) -> QRectF:
        if not self.sheet.rects and not self.sheet.notes:
            return QRectF()
        remarks = [self.sheet.rects[box].grown(20, 0).moved(0, 44) for box in self.marks.problems]
        return qrect(bounds([self.sheet.area, *remarks]))
