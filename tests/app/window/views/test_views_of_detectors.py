import pytest

from layerloom.app.window.views.drawing import Drawing
from layerloom.core import load_data
from layerloom.core.graph.analysis import analyse
from layerloom.core.templates import from_template
from layerloom.widgets.views.pictures.kinds import Notice, Paper
from layerloom.widgets.views.scene import Scene, Subject, View, Wish
from support.box_files import scenes, write_voc

ASPECTS = ("outputs", "output gradients", "units", "weights", "histogram")


@pytest.mark.parametrize("template", ["yolo-tiny", "region-proposals"])
def test_every_layer_of_a_detector_can_be_looked_into(qapp, tmp_path, template):
    data = load_data(write_voc(tmp_path, scenes(4)), image_size=(32, 32))
    graph, paper, drawing = from_template(template, data).graph, Paper(150, 230), Drawing()
    subject, nodes = Subject(analyse(graph, data.schema), {}, 0, data), tuple(node.id for node in graph.nodes)
    views = tuple(View(Wish(aspect=aspect), paper) for aspect in ASPECTS)
    for layer in nodes[-6:]:
        scene = Scene(subject, graph, data.train, 0, layer, views, card=paper, nodes=nodes, miniature=paper, wires=True)
        frame = drawing.draw(scene)
        assert frame.miniatures.keys() == set(nodes)
        assert not isinstance(frame.sheets[0].picture, Notice)
        assert [sheet.picture.caption for sheet in frame.sheets if "error of its own" in sheet.picture.caption] == []
