import numpy as np
import pytest

from layerloom import core as ll
from layerloom.core.data.loading import load_data
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.results import network as network_module
from layerloom.core.results.classes import ClassResults, answers_of
from layerloom.core.results.judging import judge
from layerloom.core.results.network import Network, Runner
from layerloom.core.results.numbers import compare_numbers
from support.datasets import plane, save_npz, small_network, stripes


def random_results(classes, samples, seed=0):
    random = np.random.default_rng(seed)
    truth = random.integers(0, classes, samples)
    scores = random.random((samples, classes)) + 0.4 * np.eye(classes)[truth]
    return ClassResults(tuple(map(str, range(classes))), truth, *answers_of(scores)), truth, scores


@pytest.mark.parametrize(("classes", "samples"), [(2, 50), (7, 400), (100, 300)])
def test_the_matrix_precision_and_recall_are_those_of_plain_counting(classes, samples):
    results, truth, scores = random_results(classes, samples)
    answers, matrix = scores.argmax(1), np.zeros((classes, classes), int)
    np.add.at(matrix, (truth, answers), 1)
    np.testing.assert_array_equal(results.matrix, matrix)
    for each in range(classes):
        precision = np.mean(truth[answers == each] == each) if each in answers else np.nan
        recall = np.mean(answers[truth == each] == each) if each in truth else np.nan
        np.testing.assert_allclose([results.precision[each], results.recall[each]], [precision, recall])
        if precision > 0:
            assert results.f1[each] == pytest.approx(2 / (1 / precision + 1 / recall))
    assert results.accuracy == np.mean(truth == answers)
    wrong = np.flatnonzero(truth != answers)
    assert results.mistakes().tolist() == sorted(wrong, key=lambda each: -scores[each].max())
    for cell in results.confusions(3):
        assert sorted(results.samples(*cell)) == np.flatnonzero((truth == cell[0]) & (answers == cell[1])).tolist()
    assert matrix[results.confusions(1)[0]] == (matrix - np.diag(matrix.diagonal())).max()


def test_a_sample_with_no_finite_answer_is_a_mistake_in_no_cell():
    results = ClassResults(
        ("a", "b", "c"), np.array([0, 0, 1]), *answers_of(np.array([[np.nan, 0, 0], *np.eye(3)[[0, 0]]]))
    )
    assert (results.matrix.sum(), results.unanswered, results.accuracy) == (2, 1, 1 / 3)
    assert results.mistakes().tolist() == [2, 0]
    assert results.means == pytest.approx((0.25, 0.25, 0.25))


def test_the_interval_is_wilsons():
    results = ClassResults(("a", "b"), np.zeros(263, int), (np.arange(263) >= 81).astype(int), np.ones(263))
    assert results.interval == pytest.approx((0.2553, 0.3662), abs=1e-4)


@pytest.mark.parametrize("size", [1, 3, 100])
def test_errors_of_numbers_match_numpy_however_far_from_zero(size):
    random = np.random.default_rng(1)
    truth = 1e9 + random.normal(size=(50, size))
    predicted = truth + random.normal(0.2, 0.5, truth.shape)
    results, error = (
        compare_numbers(zip(np.split(truth, 5), np.split(predicted, 5), strict=True), size),
        predicted - truth,
    )
    overall = results.overall
    expected = np.sqrt(np.mean(error**2)), abs(error).mean(), error.mean(), 1 - np.mean(error**2) / truth.var(0).mean()
    assert (overall.rmse, overall.mae, overall.bias, overall.r2) == pytest.approx(expected, rel=1e-5)
    if size == 100:
        assert results.worst(0)[0] == (error**2).sum(1).argmax()
        assert all(value in truth[sample] for sample, value, _ in zip(*results.pairs(0), strict=True))
    else:
        assert results.errors(size - 1).rmse == pytest.approx(np.sqrt(np.mean(error[:, -1] ** 2)))
        assert results.worst(size - 1)[0] == abs(error[:, -1]).argmax()


def trained(tmp_path, graph, x, y):
    data = load_data(save_npz(tmp_path / "data.npz", x=x, y=y), validation=0.5)
    model = ll.train(graph, data, epochs=2, threads=1)
    return model, data, Network(model.analysis, data.schema, model.weights)


def test_judging_in_batches_agrees_with_predict_and_evaluate(tmp_path, monkeypatch):
    monkeypatch.setattr(network_module, "_MOST_SAMPLES_AT_A_TIME", 7)
    x, y = stripes()
    model, data, network = trained(tmp_path, small_network(), x, y)
    results = judge(Runner(), network, network.questions[0], data.validation)
    np.testing.assert_allclose(results.confidence, model.predict(x[data.validation.rows]).max(1), rtol=1e-6)
    assert results.accuracy == pytest.approx(model.evaluate(data).accuracy)

    x, y = plane()
    model, data, network = trained(tmp_path, ll.chain(ll.Input((3,)), ll.Dense(1), ll.Output("mse")), x, y)
    results, scores = judge(Runner(), network, network.questions[0], data.validation), model.evaluate(data)
    np.testing.assert_allclose(results.truth[:, 0], y[data.validation.rows], rtol=1e-6)
    assert (results.overall.rmse, results.overall.r2) == pytest.approx((scores.rmse, scores.r2), rel=1e-4)
    with watched_by(Watch(cancelled=True)), pytest.raises(CancelledError):
        judge(Runner(), network, network.questions[0], data.validation)
