"""What a detector makes of one picture."""

from dataclasses import dataclass, replace

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.program.boxes.geometry import unsuppressed


@dataclass(frozen=True, eq=False)
class Found:
    """Boxes in pixels of the working size, best first. `objectness` has a map of rows and columns for each scale.

    `proposals` is what a layer that generates them kept. Suppression takes boxes to be `margin` larger.
    """

    boxes: Array
    confidence: Array
    classes: Array
    objectness: tuple[Array, ...] = ()
    proposals: "Found | None" = None
    margin: float = 0.0

    def __len__(self) -> int:
        return len(self.boxes)

    def first(self, most: int) -> "Found":
        return replace(self, boxes=self.boxes[:most], confidence=self.confidence[:most], classes=self.classes[:most])

    def at_least(self, confidence: float) -> "Found":
        return self.first(int(np.count_nonzero(self.confidence >= confidence)))

    def kept(self, confidence: float = 0.0, overlap: float = 1.0, most: int = 0) -> "Found":
        """Those of at least this confidence that no better box of their class overlaps by more than `overlap`."""
        sure = slice(np.count_nonzero(self.confidence >= confidence))
        places = unsuppressed(self.boxes[sure], overlap, most, self.margin, self.classes[sure])
        return replace(self, boxes=self.boxes[places], confidence=self.confidence[places], classes=self.classes[places])
