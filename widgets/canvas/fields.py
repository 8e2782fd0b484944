"""Typing in place on the canvas: a name, a number or a note."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from layerloom.core.errors import LayerloomError
from layerloom.widgets.text import plain_label


class InPlace(QFrame):
    """Enter or a click elsewhere hands the text over, and Escape drops it. If it is refused, the field says why."""

    def __init__(self, canvas: QWidget) -> None:
        super().__init__(canvas)
        self._canvas, self._corner = canvas, QPoint()
        self._accept: Callable[[str], object] | None = None
        self.line, self.lines, self.footer = QLineEdit(), QPlainTextEdit(), plain_label()
        self.line.setAccessibleName("Name")
        self.lines.setAccessibleName("Note")
        self.setProperty("role", "popup")
        self.lines.setFixedHeight(5 * self.fontMetrics().lineSpacing())
        self.lines.setTabChangesFocus(True)
        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 4, 4)
        column.setSpacing(3)
        for widget in (self.line, self.lines, self.footer):
            column.addWidget(widget)
            widget.installEventFilter(self)
        self.hide()

    def ask(self, area: QRect, title: str, text: str, accept: Callable[[str], object], *, long: bool = False) -> None:
        """`accept` raises `LayerloomError` to refuse."""
        self._accept, self._corner = accept, area.topLeft()
        editor = self.lines if long else self.line
        self.line.setVisible(not long)
        self.lines.setVisible(long)
        self.line.setText(text)
        self.lines.setPlainText(text)
        editor.setAccessibleName(title)
        self.setFixedWidth(max(area.width(), self.fontMetrics().averageCharWidth() * (40 if long else 26)))
        self._say("Shift+Enter starts a new line." if long else title, "muted")
        self.show()
        self.raise_()
        editor.setFocus()
        editor.selectAll()

    def dismiss(self) -> None:
        self._accept = None
        if self.line.hasFocus() or self.lines.hasFocus():
            self._canvas.setFocus()
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self.window().focusWidget() is not watched:
            self._enter()
            self.dismiss()
        elif event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            new_line = watched is self.lines and event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            if event.key() == Qt.Key.Key_Escape:
                self.dismiss()
                return True
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not new_line:
                self._enter()
                return True
        return False

    def _enter(self) -> None:
        accept, self._accept = self._accept, None
        if accept is None:
            return
        try:
            accept(self.line.text() if self.lines.isHidden() else self.lines.toPlainText())
        except LayerloomError as refusal:
            self._accept = accept
            self._say(str(refusal), "error")
        else:
            self.dismiss()

    def _say(self, text: str, role: str) -> None:
        self.footer.setText(text)
        self.footer.setProperty("role", role)
        self.footer.style().polish(self.footer)
        if layout := self.layout():
            layout.invalidate()
            self.resize(self.width(), layout.totalHeightForWidth(self.width()))
        keep_inside(self, self._corner)


def keep_inside(widget: QWidget, corner: QPoint) -> None:
    """Moves it as near to the corner as leaves it wholly within its parent."""
    if parent := widget.parentWidget():
        x = min(corner.x(), parent.width() - widget.width() - 4)
        y = min(corner.y(), parent.height() - widget.height() - 4)
        widget.move(max(x, 4), max(y, 4))
