from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFontMetrics, QImage, QPainter

from layerloom.app.window.views.drawing import Drawing
from layerloom.core import Input, load_data
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.templates import from_template
from layerloom.widgets.theme import LIGHT
from layerloom.widgets.views.painting.box_marks import paint_mark
from layerloom.widgets.views.painting.choosing import painter_for
from layerloom.widgets.views.painting.easel import Easel
from layerloom.widgets.views.pictures.kinds import Boxed, Notice, Paper
from layerloom.widgets.views.pictures.numbers import rows_of
from layerloom.widgets.views.pictures.paper import Viewport
from layerloom.widgets.views.scene import OF_BOXES, Scene, Subject, View, Wish
from layerloom.widgets.views.sheet_image import Press
from support.box_files import scenes, write_voc
from support.detectors import yolo_graph
from support.results_page import tiny_detector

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


def sheets_of(model, data, *wishes, split=None, selected=None, graph=None):
    graph, paper = graph or model.project.graph, Paper(150, 230)
    subject, views = Subject(analyse(graph, data.schema), model.weights, 0, data), [View(w, paper) for w in wishes]
    return Drawing().draw(Scene(subject, graph, split or data.validation, 1, selected, tuple(views), card=paper))


@pytest.mark.parametrize("template", ["yolo-tiny", "region-proposals"])
def test_a_detector_opens_on_its_boxes_and_objectness(qapp, tmp_path_factory, template):
    model, data = tiny_detector(tmp_path_factory, template)
    frame, split = sheets_of(model, data, Wish("weights"), Wish("outputs")), data.validation
    boxes, heat = (sheet.picture for sheet in frame.sheets)
    expected = model.detect(split.inputs[data.schema.inputs[0].name][split.rows[[1]]])[0]
    assert len(expected.boxes)
    assert boxes.review.answer.boxes == pytest.approx(expected.boxes, abs=1e-3)
    assert frame.card.answer.startswith(f"{len(expected.boxes)} box")
    assert heat.heat.values.shape == (4, 4)
    chosen = sheets_of(model, data, Wish("weights"), Wish("outputs"), selected=model.project.graph.nodes[2].id)
    assert [sheet.shown.aspect for sheet in chosen.sheets] == ["boxes", "outputs"]


@pytest.mark.parametrize("template", ["yolo-tiny", "region-proposals"])
@pytest.mark.parametrize("labelled", [True, False])
def test_every_aspect_of_a_detectors_last_layers_is_drawn_or_explained(qapp, tmp_path_factory, template, labelled):
    model, data = tiny_detector(tmp_path_factory, template)
    split = data.validation if labelled else replace(data.validation, targets={})
    press = Press(qapp.font(), LIGHT)
    for node in model.project.graph.nodes[-4:]:
        aspects = sheets_of(model, data, Wish(), selected=node.id).sheets[0].aspects
        frame = sheets_of(model, data, *(Wish(aspect=each) for each in aspects), split=split, selected=node.id)
        for sheet in frame.sheets:
            assert "error of its own" not in sheet.picture.caption, (node.name, sheet.shown.aspect)
            assert isinstance(sheet.picture, Boxed) == (sheet.shown.aspect in OF_BOXES)
            press.image(300, 200, [(sheet, press.easel(QRectF(0, 0, 300, 200), Viewport()))])


def test_a_detector_that_is_sure_of_nothing_shows_its_best_guesses(qapp, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory)
    graph = model.project.graph
    graph = graph.replace_layer("boxes", graph.node("boxes").layer.replace(confidence=1.0))
    picture = sheets_of(model, data, Wish("weights"), graph=graph).sheets[0].picture
    pixels = data.validation.inputs[data.schema.inputs[0].name][data.validation.rows[[1]]]
    best = model.detect(pixels, confidence=0.01)[0].boxes[: len(picture.review.truth.boxes)]
    assert len(picture.review.answer) == 0
    assert picture.unsure.boxes == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("template", ["yolo-tiny", "region-proposals"])
def test_each_candidate_is_either_kept_or_suppressed(qapp, tmp_path_factory, template):
    picture = sheets_of(*tiny_detector(tmp_path_factory, template), Wish(aspect="candidates")).sheets[0].picture
    kinds = [row[0] for row in rows_of(picture)][1:]
    assert len(kinds) == len(picture.candidates) > kinds.count("kept") == len(picture.review.answer)


def test_objectness_opens_on_all_scales_joined_and_each_has_its_own_map(qapp, tmp_path):
    data = load_data(write_voc(tmp_path, scenes(8)), image_size=(32, 32), validation=0.25)
    graph = yolo_graph(scales=2, picture=(32, 32)).replace_layer("in", Input((3, 32, 32)))
    wishes = [Wish(aspect="objectness", choice=choice) for choice in ("", "scale 1, 8×8", "scale 2, 4×4")]
    sheets = sheets_of(Model(Project(graph)), data, *wishes).sheets
    both, fine, coarse = (each.picture.heat for each in sheets)
    assert [(each.values.shape, each.stride) for each in (fine, coarse)] == [((8, 8), (4, 4)), ((4, 4), (8, 8))]
    assert {each.note for each in sheets[1:]} == {"It should light up inside boxes of this scale."}
    assert (sheets[0].shown.choice, both.stride) == ("all scales", fine.stride)
    assert np.array_equal(both.values, np.maximum(fine.values, coarse.values.repeat(2, 0).repeat(2, 1)))
    assert (both.values > fine.values).any() and (both.values == fine.values).any()


def test_a_broken_detector_says_what_is_wrong(qapp, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory)
    graph = model.project.graph
    graph = graph.disconnect(*graph.wires_into(graph.node("yolo").id))
    (sheet,) = sheets_of(model, data, Wish("weights"), graph=graph).sheets
    assert isinstance(sheet.picture, Notice)
    assert "problem" in sheet.picture.caption


def test_the_kinds_of_box_differ_in_more_than_colour(qapp):
    def painted(kind):
        image = QImage(40, 40, QImage.Format.Format_Grayscale8)
        image.fill(90)
        with QPainter(image) as painter:
            paint_mark(painter, kind, QRectF(4, 4, 32, 32), "#ffffff")
        return np.array(image.constBits()).reshape(40, 40) > 150

    shapes = [painted(kind) for kind in ("found", "true", "missed", "false alarm")]
    assert min((one != other).sum() for one, other in combinations(shapes, 2)) > 40


def test_pointing_names_a_box_or_reads_a_cell_at_any_zoom(qapp, tmp_path_factory):
    model, data = tiny_detector(tmp_path_factory)
    boxes, heat = (sheet.picture for sheet in sheets_of(model, data, Wish("weights"), Wish("outputs")).sheets)
    easel = Easel(QRectF(0, 0, 400, 320), QFontMetrics(qapp.font()), LIGHT, Viewport(2.0, 0.5, 0.25))
    painter = painter_for(heat, easel)
    # The right half is in sight, from a quarter of the way down.
    assert painter.point(painter.room.topLeft() + QPointF(2, 2)).text == (
        f"{heat.heat.values[1, 2]:.3f} at row 1, column 2"
    )
    painter = painter_for(boxes, replace(easel, viewport=Viewport()))
    place, x1, y1, x2, y2 = boxes.review.truth.boxes[0].tolist()
    centre = painter.room.topLeft() + QPointF(x1 + x2, y1 + y2) * (painter.room.width() / 64)
    assert boxes.true_names[int(place)] in painter.point(centre).text
