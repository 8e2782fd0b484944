"""Finds any command by typing, and shows its shortcut."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QColor, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from layerloom.widgets.text import plain_label
from layerloom.widgets.theme import current_theme

_MOVING = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class CommandSearch(QFrame):
    """`commands` pairs each action with the menu that holds it. Those that can't be used now are listed last."""

    def __init__(self, commands: Iterable[tuple[str, QAction]], window: QWidget) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setProperty("role", "popup")
        self._commands = [(menu, action) for menu, action in commands if action.text()]
        self._listed: list[QAction] = []
        self.field = QLineEdit(placeholderText="Type a command")
        self.field.setAccessibleName("Command to find")
        self.found = QTreeWidget(columnCount=3)
        self.found.setAccessibleName("Commands")
        self.found.setHeaderHidden(True)
        self.found.setRootIsDecorated(False)
        self.found.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.found.setProperty("role", "results")
        header = self.found.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.nothing = plain_label(role="muted")
        column = QVBoxLayout(self)
        for widget in (self.field, self.nothing, self.found):
            column.addWidget(widget)
        self.field.textChanged.connect(self._filter)
        self.field.returnPressed.connect(self._run)
        self.found.itemClicked.connect(self._run)
        self.field.installEventFilter(self)
        self._filter("")
        em = self.fontMetrics().height()
        self.resize(min(46 * em, window.width()), min(24 * em, window.height()))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 4 * em)))
        self.field.setFocus()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and event.key() in _MOVING:
            QApplication.sendEvent(self.found, event)
            return True
        return False

    def _filter(self, text: str) -> None:
        words = text.lower().split()

        def rank(command: tuple[str, QAction]) -> tuple[bool, ...]:
            action, typed = command[1], " ".join(words)
            name = name_of(action).lower()
            return not action.isEnabled(), bool(words) and name != typed, not name.startswith(typed), typed not in name

        known = [(menu, action, f"{name_of(action)} {menu}".lower()) for menu, action in self._commands]
        found = sorted(((menu, action) for menu, action, name in known if all(map(name.count, words))), key=rank)
        self.found.clear()
        self._listed = [action for _, action in found]
        for menu, action in found:
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            item = QTreeWidgetItem(self.found, [name_of(action) + " ✓" * action.isChecked(), menu, keys])
            item.setForeground(1, QColor(current_theme().muted))
            item.setDisabled(not action.isEnabled())
        self.nothing.setText("That can't be done just now." if found else "No command matches.")
        self.nothing.setVisible(not any(action.isEnabled() for action in self._listed))
        if first := self.found.topLevelItem(0):
            self.found.setCurrentItem(first)

    def _run(self) -> None:
        row = self.found.currentIndex().row()
        if row >= 0 and (action := self._listed[row]).isEnabled():
            self.close()
            action.trigger()


def name_of(action: QAction) -> str:
    """Its menu entry without the mark for its letter, or the dots."""
    return re.sub("&(.)", r"\1", action.text()).removesuffix("…")
