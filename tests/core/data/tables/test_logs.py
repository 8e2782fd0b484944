"""Logs cut into windows. The column “n” holds each row's number, so a window shows where it came from."""

import numpy as np
import pytest

from layerloom.core import DataError, Model, from_template, load, load_data
from layerloom.core.data.recipe import ColumnChoice
from support.tables import said, save_table

KEEP = (ColumnChoice("n", role="input"),)


def log(count=400):
    return [
        ["time", "n", "ax", "state"],
        *([n / 50, n, np.sin(n), ["rest", "walk"][n // 200 % 2]] for n in range(count)),
    ]


def cut(tmp_path, rows, **choices):
    settings = {"target": "state", "window": 10, "stride": 5, "columns": KEEP, "validation": 0.2} | choices
    return load_data(save_table(tmp_path / "log.csv", rows), **settings)


def rows_in(split):
    return split.inputs["x"][split.rows, 0].astype(int)


def test_windows_keep_to_one_class_and_each_class_gives_its_end(tmp_path):
    data = cut(tmp_path, log())
    train, held = rows_in(data.train), rows_in(data.validation)
    assert (data.schema.inputs[0].shape, data.schema.table.time) == ((2, 10), "time")
    assert (np.diff(train) == 1).all()
    assert (train // 200 == data.train.targets["y"][data.train.rows, None]).all()
    assert set(held.flat) == {*range(155, 200), *range(355, 400)}
    assert set(train.flat) == set(range(400)) - set(held.flat)
    assert data.schema.inputs[0].features[0].fill == np.median(np.unique(train))
    assert data.train.origins.lines[data.train.rows].tolist() == (train[:, 0] + 2).tolist()


@pytest.mark.parametrize(("window", "stride"), [(10, 1), (7, 3), (8, 8), (5, 12)])
def test_regression_takes_the_last_rows_target_and_validates_on_the_end(tmp_path, window, stride):
    data = cut(tmp_path, log(), target="ax", window=window, stride=stride)
    train = rows_in(data.train)
    assert train.max() < rows_in(data.validation).min()
    np.testing.assert_allclose(data.train.targets["y"][data.train.rows, 0], np.sin(train[:, -1]), atol=1e-6)


@pytest.mark.parametrize("clock", ["uptime_ms", "micros", "SysTick", "t_us", "Elapsed (s)", "ts", "RTC"])
def test_no_clock_or_counter_becomes_an_input_whatever_its_name(tmp_path, clock):
    jitter = np.random.default_rng(0).integers(0, 3, 400)
    rows = [[5000 + 20 * n + jitter[n], n % 64, n // 7 % 3, np.sin(n), "ab"[n // 200]] for n in range(400)]
    data = cut(tmp_path, [[clock, "packet", "wheel ticks", "ax", "state"], *rows], columns=())
    assert [feature.column for feature in data.schema.inputs[0].features] == ["wheel ticks", "ax"]
    assert data.schema.table.time == (None if clock == "RTC" else clock)
    assert said(data.problems, "packet", "rises steadily").setting == "columns"


def test_no_window_spans_a_pause_or_a_new_recording(tmp_path):
    rows = log()
    for row in rows[54:]:
        row[0] += 60 if row[1] < 303 else -6
    data = cut(tmp_path, rows, validation=0)
    assert not any({52, 53} <= set(window) or {302, 303} <= set(window) for window in rows_in(data.train).tolist())
    assert said(data.problems, "The time jumps").lines == (55, 305)


def test_shuffled_rows_are_sorted_and_recordings_stay_on_one_side(tmp_path):
    header, *body = log()
    mixed = [[*body[n], f"r{n // 40}"] for n in np.random.default_rng(0).permutation(400)]
    data = cut(tmp_path, [[*header, "recording"], *mixed])
    train, held = rows_in(data.train), rows_in(data.validation)
    assert (np.diff(train) == 1).all()
    assert not set((train // 40).flat) & set((held // 40).flat)
    assert said(data.problems, "so they are sorted")


def test_a_log_with_no_window_gets_advice_and_one_too_short_is_refused(tmp_path):
    assert said(cut(tmp_path, log(), window=None, stride=None).problems, "looks like a log").setting == "window"
    with pytest.raises(DataError, match="a window needs 500 rows, but the longest unbroken stretch has 400"):
        cut(tmp_path, log(), window=500)


@pytest.mark.parametrize("shape", [(2, 10), (10, 2)])
def test_a_new_log_is_cut_as_the_training_data_was(tmp_path, shape):
    data = cut(tmp_path, log(), input_shapes=[shape])
    Model(from_template("mlp", data)).save(tmp_path / "p.layerloom")
    inputs = load(tmp_path / "p.layerloom").gather(save_table(tmp_path / "new.csv", [row[2::-1] for row in log(22)]))
    assert (inputs.arrays["x"].shape, inputs.origins.lines.tolist()) == ((3, *shape), [2, 7, 12])
    np.testing.assert_array_equal(inputs.arrays["x"], data.train.inputs["x"][:3])


def test_a_log_of_amounts_gets_the_advice_only_if_neighbours_are_alike(tmp_path):
    header, *body = log()
    for pace, warned in ((20, True), (0.5, False)):
        rows = [header, *([time, n, np.sin(n / pace), state] for time, n, _, state in body)]
        data = cut(tmp_path, rows, target="ax", window=None, stride=None)
        assert any("near copies" in problem.message for problem in data.problems) == warned


def test_a_logs_classes_are_guessed_as_its_target(tmp_path):
    rows = [[time, state, n, ax] for time, n, ax, state in log()]
    assert cut(tmp_path, rows, target=None).schema.classes == ("rest", "walk")
