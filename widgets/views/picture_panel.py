"""One view: a title that chooses what it shows, a picture, and two lines under it."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QHideEvent, QImage, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton

from layerloom.widgets.buttons import quiet_button
from layerloom.widgets.card import Card
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.labels import LiveLabel
from layerloom.widgets.views.painting.easel import Pointed
from layerloom.widgets.views.picture_view import PictureView
from layerloom.widgets.views.pictures.kinds import Boundary, Notice, Picture
from layerloom.widgets.views.pictures.paper import Viewport
from layerloom.widgets.views.scene import ASPECTS, Sheet, View, Wish
from layerloom.widgets.views.sheet_image import MARGIN, Press
from layerloom.widgets.views.title_button import TitleButton
from layerloom.widgets.views.working_popup import WorkingPopup

LEAST_WIDTH = 180
ROOMY_WIDTH = 240  # below it, saving is only in the menu


class PicturePanel(Card):
    """`changed` says that it needs a new picture, or none while it is hidden. `picked` carries a point as a sample."""

    changed = Signal()
    wish_changed = Signal()
    picked = Signal(object)

    def __init__(self, wish: Wish) -> None:
        super().__init__()
        self.wish, self.sheet = wish, Sheet(Notice(""))
        self.is_shown = False
        self.popup: WorkingPopup | None = None
        self.title, self.view, self.menu = TitleButton(), PictureView(), QMenu(self)
        self.caption, self.note = LiveLabel(small=True), LiveLabel(colour="muted", small=True)
        self.title.set_text(wish.usual.capitalize())
        self.title.setMenu(self.menu)
        self.view.setAccessibleName("Picture. Plus and minus zoom, the arrows move it, and 0 resets it")
        self.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.pin = (
            _button("pin-off-outline", "Unpin this view")
            if wish.layer
            else _button("pin-outline", "Pin this view, to keep it beside other layers'")
        )
        self.enlarge = _button("arrow-expand", "Enlarge this view (double-click)")
        self.save = _button("tray-arrow-down", "Save this view as PNG, or its numbers as CSV")

        header = QHBoxLayout()
        header.setSpacing(0)
        header.addWidget(self.title)
        header.addStretch(1)
        for button in (self.pin, self.enlarge, self.save):
            header.addWidget(button)
        self.column.setContentsMargins(6, 2, 6, 2)
        self.column.setSpacing(1)
        self.column.addLayout(header)
        self.column.addWidget(self.view, 1)
        self.column.addWidget(self.caption)
        self.column.addWidget(self.note)
        self.setMinimumWidth(LEAST_WIDTH)
        self._enable_buttons()
        self.menu.aboutToShow.connect(self._fill_menu)
        self.view.customContextMenuRequested.connect(self._open_menu)
        self.view.resized.connect(self.changed)
        self.view.pointed_changed.connect(self._show_pointed)
        self.view.clicked.connect(self._pick)
        self.view.double_clicked.connect(self.enlarge.click)

    @property
    def picture(self) -> Picture:
        return self.view.picture

    @property
    def wanted(self) -> View:
        easel = self.view.easel
        return View(self.wish, easel.paper, easel.text_lines)

    def set_wish(self, wish: Wish) -> None:
        self.wish = wish
        self.wish_changed.emit()
        self.changed.emit()

    def show_sheet(self, sheet: Sheet) -> None:
        before, self.sheet = self.sheet, sheet
        if sheet.shown != before.shown:
            self.view.viewport = Viewport()
        self.title.set_text(sheet.title or self.title.text(), sheet.short_title)
        if sheet.note is not None:
            self.note.set_text(sheet.note)
        self.view.show_picture(sheet.picture)
        if self.view.pointed is None:
            self._show_pointed()
        if sheet.shown != before.shown or type(sheet.picture) is not type(before.picture):
            self._enable_buttons()

    def image(self) -> QImage:
        """As it is on the screen, without its buttons."""
        press = Press(self.font(), current_theme(), self.devicePixelRatioF())
        width, height = self.view.width() + 2 * MARGIN, self.view.height() + 2 * press.line
        return press.image(width, height, [(self.sheet, press.easel(QRectF(0, 0, width, height), self.view.viewport))])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.save.setVisible(self.width() >= ROOMY_WIDTH)

    def showEvent(self, event: QShowEvent) -> None:
        self.is_shown = True
        self.changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        # Also sent when the window is minimised, though isVisible() stays true.
        self.is_shown = False
        self.changed.emit()

    def _enable_buttons(self) -> None:
        self.save.setEnabled(not isinstance(self.picture, Notice))
        self.pin.setEnabled(bool(self.wish.layer or self.sheet.shown.layer))

    def _show_pointed(self) -> None:
        pointed, arithmetic = self.view.pointed, self.sheet.arithmetic
        self.caption.set_text(
            pointed.text if pointed else "" if isinstance(self.picture, Notice) else self.picture.caption
        )
        if pointed and pointed.place is not None and arithmetic:
            self.popup = self.popup or WorkingPopup(self)
            self.popup.show_working(arithmetic.working(pointed.place), self)
        elif self.popup:
            self.popup.hide()

    def _pick(self, pointed: Pointed) -> None:
        if pointed.spot and isinstance(self.picture, Boundary):
            plane = self.picture.plane
            self.picked.emit(plane.batch(plane.points(np.array([pointed.spot]))))

    def _open_menu(self, point: QPoint) -> None:
        self.menu.popup(self.view.mapToGlobal(point))

    def _fill_menu(self) -> None:
        sheet, menu = self.sheet, self.menu
        menu.clear()
        for aspect in sheet.aspects:
            self._offer(ASPECTS[aspect][0], aspect == sheet.shown.aspect, replace(self.wish, aspect=aspect))
        menu.addSeparator()
        for choice in sheet.choices if len(sheet.choices) > 1 else ():
            self._offer(choice.replace("&", "&&"), choice == sheet.shown.choice, replace(self.wish, choice=choice))
        menu.addSeparator()
        reset = menu.addAction("Reset the &zoom")
        reset.setEnabled(self.view.viewport != Viewport())
        reset.triggered.connect(self._reset_zoom)
        save = menu.addAction("&Save as PNG or CSV…")
        save.setEnabled(self.save.isEnabled())
        save.triggered.connect(self.save.click)

    def _offer(self, text: str, chosen: bool, wish: Wish) -> None:
        action = self.menu.addAction(text, partial(self.set_wish, wish))
        action.setCheckable(True)
        action.setChecked(chosen)

    def _reset_zoom(self) -> None:
        self.view.show_part(Viewport())


def _button(name: str, purpose: str) -> QToolButton:
    button = quiet_button(purpose, name)
    button.setIconSize(QSize(16, 16))
    button.setStyleSheet("QToolButton { padding: 0; }")
    return button
