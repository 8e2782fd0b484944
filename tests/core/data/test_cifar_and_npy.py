"""CIFAR-10's binary files, and data sets in several .npy files."""

import numpy as np
import pytest

from layerloom.core import load_data
from layerloom.core.data.errors import DataError
from layerloom.core.data.media import mapping
from layerloom.core.data.readers import cifar, npy_files
from support.cifar_files import archive, batch
from support.media_files import noise


@pytest.mark.parametrize("chosen", ["cifar-10-binary.tar.gz", "out/cifar-10-batches-bin", "out"])
def test_cifar_from_its_archive_or_its_folder(tmp_path, chosen):
    (tmp_path / "cifar-10-binary.tar.gz").write_bytes(archive())
    (tmp_path / "out/cifar-10-batches-bin").mkdir(parents=True)
    cifar.unpack(tmp_path / "cifar-10-binary.tar.gz", tmp_path / "out/cifar-10-batches-bin")
    data = load_data(tmp_path / chosen, validation=0)
    np.testing.assert_array_equal(data.train.inputs["x"], np.concatenate([batch(seed)[0] for seed in range(5)]))
    np.testing.assert_array_equal(data.test.inputs["x"][data.test.rows], batch(5)[0])
    assert (data.test.targets["y"][data.test.rows].tolist(), data.schema.classes[3]) == (list(range(10)), "cat")


def test_one_batch_that_is_cut_short_with_its_own_class_names(tmp_path):
    (tmp_path / "data_batch_2.bin").write_bytes(batch(0, 3)[1][:-9])
    (tmp_path / "data_batch_1.bin").write_bytes(batch(1)[1])
    (tmp_path / "batches.meta.txt").write_text("oak\nash tree\n\n")
    data = load_data(tmp_path / "data_batch_2.bin", validation=0)
    assert (len(data.train), data.schema.classes) == (2, ("oak", "ash tree"))
    assert any("The 2 before that are used" in problem.message for problem in data.problems)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("data_batch_1", b"\x80\x02}q", "for Python, whose files are never loaded"),
        ("cifar-10-python.tar.gz", archive({"cifar-10-batches-py/test_batch": b"\x80\x02}q"}), "for Python"),
        ("cifar-10-binary.tar.gz", archive()[:50000], "damaged or cut short"),
        ("cifar.tgz", archive({"readme": b"hello"}), "no CIFAR-10 batches"),
        ("test_batch.bin", b"\xff" * 3073, "has the label 255"),
        ("test_batch.bin", b"", "no whole CIFAR-10 picture"),
    ],
    ids=range(6),
)
def test_what_is_not_cifar_in_binary_is_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(DataError, match=cause):
        load_data(tmp_path / name)


def test_paths_in_an_archive_have_no_say_in_where_it_unpacks(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "cifar.tgz").write_bytes(archive({"../test_batch.bin": b"1", "../notes.txt": b"2"}))
    cifar.unpack(tmp_path / "cifar.tgz", tmp_path / "out")
    assert {file.relative_to(tmp_path).as_posix() for file in tmp_path.rglob("*.*")} == {
        "cifar.tgz",
        "out/test_batch.bin",
    }


@pytest.mark.parametrize("chosen", [".", "X_train.npy", "y_test.npy"])
def test_npy_files_beside_each_other_are_one_data_set(tmp_path, chosen):
    arrays = {"X_train": noise(8, 5), "y_train": [0, 1] * 4, "X_test": noise(2, 5), "y_test": [1, 0]}
    for name, array in (arrays | {"class_names": ["off", "on"]}).items():
        np.save(tmp_path / name, array)
    data = load_data(tmp_path / chosen, validation=0)
    assert (len(data.train), len(data.test), data.schema.classes) == (8, 2, ("off", "on"))


def test_an_npy_file_of_another_name_stands_alone(tmp_path):
    for name in ("x", "y", "spectra"):
        np.save(tmp_path / name, noise(8, 5))
    assert load_data(tmp_path / "spectra.npy").schema.targets == ()


def test_a_large_mapped_array_is_converted_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "_MOST_BYTES_COPIED_IN_MEMORY", 0)
    monkeypatch.setattr(mapping, "_BYTES_AT_A_TIME", 1000)
    np.save(tmp_path / "x.npy", noise(8, 5, 5, 3, dtype=np.float64))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert np.shares_memory(mapping.contiguous(mapped, np.float64), mapped)
    converted = mapping.contiguous(mapped.transpose(0, 3, 1, 2), np.float32)
    np.testing.assert_array_equal(converted, mapped.transpose(0, 3, 1, 2).astype(np.float32))
    assert isinstance(converted.base, np.memmap)
    assert converted.flags.c_contiguous


def test_a_large_npy_file_is_mapped_and_still_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(npy_files, "MAPPED_FROM_BYTES", 0)
    np.save(tmp_path / "x.npy", noise(8, 1, 5, 5))
    np.save(tmp_path / "y.npy", [0, 1] * 4)
    array = load_data(tmp_path).train.inputs["x"]
    np.testing.assert_array_equal(array, noise(8, 1, 5, 5))
    while not isinstance(array, np.memmap):
        array = array.base
        assert array is not None
    np.save(tmp_path / "objects.npy", np.array([{}, {}]))
    with pytest.raises(DataError, match="Python objects"):
        load_data(tmp_path / "objects.npy")
    (tmp_path / "cut.npy").write_bytes((tmp_path / "x.npy").read_bytes()[:-5])
    with pytest.raises(DataError, match=r"cut\.npy: the file is damaged or cut short"):
        load_data(tmp_path / "cut.npy")
