"""The page with all that works it. It is made when it is first needed."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.results.feed import ResultsFeed
from layerloom.app.window.results.own_files import OwnFiles
from layerloom.app.window.results.predicting import Predicting
from layerloom.app.window.results.trying import DIGITS, Trying
from layerloom.app.window.training.wording import explain
from layerloom.app.window.views.saving import save_view
from layerloom.core.data.dataset import Dataset
from layerloom.core.data.loading import load_data
from layerloom.core.drawing.placement import placed
from layerloom.core.model import Model
from layerloom.core.templates import from_template
from layerloom.widgets.results.page import TRY_IT, ResultsPage
from layerloom.widgets.results.pane import Pane

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow


class Parts(QObject):
    def __init__(self, window: "MainWindow", parent: QObject) -> None:
        super().__init__(parent)
        self._window = window
        self.page = page = ResultsPage()
        self.feed = ResultsFeed(window, page, self)
        self.trying = Trying(window, page, self.feed, self)
        self.predicting = Predicting(window, page, self)
        self.own_files = OwnFiles(window, page, self.feed.boxes, self.predicting, self)
        self._digits = BackgroundJob(self)
        page.predict_bar.menu.addActions([window.menus.actions[name] for name in ("predict_folder", "predict_file")])
        page.save_wanted.connect(self._save)
        page.dropped.connect(self._take_drop_soon)
        for button in (page.digits, page.trying.digits):
            button.clicked.connect(self.train_digit_reader)
        window.document.replaced.connect(self._digits.abandon)

    def try_it(self) -> None:
        self.page.tabs.setCurrentIndex(TRY_IT)

    def train_digit_reader(self) -> None:
        self._digits.start(partial(load_data, DIGITS), self._start_digit_reader)

    def shutdown(self) -> None:
        self._digits.abandon()
        for part in (self.trying, self.predicting, self.feed):
            part.shutdown()

    def _start_digit_reader(self, loaded: Future[Dataset]) -> None:
        window = self._window
        if isinstance(error := loaded.exception(), Exception):
            window.dialogs.show_error("The digit reader can't be started.", explain(error))
        elif window.files.may_discard():
            data = loaded.result()
            window.document.replace(Model(placed(from_template("lenet5", data))), dataset=data, name="Digit reader")
            window.reveal("results")
            self.try_it()
            window.training.actions.train.trigger()

    def _save(self, pane: Pane) -> None:
        window = self._window
        name = f"{window.document.name} {pane.name.lower()}"
        save_view(window.dialogs, self, name, image=pane.picture(), rows=pane.numbers())

    def _take_drop_soon(self, paths: list[Path]) -> None:
        # Later, so that a question doesn't hold up the program that the files came from.
        QTimer.singleShot(0, self, partial(self._take_drop, paths))

    def _take_drop(self, paths: list[Path]) -> None:
        if self.page.finds_boxes:
            self.own_files.take(paths)
        elif any(path.is_dir() for path in paths):
            self.predicting.start(paths)
        else:
            self.try_it()
            self.trying.try_files(paths)
