"""The sample, two views that follow the selection, and any that are pinned or enlarged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QDialog, QFrame, QHBoxLayout, QScrollArea, QSplitter, QWidget

from layerloom.core.project import MOST_PINS
from layerloom.widgets.theme import themes
from layerloom.widgets.views.picture_panel import PicturePanel
from layerloom.widgets.views.sample_panel import SamplePanel
from layerloom.widgets.views.scene import Wish


class TrainingViews(QWidget):
    """Shows what it is handed, and computes nothing. `changed` says that it needs new pictures, or was hidden.

    `save_wanted` carries a panel, and `picked` a sample that was clicked, or None to go back to browsing.
    `pins_changed` follows what the user does to the pinned views, with words for the Undo menu.
    """

    changed = Signal()
    save_wanted = Signal(object)
    picked = Signal(object)
    pins_changed = Signal(str)
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.card = SamplePanel()
        self.pinned: list[PicturePanel] = []
        self.enlarged: list[PicturePanel] = []
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.weights, self.outputs = self._add(Wish("weights")), self._add(Wish("outputs"))
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroll.setWidget(self._splitter)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(1)
        row.addWidget(self.card)
        row.addWidget(self._scroll, 1)
        self.setFocusProxy(self.weights.title)
        self.card.number.valueChanged.connect(self.changed)
        self.card.thumbnail.resized.connect(self.changed)
        self.card.back.clicked.connect(self._browse)
        for bar in (self._scroll.horizontalScrollBar(), self._scroll.verticalScrollBar()):
            bar.valueChanged.connect(self.changed)
            bar.rangeChanged.connect(self.changed)
        themes().changed.connect(self._restyle)

    @property
    def panels(self) -> list[PicturePanel]:
        return [self.weights, self.outputs, *self.pinned]

    @property
    def in_sight(self) -> list[PicturePanel]:
        room = self._scroll.viewport().rect().translated(-self._splitter.pos())
        docked = [panel for panel in self.panels if room.intersects(panel.geometry())]
        return [panel for panel in (*docked, *self.enlarged) if panel.is_shown]

    @property
    def is_watched(self) -> bool:
        """Whether the dock shows."""
        return self.weights.is_shown

    def pin(self, panel: PicturePanel) -> None:
        if len(self.pinned) >= MOST_PINS:
            self.refused.emit(f"Only {MOST_PINS} views can be pinned. Unpin one first.")
        elif panel.sheet.shown.layer:
            self.pinned.append(self._add_pinned(panel.sheet.shown))
            QTimer.singleShot(0, self, self._show_last)
            self.pins_changed.emit("pin a view")

    def unpin(self, panel: PicturePanel) -> None:
        self._remove(panel)
        self.pins_changed.emit("unpin a view")

    def show_pins(self, wishes: Sequence[Wish]) -> None:
        """In place of those that are pinned."""
        for panel in list(self.pinned):
            self._remove(panel)
        self.pinned = [self._add_pinned(wish) for wish in wishes]

    def enlarge(self, panel: PicturePanel) -> None:
        """In a window of its own, which stays live, and follows the selection if the panel does."""
        large = self._make(replace(panel.sheet.shown, layer=panel.wish.layer))
        large.pin.hide()
        large.enlarge.hide()
        large.column.setContentsMargins(12, 8, 12, 8)
        window = QDialog(self, Qt.WindowType.Window)
        window.setWindowTitle("Inside the network – Layerloom")
        window.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
        row = QHBoxLayout(window)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(large)
        window.resize(self.screen().availableSize() * 0.7)
        window.finished.connect(partial(self._forget_enlarged, large))
        self.enlarged.append(large)
        window.show()
        large.view.setFocus()

    def close_enlarged(self) -> None:
        for panel in list(self.enlarged):
            panel.window().close()

    def reset(self) -> None:
        """For another project."""
        self.close_enlarged()
        self.show_pins(())
        for panel in self.panels:
            panel.set_wish(Wish(panel.wish.usual))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a tall dock the views lie one above the other."""
        is_tall = self.height() > self.width() - self.card.width()
        bars = Qt.ScrollBarPolicy
        self._scroll.setVerticalScrollBarPolicy(bars.ScrollBarAsNeeded if is_tall else bars.ScrollBarAlwaysOff)
        if (
            orientation := Qt.Orientation.Vertical if is_tall else Qt.Orientation.Horizontal
        ) != self._splitter.orientation():
            self._splitter.setOrientation(orientation)
            self._share_evenly()

    def _share_evenly(self) -> None:
        self._splitter.setSizes([1000] * self._splitter.count())

    def _make(self, wish: Wish) -> PicturePanel:
        panel = PicturePanel(wish)
        panel.changed.connect(self.changed)
        panel.picked.connect(self.picked)
        panel.save.clicked.connect(partial(self._save, panel))
        return panel

    def _add(self, wish: Wish) -> PicturePanel:
        panel = self._make(wish)
        panel.pin.clicked.connect(partial(self.pin if wish.layer is None else self.unpin, panel))
        panel.enlarge.clicked.connect(partial(self.enlarge, panel))
        self._splitter.addWidget(panel)
        self._splitter.setStretchFactor(self._splitter.count() - 1, 1)
        self._share_evenly()
        return panel

    def _add_pinned(self, wish: Wish) -> PicturePanel:
        panel = self._add(wish)
        panel.wish_changed.connect(self._pin_changed)
        return panel

    def _pin_changed(self) -> None:
        self.pins_changed.emit("change a pinned view")

    def _remove(self, panel: PicturePanel) -> None:
        self.pinned.remove(panel)
        panel.hide()
        panel.deleteLater()

    def _save(self, panel: PicturePanel) -> None:
        self.save_wanted.emit(panel)

    def _browse(self) -> None:
        self.picked.emit(None)

    def _show_last(self) -> None:
        self._splitter.resize(self._splitter.size().expandedTo(self._splitter.minimumSizeHint()))
        self._scroll.ensureWidgetVisible(self.panels[-1], 0, 0)

    def _forget_enlarged(self, panel: PicturePanel, result: int) -> None:
        if panel in self.enlarged:
            self.enlarged.remove(panel)
            panel.window().deleteLater()
            self.changed.emit()

    def _restyle(self) -> None:
        self.update()
        self.changed.emit()
