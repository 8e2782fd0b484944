"""Sections that fold away under their headings."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy

from layerloom.widgets.inspector.page import Column
from layerloom.widgets.theme import current_theme, icon

_ARROW = 18


class FoldHeading(QAbstractButton):
    """Checked while open. `folded` holds the titles of the folded sections, so that a new page starts like the last.

    While folded it shows its `gist`, so that nothing which matters is out of sight.
    """

    def __init__(self, title: str, folded: set[str]) -> None:
        super().__init__()
        self._folded = folded
        self.gist = ""
        self.setText(title)
        self.setAccessibleName(title)
        self.setStatusTip("Click to fold or unfold this section.")
        self.setCheckable(True)
        self.recall()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.toggled.connect(self._remember)

    def recall(self) -> None:
        self.setChecked(self.text() not in self._folded)

    def show_gist(self, gist: str) -> None:
        if gist != self.gist:
            self.gist = gist
            self.setAccessibleDescription(gist)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, self.fontMetrics().height() + 9)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, bold = current_theme(), self.font()
        bold.setBold(True)
        line = self.rect().adjusted(_ARROW, 4, 0, 0)
        with QPainter(self) as painter:
            painter.fillRect(0, 2, self.width(), 1, QColor(theme.border))
            arrow = icon("mdi6.chevron-down" if self.isChecked() else "mdi6.chevron-right", "muted")
            arrow.paint(painter, QRect(-2, line.top(), _ARROW, line.height()))
            painter.setFont(bold)
            painter.setPen(QColor(theme.accent if self.hasFocus() else theme.text))
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, self.text())
            line.setLeft(line.left() + painter.fontMetrics().horizontalAdvance(self.text()) + 12)
            if not self.isChecked():
                painter.setFont(self.font())
                painter.setPen(QColor(theme.muted))
                gist = self.fontMetrics().elidedText(self.gist, Qt.TextElideMode.ElideRight, line.width())
                painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, gist)

    def _remember(self, is_open: bool) -> None:
        (self._folded.discard if is_open else self._folded.add)(self.text())


class Section(Column):
    """Add its contents to `body`."""

    def __init__(self, title: str, folded: set[str]) -> None:
        super().__init__()
        self.heading, self.body = FoldHeading(title, folded), Column()
        self.column.setSpacing(4)
        self.add(self.heading, self.body)
        if not self.heading.isChecked():
            self.body.hide()
        self.heading.toggled.connect(self.body.setVisible)
