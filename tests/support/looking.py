"""Working the views as a user does, and data for them."""

from dataclasses import dataclass

import numpy as np

from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema


def choose(desk, panel, text):
    """Picks from the menu under a view's title."""
    desk.wait_for_views()
    panel.menu.aboutToShow.emit()
    next(action for action in panel.menu.actions() if action.iconText() == text).trigger()
    desk.wait_for_views()
    return panel.picture


def points(classes=("in", "=out", "far")):
    """Points in a plane that is neither square nor about zero. With no classes, the target is a number."""
    x = (np.random.default_rng(0).normal(size=(90, 2)) * (3, 1) + (10, -2)).astype(np.float32)
    y = np.digitize(x[:, 0], (9, 11)).astype(np.int32) if classes else x.sum(1, keepdims=True)
    target = TargetSchema("y", (3,), classes) if classes else TargetSchema("y", (1,), scaling=Scaling((0.25,), (-2.0,)))
    schema = Schema((InputSchema("x", (2,), Scaling((1 / 3, 1.0), (-10 / 3, 2.0))),), (target,))
    return Dataset(schema, *(Split({"x": x}, {"y": y}, rows) for rows in (np.arange(10, 90), np.arange(10))))


@dataclass(eq=False)
class KeptMoments:
    kept: dict
    reads: int = 0

    @property
    def steps(self):
        return sorted(self.kept)

    def weights(self, step):
        self.reads += 1
        return self.kept[step]
