"""Text to read and copy, such as the code that runs an exported file."""

from collections.abc import Mapping

from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QHBoxLayout, QPlainTextEdit, QTabBar, QVBoxLayout, QWidget

from layerloom.widgets.buttons import tool_button

_COPIED_MS = 1500


class Snippets(QWidget):
    """A tab for each text. The one in front stays there when the texts change, if it has a namesake."""

    def __init__(self) -> None:
        super().__init__()
        self._texts: Mapping[str, str] = {}
        self.tabs = QTabBar(expanding=False, usesScrollButtons=False)
        self.tabs.setAccessibleName("What to read")
        self.copy = tool_button("Copy", "Copy the text", "content-copy")
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.text.setFont(font)
        row, column = QHBoxLayout(), QVBoxLayout(self)
        row.addWidget(self.tabs)
        row.addStretch()
        row.addWidget(self.copy)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(2)
        column.addLayout(row)
        column.addWidget(self.text)
        self.tabs.currentChanged.connect(self._show_current)
        self.copy.clicked.connect(self._copy)

    def show_texts(self, texts: Mapping[str, str]) -> None:
        titles, front = list(texts), self.tabs.tabText(self.tabs.currentIndex())
        self._texts = texts
        while self.tabs.count():
            self.tabs.removeTab(0)
        for title in titles:
            self.tabs.addTab(title)
        self.tabs.setCurrentIndex(titles.index(front) if front in titles else 0)
        self._show_current()

    def _show_current(self) -> None:
        title = self.tabs.tabText(self.tabs.currentIndex())
        self.text.setPlainText(self._texts.get(title, ""))
        self.text.setAccessibleName(title)

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.text.toPlainText())
        self.copy.setText("Copied")
        QTimer.singleShot(_COPIED_MS, self, lambda: self.copy.setText("Copy"))
