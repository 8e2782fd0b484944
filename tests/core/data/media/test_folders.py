"""The ways that people arrange pictures and sounds in folders."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from layerloom.core import load_data
from layerloom.core.data.errors import DataError
from layerloom.core.data.media import listing
from layerloom.core.data.media.formats import PictureFormat, SoundFormat
from layerloom.core.data.media.listing import list_files
from layerloom.core.data.natural_order import natural_key
from layerloom.core.data.readers import folders
from layerloom.core.data.schema import InputSchema, Scaling, Schema
from support.media_files import noise, save_picture, save_pictures, save_sound, tone


def filled(folder, places):
    save_pictures(folder, [f"{place}/{number}.png" for place in places.split() for number in range(2)])
    return folder


def classes_by_split(data):
    classes = data.schema.classes or ()
    return {
        name: " ".join(classes[label] for y in split.targets.values() for label in np.unique(y[split.rows]))
        for name, split in data.splits.items()
    }


def told(data):
    return "\n".join(f"{problem.where}: {problem.message}" for problem in data.problems)


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        ("10 2 1", {"train": "1 2 10"}),
        ("cat/day1 cat/day2/plate dog", {"train": "cat dog"}),
        ("pets/pets/cat pets/pets/dog", {"train": "cat dog"}),
        ("train/a train/b val/a val/b test/b", {"train": "a b", "validation": "a b", "test": "b"}),
        ("Training/a Training/b Testing/a", {"train": "a b", "test": "a"}),
        ("x/train_set/a x/train_set/b x/valid-data/a", {"train": "a b", "validation": "a"}),
        ("seg_train/seg_train/a seg_train/seg_train/b seg_test/seg_test/b seg_pred", {"train": "a b", "test": "b"}),
        ("train/images/a train/images/b test/images/b", {"train": "a b", "test": "b"}),
        ("a/train a/test b/train b/test", {"train": "a b", "test": "a b"}),
        ("train/a train/b", {"train": "a b"}),
        ("test/a test/b", {"train": "a b"}),
        ("train/a train/b test", {"train": "a b"}),
        ("train/a train/b unlabelled", {"train": "a b"}),
        ("bus car train", {"train": "bus car train"}),
        ("bus/red train/fast train/slow", {"train": "bus train"}),
        ("invalid valid", {"train": "invalid valid"}),
        ("control/p1 test/p1 test/p2", {"train": "control test"}),
        (".", {"train": ""}),
        ("images", {"train": ""}),
        ("train test", {"train": "", "test": ""}),
    ],
)
def test_folders_give_classes_and_splits(tmp_path, places, expected):
    assert classes_by_split(load_data(filled(tmp_path, places), validation=0.01)) == expected


def test_each_sample_has_its_own_pixels_label_and_name(tmp_path):
    data = load_data(filled(tmp_path, "train/café train/緑茶,#1 test/緑茶,#1"), validation=0)
    for split in data.splits.values():
        for row in split.rows:
            file = Path(split.origins.name(row))
            np.testing.assert_array_equal(split.inputs["x"][row, 0], np.array(Image.open(file)))
            assert data.schema.classes[split.targets["y"][row]] == file.parent.name
            assert isinstance(split.inputs["x"], np.memmap) or isinstance(split.inputs["x"].base, np.memmap)
    assert (len(data.train), len(data.test), data.schema.inputs[0].media) == (4, 2, PictureFormat(1, 6, 8))


@given(st.lists(st.text("aB01 9._ß٣é", min_size=1, max_size=6), unique=True))
@settings(derandomize=True, deadline=None, database=None)
def test_the_quick_natural_order_is_the_natural_order(names):
    for chosen in (names, [name for name in names if "٣" not in name]):
        assert listing.in_natural_order(chosen) == sorted(chosen, key=natural_key)


def test_a_folders_files_stay_together_among_the_others(tmp_path):
    names = ["1.png", "2/9.png", "2/10/a.png", "2/11.png", "10.png", "a/b.png", "B.png"]
    save_pictures(tmp_path, names)
    assert list_files(tmp_path).names == names


def test_litter_is_passed_over_in_silence(tmp_path):
    filled(tmp_path, "a b .ipynb_checkpoints a/.ipynb_checkpoints __MACOSX/a @eaDir $RECYCLE.BIN")
    for name in ("a/._0.png", "a/Thumbs.db", "a/desktop.ini", ".DS_Store", "README.txt"):
        (tmp_path / name).write_bytes(b"litter")
    found = list_files(tmp_path)
    assert (found.names, found.others) == (["a/0.png", "a/1.png", "b/0.png", "b/1.png"], ["README.txt"])
    assert not [problem for problem in load_data(tmp_path).problems if problem.skipped]


def test_all_that_is_not_used_is_named(tmp_path):
    filled(tmp_path, "a b")
    save_picture(tmp_path / "loose.png", noise(6, 8))
    save_sound(tmp_path / "a/memo.wav", tone(99, seconds=0.1))
    (tmp_path / "c/inner").mkdir(parents=True)
    for name in ("a/cut.png", "a/IMG_1.HEIC", "b/scan.czi", "b/no-suffix"):
        (tmp_path / name).write_bytes(b"\x89PNG")
    data = load_data(tmp_path, validation=0)
    assert (len(data.train), data.schema.classes) == (4, ("a", "b"))
    for words in (
        "loose.png: Skipped, because no folder says what the class is.",
        "cut.png: Skipped, because the file is damaged or cut short.",
        "IMG_1.HEIC: Not used, because Layerloom can't read .heic files. Save them as JPEG",
        "scan.czi: Not used",
        "no-suffix",
        "memo.wav",
        "The folder “c” is empty",
    ):
        assert words in told(data)
    assert "inner" not in told(data)


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_are_followed_but_not_in_circles(tmp_path):
    root = filled(tmp_path / "set", "a")
    (root / "b").symlink_to(filled(tmp_path / "elsewhere", "."))
    (root / "a/round").symlink_to(root)
    (root / "a/up").symlink_to(tmp_path)
    (root / "a/self.png").symlink_to("self.png")
    (root / "a/gone.png").symlink_to("nowhere.png")
    os.mkfifo(root / "a/pipe.png")
    data = load_data(root, validation=0)
    assert (len(data.train), data.schema.classes) == (4, ("a", "b"))
    for words in ("round: Not followed", "up: Not followed", "self.png: Skipped", "gone.png: Skipped", "pipe.png: Sk"):
        assert words in told(data)


def test_too_many_files_are_refused_while_listing(tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_FILES", 5)
    with pytest.raises(DataError, match="more than 5 files"):
        list_files(filled(tmp_path, "a b"))


def test_a_folder_with_nothing_usable_says_why(tmp_path):
    (tmp_path / "IMG_1.heic").write_bytes(b"...")
    with pytest.raises(DataError, match=r"can't read its \.heic files\. Save them as JPEG"):
        load_data(tmp_path)
    with pytest.raises(DataError, match="one file is not a data set"):
        load_data(save_picture(tmp_path / "a.png", noise(6, 8)))


def test_moving_a_picture_to_another_class_changes_the_fingerprint(tmp_path):
    before = load_data(filled(tmp_path / "set", "a b")).recipe.fingerprint
    root = (tmp_path / "set").rename(tmp_path / "moved")
    assert load_data(root).recipe.fingerprint == before
    (root / "b/0.png").rename(root / "a/2.png")
    assert load_data(root).recipe.fingerprint != before


def test_folders_named_by_dose_can_be_amounts(tmp_path):
    data = load_data(filled(tmp_path, "0,5 2 10"), task="regression", validation=0)
    assert data.train.targets["y"].ravel().tolist() == [0.5, 0.5, 2, 2, 10, 10]
    with pytest.raises(DataError, match="each folder's name must be one"):
        load_data(filled(tmp_path, "none"), task="regression")


def test_a_folder_of_sounds(tmp_path):
    for name, hertz in (("low", 300), ("high", 3000)):
        for number in range(3):
            save_sound(tmp_path / name / f"{number}.wav", tone(hertz + number))
    data = load_data(tmp_path)
    assert (data.schema.classes, data.schema.inputs[0].media) == (("high", "low"), SoundFormat())
    assert load_data(tmp_path, clip_seconds=0.5).schema.inputs[0].shape == (1, 40, 48)


@pytest.mark.parametrize(
    ("shape", "scale", "gain"),
    [((1, 6, 6), 1 / 255, 1), ((36,), 1 / 255, 1), ((3, 6, 6), 1, 1 / 255), ((1, 6, 6), 0.02, 1)],
)
def test_a_network_that_was_trained_on_arrays_takes_pictures_in_its_own_range(tmp_path, shape, scale, gain):
    path = Path(save_picture(tmp_path / "a.png", noise(6, 6)))
    raw = folders.read_inputs(path, Schema((InputSchema("x", shape, Scaling((scale,))),), ()))
    np.testing.assert_allclose(raw.arrays[0][0, -1], noise(6, 6) * gain, rtol=1e-6)


def test_the_wrong_kind_of_file_for_a_network_is_refused(tmp_path):
    sound = Path(save_sound(tmp_path / "a.wav", tone(99)))
    with pytest.raises(DataError, match="this is a sound, but the network takes pictures"):
        folders.read_inputs(sound, Schema((InputSchema("x", (1, 6, 6)),), ()))
    with pytest.raises(DataError, match="takes 7 numbers, not a picture"):
        folders.read_inputs(sound, Schema((InputSchema("x", (7,)),), ()))
