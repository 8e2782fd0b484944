"""Real kills and a real full disk."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from layerloom.core import FileError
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
