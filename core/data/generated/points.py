"""Two classes of points in the plane that no straight line separates."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.generated.repeatable import in_turn, rounded, stream, with_test_split
from layerloom.core.data.raw import RawData

_COUNT = 1500


def spirals(place: str) -> RawData:
    random, y = stream(1), in_turn(_COUNT, 2)
    # The root spreads the points evenly along the arms, which grow longer with each turn.
    radius = np.sqrt(random.uniform(0.01, 1, _COUNT))
    points = _polar(2 * radius, 4 * np.pi * radius + np.pi * y)
    return _jittered(place, points, y, 0.06, random, ("first arm", "second arm"))


def moons(place: str) -> RawData:
    random, y = stream(2), in_turn(_COUNT, 2)
    upper = _polar(np.ones(_COUNT), random.uniform(0, np.pi, _COUNT)) - (0.5, 0.25)
    return _jittered(place, np.where(y[:, None], upper, -upper), y, 0.12, random, ("lower moon", "upper moon"))


def circles(place: str) -> RawData:
    random, y = stream(3), in_turn(_COUNT, 2)
    points = _polar(np.where(y, 1.5, 0.75), random.uniform(0, 2 * np.pi, _COUNT))
    return _jittered(place, points, y, 0.14, random, ("inner ring", "outer ring"))


def xor(place: str) -> RawData:
    random = stream(4)
    corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)])[in_turn(_COUNT, 4)]
    points = corners * random.uniform(0.1, 1.5, (_COUNT, 2))
    return _jittered(place, points, in_turn(_COUNT, 2), 0.05, random, ("alike signs", "unlike signs"))


def _polar(radius: Array, angle: Array) -> Array:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)


def _jittered(
    place: str, points: Array, y: Array, spread: float, random: np.random.RandomState, classes: tuple[str, str]
) -> RawData:
    return with_test_split(place, rounded(points + random.normal(0, spread, points.shape)), y, classes)
