"""The ways to begin: with one's own data, a template, an empty canvas or an earlier project."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QListWidget, QListWidgetItem, QMenu, QPushButton, QWidget

from layerloom.widgets.inspector.page import Column
from layerloom.widgets.start.gallery import Gallery
from layerloom.widgets.text import plain_label, plain_tip
from layerloom.widgets.theme import icon

_PATH = Qt.ItemDataRole.UserRole


class StartPage(QWidget):
    recent_wanted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.data_button = QPushButton(icon("mdi6.database-import-outline", "on_accent"), "Use my data")
        self.data_button.setProperty("role", "primary")
        menu = QMenu(self)
        self.folder_action = menu.addAction("A &folder of pictures or sounds…")
        self.file_action = menu.addAction("A &spreadsheet or another file…")
        self.data_button.setMenu(menu)
        self.pretrained_button = QPushButton(icon("mdi6.school-outline"), "Start from pretrained ResNet-18…")
        self.pretrained_button.setToolTip(plain_tip("Learns your classes from few pictures, in minutes."))
        self.import_button = QPushButton(icon("mdi6.import"), "Import a model…")
        self.import_button.setToolTip(plain_tip("Opens an ONNX model, or a graph as JSON, as layers to edit."))
        self.new_button = QPushButton(icon("mdi6.vector-polyline-plus"), "Draw a new network")
        self.open_button = QPushButton(icon("mdi6.folder-open-outline"), "Open a project…")
        self.recent = QListWidget()
        self.recent.setAccessibleName("Recent projects")
        self.recent.setFrameShape(QFrame.Shape.NoFrame)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setProperty("role", "plain")
        self.no_recent = plain_label("Projects that you save or open will be listed here.", "muted")
        self.gallery = Gallery()

        left, right = Column(), Column()
        left.add(
            plain_label("Layerloom", "display"),
            plain_label("Draw a neural network, train it and watch it learn.", "explanation"),
            self.data_button,
            plain_label("Or drop a folder of pictures, or a spreadsheet, anywhere on this window.", "explanation"),
            self.pretrained_button,
            self.new_button,
            self.open_button,
            self.import_button,
        )
        left.column.addSpacing(12)
        left.add(plain_label("Recent projects", "section"), self.no_recent, self.recent)
        right.add(
            plain_label("Or start from a template. Each comes with data, ready to train.", "heading"), self.gallery
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(24, 18, 8, 0)
        row.setSpacing(28)
        row.addWidget(left, 1)
        row.addWidget(right, 4)
        left.column.addStrut(15 * self.fontMetrics().height())
        self.setMinimumHeight(280)  # the tallest page would keep the docks of all the others from growing
        self.setFocusProxy(self.data_button)
        # Enter and a double click activate an item, and so does one click on some desktops.
        self.recent.itemActivated.connect(self._ask_for_recent)

    def show_recent(self, paths: Sequence[Path]) -> None:
        self.recent.clear()
        self.no_recent.setVisible(not paths)
        for path in paths:
            item = QListWidgetItem(
                icon("mdi6.file-outline", "muted"), f"{path.stem}  –  {path.parent.name}", self.recent
            )
            item.setToolTip(plain_tip(str(path), "Double-click to open it."))
            item.setData(_PATH, str(path))

    def _ask_for_recent(self, item: QListWidgetItem) -> None:
        self.recent_wanted.emit(Path(item.data(_PATH)))
