"""A person at the Results page."""

import csv
from functools import cache

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from layerloom import core as ll
from layerloom.core.data.loading import load_data
from layerloom.core.drawing.placement import placed
from layerloom.core.model import Model
from layerloom.core.templates import from_template
from support.box_files import scenes, write_voc
from support.datasets import save_npz

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 240_000  # the first test may have to compile the engine


def blobs(folder, classes=4, samples=240):
    """Noisy 8×8 pictures, in which one pixel is brighter for each class. Returns the data, x and y."""
    random = np.random.default_rng(0)
    y = np.arange(samples) % classes
    x = random.integers(0, 150, (samples, 1, 8, 8)).astype(np.uint8)
    x[np.arange(samples), 0, y * 9 // 8 % 8, y * 9 % 8] += 100
    return load_data(save_npz(folder / "blobs.npz", x=x, y=y), validation=0.25, task="classification"), x, y


def picture_network(classes=4):
    return ll.chain(ll.Input((1, 8, 8)), ll.Conv2d(4), ll.ReLU(), ll.Dense(classes), ll.Output())


def trained(network, data, epochs=3):
    """`network` is a graph or a template's name."""
    network = from_template(network, data) if isinstance(network, str) else network
    return ll.train(network, data, epochs=epochs, threads=1, batch_size=16, learning_rate=0.003)


def tiny_detector(tmp_path_factory, template="yolo-tiny"):
    """Half trained on red and green boxes, so that it still makes mistakes. Returns the model and its data."""
    return _tiny_detector(tmp_path_factory.getbasetemp() / f"tiny {template}", template)


@cache
def _tiny_detector(folder, template):
    data = load_data(write_voc(folder, scenes(48)), image_size=(32, 32), validation=0.25)
    return ll.train(from_template(template, data), data, epochs=30, threads=1), data


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


class Reader:
    def __init__(self, user):
        self.user, self.window, self.document, self.stage = user, user.window, user.document, user.window.stage
        self.parts = self.window.results.parts
        self.page = self.parts.page

    def open(self, model, data=None):
        self.document.replace(Model(placed(model.project), model.weights), dataset=data)
        self.window.reveal("results")
        self.settle()

    def wait(self, condition):
        self.user.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.wait(lambda: self.parts.feed.is_up_to_date)

    def go_to(self, tab):
        QTest.mouseClick(self.page.tabs, LEFT, pos=self.page.tabs.tabRect(tab).center())
        self.settle()

    def choose(self, chooser, start):
        chooser.setCurrentIndex(next(n for n in range(chooser.count()) if chooser.itemText(n).startswith(start)))
        self.settle()

    def click_cell(self, table, row, column):
        index = table.model().index(row, column)
        table.scrollTo(index)
        QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(index).center())
        self.settle()

    def draw(self, *strokes):
        pad = self.page.trying.pad
        for stroke in strokes:
            points = [(pad.square.topLeft() + QPointF(x, y) * pad.square.width()).toPoint() for x, y in stroke]
            QTest.mousePress(pad, LEFT, pos=points[0])
            for point in points[1:]:
                QTest.mouseMove(pad, point)
            QTest.mouseRelease(pad, LEFT, pos=points[-1])

    def drop(self, *paths):
        """Returns whether the page took them."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(50, 90), Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
            QApplication.sendEvent(self.page, event)
        return event.isAccepted()

    def answer_for(self, title):
        """Waits for the answer to the made-up sample of this title."""
        self.wait(lambda: self.parts.trying.is_idle and self.stage.sample and self.stage.sample.title == title)
        self.settle()
        return self.page.answer.view.evidence.prediction

    def save(self, pane, path):
        self.user.click(pane.save, path)
        self.wait(path.exists)
        return path

    @property
    def warning(self):
        return " ".join(text for text, _ in self.page.warnings.shown)

    @property
    def listed(self):
        """The cells of the list of samples."""
        model = self.page.samples.model
        return [[model.index(row, n).data() for n in range(model.columnCount())] for row in range(model.rowCount())]
