"""Two processes on one project."""

import os
import threading
from dataclasses import replace

import pytest

from layerloom.core import FileError, Model, Project, load
from layerloom.core.formats.errors import ChangedError
from layerloom.core.formats.versions import version_of, write_beside, write_over
from layerloom.core.model import writer_of
from support.datasets import small_network

PROJECT = Project(small_network())


def with_seed(seed):
    return Model(replace(PROJECT, training=PROJECT.training.replace(seed=seed)))


def seeds(folder):
    return {path.stem: load(path).project.training.seed for path in folder.iterdir()}


def test_a_script_does_not_save_over_a_change_that_it_has_not_seen(tmp_path):
    path = tmp_path / "a.layerloom"
    with_seed(0).save(path)
    load(path)
    writer_of(with_seed(1))(path)  # as another process would
    for seed in (2, 3):
        with pytest.raises(FileError, match=r"changed since it was read.* This version is in .*a \(my version"):
            with_seed(seed).save(path)
    assert seeds(tmp_path) == {"a": 1, "a (my version)": 2, "a (my version 2)": 3}


def test_what_a_script_may_rightly_do(tmp_path):
    path = tmp_path / "a.layerloom"
    writer_of(with_seed(0))(path)
    with_seed(1).save(path)  # over a file that it never read
    load(path)
    for seed in (2, 3):  # again and again
        with_seed(seed).save(path)
    path.write_bytes(path.read_bytes())
    os.utime(path, (0, 0))  # after a backup program has put back the same bytes
    with_seed(4).save(path)
    writer_of(with_seed(5))(path)
    with_seed(6).save(path, overwrite=True)
    assert seeds(tmp_path) == {"a": 6}


def test_a_copy_can_be_put_aside_while_a_file_with_a_long_name_is_being_replaced(tmp_path):
    path, write = tmp_path / f"{'long ' * 12}.layerloom", writer_of(with_seed(0))
    write_over(path, lambda _: (write_beside(path, "other", write), write(path)), None)
    assert len(seeds(tmp_path)) == 2


def test_of_writers_that_race_from_one_version_only_one_wins(tmp_path):
    path, winners = tmp_path / "a.layerloom", []
    with_seed(0).save(path)
    start = threading.Barrier(4)

    def count_up():
        for _ in range(5):
            version, seed = version_of(path), load(path).project.training.seed
            start.wait()
            try:
                write_over(path, writer_of(with_seed(seed + 1)), version)
                winners.append(seed + 1)
            except ChangedError:
                pass
            start.wait()

    threads = [threading.Thread(target=count_up) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert winners == [1, 2, 3, 4, 5] and seeds(tmp_path) == {"a": 5}
