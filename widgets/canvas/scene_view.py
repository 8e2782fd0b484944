"""The view that paints a scene, and follows its document."""

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QRegion, QResizeEvent
from PySide6.QtWidgets import QToolTip

from layerloom.core.drawing.sizes import Rect, bounds
from layerloom.core.wording import counted
from layerloom.widgets.canvas.boxes import picture_of, repaint_picture
from layerloom.widgets.canvas.geometry import canvas_font, colour, qrect, rect_of
from layerloom.widgets.canvas.gestures import Gesture
from layerloom.widgets.canvas.minimap import Minimap
from layerloom.widgets.canvas.painting import DETAILED_ZOOM, paint_sheet
from layerloom.widgets.canvas.port_tips import port_tip
from layerloom.widgets.canvas.remarks import Remark, refusal_near
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.canvas.shells import picture_rect
from layerloom.widgets.canvas.viewport import Viewport
from layerloom.widgets.canvas.wires import paint_legend
from layerloom.widgets.editable import Editable
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import current_theme, themes

_LEGIBLE_ZOOM = 0.6
EMPTY_HINT = (
    "Type “input” here and press Enter, then “dense 10”, then “output”.\n"
    "Or drag layers from the list on the left, and draw wires between their dots.\n\n"
    "For a finished network, choose File ▸ New from template."
)


class SceneView(Viewport):
    """`gesture` is the one in progress, if any."""

    def __init__(self, document: Editable) -> None:
        super().__init__()
        self.document = document
        self.drawing = CanvasScene(document, self)
        self.minimap = Minimap(self, self.drawing)
        self.gesture: Gesture | None = None
        self._stale_pictures = QRegion()
        self.drawing.changed.connect(self._follow_scene)
        self.drawing.pictures_changed.connect(self._follow_pictures)
        self.view_changed.connect(self.minimap.follow_view)
        themes().changed.connect(self.minimap.follow_scene)

    def room(self) -> Rect:
        return rect_of(self.visible_area())

    def visible_layers(self) -> list[str]:
        """Those whose pictures are on screen and big enough to see."""
        return [self.drawing.sheet.outline.members[box][-1] for box in self._pictured_boxes()]

    def remarks(self) -> dict[str, Remark]:
        return self.drawing.remarks(self.room()) if self.zoom >= DETAILED_ZOOM else {}

    def zoom_to_fit(self) -> None:
        self.fit(self.drawing.drawn_area())

    def show_all_if_legible(self) -> None:
        area = self.drawing.drawn_area()
        if min(self.width() / area.width(), self.height() / area.height()) >= _LEGIBLE_ZOOM:
            self.zoom_to_fit()

    def shows_all(self) -> bool:
        return self.visible_area().contains(qrect(bounds(self.drawing.sheet.rects.values())))

    def tip_at(self, point: QPointF) -> str:
        sheet = self.drawing.sheet
        if port := sheet.port_at(point):
            return port_tip(sheet, self.drawing.document.analysis, port)
        box = sheet.box_at(point) or sheet.frame_at(point)
        if box is None:
            return ""
        problems = [problem.message for problem in self.drawing.marks.problems.get(box, ())][:5]
        if block := sheet.outline.blocks.get(box):
            titles = ", ".join(sheet.project.graph.node(layer).layer.title for layer in block.copies[0][:20])
            how = f"Double-click to {'open' if block.collapsed else 'collapse'} it."
            return plain_tip(
                f"{block.name}: a block of {counted(len(block.layers), 'layer')}", *(problems or [titles]), how
            )
        node = sheet.project.graph.node(box)
        heading = f"{node.name}: {node.layer.title}{' (frozen)' if node.layer.frozen else ''}"
        return plain_tip(heading, *(problems or node.layer.help().split("\n\n")[:1]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.untouched:
            self.zoom_to_fit()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            # A tooltip would cover the wire's verdict.
            QToolTip.showText(
                event.globalPos(), "" if self.gesture else self.tip_at(self.mapToScene(event.pos())), self
            )
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        stale, self._stale_pictures = self._stale_pictures, QRegion()
        if not event.region().subtracted(stale).isEmpty():
            super().paintEvent(event)
            return
        with QPainter(self.viewport()) as painter:
            painter.setRenderHints(self.renderHints())
            painter.setTransform(self.viewportTransform())
            for box in self._pictured_boxes():
                repaint_picture(painter, self.drawing.sheet, box, self.drawing.marks, current_theme())
            self._paint_overlays(painter)

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        scene, theme = self.drawing, current_theme()
        paint_sheet(painter, scene.sheet, self.document.analysis, scene.marks, theme, self.room(), self.zoom)
        self._paint_overlays(painter)

    def _paint_overlays(self, painter: QPainter) -> None:
        scene, theme = self.drawing, current_theme()
        for remark in self.remarks().values():
            remark.paint(painter, theme)
        if self.gesture:
            self.gesture.paint(painter, theme)
        painter.resetTransform()
        room = self.viewport().rect()
        if scene.refusal:
            at = self.mapFromScene(QPointF(*scene.refusal[1]))
            refusal_near(scene.refusal[0], (at.x(), at.y()), rect_of(QRectF(room))).paint(painter, theme)
        if scene.marks.tints:  # the last row of layers leaves the right free, unless the minimap is there
            paint_legend(painter, QRectF(room).adjusted(8.5, 0, -8.5, -8.5), theme, at_left=self.minimap.isVisible())
        if not scene.sheet.rects and not scene.sheet.notes:
            painter.setFont(canvas_font(14))
            painter.setPen(colour(theme.muted))
            painter.drawText(
                room.adjusted(24, 0, -24, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, EMPTY_HINT
            )

    def _pictured_boxes(self) -> list[str]:
        if self.zoom < DETAILED_ZOOM or not self.isVisible():
            return []
        room = self.room()
        near = [(box, rect) for box, rect in self.drawing.sheet.rects.items() if rect.meets(room)]
        return [box for box, rect in near if rect_of(picture_rect(rect)).meets(room)]

    def _follow_scene(self) -> None:
        self.viewport().update()
        self.minimap.follow_scene()

    def _follow_pictures(self) -> None:
        for box in self._pictured_boxes():
            if picture_of(self.drawing.sheet, box, self.drawing.marks) is not None:
                area = self.viewportTransform().mapRect(
                    picture_rect(self.drawing.sheet.rects[box]).adjusted(-1, -1, 1, 1)
                )
                self._stale_pictures = self._stale_pictures.united(area.toAlignedRect())
        self.viewport().update(self._stale_pictures)
