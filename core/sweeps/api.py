"""Sweeps from Python."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from layerloom.core.cluster.site import DeviceName, Site
from layerloom.core.data.dataset import Dataset
from layerloom.core.graph.graph import Graph
from layerloom.core.model import AnyPath, Model
from layerloom.core.project import Project
from layerloom.core.sweeps.adopting import adoption
from layerloom.core.sweeps.planning import Wish, plan_sweep
from layerloom.core.sweeps.ranges import named_range
from layerloom.core.sweeps.record import Method, Trial
from layerloom.core.sweeps.sweeper import Sweeper
from layerloom.core.training.api import model_and_data


@dataclass(frozen=True)
class SweepResult:
    """`figure` names the score. `model` has the best trial's settings and, unless there were folds, its weights."""

    trials: tuple[Trial, ...]
    best: Trial | None
    figure: str | None
    notes: tuple[str, ...]
    model: Model | None = field(repr=False)


def sweep(
    network: Graph | Project | Model,
    data: Dataset | AnyPath,
    ranges: Mapping[str, str | Iterable[Any]] | None = None,
    *,
    folds: int = 0,
    method: Method | None = None,
    trials: int | None = None,
    runs: AnyPath | None = None,
    device: DeviceName = "cpu",
    workers: int = 0,
    cluster: str = "",
    **settings: Any,
) -> SweepResult:
    """Tries the `ranges`, cross-validates, or both. The runs are kept only if `runs` names a folder.

    A range is a list, or text as on the command line: `{"learning_rate": "0.0001..0.1", "dense1.units": [32, 64]}`.
    """
    model, data = model_and_data(network, data)
    chosen = [named_range(model.project, name, values) for name, values in (ranges or {}).items()]
    site = Site(device, workers, cluster)
    with tempfile.TemporaryDirectory(prefix="layerloom-sweep-") as spare:
        folders = [Path(spare if runs is None else os.fspath(runs))]
        sweeper = Sweeper(
            plan_sweep(model, data, Wish(chosen, folds, method, trials, settings), folders), data, folders, site
        )
        sweeper.run()
        record = sweeper.record
        best = adoption(model.project, record, record.best, folders).given_to(model) if record.best else None
    return SweepResult(record.trials, record.best, record.figure.key if record.figure else None, record.notes, best)
