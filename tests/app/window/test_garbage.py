import platform
import threading

import psutil
import pytest

from layerloom.app.window.garbage import FULL_SECONDS, GarbageCollector


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has to be asked")
def test_what_a_worker_has_freed_goes_back_to_the_system(qapp):
    blocks = []
    worker = threading.Thread(target=lambda: blocks.extend(b"x" * (100_000 + size) for size in range(1500)))
    worker.start()
    worker.join()
    blocks[:] = blocks[49::50]  # Those that are left pin the others' pages.
    before, collector = psutil.Process().memory_info().rss, GarbageCollector(qapp)
    for _ in range(2 * FULL_SECONDS):
        collector._timer.timeout.emit()
    collector.stop()
    for thread in threading.enumerate():
        if thread.name == "Returning memory":
            thread.join()
    assert before - psutil.Process().memory_info().rss > 100e6
