"""The audit of arrays and folders."""

import tracemalloc

import numpy as np
from PIL import Image

from layerloom.core import data_from_arrays, load_data
from layerloom.core.data.duplicates import sample_digests
from support.datasets import stripes
from support.tables import said


def save_pictures(folder, names, pictures):
    for name, pixels in zip(names, pictures, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)


def test_copies_in_arrays_are_named_by_split_and_number():
    x, y = stripes()
    x[9] = x[2]
    data = data_from_arrays(x, y, test=(x[[4]], y[[4]]), validation=0)
    assert said(data.problems, "conflicting labels").where == "The data, training sample 2, training sample 9"
    assert said(data.problems, "training and test splits").where == "The data, training sample 4, test sample 0"


def test_many_copies_make_few_problems():
    x, y = stripes(100)
    problems = data_from_arrays(x, y, test=(x, y), validation=0).problems
    assert (len(problems), problems[-1].message) == (
        21,
        "There are 80 more sets of duplicates across the splits. All are used.",
    )


def test_samples_that_differ_only_in_signs_or_order_have_different_digests():
    signs = np.array(np.meshgrid(*[[-1, 1]] * 12), np.float32).reshape(12, -1).T
    assert len(np.unique(sample_digests([signs]))) == 4096


def test_an_arrays_labels_that_differ_in_case_are_kept_apart_and_a_folders_are_merged(tmp_path):
    x, _ = stripes(12)
    labels = ["cat"] * 5 + ["Cat "] * 2 + ["dog"] * 5
    assert said(data_from_arrays(x, labels).problems, "“Cat”, “cat” differ only in case")
    save_pictures(tmp_path, [f"{label}/{n}.png" for n, label in enumerate(labels)], x)
    data = load_data(tmp_path)
    assert data.schema.classes == ("cat", "dog")
    assert said(data.problems, "“Cat ” is merged").files == tuple(str(tmp_path / "Cat " / f"{n}.png") for n in (5, 6))
    assert load_data(tmp_path, match_case=True).schema.classes == ("Cat", "cat", "dog")


def test_a_copy_of_a_training_picture_is_not_validated_on(tmp_path):
    x, _ = stripes(20)
    names = [f"{'ab'[n // 10]}/{n}.png" for n in range(20)]
    save_pictures(tmp_path, names, x)
    first = load_data(tmp_path, validation=0.3)
    held, kept = first.validation.rows[0], first.train.rows[0]
    save_pictures(tmp_path, [names[held]], x[[kept]])
    second = load_data(tmp_path, validation=0.3)
    assert second.validation.rows.tolist() == first.validation.rows[1:].tolist()
    assert len(said(second.problems, "These are duplicates").files) == 2


def test_a_mapped_array_is_never_copied_whole(tmp_path):
    x = np.lib.format.open_memmap(tmp_path / "x.npy", "w+", np.float32, (256, 1, 256, 256))
    x[:, 0, 0, 0] = np.arange(256)
    x.flush()
    np.save(tmp_path / "y.npy", np.arange(256) % 2)
    tracemalloc.start()
    try:
        data = load_data(tmp_path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(data.train), data.problems) == (230, ())
    assert peak < 0.7 * x.nbytes
