"""How a problem is marked and worded, wherever it shows."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from layerloom.core.graph.graph import Graph
from layerloom.core.graph.problems import Problem
from layerloom.widgets.text import plain_tip
from layerloom.widgets.theme import icon

ICON_SIDE = 18


def mark_of(problem: Problem) -> tuple[str, str]:
    """Its icon, and that icon's colour."""
    return ("mdi6.alert-circle", "error") if problem.is_error else ("mdi6.lightbulb-on-outline", "advice")


def worded(problem: Problem, graph: Graph) -> str:
    """For reading away from its layer, which it then has to name."""
    name = f"“{graph.node(problem.layer).name}”" if problem.layer else ""
    return problem.message if name in problem.message else f"{name}: {problem.message}"


class IconLabel(QWidget):
    def __init__(self, name: str, colour: str) -> None:
        super().__init__()
        self._look = name, colour
        self.setFixedSize(ICON_SIDE, ICON_SIDE)

    def show_icon(self, name: str, colour: str) -> None:
        if (name, colour) != self._look:
            self._look = name, colour
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            icon(*self._look).paint(painter, self.rect())


class FittedLabel(QLabel):
    """Shows as many whole sentences as it has room for, or else words. Its tooltip has them all."""

    def __init__(self) -> None:
        super().__init__()
        self._whole = ""
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_text(self, text: str) -> None:
        if text != self._whole:
            self._whole = text
            self.setToolTip(plain_tip(text))
            self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        text, room = self._whole, QRect(0, 0, self.width(), 0)
        while (
            " " in text
            and self.fontMetrics().boundingRect(room, Qt.TextFlag.TextWordWrap, text).height() > self.height()
        ):
            text = text.rpartition(". ")[0] + "." if ". " in text else text.rpartition(" ")[0] + "…"
        self.setText(text)
