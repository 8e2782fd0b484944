"""One small editor for each kind of setting."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QMenu, QToolButton

from layerloom.core.errors import LayerloomError
from layerloom.core.settings import Field, Kind
from layerloom.widgets.inspector.grid_editor import GridEditor
from layerloom.widgets.theme import icon

MIXED = "mixed"

_HISTORY_KEYS = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
_BRIEF_ABSENCES = (Qt.FocusReason.ActiveWindowFocusReason, Qt.FocusReason.PopupFocusReason)
_TYPED = {"integer": "a whole number", "number": "a number", "sizes": "a size", "numbers": "a list of numbers"}


class SwitchEditor(QCheckBox):
    entered = Signal(object)

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.clicked.connect(self._enter)

    def show_value(self, value: Any) -> None:
        self.setTristate(False)
        self.setCheckState(Qt.CheckState.Checked if value else Qt.CheckState.Unchecked)
        self.setText("")

    def show_mixed(self) -> None:
        self.setCheckState(Qt.CheckState.PartiallyChecked)
        self.setText(MIXED)

    def _enter(self) -> None:
        self.entered.emit(self.isChecked())


class ChoiceEditor(QComboBox):
    entered = Signal(object)

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.addItems(field.words)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.activated.connect(self._enter)

    def show_value(self, value: Any) -> None:
        self.setCurrentText(value)

    def show_mixed(self) -> None:
        self.setPlaceholderText(MIXED)
        self.setCurrentIndex(-1)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Scrolling the panel must not change the setting that passes under the pointer.
        event.ignore()

    def _enter(self) -> None:
        self.entered.emit(self.currentText())


class TextEditor(QLineEdit):
    """Enters its text on Return or on leaving. Text that `parse` refuses stays, marked, until mended or escaped.

    `refused` carries the reason, or "" when there no longer is one.
    """

    entered = Signal(object)
    refused = Signal(str)

    def __init__(self, parse: Callable[[str], object], show: Callable[[Any], str] = str) -> None:
        super().__init__()
        self.parse, self._show = parse, show
        self._held = self.hint = ""

    def show_value(self, value: Any) -> None:
        """Leaves typing alone unless the value itself has changed."""
        self._hold(self._show(value), self.hint)

    def show_mixed(self) -> None:
        self._hold("", MIXED)

    def abandon(self) -> None:
        """Drops whatever is typed but not entered."""
        self._revert()

    def commit(self) -> None:
        if self.text() == self._held:
            self._revert()
            return
        try:
            value = self.parse(self.text())
        except LayerloomError as error:
            self._mark(str(error))
        else:
            self.show_value(value)
            self._revert()
            self.entered.emit(value)

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return super().event(event)
        if self.text() == self._held and any(event.matches(key) for key in _HISTORY_KEYS):
            return False  # with nothing typed, these belong to the document
        handled = super().event(event)
        with_control = event.modifiers() & Qt.KeyboardModifier.ControlModifier and event.key() < Qt.Key.Key_Shift
        if not event.isAccepted() and (with_control or Qt.Key.Key_F1 <= event.key() <= Qt.Key.Key_F35):
            self.commit()  # so that Save or Train sees what is on the screen
        return handled

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.commit()
        elif event.key() == Qt.Key.Key_Escape:
            event.setAccepted(self.text() != self._held)  # with nothing typed, it may close a dialog
            self._revert()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in _BRIEF_ABSENCES and self.isVisible():
            self.commit()

    def _hold(self, text: str, placeholder: str) -> None:
        self.setPlaceholderText(placeholder)
        if text != self._held:
            self._held = text
            self._revert()

    def _revert(self) -> None:
        if self.text() != self._held or self.isModified():
            self.setText(self._held)
        self._mark("")

    def _mark(self, refusal: str) -> None:
        if refusal or self.property("refused"):
            self.setProperty("refused", bool(refusal))
            self.style().unpolish(self)
            self.style().polish(self)
            self.refused.emit(refusal)


class WordsEditor(TextEditor):
    """For numbers that may also be words. Its arrow, or the Down key, lists the words."""

    def __init__(self, field: Field) -> None:
        super().__init__(field.parse, field.format)
        self.hint = _TYPED[field.kind]
        self.menu = QMenu(self)
        for word in field.words:
            self.menu.addAction(word).triggered.connect(partial(self._choose, word))
        self.menu.addSeparator()
        self.menu.addAction(f"Type {_TYPED[field.kind]}").triggered.connect(self._start_typing)
        arrow = self.addAction(icon("mdi6.menu-down", "muted"), QLineEdit.ActionPosition.TrailingPosition)
        arrow.setText(f"Words for {field.label.lower()}")
        for button in self.findChildren(QToolButton):
            button.setAccessibleName(arrow.text())
        arrow.triggered.connect(self._offer)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down:
            self._offer()
        else:
            super().keyPressEvent(event)

    def _offer(self) -> None:
        self.menu.setMinimumWidth(self.width())
        self.menu.popup(self.mapToGlobal(QPoint(0, self.height())))

    def _choose(self, word: str, _checked: bool = False) -> None:
        self.setText(word)
        self.commit()

    def _start_typing(self) -> None:
        self.setFocus()
        self.selectAll()


def _typed(field: Field) -> TextEditor:
    return WordsEditor(field) if field.words else TextEditor(field.parse, field.format)


Editor: TypeAlias = SwitchEditor | ChoiceEditor | TextEditor | GridEditor

EDITORS: Mapping[Kind, Callable[[Field], Editor]] = {
    "switch": SwitchEditor,
    "choice": ChoiceEditor,
    "integer": _typed,
    "number": _typed,
    "sizes": _typed,
    "numbers": _typed,
    "grid": GridEditor,
}
