"""A scheduler in this process and workers in processes of their own, all bound to 127.0.0.1."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import dask
from distributed import Scheduler, Security

from layerloom.core.cluster.errors import ClusterError
from layerloom.core.engine.cache import cache_root
from layerloom.core.engine.cores import usable_cores
from layerloom.core.processes import NO_CONSOLE

HOST = "127.0.0.1"

# Dask's profiler and monitors wake every few milliseconds, and would take the cores from training.
QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.limit": "1h",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.diagnostics.nvml": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

_WORKER = "layerloom.core.cluster.local_worker"
_MOST_RESTARTS = 10  # for each worker


class LocalWorkers:
    """Dask's `LocalCluster` would import the user's script again in each worker, and so run it again."""

    def __init__(self, count: int) -> None:
        self._count, self._started = count, 0
        self._folder = tempfile.TemporaryDirectory(prefix="layerloom-workers-", ignore_cleanup_errors=True)
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._names: dict[int, str] = {}
        self._scheduler: Scheduler | None = None
        self.address = ""

    async def start(self) -> None:
        security = Security()
        with dask.config.set(QUIET):
            self._scheduler = scheduler = Scheduler(
                host=HOST,
                port=0,
                protocol="tls" if security.require_encryption else "tcp",
                security=security,
                dashboard=False,
                dashboard_address=f"{HOST}:0",
                local_directory=self._folder.name,
            )
            scheduler.http_server.stop()
            await scheduler
        self.address = scheduler.address
        for number in range(self._count):
            self._launch(number)

    def require_started(self) -> None:
        for number, process in self._processes.items():
            if process.poll() is not None:
                words = self._log(number).read_text("utf-8", "replace").strip().splitlines()
                cause = words[-1] if words else f"it ended with status {process.returncode}"
                raise ClusterError(f"A worker could not be started on this computer: {cause}")

    def replace_dead(self) -> None:
        for number, process in list(self._processes.items()):
            if process.poll() is not None and self._started < self._count * (1 + _MOST_RESTARTS):
                _end(process)
                self._launch(number)

    def kill(self, name: str) -> bool:
        for number, process in self._processes.items():
            if name == self._names[number]:
                process.kill()
                self._names[number] = ""
                return True
        return False

    def end_workers(self) -> None:
        """They hold nothing that matters, and one that hangs would ignore a request."""
        processes, self._processes = list(self._processes.values()), {}
        for process in processes:
            process.kill()
        for process in processes:
            _end(process)

    async def close_scheduler(self) -> None:
        if self._scheduler:
            await self._scheduler.close()

    def clean_up(self) -> None:
        self.end_workers()
        self._folder.cleanup()

    def _log(self, number: int) -> Path:
        return Path(self._folder.name, f"{number}.log")

    def _launch(self, number: int) -> None:
        threads = max(1, usable_cores() // self._count)
        single = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
        own = {"LAYERLOOM_CACHE": str(cache_root()), "LAYERLOOM_CARD": str(number), "PYTHONIOENCODING": "utf-8"}
        own["DASK_INTERNAL_INHERIT_CONFIG"] = dask.config.serialize(dask.config.config)
        self._started += 1
        self._names[number] = name = f"Worker {self._started}"
        with self._log(number).open("wb") as log:
            self._processes[number] = subprocess.Popen(
                [sys.executable, "-P", "-m", _WORKER, self.address, name, str(threads), self._folder.name],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env={**os.environ, **single, **own},
                start_new_session=True,  # Ctrl-C is for the run, which then stops between steps
                creationflags=NO_CONSOLE,
            )


def _end(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    if process.stdin:
        with suppress(OSError):
            process.stdin.close()
