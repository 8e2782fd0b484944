"""Pictures are decoded once, and whatever happens to the files or the cache, the result is right."""

import errno
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from layerloom.core.data.errors import DataError
from layerloom.core.data.media import cache, filling, picture_codec, storing
from layerloom.core.data.media.decoding import Unreadable
from layerloom.core.data.media.loading import load_pictures
from layerloom.core.data.media.picture_codec import PictureCodec
from layerloom.core.data.progress import CancelledError, Watch, watched_by
from layerloom.core.errors import SettingError
from support.media_files import noise, save_picture, save_pictures


@pytest.fixture
def paths(tmp_path):
    return save_pictures(tmp_path / "set", [f"{number}.bmp" for number in range(20)])


@pytest.fixture
def decodings(monkeypatch):
    """The thread of each decoding since it was last cleared."""
    calls, decode = [], PictureCodec.decode
    monkeypatch.setattr(PictureCodec, "decode", lambda *given: calls.append(threading.get_ident()) or decode(*given))
    return calls


def loaded(paths, **options):
    media = load_pictures(paths, **options)
    np.testing.assert_array_equal(media.array[:, 0], [np.array(Image.open(path)) for path in paths])
    return media


def cached_files():
    return sorted(cache.cache_folder().iterdir())


def test_the_second_time_nothing_is_decoded_with_or_without_the_format(paths, decodings):
    first = loaded(paths)
    assert len(decodings) == 20
    for again in (loaded(paths), loaded(paths, format=first.format), loaded(paths, size=(6, 8))):
        assert isinstance(again.array, np.memmap)
        assert again.array.flags.c_contiguous
        assert (again.fingerprint, again.digests.tolist()) == (first.fingerprint, first.digests.tolist())
    assert (len(decodings), len(cached_files())) == (20, 1)


def test_files_are_known_by_where_they_are_and_not_by_how_they_were_named(paths, decodings, monkeypatch, tmp_path):
    loaded(paths)
    monkeypatch.chdir(tmp_path / "set")
    names = [Path(path).name for path in paths]
    loaded(names)
    loaded([str(Path("..", "set", name)) for name in names])
    assert len(decodings) == 20


def test_only_changed_and_added_files_are_decoded_again(paths, decodings):
    first = loaded(paths)
    before, status = np.array(first.array), Path(paths[3]).stat()
    time.sleep(0.02)  # The file system's clock has steps.
    save_picture(Path(paths[3]), noise(6, 8, seed=99))
    os.utime(paths[3], ns=(status.st_atime_ns, status.st_mtime_ns))
    decodings.clear()
    second = loaded([save_picture(Path(paths[0]).with_name("new.bmp"), noise(6, 8, seed=98)), *paths[:-1]])
    assert (len(decodings), len(cached_files())) == (2, 1)
    assert second.fingerprint != first.fingerprint
    np.testing.assert_array_equal(first.array, before)


def test_a_brighter_picture_rescales_only_those_of_another_depth(tmp_path, decodings):
    pictures = [noise(6, 8), noise(6, 8, dtype=np.uint16, top=4000), noise(6, 8, dtype=np.uint16)]
    paths = [save_picture(tmp_path / f"{number}.png", pixels) for number, pixels in enumerate(pictures)]
    load_pictures(paths[:2])
    decodings.clear()
    np.testing.assert_array_equal(load_pictures(paths).array[:, 0], [pictures[0] * np.uint16(257), *pictures[1:]])
    assert len(decodings) == 2


def test_the_fingerprint_survives_moving_and_another_working_size(paths, tmp_path):
    shutil.copytree(tmp_path / "set", tmp_path / "moved")
    moved = [str(tmp_path / "moved" / Path(path).name) for path in paths]
    assert load_pictures(moved, size=(3, 3)).fingerprint == loaded(paths).fingerprint


def test_a_damaged_file_is_remembered_but_one_that_was_out_of_reach_is_tried_again(paths, monkeypatch):
    Path(paths[1]).write_bytes(b"BM")
    read = picture_codec.read_bytes

    def away(path):
        if path == paths[2]:
            raise Unreadable("it can't be read (Host is down)")
        return read(path)

    with monkeypatch.context() as patch:
        patch.setattr(picture_codec, "read_bytes", away)
        assert list(load_pictures(paths).faults) == list(load_pictures(paths).faults) == [1, 2]
    assert load_pictures(paths).faults == {1: "the file is damaged or cut short"}


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[5:]])
def test_a_damaged_entry_is_made_again(paths, damage):
    loaded(paths)
    (entry,) = cached_files()
    entry.write_bytes(damage(entry.read_bytes()))
    loaded(paths)


def test_large_pictures_are_decoded_on_several_threads_and_stay_in_order(tmp_path, decodings, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    both, decode = threading.Barrier(2, timeout=60), PictureCodec.decode
    monkeypatch.setattr(PictureCodec, "decode", lambda *given: (both.wait(), decode(*given))[1])
    loaded([save_picture(tmp_path / f"{n}.bmp", noise(500, 500, seed=n)) for n in range(6)], size=(500, 500))
    assert len(set(decodings)) == 2


def test_cancelling_leaves_nothing_behind(paths, monkeypatch):
    watch, decode = Watch(), PictureCodec.decode
    monkeypatch.setattr(filling, "_MOST_FILES_IN_A_TASK", 2)
    monkeypatch.setattr(PictureCodec, "decode", lambda *given: setattr(watch, "cancelled", True) or decode(*given))
    with watched_by(watch), pytest.raises(CancelledError):
        load_pictures(paths)
    assert (watch.doing, watch.total, cached_files()) == ("Reading pictures", 20, [])


def test_a_kill_in_mid_write_does_no_harm_and_is_swept_up(paths):
    code = (
        "import os, sys; from layerloom.core.data.media import loading, storing;"
        "storing.write_ending = lambda file, *_: (file.flush(), os._exit(9)); loading.load_pictures(sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", code, *paths], check=False).returncode == 9
    (left,) = cached_files()
    os.utime(left, (0, 0))
    loaded(paths)
    assert len(cached_files()) == 1
    assert not left.exists()


def test_another_process_may_write_the_same_entry_meanwhile(paths, monkeypatch):
    code = "import sys; from layerloom.core.data.media.loading import load_pictures; load_pictures(sys.argv[1:])"
    write_ending = storing.write_ending

    def overtaken(*given):
        subprocess.run([sys.executable, "-c", code, *paths], check=True)
        write_ending(*given)

    monkeypatch.setattr(storing, "write_ending", overtaken)
    assert not loaded(paths).problems
    assert len(cached_files()) == 1


def test_the_least_recently_used_goes_first_and_strangers_files_stay(monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0.00000025")
    for age, name in enumerate("abc"):
        with cache.new_entry(name, 100) as file:
            file.write(bytes(100))
        os.utime(cache.find_entry(name), (age, age))
        cache.find_entry("a")
        (cache.cache_folder() / "thesis.doc").write_bytes(bytes(999))
    assert [bool(cache.find_entry(name)) for name in "abc"] == [True, False, True]
    assert cache.cache_usage() == 200
    cache.clear_cache()
    assert [file.name for file in cached_files()] == ["thesis.doc"]


def test_a_set_above_the_limit_is_mapped_from_a_file_that_is_not_kept(paths, monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0")
    monkeypatch.setattr(storing, "_MOST_BYTES_IN_MEMORY", 0)
    media = loaded(paths)
    assert isinstance(media.array, np.memmap)
    assert "the cache's limit is 0 B" in media.problems[0].message
    assert cache.cache_usage() == 0


def test_a_cache_that_cannot_be_written_costs_only_time(paths, monkeypatch):
    monkeypatch.setenv(cache.FOLDER_VARIABLE, f"{paths[0]}/cache")
    assert "can't be kept for next time" in loaded(paths).problems[0].message


def test_a_disk_that_fills_in_mid_write_costs_only_time(paths, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(storing, "write_ending", full)
    assert "No space left on device" in loaded(paths).problems[0].message
    assert cached_files() == []


def test_a_set_that_fits_nowhere_is_refused_before_it_is_decoded(paths, monkeypatch, decodings):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**9))
    with pytest.raises(DataError, match=r"20 pictures take 1\.3 GB.*smaller working size"):
        load_pictures(paths, size=(8000, 8000))
    assert not decodings


def test_where_the_cache_is(monkeypatch, tmp_path):
    monkeypatch.delenv(cache.FOLDER_VARIABLE)
    monkeypatch.setenv("LAYERLOOM_CACHE", str(tmp_path))
    assert cache.cache_folder() == tmp_path / "data"
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "lots")
    with pytest.raises(SettingError, match="LAYERLOOM_DATA_CACHE_GB must be a number"):
        cache.cache_limit()
