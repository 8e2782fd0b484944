"""The searchable list of layers to add."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QEvent, QMimeData, QObject, QPoint, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QDrag, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from layerloom.core.drawing.catalogue import BLOCKS, OWN_BLOCKS, Entry, catalogue
from layerloom.core.drawing.pieces import Piece
from layerloom.widgets.canvas.diagram import Diagram
from layerloom.widgets.families import family_icon
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import current_theme, icon, themes

LAYER_MIME_TYPE = "application/x-layerloom-layer"
_KIND = Qt.ItemDataRole.UserRole
_ICON_ROOM = 30
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def layer_mime_data(kind: str) -> QMimeData:
    data = QMimeData()
    data.setData(LAYER_MIME_TYPE, kind.encode())
    return data


def dragged_kind(data: QMimeData) -> str:
    return bytes(data.data(LAYER_MIME_TYPE).data()).decode(errors="replace")


class _LayerTree(QTreeWidget):
    entries: Mapping[str, Entry]

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_rows()

    def fit_rows(self) -> None:
        """A tree wraps its text, but doesn't make the rows tall enough for that by itself."""
        metrics, room = self.fontMetrics(), QRect(0, 0, self.viewport().width() - _ICON_ROOM, 0)
        for item in self.findItems("", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive):
            if item.data(0, _KIND):
                height = metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, item.text(0)).height()
                item.setSizeHint(0, QSize(0, height + 6))

    def startDrag(self, actions: Qt.DropAction) -> None:
        kind = self.currentIndex().data(_KIND)
        if kind:
            picture = Diagram(self.entries[kind].piece(None).drawing).pixmap(self.devicePixelRatioF())
            drag = QDrag(self)
            drag.setMimeData(layer_mime_data(kind))
            drag.setPixmap(picture)
            drag.setHotSpot(picture.rect().center() / picture.devicePixelRatio())
            drag.exec(Qt.DropAction.CopyAction)


class Palette(QWidget):
    """`chosen` carries the key of what was double-clicked or entered, and `removal_wanted` a saved block's name.

    It lists only layers until `show_blocks`.
    """

    chosen = Signal(str)
    removal_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search layers", clearButtonEnabled=True)
        self.search.setAccessibleName("Search layers")
        self.search.addAction(icon("mdi6.magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.tree = _LayerTree()
        self.tree.setAccessibleName("Layers to add")
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setExpandsOnDoubleClick(False)
        self.tree.setWordWrap(True)
        self.tree.setIndentation(0)
        self.tree.setDragEnabled(True)
        self.nothing_found = plain_label("No layer matches. Try a shorter word, such as “pool”.", "muted")
        self.nothing_found.hide()
        self.problems = plain_label(role="advice")
        self.items: dict[str, QTreeWidgetItem] = {}
        self._folded: set[str] = set()
        self._headings: dict[str, QTreeWidgetItem] = {}
        self._fill({key: entry for key, entry in catalogue({}).items() if entry.family != BLOCKS})

        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 8, 4, 0)
        for widget in (self.search, self.nothing_found, self.tree, self.problems):
            layout.addWidget(widget)
        self.problems.hide()
        self.search.textChanged.connect(self._filter)
        self.tree.itemClicked.connect(self._fold)
        self.tree.itemExpanded.connect(self._recolour)
        self.tree.itemCollapsed.connect(self._recolour)
        self.tree.itemDoubleClicked.connect(self._choose)
        self.tree.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tree.customContextMenuRequested.connect(self._show_menu)
        self.search.installEventFilter(self)
        self.tree.installEventFilter(self)
        themes().changed.connect(self._recolour)

    def show_blocks(self, saved: Mapping[str, Piece], problems: Sequence[str]) -> None:
        """Lists the blocks that ship and the user's own, above the less common layers, and what failed to load."""
        entries = list(catalogue(saved).values())
        first = [each.family for each in entries].index("Regularisation")
        entries[first:] = sorted(entries[first:], key=lambda entry: entry.family not in (BLOCKS, OWN_BLOCKS))
        self._fill({entry.key: entry for entry in entries})
        self._filter(self.search.text())
        self.problems.setText("\n\n".join(problems))
        self.problems.setVisible(bool(problems))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        if event.key() in _ENTER:
            self._choose(self.tree.currentItem())
        elif event.key() == Qt.Key.Key_Escape:
            self.search.clear()
        elif watched is self.tree and event.key() == Qt.Key.Key_Delete:
            self._remove_current()
        elif watched is self.search and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            QApplication.sendEvent(self.tree, event)
        else:
            return False
        return True

    def _fill(self, entries: Mapping[str, Entry]) -> None:
        self.tree.clear()
        self.tree.entries, self.items, self._headings = entries, {}, {}
        for entry in entries.values():
            self._list(entry)
        self.tree.fit_rows()
        self._recolour()

    def _saved_name(self) -> str | None:
        entry = self.tree.entries.get(self.tree.currentIndex().data(_KIND))
        return entry.title if entry and entry.family == OWN_BLOCKS else None

    def _remove_current(self) -> None:
        if name := self._saved_name():
            self.removal_wanted.emit(name)

    def _show_menu(self, point: QPoint) -> None:
        if self._saved_name():
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction(icon("mdi6.trash-can-outline"), "&Remove from the palette", self._remove_current)
            menu.popup(self.tree.viewport().mapToGlobal(point))

    def _list(self, entry: Entry) -> None:
        if entry.family not in self._headings:
            heading = self._headings[entry.family] = QTreeWidgetItem(self.tree, [entry.family])
            heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
            font = self.font()
            font.setBold(True)
            font.setPointSizeF(font.pointSizeF() * 0.9)
            heading.setFont(0, font)
            heading.setExpanded(True)
            heading.setSizeHint(0, QSize(0, self.fontMetrics().height() + 8))
            heading.setStatusTip(0, "Click to fold or unfold this family.")
        item = self.items[entry.key] = QTreeWidgetItem(self._headings[entry.family], [entry.title])
        item.setData(0, _KIND, entry.key)
        item.setToolTip(0, plain_tip(entry.title, entry.help))
        item.setStatusTip(0, f"Drag “{entry.title}” onto the canvas, or double-click it.")

    def _recolour(self) -> None:
        for heading in self._headings.values():
            heading.setForeground(0, QColor(current_theme().muted))
            heading.setIcon(0, icon("mdi6.chevron-down" if heading.isExpanded() else "mdi6.chevron-right", "muted"))
        for kind, item in self.items.items():
            item.setIcon(0, family_icon(self.tree.entries[kind].family))

    def _filter(self, text: str) -> None:
        words = text.lower().split()
        found = [entry for entry in self.tree.entries.values() if _matches(entry, words)]
        for kind, item in self.items.items():
            item.setHidden(self.tree.entries[kind] not in found)
        for family, heading in self._headings.items():
            heading.setHidden(all(entry.family != family for entry in found))
            heading.setExpanded(bool(words) or family not in self._folded)
        self.nothing_found.setVisible(not found)
        if found and words:
            typed = " ".join(words)
            best = min(found, key=lambda entry: (entry.title.lower() != typed, typed not in entry.title.lower()))
            self.tree.setCurrentItem(self.items[best.key])

    def _fold(self, item: QTreeWidgetItem) -> None:
        if item.childCount():
            item.setExpanded(not item.isExpanded())
            (self._folded.discard if item.isExpanded() else self._folded.add)(item.text(0))

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if item is not None and not item.isHidden() and item.data(0, _KIND):
            self.chosen.emit(item.data(0, _KIND))


def _matches(entry: Entry, words: list[str]) -> bool:
    known_as = f"{entry.title} {entry.key} {entry.family} {entry.keywords}".lower()
    return all(word in known_as for word in words)
