"""What a detector found in some pictures, in their own pixels."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem


@dataclass(frozen=True, eq=False)
class PictureBoxes:
    """`boxes` has a row of x1, y1, x2, y2 for each, best first, in the pixels of the upright picture, whose `size` is
    its height and width. `labels` holds places in the classes, and `counts` how many boxes each class has.

    A picture that could not be used has no size and no counts. `pixels` is the sample, if it came from no file.
    """

    input: str
    size: tuple[int, int] | None
    boxes: Array
    confidence: Array
    labels: Array
    counts: dict[str, int]
    pixels: Array | None = None


@dataclass(frozen=True, eq=False)
class Detections:
    """A list of `PictureBoxes`, in the order of the inputs."""

    classes: tuple[str, ...]
    pictures: Sequence[PictureBoxes]
    problems: tuple[DataProblem, ...] = ()

    def __len__(self) -> int:
        return len(self.pictures)

    def __iter__(self) -> Iterator[PictureBoxes]:
        return iter(self.pictures)

    def __getitem__(self, place: int) -> PictureBoxes:
        return self.pictures[place]

    @property
    def counts(self) -> dict[str, int]:
        """Of all the pictures together."""
        return {name: sum(each.counts.get(name, 0) for each in self) for name in self.classes}

    def listed(self, picture: PictureBoxes) -> Iterator[tuple[str, float, list[float]]]:
        """Each box's class, confidence and corners, without the digits that mean nothing."""
        names = (self.classes[label] for label in picture.labels.tolist())
        confidence, corners = (each.astype(np.float64) for each in (picture.confidence, picture.boxes))
        return zip(names, confidence.round(5).tolist(), corners.round(2).tolist(), strict=True)

    def save(self, path: str | os.PathLike[str]) -> None:
        """The boxes, as a .csv file or as COCO's .json."""
        from layerloom.core.detection.files import write_boxes

        write_boxes(Path(path), self)

    def save_counts(self, path: str | os.PathLike[str]) -> None:
        """A .csv file with a row for each picture and a column for each class."""
        from layerloom.core.detection.files import write_counts

        write_counts(Path(path), self)

    def save_pictures(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Copies of the pictures with their boxes drawn in. It makes the folder, and returns the files."""
        from layerloom.core.detection.annotating import write_annotated

        return write_annotated(Path(folder), self)
