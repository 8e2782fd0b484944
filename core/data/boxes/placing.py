"""From boxes as the files give them to boxes on the working picture, with all that is wrong with them named."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.boxes.folder import BoxFolder
from layerloom.core.data.boxes.geometry import areas, clipped, to_working, upright
from layerloom.core.data.boxes.labelling import Labelling, Labels
from layerloom.core.data.media.formats import PictureFormat
from layerloom.core.data.media.loading import Media
from layerloom.core.data.media.picture import ON_ITS_SIDE

# Tools differ by a pixel in where a picture ends.
_SLACK = 1.01
_LEAST_SHARE_AFTER_CROPPING = 0.25
_SMALLEST_SIDE = 4


@dataclass(eq=False)
class Placing:
    """The boxes of all the pictures, end to end. `kept` marks the sound ones, and `usable` the pictures."""

    folder: BoxFolder
    labelling: Labelling
    pictures: Sequence[Labels]
    media: Media

    def __post_init__(self) -> None:
        self.boxes = [box for labels in self.pictures for box in labels.boxes]
        self.owners = np.repeat(np.arange(len(self.pictures)), [len(labels.boxes) for labels in self.pictures])
        self.corners = np.array([box.corners for box in self.boxes], np.float64).reshape(-1, 4)
        self.usable = self.media.usable.copy()
        self.kept = self.usable[self.owners]

    @cached_property
    def sizes(self) -> Array:
        assert self.media.sizes is not None
        return self.media.sizes

    def place(self, format: PictureFormat) -> None:
        self._mend_corners()
        ends = np.cumsum([len(labels.boxes) for labels in self.pictures]).tolist()
        for row in np.flatnonzero(self.usable).tolist():
            if count := len(self.pictures[row].boxes):
                own = slice(ends[row] - count, ends[row])
                self.corners[own] = self._on_the_picture(row, self.corners[own], self.kept[own])
        self.kept &= self.usable[self.owners]
        self._clip()
        self._drop_copies()
        had, has = (np.bincount(each, minlength=len(self.usable)) for each in (self.owners, self.owners[self.kept]))
        for row in np.flatnonzero(self.usable & (had > 0) & (has == 0)).tolist():
            self._remark(row, "The picture is skipped, because none of its boxes can be used.", skipped=True)
        self._resize(format)

    def _mend_corners(self) -> None:
        starts, ends = self.corners[:, :2], self.corners[:, 2:]
        self._drop((starts == ends).any(1), "The box is empty, with no width or no height, and is left out.")
        self._name(
            np.asarray((starts > ends).any(1)),
            "The box is inverted: it ends before it starts. Its corners are swapped.",
        )
        self.corners = np.hstack([np.minimum(starts, ends) - self.labelling.first_pixel, np.maximum(starts, ends)])

    def _on_the_picture(self, row: int, corners: Array, kept: Array) -> Array:
        """In the pixels of the upright picture."""
        (height, width), stated = self.sizes[row].tolist(), self.pictures[row].stated
        orientation = int(self.media.facts["orientation"][row])
        if self.labelling.relative:
            corners, stated = corners * (width, height, width, height), None

        def fit(rows: float, columns: float) -> bool:
            return bool((corners[kept, 2:] <= (columns + _SLACK, rows + _SLACK)).all())

        if orientation in ON_ITS_SIDE and height != width:
            only_fit_as_stored = not (stated or self.labelling.relative or fit(height, width)) and fit(width, height)
            if stated == (width, height) or only_fit_as_stored:
                self._remark(row, "The boxes were drawn before EXIF turned the picture, and are turned with it.")
                return upright(corners, (height, width), orientation)
        if orientation > 1 and not (stated and orientation in ON_ITS_SIDE and height != width):
            self._remark(row, "EXIF turns the picture. Check its boxes, which are taken as drawn on it once upright.")
        if not stated or stated == (height, width):
            return corners
        differ = f"The stated size is {stated[0]:g}×{stated[1]:g}, but the picture's is {height}×{width}"
        if fit(height, width) and not fit(*stated):
            self._remark(row, f"{differ}. The boxes fit only the picture, and are used as they are.")
        elif stated == (width, height):
            self._remark(row, f"{differ}. Skipped, because it may have been turned either way since.", skipped=True)
        else:
            self._remark(row, f"{differ}. It is taken to have been resized since, and the boxes are resized too.")
            return np.asarray(corners * np.tile((width / stated[1], height / stated[0]), 2))
        return corners

    def _clip(self) -> None:
        inside = clipped(self.corners, self.sizes[self.owners])
        self._drop(areas(inside) <= 0, "The box is out of frame, wholly outside its picture, and is left out.")
        beyond = np.abs(inside - self.corners).max(1) > _SLACK
        self._name(beyond, "The box is partly out of frame, and is clipped to its picture.")
        self.corners = inside

    def _drop_copies(self) -> None:
        """Suppression leaves one box of two that are the same, so the second could never be found."""
        seen: dict[object, int] = {}
        keys = zip(self.owners.tolist(), self.boxes, strict=True)
        firsts = [seen.setdefault((row, box.name, box.corners, box.kind), at) for at, (row, box) in enumerate(keys)]
        self._drop(np.array(firsts) != np.arange(len(firsts)), "The box is a copy of an earlier one, and is left out.")

    def _resize(self, format: PictureFormat) -> None:
        whole = to_working(self.corners, self.sizes[self.owners], format)
        self.corners = clipped(whole, format.shape[1:]).astype(np.float32)
        self.cropped = self.kept & (areas(self.corners) < _LEAST_SHARE_AFTER_CROPPING * areas(whole))
        self.kept &= ~self.cropped & (areas(self.corners) > 0)
        self.tiny = self.kept & ((self.corners[:, 2:] - self.corners[:, :2]).min(1) < _SMALLEST_SIDE)

    def _drop(self, which: Array, message: str) -> None:
        self._name(which, message)
        self.kept &= ~which

    def _name(self, which: Array, message: str) -> None:
        for at in np.flatnonzero(which & self.kept).tolist():
            labels = self.pictures[self.owners[at]]
            where = f"{self.folder.path_of(labels.file)}, {self.boxes[at].place}"
            self.labelling.faults.add(where, message, self.folder.path_of(labels.picture))

    def _remark(self, row: int, message: str, *, skipped: bool = False) -> None:
        labels = self.pictures[row]
        where = f"{self.folder.path_of(labels.file)}, for {labels.picture}"
        self.labelling.faults.add(where, message, self.folder.path_of(labels.picture), skipped=skipped)
        self.usable[row] &= not skipped
