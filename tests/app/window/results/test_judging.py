from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from layerloom import core as ll
from layerloom.core.data.loading import load_data
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.widgets.results.evidence_view import OPACITY, overlaid
from layerloom.widgets.results.page import FIGURES, OVERVIEW, PROJECTION
from layerloom.widgets.views.pictures.colours import ramp_colours
from support.datasets import plane, save_npz
from support.results_page import LEFT, blobs, picture_network, read_csv, trained


@pytest.fixture
def judged(reader, tmp_path):
    """The model and data on the page, with the validation samples' truth and scores."""
    data, x, y = blobs(tmp_path)
    model = trained(picture_network(), data)
    reader.open(model, data)
    return model, data, y[data.validation.rows], model.predict(x[data.validation.rows])


def test_each_cell_shows_its_count_and_lists_exactly_its_samples(reader, judged):
    _, data, truth, scores = judged
    page, answers = reader.page, scores.argmax(1)
    assert page.headline.text() == f"Validation: {np.mean(truth == answers):.1%} right"
    wrong = sorted(np.flatnonzero(truth != answers), key=lambda each: -scores[each].max())
    assert wrong and page.samples.model.samples.tolist() == wrong
    assert (reader.stage.sample.split, reader.stage.sample.index) == (data.validation, wrong[0])
    for row, column in np.ndindex(4, 4):
        inside = np.flatnonzero((truth == row) & (answers == column))
        reader.click_cell(page.matrix.table, row, column)
        assert page.matrix.model.index(row, column).data() == str(len(inside) or "")
        expected = [
            [f"sample {data.validation.rows[n]}", str(row), str(column), f"{scores[n].max():.1%}"] for n in inside
        ]
        assert sorted(reader.listed) == sorted(expected)
    reader.choose(page.matrix.measure, "Shares of each true")
    assert page.matrix.model.index(1, 1).data() == f"{np.mean(answers[truth == 1] == 1):.0%}"

    reader.go_to(FIGURES)
    reader.click_cell(page.figures.table, 2, 0)
    assert sorted(page.samples.model.samples) == np.flatnonzero(truth == 2).tolist()
    reader.click_cell(page.samples.table, 1, 1)
    assert reader.stage.sample.index == page.samples.model.samples[1]
    np.testing.assert_allclose(page.evidence.view.evidence.prediction, scores[reader.stage.sample.index], rtol=1e-5)


def test_every_view_saves_as_a_picture_and_as_numbers(reader, judged, tmp_path):
    _, _, truth, scores = judged
    page, answers, saved = reader.page, scores.argmax(1), {}
    reader.choose(page.evidence.method, "Saliency")
    for tab, pane in enumerate((page.matrix, page.figures, page.projection, page.samples, page.evidence)):
        reader.go_to(min(tab, PROJECTION))
        picture = QImage(str(reader.save(pane, tmp_path / f"{tab}.png")))
        assert len({picture.pixel(x, y) for x in range(0, picture.width(), 3) for y in range(0, 100, 3)}) > 3
        saved[pane.name] = read_csv(reader.save(pane, tmp_path / f"{tab}.csv"))
    counts = [[str(np.sum((truth == row) & (answers == column))) for column in range(4)] for row in range(4)]
    assert [row[1:] for row in saved["Confusion matrix"][1:]] == counts
    assert [float(row[3]) for row in saved["Figures"][1:5]] == [np.mean(answers[truth == n] == n) for n in range(4)]
    assert (len(saved["Projection"]), len(saved["Samples"])) == (1 + len(truth), 1 + np.sum(truth != answers))
    evidence = page.evidence.view.evidence
    np.testing.assert_array_equal(np.float32([row[-1] for row in saved["Evidence"][1:]]), evidence.heat.ravel())
    hottest = np.unravel_index(abs(evidence.heat[0]).argmax(), (8, 8))
    colour = ramp_colours("sequential")[-1] * OPACITY + evidence.sample[0][hottest] * (1 - OPACITY)
    np.testing.assert_allclose(overlaid(evidence)[hottest], colour, atol=1.5)


def test_a_point_of_the_projection_shows_and_picks_its_sample(reader, judged):
    page, plot = reader.page, reader.page.projection.plot
    reader.go_to(PROJECTION)
    reader.choose(page.projection.layer, "Outputs of output")
    assert reader.document.selection == (judged[0].analysis.outputs[0].id,)
    np.testing.assert_array_equal(plot.points.shades, judged[2])
    distances = np.linalg.norm(plot.points.places[:, None] - plot.points.places, axis=2)
    loneliest = int(np.sort(distances)[:, 1].argmax())
    place = QPoint(*plot.on_screen(plot.points.places[loneliest]).round().astype(int).tolist())
    before = plot.grab().toImage()
    QTest.mouseMove(plot, place)
    reader.wait(lambda: plot.pointed == loneliest)
    assert plot.grab().toImage() != before
    QTest.mouseClick(plot, LEFT, pos=place)
    assert reader.stage.sample.index == loneliest
    reader.choose(page.layer, "Inside conv")
    assert reader.document.selection == (judged[0].analysis.network[1].id,)


def test_the_page_follows_the_stage_and_says_when_not_to_trust_it(reader, judged):
    model, data, truth, _ = judged
    page, stage = reader.page, reader.stage
    assert reader.warning == ""
    stage.show(replace(stage.subject, weights={}), 0)
    reader.settle()
    x = data.validation.inputs["x"][data.validation.rows]
    assert (
        page.headline.text() == f"Validation, step 0: {np.mean(model.reset().predict(x).argmax(1) == truth):.1%} right"
    )
    assert "before the run's first step" in reader.warning
    stage.show(None)
    reader.choose(page.split, "Training")
    assert len(page.judged.results) == len(data.train) and "flatter" in reader.warning
    reader.open(model.reset(), data)
    assert "untrained" in reader.warning
    zeros = {layer: {name: 0 * each for name, each in arrays.items()} for layer, arrays in model.weights.items()}
    reader.open(replace(model, weights=zeros), data)
    assert "does not clearly beat" in reader.warning
    reader.open(Model(Project()))
    assert page.obstacle.isVisible() and "Draw a network" in page.obstacle.text()


def test_a_hundred_classes_scroll_or_fit_and_save_whole(reader, tmp_path):
    data, _, _ = blobs(tmp_path, 100, 800)
    reader.open(trained(picture_network(100), data, 1), data)
    matrix, results = reader.page.matrix, reader.page.judged.results
    truth, answer = 99, int(results.matrix[99].argmax())
    reader.click_cell(matrix.table, truth, answer)
    assert len(reader.listed) == results.matrix[truth, answer] > 0
    assert matrix.picture().height() > 100 * matrix.fontMetrics().height()
    QTest.mouseClick(matrix.fit, LEFT)
    reader.wait(lambda: matrix.table.verticalHeader().length() <= matrix.table.viewport().height())


def test_numbers_are_judged_in_their_own_units_value_by_value(reader, tmp_path):
    x, y = plane(200)
    y = np.stack([y, -y / 100], 1)
    data = load_data(save_npz(tmp_path / "plane.npz", x=x, y=y), validation=0.25)
    model = trained(ll.chain(ll.Input((3,)), ll.Dense(2), ll.Output("mse")), data)
    reader.open(model, data)
    page, truth, predicted = reader.page, y[data.validation.rows], model.predict(x[data.validation.rows])
    for value in (0, 1):
        reader.choose(page.errors.value, f"y {value + 1}")
        error = predicted[:, value] - truth[:, value]
        assert f"RMSE {np.sqrt(np.mean(error**2)):.4g}," in page.headline.text()
        np.testing.assert_allclose(page.errors.plots[0].points.places.T, [truth[:, value], predicted[:, value]], 1e-5)
        np.testing.assert_allclose(page.errors.plots[1].points.places[:, 1], error, atol=0.01)
        assert page.samples.model.samples[0] == abs(error).argmax()
    rows = read_csv(reader.save(page.errors, tmp_path / "errors.csv"))
    np.testing.assert_allclose([float(row[3]) for row in rows[1:]], error, atol=0.01)


def test_every_output_of_a_network_with_pictures_sequences_and_classes_can_be_looked_at(reader, tmp_path):
    data, _, _ = blobs(tmp_path)
    graph = picture_network()
    for shape in ((1, 8, 8), (64,)):
        source = graph.nodes[2].id
        for layer in (ll.Dense(64), ll.Reshape(shape), ll.Output("mse", target="input")):
            graph = graph.add(layer, source)
            source = graph.nodes[-1].id
    model = trained(graph, data, 1)
    reader.open(model, data)
    for name, scores in model.evaluate(data).outputs.items():
        reader.choose(reader.page.output, name)
        results = reader.page.judged.results
        assert (results.overall.rmse if scores.rmse else results.accuracy) == pytest.approx(
            scores.rmse or scores.accuracy, 1e-4
        )
        for tab in (FIGURES, PROJECTION, OVERVIEW):
            reader.go_to(tab)
            reader.page.grab()
        assert reader.page.evidence.save.isEnabled()


@pytest.mark.parametrize("shape", [(1, 10, 10), (2, 40)], ids=["pictures", "sequences"])
def test_a_large_output_is_shown_beside_its_target(reader, tmp_path, shape):
    x = np.random.default_rng(0).normal(size=(60, *shape)).astype(np.float32)
    data = load_data(save_npz(tmp_path / "twice.npz", x=x, y=2 * x), validation=0.5, input_shapes=[shape])
    model = trained(ll.chain(ll.Input(shape), ll.Dense(x[0].size), ll.Reshape(shape), ll.Output("mse")), data, 1)
    reader.open(model, data)
    errors = ((model.predict(x) - 2 * x) ** 2).reshape(60, -1).mean(1)[data.validation.rows]
    evidence = reader.page.evidence.view.evidence
    assert (reader.stage.sample.index, evidence.method.kind) == (errors.argmax(), "comparison")
    np.testing.assert_allclose(evidence.truth, 2 * x[data.validation.rows[errors.argmax()]])
    compared = reader.page.evidence.picture()
    reader.choose(reader.page.evidence.method, "Saliency")
    assert reader.page.evidence.picture() != compared


def test_weights_that_are_not_finite_give_no_answers_and_no_fault(reader, judged):
    model, data, truth, _ = judged
    broken = {layer: {name: each * np.nan for name, each in arrays.items()} for layer, arrays in model.weights.items()}
    reader.open(replace(model, weights=broken), data)
    for tab in (FIGURES, PROJECTION, OVERVIEW):
        reader.go_to(tab)
        reader.page.grab()
    assert f"{len(truth)} samples got NaN" in reader.warning
    assert {row[2] for row in reader.listed} == {"no answer"}


def test_a_class_name_stays_text(reader, tmp_path):
    _, x, y = blobs(tmp_path, 2)
    data = load_data(save_npz(tmp_path / "named.npz", x=x, y=np.array(["<b>bold</b>", "=1+1"])[y]))
    reader.open(trained(picture_network(2), data, 1), data)
    assert "&lt;b&gt;bold" in reader.page.matrix.model.index(0, 1).data(Qt.ItemDataRole.ToolTipRole)
    assert "'=1+1" in read_csv(reader.save(reader.page.matrix, tmp_path / "matrix.csv"))[0]
