"""A small problem to sweep over, and sweeps that can be stopped at will."""

import threading

import numpy as np

from layerloom.core import Dense, Input, Model, Output, Project, Tanh, chain, data_from_arrays
from layerloom.core.cluster.site import HERE
from layerloom.core.sweeps.planning import Wish, plan_sweep
from layerloom.core.sweeps.ranges import named_range
from layerloom.core.sweeps.sweeper import Sweeper
from layerloom.core.training.settings import TrainingSettings


def blobs(count=120, seed=0):
    """Three classes that overlap a little, far enough from 0 to need scaling."""
    y = np.arange(count) % 3
    return np.random.default_rng(seed).normal(50 + 3 * np.eye(4)[y], 1).astype(np.float32), y


DATA = data_from_arrays(*blobs(), validation=0.25)


def small_model(**settings):
    graph = chain(Input((4,)), Dense(8), Tanh(), Dense(3), Output())
    usual = {"epochs": 3, "batch_size": 16, "threads": 1, "learning_rate": 0.01}
    return Model(Project(graph, training=TrainingSettings(**usual | settings)))


def planned(folder, model, ranges=None, data=DATA, **wish):
    chosen = [named_range(model.project, name, values) for name, values in (ranges or {}).items()]
    return plan_sweep(model, data, Wish(chosen, **wish), [folder])


def carry_on(sweep, data=DATA, site=HERE, until=lambda sweeper: False):
    """`until` is asked whenever something may have changed, and stops the sweep by saying yes."""
    stop = threading.Event()
    sweeper = Sweeper(sweep, data, [sweep.folder.parent], site, stop)
    sweeper.run(lambda: until(sweeper) and stop.set())
    assert sweep.record() == sweeper.record
    return sweeper.record
