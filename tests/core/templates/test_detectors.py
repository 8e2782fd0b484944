import numpy as np
import pytest

from layerloom.core import analyse, load, load_data
from layerloom.core.data.schema import BoxSchema, InputSchema, Schema, TargetSchema
from layerloom.core.program.boxes.clustering import box_sizes, clustered, mean_fit
from layerloom.core.templates import fit_anchors, template_data
from layerloom.core.templates.anchors import anchor_sizes, training_boxes
from layerloom.core.templates.ends import Ends
from layerloom.core.templates.proposal import templates_for
from layerloom.core.templates.table import TEMPLATES
from support.commands import refusal, run
from support.detectors import proposal_graph, yolo_graph

DETECTORS = ["yolo-tiny", "region-proposals"]


def boxes_of(sizes, labels=0):
    return np.column_stack([np.broadcast_to(labels, len(sizes)), np.zeros((len(sizes), 2)), sizes])


def test_k_means_finds_the_sizes_that_the_boxes_cluster_about():
    truth = np.array([[8, 8], [12, 40], [50, 15], [90, 90]])
    sizes = truth.repeat(3000, 0) * np.random.default_rng(0).uniform(0.9, 1.1, (12000, 2))
    np.testing.assert_allclose(clustered(boxes_of(sizes), 4), truth, rtol=0.02)


def test_a_rare_class_of_its_own_size_gets_an_anchor():
    common = np.random.default_rng(0).uniform(30, 70, (2000, 2))
    boxes = np.vstack([boxes_of(common), boxes_of([[9, 9]] * 3, 1), boxes_of([[1, 1]], -1)])
    np.testing.assert_allclose(clustered(boxes, 2)[0], [9, 9])


def test_more_anchors_than_sizes():
    assert clustered(boxes_of([[5, 7]]), 3).tolist() == [[5, 7]] * 3


def test_the_finest_map_gets_the_smallest_anchors():
    data = template_data("yolo-tiny")
    graph = fit_anchors(yolo_graph(scales=2), data)
    fine, coarse = (anchor_sizes([graph.node(f"{name} anchors")]).prod(1) for name in ("fine", "coarse"))
    assert (len(fine), len(coarse)) == (2, 3)
    assert fine.max() < coarse.min()
    assert fit_anchors(graph, data) == graph


def test_without_boxes_the_anchors_stay():
    graph = proposal_graph()
    assert fit_anchors(graph, load_data("sample:moons")) is graph


@pytest.mark.parametrize("name", DETECTORS)
def test_a_new_project_has_fitted_anchors(tmp_path, name):
    run("new", name, tmp_path / "p.layerloom")
    anchors, data = anchor_sizes(load(tmp_path / "p.layerloom").project.graph.nodes), template_data(name)
    np.testing.assert_allclose(anchors, clustered(training_boxes(data), len(anchors)), atol=0.051)
    assert mean_fit(anchors, box_sizes(training_boxes(data))) > 0.7


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 37, 50), (3, 192, 256), (4, 500, 333)])
@pytest.mark.parametrize("name", DETECTORS)
def test_pictures_of_any_size(name, shape):
    schema = Schema((InputSchema("x", shape),), (TargetSchema("y", (4, 5), boxes=BoxSchema(tuple("abcde"), 0.3)),))
    assert templates_for(schema) == DETECTORS
    analysis = analyse(TEMPLATES[name].draw(Ends.of(schema)), schema)
    assert analysis.problems == ()
    assert analysis.program().objectives[0].picture == shape[1:]


@pytest.mark.parametrize(
    ("name", "sample", "cause"),
    [
        ("yolo-tiny", "digits", "the data has no boxes"),
        ("mlp", "shapes", "The templates yolo-tiny and region-proposals"),
    ],
)
def test_boxes_need_a_detector_and_a_detector_needs_boxes(tmp_path, name, sample, cause):
    assert cause in refusal("new", name, tmp_path / "p.layerloom", "--data", f"sample:{sample}")
