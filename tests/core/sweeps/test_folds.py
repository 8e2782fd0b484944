import itertools
from dataclasses import replace

import numpy as np
import pytest

from layerloom.core import LayerloomError, Project, data_from_arrays, load_data
from layerloom.core.data.dataset import Origins
from layerloom.core.data.recipe import ColumnChoice
from layerloom.core.sweeps.dividing import Pool, divide
from layerloom.core.sweeps.folds import Folds
from support.datasets import plane, save_npz
from support.sweeping import blobs
from support.tables import save_table


def folds_of(data, count, project=None):
    folds = Folds(project or Project(), data, count)
    return [folds.data(fold) for fold in range(1, count + 1)]


@pytest.mark.parametrize("seed", range(20))
def test_folds_share_out_the_rows_and_never_part_a_group_or_copies(seed):
    random = np.random.default_rng(seed)
    size, count = int(random.integers(150, 300)), int(random.integers(2, 7))
    rows, labels = np.flatnonzero(random.random(size) < 0.9), random.choice(3, size, p=[0.7, 0.2, 0.1])
    groups = random.integers(40, size=size) if seed % 2 else None
    digests = np.arange(size) if seed % 4 > 1 else None
    if digests is not None:
        digests[random.integers(size, size=6)] = random.integers(size, size=6)
    folds = divide(Pool(rows, Origins(groups=groups, digests=digests), labels), count, seed).folds
    assert np.array_equal(np.sort(np.concatenate([held for _, held in folds])), rows)
    for train, held in folds:
        assert np.array_equal(np.union1d(train, held), rows) and len(train) + len(held) == len(rows)
        for together in (groups, digests):
            assert together is None or not np.isin(together[held], together[train]).any()
    counts = np.array([np.bincount(labels[held], minlength=3) for _, held in folds])
    assert np.ptp(counts, axis=0).max() <= (1 if seed % 4 == 0 else 0.12 * len(rows) / count + 5)


def test_a_blank_picture_in_every_group_does_not_join_them_all():
    groups, digests = np.arange(60) // 6, np.where(np.arange(60) % 6, np.arange(60), 0)
    division = divide(Pool(np.arange(60), Origins(groups=groups, digests=digests)), 5, 0)
    assert [len(held) for _, held in division.folds] == [12] * 5
    assert "the score may be too high" in division.notes[-1]


@pytest.mark.parametrize("form", ["arrays", "table", "groups"])
def test_identical_rows_stay_in_one_fold(tmp_path, form):
    x, y = blobs(90)
    source = np.r_[np.arange(90), np.arange(0, 90, 9), [0] * 8]
    rows = [["patient", *"abcd", "kind"], *([f"p{n // 2}", *x[at], "xyz"[y[at]]] for n, at in enumerate(source))]
    if form == "arrays":
        data = data_from_arrays(x[source], y[source])
    else:
        path = save_table(tmp_path / "t.csv", [row[form == "table" :] for row in rows])
        data = load_data(path, target="kind", group="patient" if form == "groups" else None)
    assert "Copies of a sample stay in one fold." in Folds(Project(), data, 4).notes
    for fold in folds_of(data, 4):
        assert not np.isin(source[fold.validation.rows], source[fold.train.rows]).any()
        assert 22 <= len(fold.validation) <= 32


def test_rows_that_are_equal_by_chance_are_different_samples():
    x = np.random.default_rng(0).integers(2, size=(100, 2))
    data = data_from_arrays(x.astype(np.float32), x[:, 0] ^ x[:, 1])
    assert [len(fold.validation) for fold in folds_of(data, 5)] == [20] * 5


def test_too_few_groups_are_refused_and_a_class_that_is_never_taught_is_noted():
    pool = Pool(np.arange(12), Origins(groups=np.arange(12) // 4), np.arange(12) // 8)
    with pytest.raises(LayerloomError, match=r"5 folds need at least 5 groups\. It has 3 groups"):
        divide(pool, 5, 0)
    assert "In 1 fold, a class has no sample" in divide(pool, 3, 0).notes[-1]


def test_scaling_is_fitted_on_each_fold_and_the_test_split_is_left_alone():
    x, y = plane(100)
    data = data_from_arrays(x, y, test=(x[:7] + 1e6, y[:7]))
    folds = folds_of(data, 4)
    assert sorted(np.concatenate([fold.validation.rows for fold in folds])) == list(range(100))
    for fold in folds:
        assert fold.test is None and fold.train.inputs["x"] is data.train.inputs["x"]
        for part, raw in ((fold.schema.inputs[0], x), (fold.schema.targets[0], y[:, None])):
            scaled = part.scaling.apply(raw[fold.train.rows])
            assert np.allclose(scaled.mean(0), 0, atol=1e-3) and np.allclose(scaled.std(0), 1, atol=1e-3)
        assert abs(y[fold.validation.rows].mean() - y.mean()) < 0.1 * y.std()
    kept = folds_of(data, 4, Project(schema=data.schema, keeps_scaling=True))
    assert all(fold.schema.inputs[0].scaling == data.schema.inputs[0].scaling for fold in kept)


def test_a_validation_split_of_its_own_is_folded_too(tmp_path):
    x, y = blobs(60)
    data = load_data(save_npz(tmp_path / "d.npz", x_train=x[:45], y_train=y[:45], x_val=x[45:], y_val=y[45:]))
    held = np.concatenate([fold.validation.inputs["x"][fold.validation.rows] for fold in folds_of(data, 3)])
    assert len(data.validation) == 15 and sorted(held[:, 0]) == sorted(x[:, 0])


def test_a_table_is_filled_and_scaled_by_each_fold_and_keeps_its_width(tmp_path):
    random = np.random.default_rng(0)
    mass = random.normal(500, 100, 60).round(1)
    mass[::7] = np.nan
    rows = [["site", "patient", "mass", "grade"]] + [
        [
            "rare" if row == 5 else "ab"[row % 2],
            f"p{row // 4}",
            "" if np.isnan(mass[row]) else mass[row],
            "xyz"[row % 3],
        ]
        for row in range(60)
    ]
    data = load_data(save_table(tmp_path / "t.csv", rows), target="grade", group="patient", validation=0)
    for fold in folds_of(data, 5):
        (part,), train = fold.schema.inputs, fold.train.rows
        assert not set(train // 4) & set(fold.validation.rows // 4)
        filled = np.where(np.isnan(mass), np.nanmedian(mass[train]), mass)
        scaled = part.scaling.apply(fold.train.inputs["x"])
        assert np.allclose(scaled[:, 3], (filled - filled[train].mean()) / filled[train].std(), atol=1e-4)
        assert part.shape == (4,) and np.array_equal(scaled[:, :3], data.train.inputs["x"][:, :3])


def test_folds_in_time_never_train_on_the_future(tmp_path):
    random = np.random.default_rng(0)
    days = random.permutation(90) // 3
    rows = [["day", "level", "flow"], *([day, *random.normal(size=2).round(3)] for day in days)]
    data = load_data(save_table(tmp_path / "t.csv", rows), target="flow", columns=[ColumnChoice("day", role="time")])
    folds = folds_of(data, 4)
    assert all(days[fold.train.rows].max() < days[fold.validation.rows].min() for fold in folds)
    assert [(len(fold.train), len(fold.validation)) for fold in folds] == [(18 * n, 18) for n in range(1, 5)]


@pytest.mark.parametrize("shapes", [(), [(8, 2)]])
def test_windows_share_no_row_across_a_fold_and_every_class_takes_part(tmp_path, shapes):
    noise = np.random.default_rng(0).normal(100, 20, 600).round(2)
    rows = [["tick", "shake", "doing"], *([row + 0.5, noise[row], ["sit", "walk"][row // 300]] for row in range(600))]
    columns = [ColumnChoice("tick", "number", "input")]
    path = save_table(tmp_path / "log.csv", rows)
    data = load_data(path, target="doing", window=8, stride=2, columns=columns, input_shapes=shapes)
    for fold in folds_of(data, 3):
        windows = fold.train.inputs["x"]
        ticks = windows[:, :, 0] if shapes else windows[:, 0]
        assert not np.isin(ticks[fold.validation.rows], ticks[fold.train.rows]).any()
        assert all(set(split.targets["y"][split.rows]) == {0, 1} for split in (fold.train, fold.validation))
        scaling = fold.schema.inputs[0].scaling
        assert -scaling.offset[0] / scaling.scale[0] == pytest.approx(np.unique(ticks[fold.train.rows]).mean())


def test_the_split_seed_picks_the_folds(tmp_path):
    data = load_data(save_npz(tmp_path / "d.npz", **dict(zip("xy", blobs(), strict=True))))
    seeded = [replace(data, recipe=replace(data.recipe, split_seed=seed)) for seed in (0, 0, 1)]
    firsts = [folds_of(each, 3)[0].validation.rows for each in seeded]
    assert [np.array_equal(*pair) for pair in itertools.pairwise(firsts)] == [True, False]
