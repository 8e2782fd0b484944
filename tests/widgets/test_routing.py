import itertools
from dataclasses import replace

import pytest
from PySide6.QtGui import QPainterPathStroker

from layerloom.core.drawing.blocks import set_collapsed
from layerloom.core.drawing.placement import placed, rearranged
from layerloom.core.templates import from_template, template_names
from layerloom.widgets.canvas.geometry import qrect
from layerloom.widgets.canvas.marks import Marks
from layerloom.widgets.canvas.sheet import Sheet
from layerloom.widgets.canvas.wires import state_of


def ways_to_draw(name):
    project = placed(from_template(name))
    return [project, set_collapsed(project, project.blocks, collapsed=False), rearranged(replace(project, blocks=()))]


@pytest.mark.parametrize("name", template_names())
def test_no_wire_passes_behind_a_layer_or_along_one_from_another_port(qapp, name):
    for sheet in map(Sheet, ways_to_draw(name)):
        for line in sheet.lines:
            stroke = QPainterPathStroker().createStroke(line.path)
            assert not any(stroke.intersects(qrect(rect.grown(-3, -3))) for rect in sheet.rects.values())
        for one, other in itertools.combinations([line for line in sheet.lines if line.detour], 2):
            (left, right), (start, end) = sorted(one.detour[::2]), sorted(other.detour[::2])
            assert (
                abs(one.detour.level - other.detour.level) > 4
                or right <= start
                or end <= left
                or one.start == other.start
            )


def test_each_residual_block_has_one_skip_wire(qapp):
    sheet = Sheet(ways_to_draw("resnet8")[1])
    skips = [line for line in sheet.lines if state_of(sheet, line, Marks()) == "skip"]
    assert [sheet.project.graph.node(line.link.target).layer.kind for line in skips] == ["add"] * 3
