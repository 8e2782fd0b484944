"""Data with two inputs, as points in a plane that a network's answers can be mapped over."""

import math
from dataclasses import dataclass

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import Dataset, Split
from layerloom.core.data.schema import InputSchema, Schema
from layerloom.core.prediction.inference import picked

MOST_POINTS = 1500
MARGIN = 0.06


def is_planar(schema: Schema | None) -> bool:
    if schema is None or len(schema.inputs) != 1:
        return False
    (part,) = schema.inputs
    return math.prod(part.shape) == 2 and all(feature.kind != "category" for feature in part.features)


def as_in_the_table(part: InputSchema, rows: Array) -> Array:
    """Raw inputs, which count from each column's origin, as their cells have them."""
    return rows + [each.origin for each in part.features] if len(part.features) == rows.shape[-1] else rows


@dataclass(frozen=True, eq=False)
class Plane:
    """`low` and `high` are the corners of what is shown, in the data's own units. `samples` are training samples."""

    schema: Schema
    samples: Split
    low: Array
    high: Array

    @classmethod
    def of(cls, data: Dataset) -> "Plane":
        samples = picked(data.train, spread_over(len(data.train), MOST_POINTS))
        points = samples.inputs[data.schema.inputs[0].name].reshape(-1, 2).astype(float)
        points = points[np.isfinite(points).all(1)]
        low, high = (points.min(0), points.max(0)) if len(points) else (np.zeros(2), np.zeros(2))
        margin = np.where(high > low, (high - low) * MARGIN, 1.0)
        return cls(data.schema, samples, low - margin, high + margin)

    @property
    def names(self) -> tuple[str, str]:
        features = self.schema.inputs[0].features
        return (features[0].column, features[1].column) if len(features) == 2 else ("x", "y")

    def places(self, batch: Split) -> Array:
        """Where samples lie, as shares of the width from the left and of the height from the top."""
        shares = (batch.inputs[self.schema.inputs[0].name].reshape(-1, 2) - self.low) / (self.high - self.low)
        return np.column_stack([shares[:, 0], 1 - shares[:, 1]])

    def points(self, places: Array) -> Array:
        """The reverse of `places`, as raw inputs."""
        points: Array = self.low + np.column_stack([places[:, 0], 1 - places[:, 1]]) * (self.high - self.low)
        return points.astype(np.float32)

    def readable(self, points: Array) -> Array:
        return as_in_the_table(self.schema.inputs[0], points)

    def batch(self, points: Array) -> Split:
        part = self.schema.inputs[0]
        return Split({part.name: points.reshape(-1, *part.shape)}, {}, np.arange(len(points)))

    def lattice(self, side: int) -> Array:
        """The middles of side×side cells, row by row from the top."""
        middles = (np.arange(side) + 0.5) / side
        return self.points(np.stack(np.meshgrid(middles, middles), -1).reshape(-1, 2))


def spread_over(count: int, most: int) -> Array:
    """Up to `most` places among `count`, the same each time. They follow no order that the data may have."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))
