"""A document with training controls on it, driven as the toolbar drives them."""

from dataclasses import replace

import numpy as np

from layerloom.app.window.document import Document
from layerloom.app.window.stage import Stage
from layerloom.app.window.training.controls import TrainingControls
from layerloom.app.window.views.view_feed import ViewFeed
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.graph.graph import chain
from layerloom.core.layers.activations import ReLU
from layerloom.core.layers.convolution import Conv2d
from layerloom.core.layers.dense import Dense
from layerloom.core.layers.ends import Input, Output
from layerloom.core.layers.regularisation import Dropout
from layerloom.core.model import Model
from layerloom.core.project import Project
from layerloom.core.training.settings import TrainingSettings
from layerloom.core.training.trainer import Trainer
from layerloom.widgets.views.training_views import TrainingViews

CLASSES = ("top", "middle", "<b>bottom</b>")
STEPS_PER_EPOCH = 6
ENDLESS = 1_000_000
PATIENCE = 240_000  # the first test may have to compile the engine


def stripes(classes=CLASSES):
    """8×8 pictures, with a bright row whose height is the class."""
    random = np.random.default_rng(0)
    y = random.integers(0, 3, 120).astype(np.int32)
    x = random.integers(0, 100, (120, 1, 8, 8)).astype(np.uint8)
    x[np.arange(120), 0, 1 + 2 * y] = 255
    schema = Schema((InputSchema("x", (1, 8, 8), Scaling((1 / 255,))),), (TargetSchema("y", (3,), classes),))
    return Dataset(schema, *(Split({"x": x}, {"y": y}, rows) for rows in (np.arange(24, 120), np.arange(24)[::-1])))


def stripes_project(**training):
    graph = chain(Input((1, 8, 8)), Conv2d(4), ReLU(), Dropout(0.2), Dense(3), Output())
    return Project(graph, training=TrainingSettings(**{"epochs": 3, "batch_size": 16, "threads": 2, **training}))


def trained_headless(project, data, weights=None, steps=None):
    trainer = Trainer(project, data, weights or {})
    try:
        while not trainer.finished and trainer.step != steps:
            trainer.advance(None if steps is None else steps - trainer.step)
        return trainer.snapshot().weights
    finally:
        trainer.close()


def same_weights(first, second):
    def flat(weights):
        return {(layer, name): array.tobytes() for layer, arrays in weights.items() for name, array in arrays.items()}

    return bool(first) and flat(first) == flat(second)


class Desk:
    def __init__(self, qtbot, project, data):
        self.qtbot = qtbot
        self.document = Document(Model(project))
        self.document.set_dataset(data)
        self.stage = Stage(self.document)
        self.controls = TrainingControls(self.document, self.stage)
        self.train, self.pause, self.step, self.stop = self.controls.toolbar_actions
        self.views = TrainingViews()
        self.feed = ViewFeed(self.document, self.stage, self.views, self.controls.engine, self.controls)
        self.controls.curves.show()
        self.messages, self.failures = [], []
        self.controls.message.connect(self.messages.append)
        self.controls.refused.connect(self.failures.append)
        self.controls.failed.connect(self.failures.append)
        self.views.resize(1366, 250)
        self.views.show()

    @property
    def steps(self):
        return self.controls.history.loss.training.count

    @property
    def status(self):
        return self.controls.progress.label.text()

    def enabled(self):
        return [action.text() for action in self.controls.toolbar_actions if action.isEnabled()]

    def id_of(self, name):
        return self.document.project.graph.node(name).id

    def edit(self, **changes):
        self.document.edit(replace(self.document.project, **changes), "Edit")

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def wait_for_steps(self):
        before = self.steps
        self.wait(lambda: self.steps > before or self.failures)
        assert not self.failures

    def wait_for_end(self):
        self.wait(lambda: not self.controls.is_running)

    def wait_for_views(self):
        self.wait(lambda: self.controls.engine.is_ready and self.feed.is_up_to_date)

    def select(self, name):
        self.document.select([self.id_of(name)])
        self.wait_for_views()

    def close(self):
        self.controls.shutdown()
        self.feed.shutdown()
        for item in (self.views, self.controls.curves, self.controls.progress, self.controls):
            item.deleteLater()
