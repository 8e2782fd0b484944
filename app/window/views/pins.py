"""Keeps the pinned views in the project, so that they are saved with it and can be undone."""

from dataclasses import replace

from PySide6.QtCore import QObject

from layerloom.app.window.document import Document
from layerloom.core.project import Pin
from layerloom.widgets.views.scene import ASPECTS, Wish
from layerloom.widgets.views.training_views import TrainingViews


class Pins(QObject):
    def __init__(self, document: Document, views: TrainingViews, parent: QObject) -> None:
        super().__init__(parent)
        self._document, self._views = document, views
        views.pins_changed.connect(self._store)
        document.project_changed.connect(self._show)

    def _store(self, label: str) -> None:
        self._document.edit(replace(self._document.project, pins=self._on_show()), label)

    def _show(self) -> None:
        if (pins := self._document.project.pins) != self._on_show():
            self._views.show_pins([_wish_for(pin) for pin in pins])

    def _on_show(self) -> tuple[Pin, ...]:
        wishes = (panel.wish for panel in self._views.pinned)
        return tuple(Pin(wish.layer or "", wish.aspect or "", wish.choice) for wish in wishes)


def _wish_for(pin: Pin) -> Wish:
    """An aspect that this version doesn't know gives way to the one that suits the layer."""
    return Wish(aspect=next((each for each in ASPECTS if each == pin.aspect), None), layer=pin.layer, choice=pin.choice)
