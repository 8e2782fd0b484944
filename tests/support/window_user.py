"""A person at the main window, who presses keys and answers its dialogs."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QListView, QMessageBox

from support.editor import LEFT, Hand


class User:
    """Answers each dialog with the next of `answers`: a button's text, a key or a path. `read` keeps their text."""

    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.document = qtbot, window, window.document
        self.hand = Hand(window.canvas)
        self.answers, self.read, self.surprises = [], [], []
        self._timer = QTimer(window, interval=10)
        self._timer.timeout.connect(self._answer)
        self._timer.start()

    def press(self, keys, *answers):
        self.answers += answers
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(keys))
        self.finish_answering()

    def click(self, button, *answers):
        self.answers += answers
        QTest.mouseClick(button, LEFT)
        self.finish_answering()

    def choose(self, action, *answers):
        self.answers += answers
        action.trigger()
        self.finish_answering()

    def open_export(self, suffix, int8=False):
        """The export dialog, once it has looked into that format."""
        session = self.window.exporting.session
        if not (session and session.dialog.isVisible()):
            self.press("Ctrl+E")
        dialog = self.window.exporting.session.dialog
        dialog.choose(suffix)
        dialog.int8.setChecked(int8)
        self.qtbot.waitUntil(lambda: dialog.export_button.isEnabled() or dialog.obstacles.isVisible(), timeout=60_000)
        return dialog

    def export(self, path, *answers, int8=False):
        """Exports, closes the dialog, and returns what it said."""
        dialog = self.open_export(path.suffix, int8)
        self.click(dialog.export_button, path, *answers)
        self.qtbot.waitUntil(lambda: not dialog.is_working, timeout=300_000)
        self.click(dialog.close_button)
        return dialog.outcome.text()

    def finish_answering(self):
        self.qtbot.waitUntil(lambda: not self.answers, timeout=30_000)

    def wait_for_data(self):
        self.qtbot.waitUntil(lambda: not self.window.inspector.data.busy.isVisibleTo(self.window.inspector.data))

    def _answer(self):
        dialog = QApplication.activeModalWidget()
        if not isinstance(dialog, QMessageBox | QFileDialog):  # tests work the window's own dialogs themselves
            return
        answer = self.answers.pop(0) if self.answers else None
        if isinstance(dialog, QMessageBox):
            assert dialog.textFormat() == Qt.TextFormat.PlainText
            self.read.append(dialog.text())
            if isinstance(answer, Qt.Key):
                QTest.keyClick(dialog, answer)
                return
            for button in dialog.buttons():
                if button.text() == answer:
                    QTest.mouseClick(button, LEFT)
                    return
        elif isinstance(dialog, QFileDialog) and answer == "Cancel":
            dialog.reject()
            return
        elif isinstance(dialog, QFileDialog) and answer is not None:
            dialog.findChild(QListView, "listView").clearSelection()  # as typing does
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(answer))
            dialog.accept()
            return
        self.surprises.append((dialog.windowTitle(), self.read[-1:], answer))
        dialog.reject()
