import pytest

from layerloom.app.window.document import Document
from layerloom.core.drawing.placement import placed
from layerloom.core.graph.graph import chain
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.widgets.canvas.canvas import Canvas
from support.editor import Hand, dispose, show


@pytest.fixture
def document(qapp):
    """input, conv1, relu1, dense1 and output, in a row."""
    return Document(Model(placed(Project(chain(Input((1, 8, 8)), Conv2d(4), ReLU(), Dense(3), Output())))))


@pytest.fixture
def on_screen(qtbot):
    widgets = []

    def put(widget, width=300, height=700):
        widgets.append(widget)
        return show(qtbot, widget, width, height)

    yield put
    for widget in widgets:
        dispose(widget)


@pytest.fixture
def hand(document, on_screen):
    return Hand(on_screen(Canvas(document), 1000, 600))
