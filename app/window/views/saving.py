"""Saving any view as a picture, or its numbers as a table."""

import re
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QObject
from PySide6.QtGui import QImage

from layerloom.app.window.background import BackgroundJob
from layerloom.app.window.dialogs import Dialogs
from layerloom.app.window.training.wording import explain
from layerloom.core.formats.atomic import write_bytes, write_error
from layerloom.core.formats.csv_rows import Rows, write_csv


def save_view(
    dialogs: Dialogs, owner: QObject, name: str, *, image: QImage | None = None, rows: Rows | None = None
) -> Path | None:
    """Asks where to save whichever is given; with both, the suffix picks. It reports its own errors.

    The file is written on another thread, so `rows` must be a list, or a generator over things that don't change.
    """
    kinds = {".png": "PNG picture"} if image is not None else {}
    if rows is not None:
        kinds[".csv"] = "CSV table"
    title = "Save the numbers" if image is None else "Save the view"
    path = dialogs.choose_destination(title, re.sub(r'[\\/:*?"<>|\x00-\x1f]', "-", name), kinds)
    if path is None:
        return None

    def report(outcome: Future[None]) -> None:
        job.deleteLater()
        if isinstance(error := outcome.exception(), Exception):
            dialogs.show_error("The view can't be saved.", explain(error))

    job = BackgroundJob(owner)
    if image is not None and path.suffix.lower() == ".png":
        job.start(partial(_write_png, path, image), report)
    else:
        job.start(partial(write_csv, path, rows or ()), report)
    return path


def _write_png(path: Path, image: QImage) -> None:
    buffer = QBuffer()
    if not image.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise write_error(path, "the picture is empty")
    write_bytes(path, bytes(buffer.data().data()))
