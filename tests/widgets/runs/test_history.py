import numpy as np
import pytest

from layerloom.core.training.figures import EpochFigures, Progress
from layerloom.widgets.runs.history import MOST_POINTS, History, Series, smoothed


def test_few_points_are_kept_as_they_are():
    series = Series()
    series.extend(np.arange(5.0), np.arange(5.0) ** 2)
    assert [part.tolist() for part in series.points()] == [[0, 1, 2, 3, 4], [0, 1, 4, 9, 16]]


def test_many_points_become_their_means_however_they_arrive():
    count = MOST_POINTS * 2048
    x, y = np.arange(float(count)), np.random.default_rng(0).random(count)
    series = Series()
    for part in np.array_split(np.arange(count), 777):
        series.extend(x[part], y[part])
    for shown, whole in zip(series.points(), (x, y), strict=True):
        np.testing.assert_allclose(shown, whole.reshape(MOST_POINTS, -1).mean(1))


def test_values_that_are_not_finite_are_left_out():
    series = Series()
    series.extend(np.arange(3.0), np.array([1, np.nan, np.inf]))
    assert series.points()[1].tolist() == [1]


def test_a_continued_run_carries_on_the_curves():
    history = History()
    for loss in (2.0, 1.0):
        history.begin_run(epochs=1)
        history.add(Progress(0, np.full(2, loss), None, 8, 0.1), 2)
        history.add(Progress(2, np.zeros(0), None, 0, 0.0, EpochFigures(1, loss, None, loss + 1, None, 0.1)), 2)
    assert [part.tolist() for part in history.loss.training.points()] == [[0.5, 1, 1.5, 2], [2, 2, 1, 1]]
    assert [part.tolist() for part in history.loss.validation.points()] == [[1, 2], [3, 2]]
    assert history.accuracy.training.count == 0


def test_smoothing_is_pandas_weighted_mean():
    pandas = pytest.importorskip("pandas")
    values = np.random.default_rng(0).random(200)
    np.testing.assert_allclose(smoothed(values, 0.9), pandas.Series(values).ewm(alpha=0.1).mean())


def test_a_roll_back_leaves_nothing_of_the_blow_up():
    history = History()
    history.begin_run(epochs=9)
    history.add(Progress(0, np.r_[np.ones(1001), np.full(300, 1e30)], None, 8, 0.1), 500)
    history.cut_back(1001)
    history.add(Progress(1001, np.ones(99), None, 8, 0.1), 500)
    assert (history.loss.training.count, history.reached) == (1100, 2.2)
    assert set(history.loss.training.points()[1]) == {1}
