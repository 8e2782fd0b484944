"""Schedulers and workers that Dask's own commands start on 127.0.0.1, and a smooth network to train on them."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil

from layerloom.core import AvgPool2d, Conv2d, Dense, Dropout, Input, Output, Project, Tanh, chain, data_from_arrays
from layerloom.core.cluster.site import Site
from layerloom.core.training.settings import TrainingSettings
from support.datasets import stripes

PATIENCE = 120
_LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

_X, _Y = stripes(72)
# 54 samples make five batches of 10 and one of 4, and neither shares out evenly among three.
DATA = data_from_arrays(_X, _Y * (np.arange(72) % 3 > 0), validation=0.25)
GRAPH = chain(
    Input((1, 8, 8)), Conv2d(3), Tanh(), AvgPool2d(2), Dropout(0.2), Dense(2), Output(class_weights="balanced")
)


def smooth(graph=GRAPH, **settings):
    usual = {"epochs": 10, "batch_size": 10, "threads": 1, "optimizer": "sgd", "learning_rate": 0.1}
    random = {"shift": 0.2, "noise": 0.1}
    return Project(graph, schema=DATA.schema, training=TrainingSettings(**usual | random | settings))


def distance(first, second):
    assert first.keys() == second.keys()
    return max(np.abs(array - second[key][name]).max() for key in first for name, array in first[key].items())


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return found


def be_patient(monkeypatch):
    """So that a busy computer is not taken for a fault."""
    for name in ("crew.LATE", "crew._FIRST_LATE", "crew._MUSTER", "crew.GREETING", "contact.CONNECT"):
        monkeypatch.setattr(f"layerloom.core.cluster.{name}_SECONDS", PATIENCE)
    monkeypatch.setattr("layerloom.core.cluster.connection._VERSION_SECONDS", PATIENCE)


def local_workers():
    """The processes that this one started for --workers."""
    found = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [child] * ("layerloom.core.cluster.local_worker" in child.cmdline())
    return found


@contextmanager
def unanswered(*, listening):
    """An address of our own that refuses connections, or takes them and says nothing."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


class Farm:
    """They run in `folder`, which holds no data. `workers` has their processes by name."""

    def __init__(self, folder, *options, **environment):
        self._folder, self._environment, self._started = folder, environment, 0
        self.workers = {}
        self._file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", *options)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()

    @property
    def address(self):
        def written():
            with suppress(OSError, ValueError):
                return json.loads(self._file.read_text())["address"]

        return until(written)

    def site(self, **choices):
        return Site(cluster=self.address, **choices)

    def add(self, **environment):
        self._started += 1
        name = f"w{self._started}"
        self.workers[name] = self._start("worker", "--name", name, "--nthreads", "1", "--no-nanny", **environment)
        return name

    def kill(self, name):
        process = self.workers.pop(name)
        process.kill()
        process.wait()
        until(lambda: self._logged("Remove worker", f"name: {name},"))

    def resize(self, count):
        """Returns once the scheduler has just so many."""
        while len(self.workers) < count:
            self.add()
        for name in self.workers:
            until(lambda name=name: self._logged("Register worker", f"name: {name}"))
        for name in list(self.workers)[count:]:
            self.kill(name)
        return self

    def _logged(self, *words):
        lines = (self._folder / "scheduler.log").read_text().splitlines()
        return any(all(word.rstrip(",") + " " in line.replace(",", " ") + " " for word in words) for line in lines)

    def _start(self, kind, *options, **environment):
        with (self._folder / f"{kind}.log").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", kind, *_LOCAL, "--scheduler-file", self._file, *options],
                cwd=self._folder,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self._folder)} | self._environment | environment,
                stdout=log,
                stderr=log,
            )
