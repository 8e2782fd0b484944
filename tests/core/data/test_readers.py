import gzip
import struct
import zipfile

import numpy as np
import pytest

from layerloom.core import SAMPLE, DataError, DataMissingError, load_data
from layerloom.core.data.loading import load_recipe
from support.datasets import idx_bytes, save_idx, save_npz, stripes

X, Y = stripes()
UNSEEN = stripes(6, seed=1)


def message_of(source):
    with pytest.raises(DataError) as caught:
        load_data(source)
    return str(caught.value)


def test_the_sample_is_balanced_and_named():
    data = load_data(SAMPLE)
    assert data.schema.inputs[0].shape == (1, 28, 28)
    assert data.schema.classes[::9] == ("T-shirt/top", "Ankle boot")
    for split, each in ((data.train, 540), (data.validation, 60), (data.test, 100)):
        assert np.bincount(split.targets["y"][split.rows]).tolist() == [each] * 10
    assert data.problems == ()


@pytest.mark.parametrize("joint", ["-", "."])
@pytest.mark.parametrize("packed", [False, True])
def test_idx_is_read_from_its_folder_or_any_of_its_files(tmp_path, joint, packed):
    files = save_idx(tmp_path, X, Y, "train", joint, packed) + save_idx(tmp_path, *UNSEEN, "t10k", joint, packed)
    (tmp_path / f"._{files[0].name}").write_bytes(b"litter")
    for source in (tmp_path, *files):
        data = load_data(source, validation=0)
        assert np.array_equal(data.train.inputs["x"][:, 0], X)
        assert np.array_equal(data.train.targets["y"], Y)
        assert (len(data.test), data.problems) == (6, ())


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "float32", "float64"])
def test_idx_number_types(tmp_path, dtype):
    x = (X // 4).astype(dtype) - 20
    save_idx(tmp_path, x, Y)
    assert np.array_equal(load_data(tmp_path).train.inputs["x"][:, 0], x)


def test_torchvisions_folder_has_each_file_twice(tmp_path):
    save_idx(tmp_path / "raw", X, Y)
    save_idx(tmp_path / "raw", X, Y, packed=True)
    assert len(load_data(tmp_path, validation=0).train) == 40


def test_a_file_that_a_browser_unpacked_but_left_named_gz(tmp_path):
    images, _ = save_idx(tmp_path, X, Y, packed=True)
    images.write_bytes(idx_bytes(X))
    assert len(load_data(tmp_path, validation=0).train) == 40


def test_a_test_pair_alone_is_the_data(tmp_path):
    save_idx(tmp_path, X, Y, "t10k")
    data = load_data(tmp_path, validation=0)
    assert (len(data.train), data.test) == (40, None)


def test_several_idx_sets_need_a_choice(tmp_path):
    save_idx(tmp_path, X, Y, "digits-train")
    letters, _ = save_idx(tmp_path, X[:10], Y[:10], "letters-train")
    assert "several data sets (digits-*, letters-*)" in message_of(tmp_path)
    assert len(load_data(letters, validation=0).train) == 10


@pytest.mark.parametrize("packed", [False, True])
def test_idx_that_is_cut_short_gives_its_whole_samples(tmp_path, packed):
    images, _ = save_idx(tmp_path, X, Y, packed=packed)
    images.write_bytes(images.read_bytes()[:-700])
    data = load_data(tmp_path, validation=0)
    count = len(data.train)
    assert 20 < count < 40
    assert np.array_equal(data.train.inputs["x"][:, 0], X[:count])
    assert [(problem.where, problem.message) for problem in data.problems] == [
        (str(images), f"The file is cut short: {count} of 40 samples are there. Those are used.")
    ]


def test_surplus_bytes_and_unlabelled_test_images_are_named(tmp_path):
    images, _ = save_idx(tmp_path, X, Y)
    images.write_bytes(idx_bytes(X) + b"\0")
    test_images, test_labels = save_idx(tmp_path, X, Y, "t10k")
    test_labels.unlink()
    assert [problem.where for problem in load_data(tmp_path).problems] == [str(images), str(test_images)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", ": this is not an IDX file: it is empty."),
        (b"<html>", ": this is not an IDX file: it starts with the bytes 3c 68 74 6d."),
        (idx_bytes(X)[:9], ": the file stops within its header."),
        (idx_bytes(X)[:20], ": the file is cut short: none of its 40 samples is there."),
        (struct.pack(">4I", 0x803, 40, 0, 8), ": its header is damaged: it gives each sample the shape (0, 8)."),
        (struct.pack(">4I", 0x803, 2**32 - 1, 40_000, 40_000), ": the file is cut short: none of its 4294967295"),
        (idx_bytes(X[:39]), " has 39 samples, but train-labels-idx1-ubyte has 40, so they don't belong together."),
        (gzip.compress(idx_bytes(X))[:-8] + bytes(8), ": its gzip compression is damaged (CRC check failed"),
    ],
    ids=["empty", "html", "header", "no sample", "no rows", "huge", "other count", "checksum"],
)
def test_damaged_idx(tmp_path, content, message):
    images, _ = save_idx(tmp_path, X, Y)
    images.write_bytes(content)
    assert message_of(tmp_path).startswith(f"{images}{message}")


def test_idx_with_no_labels(tmp_path):
    images, labels = save_idx(tmp_path, X, Y)
    labels.unlink()
    assert message_of(tmp_path) == f"{images}: there is no file of labels beside it. A data set needs both."


@pytest.mark.parametrize(
    "names",
    [
        ("x_train", "y_train", "x_test", "y_test"),
        ("X_train", "Y_train", "X_test", "y_test"),
        ("x", "y", "x_test", "y_test"),
        ("train_images", "train_labels", "test_images", "test_labels"),
    ],
)
def test_npz_splits(tmp_path, names):
    data = load_data(save_npz(tmp_path / "a.npz", **dict(zip(names, (X, Y, *UNSEEN), strict=True))))
    assert (len(data.train), len(data.validation), len(data.test), data.problems) == (36, 4, 6, ())


def test_an_npz_keeps_its_own_validation_split_unless_all_is_to_be_trained_on(tmp_path):
    path = save_npz(tmp_path / "a.npz", x_train=X, y_train=Y, x_val=X[:6], y_val=Y[:6])
    assert (len(load_data(path).train), len(load_data(path).validation)) == (40, 6)
    assert (len(load_data(path, validation=0).train), load_data(path, validation=0).validation) == (46, None)


def test_unused_arrays_are_named_and_never_loaded(tmp_path):
    path = save_npz(tmp_path / "a.npz", x=X, y=Y, notes=np.array([{}]))
    assert [problem.where for problem in load_data(path).problems] == [f"{path}, notes"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"a": X, "b": Y}, ": a data set needs the arrays x and y, or x_train, y_train, x_test and y_test, but this"),
        ({"x_train": X, "x_test": X, "y_test": Y}, ": a data set needs the arrays"),
        ({"x": X, "y": Y.astype(object)}, ", y: it holds Python objects, which are never loaded because they can run"),
        ({"x": X, "y": Y + 1, "class_names": ["a", "b"]}, ", y: it has the label 2, but the class names cover only 0"),
        ({"x": X, "y": Y, "class_names": ["a", "a"]}, ", class_names: two classes have the same name."),
    ],
)
def test_wrong_npz(tmp_path, arrays, message):
    path = save_npz(tmp_path / "a.npz", **arrays)
    assert message_of(path).startswith(f"{path}{message}")


def test_damaged_npz(tmp_path):
    path = save_npz(tmp_path / "a.npz", x=X, y=Y)
    whole = path.read_bytes()
    for content, message in {
        b"": ": the file is empty.",
        b"a,b\n1,2\n": ": this is not a NumPy file.",
        whole[:1000]: ": the file is damaged or cut short.",
        whole[:1000] + b"junk" + whole[1004:]: ", x: the file is damaged or cut short.",
    }.items():
        path.write_bytes(content)
        assert message_of(path) == f"{path}{message}"


def test_an_npz_that_claims_more_than_it_holds_is_refused_unread(tmp_path):
    path = save_npz(tmp_path / "a.npz", y=Y)
    with zipfile.ZipFile(path, "a") as archive, archive.open("x.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "u1", "fortran_order": False, "shape": (10**15,)})
    assert message_of(path) == f"{path}, x: the file is damaged or cut short."


def test_what_is_not_data_is_refused(tmp_path):
    assert message_of(tmp_path / "gone") == f"{tmp_path / 'gone'}: there is no such file or folder."
    assert message_of("sample:cats").startswith(f"There is no “sample:cats”. The samples are {SAMPLE}, ")
    assert "the folder holds no data set that Layerloom can read. It reads NumPy's .npz" in message_of(tmp_path)


def test_a_recipe_notices_data_that_changed_or_moved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save_npz(tmp_path / "a.npz", x=X, y=Y)
    recipe = load_data("a.npz", validation=0.25).recipe
    assert recipe.source == str(path.resolve())
    np.savez_compressed(path, x=X, y=Y)
    assert (len(load_recipe(recipe).validation), load_recipe(recipe).problems) == (10, ())
    save_npz(path, x=X, y=1 - Y)
    assert load_recipe(recipe).problems[0].message == "The data has changed since the project last used it."
    path.unlink()
    with pytest.raises(DataMissingError, match="no longer at"):
        load_recipe(recipe)
