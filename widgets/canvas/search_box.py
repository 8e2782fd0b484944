"""The search that opens on the canvas, to add, connect or find a layer."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from layerloom.core.drawing.offers import Offer
from layerloom.core.errors import LayerloomError
from layerloom.widgets.canvas.floating import Floating
from layerloom.widgets.canvas.geometry import colour
from layerloom.widgets.families import family_icon
from layerloom.widgets.theme import current_theme

_ROWS = 6
_MOST = 80
_STEPS: dict[int, int] = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1, Qt.Key.Key_PageUp: -_ROWS, Qt.Key.Key_PageDown: _ROWS}


class SearchBox(Floating):
    """`chosen` carries the `Change` of the offer that was taken. A refusal leaves the box open, and says why."""

    chosen = Signal(object)

    def __init__(self, canvas: QWidget) -> None:
        field, matches = QLineEdit(), QTreeWidget()
        super().__init__(canvas, field, matches)
        self.field, self.list = field, matches
        self._offers_for: Callable[[str], Sequence[Offer]] = lambda _: ()
        self._help = ""
        self.offers: Sequence[Offer] = ()
        self.list.setAccessibleName("Matches")
        self.list.setColumnCount(2)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.setFocusProxy(self.field)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.field.installEventFilter(self)
        self.field.textChanged.connect(self._search)
        self.list.currentItemChanged.connect(self._explain)
        self.list.itemClicked.connect(self._take)

    @property
    def widest(self) -> int:
        return min(self.fontMetrics().averageCharWidth() * 76, self.canvas.width() - 8)

    def open(self, corner: QPoint, title: str, about: str, offers: Callable[[str], Sequence[Offer]], text: str) -> None:
        self._offers_for, self._help, self.corner = offers, about, corner
        self.field.setPlaceholderText(title)
        self.field.setAccessibleName(title)
        self.field.blockSignals(True)
        self.field.setText(text)
        self.field.blockSignals(False)
        self.show()
        self.raise_()
        self.field.setFocus()
        self._search()

    def dismiss(self) -> None:
        if self.field.hasFocus():
            self.canvas.setFocus()
        self.hide()
        self._offers_for, self.offers = (lambda _: ()), ()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut and self.window().focusWidget() is not self.field:
            self.dismiss()
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._take()
        elif event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        elif event.key() in _STEPS:
            self._go_to(min(max(self.list.currentIndex().row() + _STEPS[event.key()], 0), len(self.offers) - 1))
        else:
            return False
        return True

    def _search(self) -> None:
        self.offers = self._offers_for(self.field.text())[:_MOST]
        self.list.clear()
        for offer in self.offers:
            item = QTreeWidgetItem(self.list, [offer.title, offer.detail])
            item.setIcon(0, family_icon(offer.family))
            item.setForeground(1, colour(current_theme().muted))
        self.list.setVisible(bool(self.offers))
        self.list.setFixedHeight(min(len(self.offers), _ROWS) * max(self.list.sizeHintForRow(0), 0) + 2)
        self._go_to(0)
        self._explain()

    def _go_to(self, row: int) -> None:
        if item := self.list.topLevelItem(row):
            self.list.setCurrentItem(item)

    def _current(self) -> Offer | None:
        row = self.list.currentIndex().row()
        return self.offers[row] if 0 <= row < len(self.offers) else None

    def _explain(self) -> None:
        offer = self._current()
        self._say(offer.refusal if offer else "Nothing matches. Try a shorter word.")

    def _say(self, refusal: str) -> None:
        self.say(refusal or self._help, "error" if refusal and self.offers else "muted", self.widest)

    def _take(self) -> None:
        if offer := self._current():
            try:
                change = offer.take()
            except LayerloomError as refusal:
                self._say(str(refusal))
            else:
                self.dismiss()
                self.chosen.emit(change)
