import numpy as np
import pytest

from layerloom.core import Dense, Input, Output, chain, load_data
from layerloom.core.detection.judge import BoxJudge, box_objective
from layerloom.core.detection.reviewing import Truth, answer_at, review
from layerloom.core.detection.thresholds import Thresholds, Tried, thresholds_of, with_thresholds
from layerloom.core.graph.analysis import analyse
from layerloom.core.model import Model
from layerloom.core.prediction.for_files import detect_sources
from layerloom.core.prediction.inference import bare_schema
from layerloom.core.program.boxes.found import Found
from layerloom.core.results.boxes import judge_boxes, survey_boxes
from layerloom.core.results.network import Network, Runner
from layerloom.core.results.originals import original_of
from layerloom.core.results.own_pictures import OwnPictures
from layerloom.core.templates import from_template
from support.box_files import scenes, write_voc
from support.detectors import proposal_graph, yolo_graph
from support.results_page import tiny_detector

TEMPLATES = ["yolo-tiny", "region-proposals"]


def objective_of(graph, schema=None):
    return box_objective(analyse(graph, schema).program().objectives)


def surveyed(model, split):
    network = Network(model.analysis, model.project.schema, model.weights)
    objective, runner = box_objective(model.analysis.program().objectives), Runner()
    survey = survey_boxes(runner, network, objective, split)
    return survey, runner


def found(*rows):
    rows = np.array(rows, np.float32)
    return Found(rows[:, 2:], rows[:, 1], rows[:, 0].astype(np.intp))


def test_a_review_tells_finds_from_misses_and_false_alarms():
    truth = Truth(np.array([[0, 0, 0, 10, 10], [1, 20, 0, 30, 10]]), np.array([[0, 0, 12, 10, 22, 0]]))
    # Right; a second on the same box; the wrong class; on a box that is not scored.
    answer = found((0, 0.9, 0, 0, 10, 10), (0, 0.8, 1, 0, 10, 10), (0, 0.7, 20, 0, 30, 10), (0, 0.6, 0, 12, 10, 22))
    seen = review(objective_of(yolo_graph()), answer, truth)
    assert seen.right.tolist() == [True, False, False, False]
    assert seen.false.tolist() == [False, True, True, False]
    assert seen.missed.tolist() == [False, True]
    proposed = review(objective_of(proposal_graph()), answer, truth)
    assert proposed.right.tolist() == [True, False, True, False]
    assert not proposed.false.any()
    assert not proposed.missed.any()


def test_tried_thresholds_lapse_when_the_layers_own_change():
    graph = yolo_graph()
    objective, chosen = objective_of(graph), Thresholds(0.2, 0.9)
    tried = Tried(objective.layer, thresholds_of(graph, objective), chosen)
    assert thresholds_of(graph, objective) == Thresholds(0.5, 0.45)
    assert thresholds_of(graph, objective, tried) == chosen
    assert thresholds_of(with_thresholds(graph, objective, Thresholds(0.7, 0.1)), objective, tried).confidence == 0.7
    gone = graph.remove("loss")
    assert with_thresholds(gone, objective, chosen) == gone
    assert thresholds_of(gone, objective) == Thresholds(0.5, 0.45)


@pytest.mark.parametrize("template", TEMPLATES)
@pytest.mark.parametrize("chosen", [(0.5, 0.45), (0.05, 0.2), (0.2, 0.9)])
def test_tried_thresholds_score_as_a_network_with_those_settings(tmp_path_factory, template, chosen):
    model, data = tiny_detector(tmp_path_factory, template)
    survey, runner = surveyed(model, data.validation)
    thresholds = Thresholds(chosen[0] if template == "yolo-tiny" else 0.0, chosen[1])
    results = judge_boxes(survey, thresholds)
    analysis = analyse(with_thresholds(model.project.graph, survey.objective, thresholds), data.schema)
    judge = BoxJudge.of(analysis.program().objectives, data.schema, data.validation)
    network = Network(analysis, data.schema, model.weights)
    for rows, values in runner.batches(network, data.validation, data.validation.rows, judge.wanted):
        judge.add(rows, values)
    runner.close()
    expected = judge.scores()
    recall = 1 - results.missed.sum(0) / results.true.sum(0)
    assert recall.any()
    assert recall == pytest.approx([each.recall for each in expected.classes.values()])
    if template == "yolo-tiny":
        assert results.scores == expected
        assert results.found.sum(0).tolist() == [each.found for each in expected.classes.values()]
        assert (results.found - results.false == results.true - results.missed).all()
    else:
        assert results.found.mean() == expected.proposals
        assert [len(each) for each in results.needed] == (results.true - results.missed).sum(0).tolist()


@pytest.mark.parametrize("confidence", [0.01, 0.3])
def test_answers_are_not_cut_short_at_the_hundred_that_are_scored(tmp_path, confidence):
    data = load_data(write_voc(tmp_path, scenes(4)), image_size=(64, 96))
    project = from_template("yolo-tiny", data)
    network = Network(Model(project).analysis, data.schema, {})
    objective, runner = box_objective(network.analysis.program().objectives), Runner()
    survey, thresholds = survey_boxes(runner, network, objective, data.train), Thresholds(confidence, 0.95)
    runner.close()
    answers = list(survey.answers(thresholds))
    assert (len(answers[0]) > 100) == (confidence == 0.01)
    for answer, candidates in zip(answers, survey.found, strict=True):
        assert np.array_equal(answer.boxes, answer_at(objective, candidates, thresholds).boxes)


@pytest.mark.parametrize("template", TEMPLATES)
def test_own_pictures_get_the_boxes_of_predict(tmp_path_factory, tmp_path, template):
    model, _ = tiny_detector(tmp_path_factory, template)
    files = [scene.save(tmp_path) for scene in scenes(3, (90, 100))]
    (broken := tmp_path / "broken.png").write_text("no picture")
    sources = [files[0], broken, *files[1:]]
    own = OwnPictures.read(model, sources)
    survey, runner = surveyed(model, own.split)
    runner.close()
    got, expected = (
        own.detections(survey, Thresholds(0.1, 0.3)),
        detect_sources(model, sources, confidence=0.1, overlap=0.3),
    )
    assert sum(got.counts.values())
    assert [(each.input, each.size, each.counts) for each in got] == [(e.input, e.size, e.counts) for e in expected]
    for ours, theirs in zip(got, expected, strict=True):
        assert ours.boxes == pytest.approx(theirs.boxes, abs=1e-3)


@pytest.mark.parametrize("gives", ["probabilities", "scores"])
def test_raw_scores_are_not_called_probabilities(gives):
    analysis = analyse(chain(Input((3,)), Dense(2), Output(gives=gives)))
    (question,) = Network(analysis, bare_schema(analysis), {}).questions
    assert question.boxes is None
    assert question.gives_probabilities == (gives == "probabilities")


def test_an_original_lies_where_letterboxing_put_it(tmp_path):
    some = scenes(4)
    data = load_data(write_voc(tmp_path, some), image_size=(32, 32), image_fit="pad")
    original, name = original_of(data.schema.inputs[0], data.train, 0), data.train.origins.name(data.train.rows[0])
    assert original.corners == (0, 4, 32, 28)
    assert np.array_equal(original.pixels, next(each for each in some if f"{each.name}." in name).pixels())
    for file in tmp_path.rglob("*.png"):
        file.unlink()
    assert original_of(data.schema.inputs[0], data.train, 0) is None
