import pytest

from layerloom.app.window.document import Document
from layerloom.widgets.canvas.canvas import Canvas
from support.editor import Hand, dispose, show
from support.random_edits import Walk

pytestmark = pytest.mark.acceptance


@pytest.mark.parametrize("seed", range(1, 6))
def test_a_long_walk_from_an_empty_canvas(qtbot, tmp_path, seed):
    canvas = show(qtbot, Canvas(Document()), 1000, 600)
    Walk(Hand(canvas), seed, tmp_path).run(5000)
    dispose(canvas)
