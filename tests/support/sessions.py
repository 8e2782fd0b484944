"""Runs that are kept on disk, with everything that makes one hard to repeat."""

from contextlib import contextmanager
from dataclasses import replace

from layerloom.core import BatchNorm, Conv2d, Dense, Dropout, Input, Output, Project, ReLU, chain, data_from_arrays
from layerloom.core.runs.recorder import Recorder
from layerloom.core.training.session import Session
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.steering import steer_of
from layerloom.core.training.trainer import Trainer
from support.datasets import stripes

DATA = data_from_arrays(*stripes(), validation=0.25)
STEPS_PER_EPOCH = 4
GRAPH = chain(Input((1, 8, 8)), Conv2d(3), BatchNorm(), ReLU(), Dropout(0.2), Dense(2), Output())


def lively(**settings):
    usual = {"epochs": 10, "batch_size": 8, "threads": 2, "shift": 0.1, "noise": 0.1, "schedule": "cosine"}
    return Project(GRAPH, schema=DATA.schema, training=TrainingSettings(**usual | settings))


def wish(project, *frozen, **changes):
    return replace(steer_of(project), frozen=tuple(sorted(project.graph.node(name).id for name in frozen)), **changes)


@contextmanager
def open_session(project, *folders, data=DATA, run=None):
    trainer = Trainer.resume(project, data, run.usable_checkpoint()[0]) if run else Trainer(project, data)
    with trainer, Session(trainer, Recorder(project, folders), run) as session:
        yield session


def go(driver, until=None):
    """Takes a session or a trainer to that step, or to its end, and gives the weights."""
    trainer = getattr(driver, "trainer", driver)
    while not trainer.finished and trainer.step != until:
        driver.advance(None if until is None else until - trainer.step)
    return trainer.snapshot().weights


def plainly(project, until=None, data=DATA, steering=()):
    with Trainer(project, data) as trainer:
        trainer.steering = tuple(steering)
        return go(trainer, until)
