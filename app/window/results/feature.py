"""The page on which a trained network is judged and tried."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject

from layerloom.app.window.features import Command, Feature, Panel
from layerloom.widgets.inspector.page import Column

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow
    from layerloom.app.window.results.parts import Parts


class Results(Feature):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self._parts: Parts | None = None
        self._closed = False
        self._holder = Column()
        self._holder.installEventFilter(self)

    @property
    def parts(self) -> "Parts":
        if self._parts is None:
            from layerloom.app.window.results.parts import Parts

            self._parts = parts = Parts(self._window, self)
            parts.predicting.message.connect(self.message)
            parts.feed.boxes.message.connect(self.message)
            parts.predicting.changed.connect(self.commands_changed)
            self._holder.add(parts.page)
            self._holder.setFocusProxy(parts.page.tabs)
            parts.page.show()
        return self._parts

    def commands(self) -> Iterable[Command]:
        menu, can_predict = "Train/results", self._can_predict
        return [
            Command("try_it", "Tr&y it", lambda: self._revealed().try_it(), ["Ctrl+T"], "draw", menu=menu),
            Command("digit_reader", "Train a di&git reader", lambda: self.parts.train_digit_reader(), menu=menu),
            Command(
                "predict_folder",
                "Predict a f&older to CSV…",
                lambda: self._revealed().predicting.choose_folder(),
                icon="folder-arrow-right-outline",
                menu=menu,
                enabled=can_predict,
            ),
            Command(
                "predict_file",
                "Predict a ta&ble or file to CSV…",
                lambda: self._revealed().predicting.choose_file(),
                icon="table-arrow-right",
                menu=menu,
                enabled=can_predict,
            ),
        ]

    def panels(self) -> Iterable[Panel]:
        return [Panel("results", "Results", self._holder, "page", "bullseye-arrow")]

    def shutdown(self) -> None:
        self._closed = True
        if self._parts:
            self._parts.shutdown()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and not self._closed:
            self.parts.feed.set_shown(True)
        elif event.type() == QEvent.Type.Hide and self._parts:
            self._parts.feed.set_shown(False)
        return False

    def _revealed(self) -> "Parts":
        self._window.reveal("results")
        return self.parts

    def _can_predict(self) -> bool:
        return bool(self._window.document.analysis.outputs) and not (self._parts and self._parts.predicting.is_busy)
