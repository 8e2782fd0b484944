"""Typing in place on the canvas: a name, a number or a note."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from layerloom.core.errors import LayerloomError
from layerloom.widgets.canvas.floating import Floating


class InPlace(Floating):
    """Enter or a click elsewhere hands the text over, and Escape drops it. If it is refused, the field says why."""

    def __init__(self, canvas: QWidget) -> None:
        line, lines = QLineEdit(), QPlainTextEdit()
        super().__init__(canvas, line, lines)
        self.line, self.lines = line, lines
        self._accept: Callable[[str], object] | None = None
        self.line.setAccessibleName("Name")
        self.lines.setAccessibleName("Note")
        self.lines.setFixedHeight(5 * self.fontMetrics().lineSpacing())
        self.lines.setTabChangesFocus(True)
        for widget in (line, lines):
            widget.installEventFilter(self)

    def ask(self, area: QRect, title: str, text: str, accept: Callable[[str], object], *, long: bool = False) -> None:
        """`accept` raises `LayerloomError` to refuse."""
        self._accept, self.corner = accept, area.topLeft()
        editor = self.lines if long else self.line
        self.line.setVisible(not long)
        self.lines.setVisible(long)
        self.line.setText(text)
        self.lines.setPlainText(text)
        editor.setAccessibleName(title)
        self.setFixedWidth(max(area.width(), self.fontMetrics().averageCharWidth() * (40 if long else 26)))
        self.say("Shift+Enter starts a new line." if long else title, "muted", self.width())
        self.show()
        self.raise_()
        editor.setFocus()
        editor.selectAll()

    def dismiss(self) -> None:
        self._accept = None
        if self.line.hasFocus() or self.lines.hasFocus():
            self.canvas.setFocus()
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
            self.say(str(refusal), "error", self.width())
        else:
            self.dismiss()
