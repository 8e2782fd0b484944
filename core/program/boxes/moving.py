"""Boxes follow their picture's augmentation."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.augmentation import BRIGHTNESS, ROW_MOVE
from layerloom.core.program.boxes.geometry import around, centres_of, sizes_of

LEAST_VISIBLE = 0.3


def moved_boxes(boxes: Array, draws: Array, picture: tuple[int, int]) -> Array:
    """`boxes` is [..., box, 5] of class and corners, and `draws` has a row for each picture, of this height and width.

    A box is cut at the frame, and gets the class −1 if little of it is left. It turns as the ellipse inside it does,
    since the box round its turned corners would grow far beyond most objects.
    """
    frame = np.array(picture[::-1], np.float64)
    # A draw says where a pixel comes from, by row and column. This is where it goes, by x and y.
    forward = np.linalg.inv(draws[..., :ROW_MOVE].reshape(*draws.shape[:-1], 2, 2))[..., ::-1, ::-1].swapaxes(-1, -2)
    move, corners = draws[..., None, ROW_MOVE:BRIGHTNESS][..., ::-1], boxes[..., 1:].astype(np.float64)
    sizes = np.sqrt(sizes_of(corners) ** 2 @ forward**2)
    centres = (centres_of(corners) - frame / 2 - move) @ forward + frame / 2
    corners = np.clip(around(centres, sizes), 0, np.tile(frame, 2))
    visible = sizes_of(corners).prod(-1) > LEAST_VISIBLE * sizes.prod(-1)
    return np.concatenate([np.where(visible, boxes[..., 0], -1)[..., None], corners], -1)
