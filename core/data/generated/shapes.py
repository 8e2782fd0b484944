"""Pictures of shapes to find. Whole-number arithmetic keeps them the same on every platform."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.geometry import padded
from layerloom.core.data.dataset import Origins
from layerloom.core.data.generated.repeatable import stream
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.raw import INPUT, TARGET, NamedSplit, RawArray, RawData
from layerloom.core.data.schema import BoxSchema

_CLASSES = ("circle", "square", "triangle")
_FORMAT = PictureFormat(3, 96, 128)
_PICTURES, _TESTED, _MOST_SHAPES = 800, 160, 6
_SMALLEST, _LARGEST = 14, 40


def shapes(place: str) -> RawData:
    """Light shapes on dark, grainy paper. Colour and size say nothing about the class."""
    random = stream(8)
    pictures = np.empty((_PICTURES, *_FORMAT.shape), np.uint8)
    boxes, owners = [], []
    for row, picture in enumerate(pictures):
        picture[:] = random.randint(10, 80, (3, 1, 1), np.int32)
        for kind, left, top, side in _scattered(random):
            ink = random.randint(110, 232, (3, 1), np.int32)
            picture[:, top : top + side, left : left + side][:, _outline(kind, side)] = ink
            boxes.append((kind, left, top, left + side, top + side))
            owners.append(row)
        picture += random.randint(0, 24, _FORMAT.shape[1:], np.int32).astype(np.uint8)
    samples = NamedSplit(
        {INPUT: RawArray(pictures, place, media=_FORMAT)},
        {TARGET: RawArray(padded(np.array(boxes), np.array(owners), _PICTURES), place, boxes=BoxSchema(_CLASSES))},
        Origins(sizes=np.tile(_FORMAT.shape[1:], (_PICTURES, 1))),
    )
    train, test = np.split(np.arange(_PICTURES), [_PICTURES - _TESTED])
    return RawData(place, {}, named={"train": samples}, rows={"train": train, "test": test})


def _scattered(random: np.random.RandomState) -> list[tuple[int, int, int, int]]:
    """The class, left, top and side of a few shapes. One that would cover much of another is dropped."""
    placed: list[tuple[int, int, int, int]] = []
    for _ in range(1 + random.randint(_MOST_SHAPES, dtype=np.int32)):
        kind, side = random.randint((0, _SMALLEST), (len(_CLASSES), _LARGEST + 1), dtype=np.int32).tolist()
        left, top = random.randint(0, (_FORMAT.width + 1 - side, _FORMAT.height + 1 - side), dtype=np.int32).tolist()
        if all(
            min(left + side, x + other) - max(left, x) < 4 or min(top + side, y + other) - max(top, y) < 4
            for _, x, y, other in placed
        ):
            placed.append((kind, left, top, side))
    return placed


def _outline(kind: int, side: int) -> Array:
    """Which pixels of its box a shape covers. Distances are doubled, so that they are whole."""
    down, across = 2 * np.indices((side, side)) + 1 - side
    if _CLASSES[kind] == "circle":
        return np.asarray(across**2 + down**2 <= side**2)
    return np.ones((side, side), bool) if _CLASSES[kind] == "square" else 2 * np.abs(across) <= down + side + 1
