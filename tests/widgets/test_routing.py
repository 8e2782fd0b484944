import itertools

import pytest
from PySide6.QtGui import QPainterPathStroker

from layerloom.app.window.document import Document
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.templates import from_template, template_names
from layerloom.widgets.canvas.canvas import Canvas
from layerloom.widgets.canvas.routing import plan_detours


@pytest.fixture
def scene_of(on_screen):
    return lambda name: on_screen(Canvas(Document(Model(Project(from_template(name).graph))))).drawing


@pytest.mark.parametrize("name", template_names())
def test_no_wire_passes_behind_a_layer_or_along_another(scene_of, name):
    scene = scene_of(name)
    boxes = [item.scene_box() for item in scene.layers.values()]
    for item in scene.wires.values():
        line = QPainterPathStroker().createStroke(item.path)
        assert not any(line.intersects(box.adjusted(3, 3, -3, -3)) for box in boxes)
    ends = {wire: (item.path.pointAtPercent(0), item.path.pointAtPercent(1)) for wire, item in scene.wires.items()}
    for one, other in itertools.combinations(plan_detours(ends, boxes).values(), 2):
        (left, right), (start, end) = sorted((one.out, one.back)), sorted((other.out, other.back))
        assert abs(one.level - other.level) > 4 or right <= start or end <= left


def test_each_residual_block_has_one_skip_wire(scene_of):
    scene = scene_of("resnet8")
    ends = [scene.layers[wire.target].look.layer.kind for wire, item in scene.wires.items() if item.state == "skip"]
    assert ends == ["add"] * 3
