import gc
import os
import subprocess
import sys
import threading
import weakref

import pytest

from layerloom.app.window.garbage import GarbageCollector
from layerloom.app.window.system_check import NO_DISPLAY, name_libraries


def start(**variables):
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    return subprocess.run([sys.executable, "-m", "layerloom.app"], env=kept | variables, capture_output=True, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux may lack a display")
def test_no_display_is_said_plainly():
    result = start()
    assert result.returncode == 1
    assert NO_DISPLAY in " ".join(result.stderr.split())


def test_a_platform_that_cannot_load_is_a_message_and_not_a_crash():
    result = start(QT_QPA_PLATFORM="no-such-platform")
    assert result.returncode == 1
    assert result.stderr.startswith("Qt can't open a window here.")


def test_missing_libraries_are_named_with_their_packages():
    missing = ["libxcb-cursor.so.0", "libEGL.so.1", "libxkbcommon-x11.so.0", "libglib-2.0.so.0", "libEGL.so.1"]
    assert name_libraries(missing).endswith("apt install libegl1 libglib2.0-0 libxcb-cursor0 libxkbcommon-x11-0")


def test_garbage_that_a_worker_leaves_dies_on_the_windows_thread(qtbot, qapp):
    class Knot:
        pass

    def litter():
        knot = Knot()
        knot.itself = knot
        weakref.finalize(knot, lambda: died_on.append(threading.current_thread()))
        del knot
        return [[] for _ in range(10 * gc.get_threshold()[0])]

    died_on, collector = [], GarbageCollector(qapp)
    try:
        worker = threading.Thread(target=litter)
        worker.start()
        worker.join()
        qtbot.waitUntil(lambda: bool(died_on))
    finally:
        collector.stop()
    assert died_on == [threading.main_thread()]
