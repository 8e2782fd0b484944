"""Fixtures for the folders whose tests train in a document."""

import gc
import threading

import pytest

from support.editor import collect_garbage
from support.training_window import Desk, stripes, stripes_project


@pytest.fixture
def make_desk(qtbot):
    """Opens documents with controls, and fails if a thread outlives them."""
    desks, threads, collecting = [], set(threading.enumerate()), gc.isenabled()
    gc.disable()  # as in the window: a collection on a worker could delete Qt objects there

    def make(project=None, data=None, **training):
        desks.append(Desk(qtbot, project or stripes_project(**training), data or stripes()))
        return desks[-1]

    yield make
    for desk in desks:
        desk.close()
    qtbot.wait(1)
    collect_garbage()
    if collecting:
        gc.enable()
    assert set(threading.enumerate()) <= threads


@pytest.fixture
def desk(make_desk):
    return make_desk()
