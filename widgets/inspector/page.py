"""What the inspector's pages are built from."""

import itertools
from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QVBoxLayout, QWidget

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


def tab_through(first: QWidget, page: QWidget) -> None:
    """Makes Tab go from `first` through the page's controls as they are laid out, whenever they were made."""
    for before, after in itertools.pairwise([first, *controls_in(page.layout())]):
        QWidget.setTabOrder(before, after)


def controls_in(layout: QLayout | None) -> Iterator[QWidget]:
    for number in range(layout.count() if layout else 0):
        item = layout.itemAt(number) if layout else None
        if item and (widget := item.widget()):
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield widget
            if not isinstance(widget, QAbstractButton):
                yield from controls_in(widget.layout())
        elif item:
            yield from controls_in(item.layout())
