"""Whatever stops a write, the file before it stays whole. Kills and a real full disk are among the acceptance tests."""

import os
import tempfile
import time
from pathlib import Path

import pytest

from layerloom.core import FileError
from layerloom.core.formats import atomic
from layerloom.core.runs.folders import add_folder
from support.systems import posix_only
from support.writers import WRITERS, contents, little_room, read_only


@posix_only("limits on files, and permissions")
@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_failed_write_changes_nothing_and_says_why(qapp, write):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folders are closed to other users
        folder = Path(name)
        write(folder)
        before = contents(folder)
        assert any(before.values())
        for fault, cause in ((little_room, "file too large"), (read_only, "permission denied")):
            with pytest.raises(FileError) as caught, fault(folder):
                write(folder)
            assert str(caught.value).startswith(name)
            assert str(caught.value).endswith(f"it can't be written: {cause}. Nothing was changed.")
            assert contents(folder) == before


def hold_open(monkeypatch, path, times):
    """As a virus scanner does on Windows."""
    refusals, replace = iter(range(times)), Path.replace

    def refusing(source, target):
        if target.name == path.name and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    monkeypatch.setattr(atomic, "_RETRY_PAUSES", (0, 0, 0))


def test_a_file_that_is_held_for_a_moment_is_replaced(tmp_path, monkeypatch):
    hold_open(monkeypatch, tmp_path / "a", 3)
    atomic.write_bytes(tmp_path / "a", b"new")
    assert contents(tmp_path) == {tmp_path / "a": b"new"}


def test_if_one_of_several_files_stays_held_the_others_are_put_back(tmp_path, monkeypatch):
    old = {tmp_path / "a.h": b"old header", tmp_path / "a.c": b"old code"}
    atomic.write_together(old)
    hold_open(monkeypatch, tmp_path / "a.c", 100)
    with pytest.raises(FileError, match=r"a\.c: it can't be written: access is denied"):
        atomic.write_together({tmp_path / "extra": b"new"} | dict.fromkeys(old, b"new"))
    assert contents(tmp_path) == old


def test_what_a_kill_left_is_cleared_later_and_nothing_else(tmp_path, monkeypatch):
    litter = [tmp_path / ".a.0123abcd.layerloom.tmp", tmp_path / ".new-0123abcd"]
    litter[0].touch()
    litter[1].mkdir()
    (tmp_path / ".someone-elses.tmp").touch()

    def write():
        atomic.write_bytes(tmp_path / "a", b"")
        add_folder(tmp_path, bool)

    write()
    assert all(map(os.path.exists, litter))  # another process may be writing them
    later = time.time() + 2 * atomic.LITTER_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    write()
    assert sorted(path.name for path in tmp_path.iterdir()) == [".someone-elses.tmp", "0001", "0002", "a"]
