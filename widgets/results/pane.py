"""What the page's panes are built from."""

from collections.abc import Hashable, Iterable
from typing import Any

from PySide6.QtCore import QAbstractItemModel, QSize, Qt, Signal
from PySide6.QtGui import QImage, QPaintEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QStackedLayout,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTableView,
    QWidget,
)

from layerloom.core.formats.csv_rows import Rows
from layerloom.widgets.buttons import quiet_button
from layerloom.widgets.card import Card
from layerloom.widgets.text import plain_label, plain_tip

_LARGEST_PICTURE = 6000


class Chooser(QComboBox):
    """Keeps its choice for as long as that is on offer. `chosen` comes only when the user changes it."""

    chosen = Signal()

    def __init__(self, name: str, tip: str = "", letters: int = 10) -> None:
        super().__init__()
        self._offered: list[tuple[str, Hashable]] = []
        self._wish: Hashable = None
        self._usual: Hashable = None
        self.setAccessibleName(name)
        self.setToolTip(plain_tip(tip or name))
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(20)
        self.currentIndexChanged.connect(self._changed)

    @property
    def value(self) -> Any:
        return self._offered[self.currentIndex()][1] if self.currentIndex() >= 0 else None

    def offer(self, choices: Iterable[tuple[str, Hashable]], usual: Hashable = None) -> None:
        """Until the user chooses, it takes the `usual` value, or else the first."""
        if (offered := list(choices)) != self._offered or usual != self._usual:
            self._offered, self._usual = offered, usual
            self.blockSignals(True)
            self.clear()
            self.addItems([text for text, _ in offered])
            self.blockSignals(False)
            self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
            self.choose(self._wish)

    def choose(self, value: Hashable) -> None:
        values = [each for _, each in self._offered]
        self._wish = value
        self.blockSignals(True)
        self.setCurrentIndex(next((values.index(each) for each in (value, self._usual) if each in values), 0))
        self.blockSignals(False)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice off in mid-letter."""
        option, kind = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        room = self.style().subControlRect(kind, option, QStyle.SubControl.SC_ComboBoxEditField, self).width()
        option.currentText = self.fontMetrics().elidedText(self.currentText(), Qt.TextElideMode.ElideRight, room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(kind, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def _changed(self) -> None:
        self._wish = self.value
        self.chosen.emit()


class Pane(Card):
    """A row of controls over a body, or over a notice that says why there is none. `save_wanted` carries the pane."""

    save_wanted = Signal(object)

    def __init__(self, name: str, body: QWidget) -> None:
        super().__init__()
        self.name, self.body = name, body
        self.setAccessibleName(name)
        self.notice = plain_label(role="muted")
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.save = quiet_button(f"Save “{name}” as a PNG picture, or its numbers as CSV", "tray-arrow-down")
        self.save.clicked.connect(lambda: self.save_wanted.emit(self))
        self.header = QHBoxLayout()
        self.header.addWidget(self.save, 0, Qt.AlignmentFlag.AlignRight)
        self._stack = QStackedLayout()
        self._stack.addWidget(self.notice)
        self._stack.addWidget(body)
        self.column.addLayout(self.header)
        self.column.addLayout(self._stack, 1)
        self.show_notice("")

    def minimumSizeHint(self) -> QSize:
        return QSize(150, 120)

    def add_control(self, widget: QWidget, stretch: int = 0) -> None:
        self.header.insertWidget(self.header.count() - 1, widget, stretch)

    def show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self._stack.setCurrentWidget(self.notice)
        self.save.setEnabled(False)

    def show_body(self) -> None:
        self.notice.clear()
        self._stack.setCurrentWidget(self.body)
        self.save.setEnabled(True)

    def picture(self) -> QImage:
        return self.grab(self.body.geometry()).toImage()

    def numbers(self) -> Rows:
        """A header and rows, which another thread may go through."""
        raise NotImplementedError


def plain_table(model: QAbstractItemModel, name: str) -> QTableView:
    """Whole rows are selected, one at a time."""
    table = QTableView()
    table.setModel(model)
    table.setAccessibleName(name)
    table.setFrameShape(QFrame.Shape.NoFrame)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setCornerButtonEnabled(False)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    table.setStyleSheet(
        "QHeaderView, QHeaderView::section, QTableCornerButton::section { background: palette(base); border: none; }"
        "QHeaderView::section { padding: 1px; } QHeaderView::section:vertical { padding-right: 5px; }"
    )
    for header in (table.horizontalHeader(), table.verticalHeader()):
        header.setHighlightSections(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setMinimumSectionSize(1)
    table.verticalHeader().hide()
    return table


def whole_picture(body: QWidget, table: QTableView) -> QImage:
    """The body as it would be with room for all of the table in it."""
    size, viewport = body.size(), table.viewport()
    lengths = QSize(table.horizontalHeader().length(), table.verticalHeader().length())
    extra = (lengths - viewport.size()).expandedTo(QSize(0, 0))
    scrolled = [(bar, bar.value()) for bar in (table.horizontalScrollBar(), table.verticalScrollBar())]
    body.resize((size + extra).boundedTo(QSize(_LARGEST_PICTURE, _LARGEST_PICTURE)))
    picture = QImage(body.size(), QImage.Format.Format_RGB32)
    picture.fill(table.palette().base().color())
    body.render(picture, renderFlags=QWidget.RenderFlag.DrawChildren)
    body.resize(size)
    for bar, value in scrolled:
        bar.setValue(value)
    return picture
