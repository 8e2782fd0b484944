import pytest

from layerloom.core.model import Model
from layerloom.core.project import Project
from support.detectors import proposal_graph, yolo_graph
from support.training_window import PATIENCE


@pytest.mark.parametrize(
    ("graph", "weights"), [(yolo_graph(scales=2), 8), (proposal_graph(), 6)], ids=["yolo", "proposals"]
)
def test_a_detectors_gradients_are_checked(user, qtbot, graph, weights):
    user.document.replace(Model(Project(graph)))
    user.choose(user.window.menus.actions["gradients"])
    dialog = user.window.tools.dialog
    qtbot.waitUntil(lambda: not dialog.is_working, timeout=2 * PATIENCE)
    assert dialog.status.text() == f"Every gradient is right ({weights} weights)."
    user.click(dialog.button)
