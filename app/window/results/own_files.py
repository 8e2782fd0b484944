"""Choosing a detector's pictures, and saving what it found in them."""

from collections.abc import Callable, Sequence
from itertools import count as counting
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from layerloom.app.window.results.box_feed import BoxFeed
from layerloom.app.window.results.predicting import BOX_KINDS, Predicting, name_of
from layerloom.core.detection.annotating import check_folder
from layerloom.core.detection.detections import Detections
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.predictions import refuse_to_overwrite
from layerloom.core.wording import counted
from layerloom.widgets.results.page import TRY_IT, ResultsPage

if TYPE_CHECKING:
    from layerloom.app.window.main_window import MainWindow

_FAILED = "Nothing was saved."


class OwnFiles(QObject):
    def __init__(
        self, window: "MainWindow", page: ResultsPage, feed: BoxFeed, predicting: Predicting, parent: QObject
    ) -> None:
        super().__init__(parent)
        self._document, self._dialogs = window.document, window.dialogs
        self._page, self._feed, self._predicting = page, feed, predicting
        pane = page.boxes.own
        for signal, slot in (
            (page.predict_bar.count_folder.clicked, self._choose_folder),
            (pane.choose_folder.clicked, self._choose_folder),
            (pane.choose_file.clicked, self._choose_file),
            (pane.save_counts.triggered, self._save_counts),
            (pane.save_boxes.triggered, self._save_boxes),
            (pane.save_pictures.triggered, self._save_pictures),
        ):
            signal.connect(slot)

    def take(self, sources: Sequence[Path]) -> None:
        self._feed.take(sources)
        self._page.tabs.setCurrentIndex(TRY_IT)

    def _choose_folder(self) -> None:
        if path := self._dialogs.choose_folder("Count in a folder of pictures"):
            self.take([path])

    def _choose_file(self) -> None:
        if path := self._dialogs.choose_file("Count in a picture", "Any pictures (*)"):
            self.take([path])

    def _save_counts(self) -> None:
        self._save_file("counts", {".csv": "CSV table"}, Detections.save_counts)

    def _save_boxes(self) -> None:
        self._save_file("boxes", BOX_KINDS, Detections.save)

    def _save_file(self, what: str, kinds: dict[str, str], write: Callable[[Detections, Path], None]) -> None:
        if not (own := self._feed.own):
            return
        path = self._dialogs.choose_destination(f"Save the {what}", f"{name_of(own.sources)} {what}", kinds)
        # Only now, since the figures may have caught up with a slider meanwhile.
        if path is None or (detections := self._feed.detections) is None:
            return
        needed: list[Path | str] = [
            *own.sources,
            *self._document.model().files_in_use,
            *filter(None, [self._document.path]),
        ]

        def save() -> str:
            refuse_to_overwrite(path, *needed)
            write(detections, path)
            return f"Wrote the {what} of {counted(len(detections), 'picture')} to {path}."

        self._predicting.run(lambda: (save(), ()), _FAILED)

    def _save_pictures(self) -> None:
        if not (own := self._feed.own):
            return
        parent = self._dialogs.choose_folder("Where to make the folder of pictures with boxes")
        if parent is None or (detections := self._feed.detections) is None:
            return
        # A new folder, so that no picture is ever written over.
        names = (f"{name_of(own.sources)} with boxes" + f" {number}" * (number > 1) for number in counting(1))
        folder = next(parent / name for name in names if not (parent / name).exists())
        try:
            check_folder(folder, self._document.model().files_in_use)
            if any(folder.resolve().is_relative_to(source.resolve()) for source in own.sources):
                raise FileError(f"{parent}: the copies would be counted with its pictures. Choose a folder outside it.")
        except LayerloomError as error:
            self._dialogs.show_error(_FAILED, str(error))
            return

        def save() -> str:
            return f"Wrote {counted(len(detections.save_pictures(folder)), 'picture')} with boxes to {folder}."

        self._predicting.run(lambda: (save(), ()), "Not all of the pictures were saved.")
