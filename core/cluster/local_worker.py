"""One of the workers that `--workers` starts. It ends when its input does, so it never outlives its parent."""

import asyncio
import os
import shutil
import sys
import threading

import dask
from distributed import Worker

from layerloom.core.cluster.local import HOST, QUIET


def _watch_parent(pipe: int, folder: str) -> None:
    while os.read(pipe, 1):
        pass
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


async def _serve(address: str, name: str, threads: int, folder: str) -> None:
    worker = await Worker(
        address,
        host=HOST,
        name=name,
        nthreads=threads,
        memory_limit=0,
        local_directory=folder,
        dashboard=False,
        dashboard_address=f"{HOST}:0",
    )
    worker.http_server.stop()
    await worker.finished()


if __name__ == "__main__":
    watcher = threading.Thread(target=_watch_parent, args=(os.dup(0), sys.argv[4]), daemon=True)
    # On Windows, a library that loads would wait for the read on standard input.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    watcher.start()
    dask.config.set(QUIET)
    asyncio.run(_serve(sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]))
    watcher.join(1)  # the scheduler's end may have been the parent's
    os._exit(0)
