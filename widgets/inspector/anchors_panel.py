"""How a layer's anchors suit the data's boxes, and the button that fits them."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton, QWidget

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset
from layerloom.core.drawing.placement import placed
from layerloom.core.program.boxes.clustering import box_sizes, mean_fit
from layerloom.core.templates.anchors import anchor_sizes, fit_anchors, training_boxes
from layerloom.widgets.editable import Editable
from layerloom.widgets.inspector.page import Column
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import current_theme, icon

_MOST_DOTS = 600
_NO_BOXES = "Choose data with boxes, and the anchors can be fitted to them."


class SizeChart(QWidget):
    """Every box and anchor has its lower left corner at the origin. A box is a dot at its other corner."""

    def __init__(self) -> None:
        super().__init__()
        self.boxes: Array = np.zeros((0, 2))
        self.anchors: Array = np.ones((1, 2))
        self.setFixedHeight(130)
        self.setAccessibleName("The sizes of the anchors and of the data's boxes")
        self.setToolTip(
            plain_tip("Each frame is an anchor. Each dot is the width and height of one of the data's boxes.")
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._paint(painter)

    def _paint(self, painter: QPainter) -> None:
        theme, line = current_theme(), self.fontMetrics().height()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        room = np.array([self.width() - 4, self.height() - line - 4])
        scale, floor = (room / np.vstack([self.boxes, self.anchors]).max(0)).min(), float(room[1] + 2)
        dot = QColor(theme.muted)
        dot.setAlphaF(0.55)
        painter.setPen(QPen(dot, 2.5, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints([QPointF(2 + width, floor - height) for width, height in self.boxes * scale])
        painter.setPen(QPen(QColor(theme.accent), 1.5))
        for width, height in self.anchors * scale:
            painter.drawRect(QRectF(2, floor - height, width, height))
        painter.setPen(QColor(theme.muted))
        painter.drawText(
            self.rect(), Qt.AlignmentFlag.AlignBottom, "Frames: anchors. Dots: boxes." if len(self.boxes) else ""
        )


class AnchorsPanel(Column):
    def __init__(self, document: Editable) -> None:
        super().__init__()
        self._document = document
        self._data: Dataset | None = None
        self._sizes: Array = np.zeros((0, 2))
        self._verdict = ""
        self.chart, self.verdict = SizeChart(), plain_label("", "muted")
        self.button = QPushButton(icon("mdi6.vector-square"), "Fit to the data")
        self.button.setToolTip(
            plain_tip("Sets the sizes of all the network's anchors, by k-means on the training boxes.")
        )
        self.add(self.button, self.verdict, self.chart)
        self.button.clicked.connect(self._fit)

    def show_layer(self, layer_id: str) -> None:
        graph, data = self._document.project.graph, self._document.dataset
        if data is not self._data:
            self._data, self._sizes = data, box_sizes(training_boxes(data)) if data else np.zeros((0, 2))
        self.chart.boxes = self._sizes[:: 1 + len(self._sizes) // _MOST_DOTS]
        self.chart.anchors = anchor_sizes([graph.node(layer_id)])
        self.chart.update()
        self.button.setEnabled(len(self._sizes) > 0)
        shown = ", ".join(f"{width:.0f}×{height:.0f}" for width, height in self.chart.anchors)
        fit = mean_fit(anchor_sizes(graph.nodes), self._sizes) if len(self._sizes) else None
        verdict = _NO_BOXES if fit is None else f"On average a box overlaps its best anchor by {fit:.0%}."
        self._verdict = f"Width×height: {shown}. {verdict}"
        self.verdict.setText(self._verdict)

    def _fit(self) -> None:
        project, data = self._document.project, self._document.dataset
        if data and (graph := fit_anchors(project.graph, data)) != project.graph:
            self._document.edit(replace(placed(project), graph=graph), "fit the anchors")
        else:
            self.verdict.setText(f"They are fitted already. {self._verdict}")
