"""Small data sets of the kinds that users bring, and dropping them on the window."""

import csv

import numpy as np
from PIL import Image
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from support.cells import KINDS, cell_picture

PATIENCE = 120_000


def cell_folder(folder, count=40, side=24, *, flat=False):
    """16-bit pictures, in a folder for each class unless `flat`."""
    random = np.random.default_rng(0)
    for number in range(count):
        place = folder if flat else folder / KINDS[number % 2]
        place.mkdir(parents=True, exist_ok=True)
        Image.fromarray(cell_picture(KINDS[number % 2], side, random)).save(place / f"cell{number}.png")
    return folder


def write_table(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def cell_sheet(path, count=40):
    rows = [(f"cell{number}", f"p{number // 4}", 1.5 + number * 7 % 5, KINDS[number % 2]) for number in range(count)]
    return write_table(path, [("file", "plate", "dose", "kind"), *rows])


def seed_table(path, count=60):
    random = np.random.default_rng(0)
    rows = [
        (
            f"{random.normal(8 + 2 * (n % 2), 0.4):.2f}",
            f"{random.normal(3, 0.3):.2f}",
            "NSW"[n % 3],
            ("barley", "oat")[n % 2],
        )
        for n in range(count)
    ]
    return write_table(path, [("length", "width", "field", "kind"), *rows])


def drop(user, *paths, wait=True):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    keeper = user.window.data.keeper
    with user.qtbot.waitSignal(keeper.state_changed):
        QApplication.sendEvent(user.window, QDragEnterEvent(QPointF(600, 300), *how))
        QApplication.sendEvent(user.window, QDropEvent(QPointF(600, 300), *how))
    if wait:
        settle(user)
    return user.window.data.page


def settle(user):
    user.qtbot.waitUntil(lambda: not user.window.data.keeper.state.loading, timeout=PATIENCE)
    QApplication.processEvents()


def pick(user, picker, words):
    """Chooses from a drop-down list, as a click in it does."""
    assert picker.isVisible()
    place = picker.findText(words)
    assert place >= 0, [picker.itemText(each) for each in range(picker.count())]
    picker.setCurrentIndex(place)
    picker.activated.emit(place)
    settle(user)


def click_cell(user, view, row, column=0):
    index = view.model().index(row, column)
    view.scrollTo(index)
    user.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())


def texts(grid, row):
    return [grid.cell(row, column).text for column in range(len(grid.titles))]
