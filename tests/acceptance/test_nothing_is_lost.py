"""Real kills, real full and read-only disks, and real processes on one project."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest

from layerloom.core import FileError, load
from layerloom.core.runs.listing import list_entries
from layerloom.core.runs.reading import Run
from support.commands import PROGRAM, refusal, run
from support.datasets import same_weights
from support.sessions import go, lively, open_session
from support.sweeping import small_model
from support.writers import WRITERS, contents, little_room

pytestmark = [pytest.mark.acceptance, pytest.mark.skipif(sys.platform != "linux", reason="forks and mounts")]
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@every_writer
def test_a_kill_in_the_middle_of_a_write_leaves_the_file_before(qapp, tmp_path, write):
    import resource

    write(tmp_path)
    before = contents(tmp_path)
    if not (child := os.fork()):
        try:
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # the system kills it at the ninth byte
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            signal.alarm(60)
            with little_room(tmp_path):
                write(tmp_path)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGXFSZ
    assert contents(tmp_path, hidden=False) == before != contents(tmp_path)
    write(tmp_path)


@pytest.fixture
def small_disk(tmp_path):
    mounting = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", tmp_path], capture_output=True)
    if mounting.returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", tmp_path], check=True)


@every_writer
def test_a_full_disk_leaves_the_file_before(qapp, small_disk, write):
    write(small_disk)
    with suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(2 << 20))
    before = contents(small_disk)
    with pytest.raises(FileError, match=r"no space left on device\. Nothing was changed"):
        write(small_disk)
    assert contents(small_disk) == before


@every_writer
def test_a_read_only_disk_is_named_as_the_cause(qapp, small_disk, write):
    write(small_disk)
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    with pytest.raises(FileError, match=r"read-only file system\. Nothing was changed"):
        write(small_disk)


def test_a_run_outgrows_its_disk_and_goes_on_elsewhere_under_its_own_number(small_disk, tmp_path_factory):
    folders = small_disk / "a.runs", tmp_path_factory.mktemp("spare")
    with open_session(lively(), *folders):
        pass
    with open_session(lively(), *folders) as session:
        with suppress(OSError):
            (small_disk / "filler").write_bytes(bytes(2 << 20))
        weights = go(session)
    with open_session(lively(), *folders):
        pass
    (small_disk / "filler").unlink()
    with open_session(lively(), *folders):
        pass
    runs = {entry.name: entry.run for entry in list_entries(folders)}
    places = {name: folders.index(each.folder.parent) for name, each in runs.items()}
    assert places == {"Run 1": 0, "Run 2": 1, "Run 3": 1, "Run 4": 0}
    assert same_weights(runs["Run 2"].checkpoint().weights, weights) and len(runs["Run 2"].steps()) == 40


_SAVER = """
import sys
from dataclasses import replace
from layerloom.core import FileError, Model, load
for _ in sys.stdin:
    project = load("a.layerloom").project
    print("loaded", flush=True)
    seed = int(input())
    try:
        Model(replace(project, training=project.training.replace(seed=seed))).save("a.layerloom")
        print("saved", flush=True)
    except FileError:
        print("refused", flush=True)
"""


def test_of_processes_that_save_at_one_instant_one_wins_and_the_others_work_is_kept(tmp_path):
    small_model().save(tmp_path / "a.layerloom")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with ExitStack() as stack:
        savers = [stack.enter_context(subprocess.Popen([sys.executable, "-c", _SAVER], **pipes)) for _ in range(3)]

        def tell(lines):
            for saver, line in zip(savers, lines, strict=True):
                print(line, file=saver.stdin, flush=True)
            return [saver.stdout.readline().strip() for saver in savers]

        refused = []
        for first in range(1, 60, 3):
            seeds = range(first, first + 3)
            assert tell([""] * 3) == ["loaded"] * 3
            answers = dict(zip(seeds, tell(seeds), strict=True))
            assert sorted(answers.values()) == ["refused", "refused", "saved"]
            assert answers[load(tmp_path / "a.layerloom").project.training.seed] == "saved"
            refused += [seed for seed in seeds if answers[seed] == "refused"]
    aside = (path for path in tmp_path.iterdir() if path.name != "a.layerloom")
    assert sorted(load(path).project.training.seed for path in aside) == refused


def test_of_two_commands_that_train_one_project_the_later_keeps_its_result_apart(tmp_path):
    path = tmp_path / "a.layerloom"
    run("new", "spirals", path)
    command = [*PROGRAM, "train", path, "--threads", "1", "--epochs", "3000", "--seed", "1"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as slow:
        while slow.poll() is None and not (tmp_path / "a.runs/0001/moments").exists():
            time.sleep(0.01)
        slow.send_signal(signal.SIGSTOP)
        try:
            assert "another window or command is using this run" in refusal("train", path, "--resume")
            run("train", path, "--epochs", "1")
            stored = path.read_bytes()
        finally:
            slow.send_signal(signal.SIGCONT)
        said = slow.communicate()[1]
    rescue = tmp_path / "a.runs/0001/result.layerloom"
    assert slow.returncode == 1 and "its weights have changed since the run began" in said and str(rescue) in said
    assert path.read_bytes() == stored
    assert same_weights(load(rescue).weights, Run(rescue.parent).checkpoint().weights)
