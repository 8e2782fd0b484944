"""What the inspector's pages are built from."""

from collections.abc import Sequence

from PySide6.QtWidgets import QVBoxLayout, QWidget

from layerloom.widgets.text import plain_label


class Column(QWidget):
    def __init__(self, margin: int = 0) -> None:
        super().__init__()
        self.column = QVBoxLayout(self)
        self.column.setContentsMargins(margin, margin, margin, margin)
        self.column.setSpacing(6)

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.column.addWidget(widget)

    def add_heading(self, text: str) -> None:
        if self.column.count():
            self.column.addSpacing(6)
        self.add(plain_label(text, "heading"))

    def add_section(self, text: str) -> None:
        self.add(plain_label(text, "section"))


class Notices(Column):
    """Messages, each with its role: "error" or "advice"."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: Sequence[tuple[str, str]] = ()
        self._labels: list[QWidget] = []
        self.hide()

    def show_notices(self, notices: Sequence[tuple[str, str]]) -> None:
        if notices != self.shown:
            for label in self._labels:
                label.hide()
                label.deleteLater()
            self.shown, self._labels = notices, [plain_label(text, role) for text, role in notices]
            self.add(*self._labels)
            self.setVisible(bool(notices))
