"""One of the workers that `--workers` starts. It ends when its input does, so it never outlives its parent."""

import asyncio
import os
import sys
import threading

import dask
from distributed import Worker

from layerloom.core.cluster.local import HOST, QUIET, own_name


def _watch_parent() -> None:
    while os.read(0, 1):
        pass
    os._exit(0)


async def _serve(address: str, number: int, threads: int, folder: str) -> None:
    worker = await Worker(
        address,
        host=HOST,
        name=own_name(number),
        nthreads=threads,
        memory_limit=0,
        local_directory=folder,
        dashboard=False,
        dashboard_address=f"{HOST}:0",
    )
    worker.http_server.stop()
    await worker.finished()


if __name__ == "__main__":
    threading.Thread(target=_watch_parent, daemon=True).start()
    dask.config.set(QUIET)
    asyncio.run(_serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]))
    os._exit(0)
