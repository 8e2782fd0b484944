import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from layerloom.core import DataError, SettingError, data_from_arrays
from layerloom.core.data.schema import Scaling
from layerloom.core.data.splitting import split_rows
from support.datasets import plane, stripes


def labels_of(data):
    return [data.schema.classes[label] for label in data.train.targets["y"][data.train.rows]]


@pytest.mark.parametrize(
    ("stored", "hints", "shape"),
    [
        ((), [], (1,)),
        ((5,), [], (5,)),
        ((6, 7), [], (1, 6, 7)),
        ((6, 7), [(6, 7)], (6, 7)),
        ((3, 6, 7), [], (3, 6, 7)),
        ((6, 7, 3), [], (3, 6, 7)),
        ((6, 7, 1), [(1, 28, 28)], (1, 6, 7)),
        ((6, 7, 3), [(6, 7, 3)], (6, 7, 3)),
        ((12, 12, 8), [], (8, 12, 12)),
        ((8, 12, 12), [], (8, 12, 12)),
        ((3, 4, 2), [(2, 3, 4)], (2, 3, 4)),
    ],
)
def test_samples_come_out_channels_first(stored, hints, shape):
    data = data_from_arrays(np.zeros((4, *stored)), [0, 1, 0, 1], input_shapes=hints)
    assert data.schema.inputs[0].shape == data.train.inputs["x"].shape[1:] == shape


def test_channels_last_is_transposed_not_reshaped():
    x = np.random.default_rng(0).integers(0, 255, (4, 6, 7, 3), np.uint8)
    assert np.array_equal(data_from_arrays(x, [0, 1, 0, 1]).train.inputs["x"], x.transpose(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("stored", "held"),
    [("u1", "u1"), (">u2", "u2"), ("u4", "f4"), ("i1", "f4"), (">i8", "f4"), ("f2", "f4"), (">f8", "f4"), ("?", "f4")],
)
def test_arrays_are_contiguous_and_of_three_types(stored, held):
    x = np.asfortranarray(np.arange(12).reshape(4, 3).astype(stored))
    split = data_from_arrays(x, [0, 1, 0, 1]).train
    assert split.inputs["x"].dtype == np.dtype(held)
    assert split.inputs["x"].flags.c_contiguous
    assert np.array_equal(split.inputs["x"], x)
    assert split.targets["y"].dtype == np.int32


@pytest.mark.parametrize(
    ("y", "classes", "labels"),
    [
        ([10, 2, 10, -1], ("-1", "2", "10"), ["10", "2", "10", "-1"]),
        ([[1.0], [2.0], [1.0], [2.0]], ("1", "2"), ["1", "2", "1", "2"]),
        ([True, False, True, False], ("0", "1"), ["1", "0", "1", "0"]),
        (["b10", "b2", "A ", "緑茶"], ("A", "b2", "b10", "緑茶"), ["b10", "b2", "A", "緑茶"]),
        ([b"dog", "café".encode(), b"dog", b"dog"], ("café", "dog"), ["dog", "café", "dog", "dog"]),
        (np.array(["b", "a", "b", "a"], object), ("a", "b"), ["b", "a", "b", "a"]),
        (np.eye(3)[[2, 0, 1, 2]], ("0", "1", "2"), ["2", "0", "1", "2"]),
    ],
)
def test_labels_become_classes_in_natural_order(y, classes, labels):
    data = data_from_arrays(np.zeros((4, 2)), y, validation=0, task="classification")
    assert data.schema.classes == classes
    assert labels_of(data) == labels


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.arange(200) % 3 + 1, "classification"),
        (np.arange(200) % 100, "classification"),
        (np.arange(200.0) % 2 * 7, "classification"),
        (np.eye(2)[np.arange(200) % 2], "classification"),
        (np.arange(200), "regression"),
        (np.arange(200) % 50 + 30, "regression"),
        (np.arange(200) % 2 + 0.5, "regression"),
        (np.ones((200, 2)), "regression"),
    ],
)
def test_the_task_is_guessed(y, task):
    assert data_from_arrays(np.zeros((200, 2)), y).schema.task == task


def test_a_guess_that_whole_numbers_are_amounts_is_stated_and_can_be_overridden():
    x, y = plane(30)[0], np.arange(30) * 3
    assert "set the task to classification" in data_from_arrays(x, y).problems[0].message
    assert data_from_arrays(x, y, task="regression").problems == ()
    assert len(data_from_arrays(x, y, task="classification").schema.classes) == 30


def test_unusable_samples_are_skipped_and_named():
    x, y = plane(10)
    x[2, 0], x[5, 1], y[7] = np.nan, 1e300, np.inf
    data = data_from_arrays(x, y, validation=0)
    assert data.train.rows.tolist() == [0, 1, 3, 4, 6, 8, 9]
    assert [problem.where for problem in data.problems] == ["x, sample 2", "x, sample 5", "y, sample 7"]
    assert np.allclose(data.train.targets["y"][data.train.rows, 0], y[data.train.rows])
    assert np.isfinite(data.schema.inputs[0].scaling.scale).all()


@pytest.mark.parametrize("y", [[0, np.nan, 1, 0, 1], ["0", " ", "1", "0", "1"]])
def test_a_missing_label_is_not_a_class(y):
    data = data_from_arrays(np.eye(13), y + y[-2:] * 4, validation=0)
    assert labels_of(data) == ["0", "1"] * 6
    assert [problem.where for problem in data.problems] == ["y, sample 1"]


def test_many_unusable_samples_make_few_problems():
    x, y = plane(100)
    x[:60] = np.nan
    problems = data_from_arrays(x, y).problems
    assert len(problems) == 21
    assert problems[-1].where.endswith("58, 59")


def test_a_class_that_is_only_in_the_test_split_is_named():
    data = data_from_arrays(np.zeros((4, 2)), ["b", "c", "b", "c"], test=(np.zeros((2, 2)), ["a", "c"]))
    assert data.schema.classes == ("a", "b", "c")
    assert data.test.targets["y"].tolist() == [0, 2]
    assert data.problems[0].message == "No training sample has the class “a”, so it can't be learned."


def test_eight_bit_is_divided_by_255_and_a_modest_range_is_left_alone():
    x, y = stripes()
    assert data_from_arrays(x, y).schema.inputs[0].scaling == Scaling((1 / 255,), (0.0,))
    assert data_from_arrays(x / 255, y).schema.inputs[0].scaling == Scaling()
    assert data_from_arrays(np.random.default_rng(0).normal(size=(40, 9)), y).schema.inputs[0].scaling == Scaling()


def test_other_numbers_are_standardised_on_the_training_rows_alone():
    x, y = plane()
    data = data_from_arrays(x, y, validation=0.25)
    for part, array in ((data.schema.inputs[0], x), (data.schema.targets[0], y[:, None])):
        scaled = part.scaling.apply(array[data.train.rows])
        assert np.allclose(scaled.mean(0), 0, atol=1e-4)
        assert np.allclose(scaled.std(0), 1, atol=1e-4)


def test_sixteen_bit_is_standardised_per_channel_and_a_constant_channel_becomes_zero():
    x = np.random.default_rng(0).integers(30_000, 60_000, (10, 2, 5, 5), np.uint16)
    x[:, 1] = 777
    scaled = data_from_arrays(x, np.arange(10) % 2, validation=0).schema.inputs[0].scaling.apply(x)
    assert scaled[:, 0].std() == pytest.approx(1, abs=1e-4)
    assert not scaled[:, 1].any()


def test_the_validation_split_is_stratified_repeatable_and_copies_nothing():
    x, y = np.zeros((100, 2), np.float32), np.repeat([1, 2, 3, 4], 25)
    data = data_from_arrays(x, y, validation=0.2)
    assert np.bincount(y[data.validation.rows]).tolist() == [0, 5, 5, 5, 5]
    assert np.shares_memory(data.validation.inputs["x"], x)
    assert np.array_equal(data.validation.rows, data_from_arrays(x, y, validation=0.2).validation.rows)
    assert data_from_arrays(x, y, validation=0).validation is None


def test_the_split_of_existing_projects_never_changes():
    assert split_rows(np.arange(10), 0.3, None)[1].tolist() == [2, 4, 8]


@given(st.lists(st.integers(0, 5), min_size=1, max_size=60), st.floats(0, 0.99))
def test_a_split_loses_no_sample_and_no_class(labels, fraction):
    labels = np.array(labels)
    kept, held_out = split_rows(np.arange(len(labels)), fraction, labels)
    assert sorted([*kept, *held_out]) == list(range(len(labels)))
    assert set(labels[kept]) == set(labels)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (np.zeros((4, 2)), [0, 1], {}, "x has 4 samples, but y has 2."),
        (np.zeros((0, 2)), [], {}, "The data: it holds no samples."),
        ([[1, 2], [3]], [0, 1], {}, "x: its samples don't all have the same shape."),
        ([["a"], ["b"]], [0, 1], {}, "x: it holds text, but a network needs real numbers."),
        (np.ones((2, 1), complex), [0, 1], {}, "x: it holds values of the type complex128, but a network needs real"),
        (np.zeros((2, 0)), [0, 1], {}, "x: its shape is (2, 0)."),
        ([[np.nan]], [0], {}, "The data: no sample is usable."),
        ([[1], [2]], [0.5, 1], {"task": "classification"}, "y: classes need whole numbers or text"),
        ([[1], [2]], [[1, 1], [0, 1]], {"task": "classification"}, "y: each label is 2 values"),
        ([[1], [2]], ["a", "b"], {"task": "regression"}, "y: it holds text"),
        ([[1], [2]], [0, 1], {"test": ([[1, 2]], [0])}, "x holds samples of 1, but the test x holds samples of 2."),
        (np.ones((2, 1), "u1"), [0, 1], {"test": ([[0.5]], [0])}, "x holds 8-bit samples of 1, but the test x holds"),
    ],
)
def test_bad_arrays_are_refused(x, y, options, message):
    with pytest.raises(DataError) as caught:
        data_from_arrays(x, y, **options)
    assert str(caught.value).startswith(message)


@pytest.mark.parametrize("options", [{"validation": 1}, {"validation": np.nan}, {"task": "detection"}])
def test_bad_options_are_refused(options):
    with pytest.raises(SettingError):
        data_from_arrays(*stripes(), **options)


def test_numbers_that_float32_cannot_tell_apart_are_named():
    count = np.arange(40)
    times, rounding = 1.7e9 + count, 0.3 + 1e-16 * (count % 2)
    x = np.column_stack([count, times, np.full(40, 1.7e9), rounding, 1.7e9 + 1e5 * count])
    x[3] = np.nan
    problems = data_from_arrays(x, times + 0.5).problems
    assert [problem.where for problem in problems] == ["x, sample 3", "x, column 1", "y"]
    assert problems[1].message.startswith("The values lie within 39 of 1700000000, and float32 keeps about 7 digits")
    blurred, *others = data_from_arrays(2**30 + count, count % 2).problems
    assert (blurred.where, blurred.message.startswith("The values lie within 39 of")) == ("x", True)
    # As float32 they are all one number, and the audit must say that too.
    assert [problem.message[:34] for problem in others] == [
        "These duplicates have conflicting ",
        "The same sample is in the training",
    ]
    assert not data_from_arrays(2**23 + count, count % 2).problems
