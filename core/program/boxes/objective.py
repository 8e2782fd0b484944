"""The detection losses. Each first assigns a target and a weight to every score, and then judges each by itself."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Array, format_shape
from layerloom.core.program.boxes.found import Found
from layerloom.core.program.boxes.geometry import (
    LARGEST_GROWTH,
    Grid,
    around,
    centres_of,
    likeness,
    overlaps,
    ranked,
    sizes_of,
)
from layerloom.core.program.functions import sigmoid
from layerloom.core.program.objective import Objective, Targets
from layerloom.core.program.operations.detection import Propose
from layerloom.core.program.random_stream import place_keys, scramble
from layerloom.core.program.values import Value

# A candidate's scores are four numbers for its box, its objectness, and then one for each class.
OBJECTNESS = 4
FIRST_CLASS = 5
# Layers number their streams from 0, and augmentation from 2³⁰.
SAMPLING_STREAM = 1 << 29


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxObjective(Objective, ABC):
    """`scores` has a row for each anchor of each grid. A box's numbers get Huber's loss, of this `width`, and the
    others, which are logits, binary cross-entropy. A sample's loss is their weighted sum.

    `picture` is the height and the width. `confidence`, `overlap` and `most` choose the boxes to answer with.
    """

    picture: tuple[int, int]
    grids: tuple[Grid, ...]
    box_weight: float
    confidence: float
    overlap: float
    most: int

    def __post_init__(self) -> None:
        """A layer of one's own can make this, and kernels trust it."""
        if not self.grids or any(grid.anchors.shape[1:] != (4,) or grid.size < 1 for grid in self.grids):
            raise ValueError("a detection loss needs grids, and each of them rows of an anchor's four corners")
        candidates, shape = sum(grid.size for grid in self.grids), self.scores.shape
        if len(shape) != 2 or shape[0] != candidates or not self._takes(self.classes):
            raise ValueError(f"scores of {format_shape(shape)} don't suit this loss and its {candidates} anchors")

    @property
    def classes(self) -> int:
        return self.scores.shape[1] - FIRST_CLASS

    @cached_property
    def anchors(self) -> Array:
        return np.concatenate([grid.placed() for grid in self.grids])

    @property
    @abstractmethod
    def wanted(self) -> tuple[Value, ...]:
        """The values that `found` takes."""

    @abstractmethod
    def found(self, *values: Array) -> list[Found]:
        """Each sample's candidates, before suppression."""

    def chosen(self, found: Found) -> Found:
        """The network's answer."""
        return found.kept(self.confidence, self.overlap, self.most) if found.proposals is None else found.proposals

    def assign(self, boxes: Array, keys: Array | None = None) -> tuple[Array, Array]:
        """The targets and the weights of a batch's scores, from its boxes, [sample, box, 5] of class and corners.

        `keys` holds each sample's random key in training, and is None in the test phase.
        """
        targets, weights = np.zeros((2, len(boxes), *self.scores.shape))
        for place, rows in enumerate(boxes.astype(np.float64)):
            self._assign(rows[rows[:, 0] >= 0], None if keys is None else keys[place], targets[place], weights[place])
        return targets, weights

    def twin(self, scores: Array, targets: Targets) -> tuple[float, Array]:
        """`targets` is what `assign` gave."""
        aims, weights = targets
        assert weights is not None
        error = scores - aims
        slope, is_box = np.clip(error, -self.width, self.width), np.arange(scores.shape[-1]) < OBJECTNESS
        losses = np.where(is_box, slope * (error - slope / 2), np.logaddexp(0, scores) - scores * aims)
        shares = weights * (self.weight / len(scores))
        return float((losses * shares).sum()), np.where(is_box, slope, sigmoid(scores) - aims) * shares

    @abstractmethod
    def _takes(self, classes: int) -> bool:
        """Whether a candidate may have scores for so many."""

    @abstractmethod
    def _assign(self, boxes: Array, key: np.uint32 | None, targets: Array, weights: Array) -> None:
        """Fills in one sample's targets and weights, which start as zeros."""

    def _maps(self, objectness: Array) -> Iterator[Array]:
        for grid in self.grids:
            yield objectness[: grid.size].reshape(grid.rows, grid.columns, -1).max(2)
            objectness = objectness[grid.size :]


@dataclass(frozen=True, eq=False, kw_only=True)
class YoloObjective(BoxObjective):
    """A box is learnt in its centre's cell by the anchor that is most like it, and by any whose likeness is `match`.

    A centre can lie anywhere within `reach` cells. If that is 2, the two nearest neighbours learn the box too.
    Other anchors learn that they hold nothing, unless they overlap a box by `ignore` or more.
    """

    reach: int
    match: float
    ignore: float
    object_weight: float
    class_weight: float

    @cached_property
    def strides(self) -> Array:
        """For each candidate, across and down."""
        return np.concatenate([np.tile(grid.stride[::-1], (grid.size, 1)) for grid in self.grids])

    @cached_property
    def shapes(self) -> tuple[Array, Array]:
        """The widths and heights of all the grids' anchors, and which of them each candidate has."""
        firsts = np.cumsum([0, *(len(grid.anchors) for grid in self.grids)])
        kinds = [
            first + np.arange(grid.size) % len(grid.anchors) for first, grid in zip(firsts, self.grids, strict=False)
        ]
        return np.concatenate([sizes_of(grid.anchors) for grid in self.grids]), np.concatenate(kinds)

    @property
    def shares(self) -> Array:
        """The weights of a candidate that holds a box."""
        return np.repeat([self.box_weight, self.object_weight, self.class_weight], [4, 1, self.classes])

    @property
    def wanted(self) -> tuple[Value, ...]:
        return (self.prediction,)

    def found(self, *values: Array) -> list[Found]:
        return [self._found(table) for table in values[0]]

    def _takes(self, classes: int) -> bool:
        return classes > 0

    def _found(self, table: Array) -> Found:
        centres = centres_of(self.anchors) + (table[:, :2] - 0.5) * self.reach * self.strides
        sizes = sizes_of(self.anchors) * np.exp(np.minimum(table[:, 2:OBJECTNESS], LARGEST_GROWTH))
        boxes = np.clip(around(centres, sizes), 0, self.picture[::-1] * 2).astype(np.float32)
        confidence, classes = table[:, OBJECTNESS] * table[:, FIRST_CLASS:].max(1), table[:, FIRST_CLASS:].argmax(1)
        places = np.flatnonzero(~np.isnan(table).any(1))
        places = places[ranked(confidence[places])]
        return Found(boxes[places], confidence[places], classes[places], tuple(self._maps(table[:, OBJECTNESS])))

    def _assign(self, boxes: Array, key: np.uint32 | None, targets: Array, weights: Array) -> None:
        weights[:, OBJECTNESS] = self.object_weight
        if not len(boxes):
            return
        corners, (shapes, kinds) = boxes[:, 1:], self.shapes
        alike, overlap = likeness(shapes, sizes_of(corners)), overlaps(self.anchors, corners)
        best = kinds[:, None] == alike.argmax(0)
        gaps = centres_of(corners).T[:, None] - centres_of(self.anchors).T[..., None]
        across, down = offsets = gaps / self.strides.T[..., None]
        own_column, own_row = (offsets >= -0.5) & (offsets < 0.5)
        near = own_column & own_row
        if self.reach > 1:
            near = (own_column & (abs(down) < 1)) | (own_row & (abs(across) < 1))
        # Where boxes compete for an anchor, one whose first choice it is has it.
        claims = np.where(near & (best | (alike[kinds] >= self.match)), overlap + (best & own_column & own_row), -1)
        weights[overlap.max(1) >= self.ignore, OBJECTNESS] = 0
        held = np.flatnonzero(claims.max(1) >= 0)
        owners = claims[held].argmax(1)
        targets[held, :2] = offsets[:, held, owners].T / self.reach + 0.5
        targets[held, 2:OBJECTNESS] = np.log(sizes_of(corners)[owners] / shapes[kinds[held]])
        targets[held, OBJECTNESS] = targets[held, FIRST_CLASS + boxes[owners, 0].astype(int)] = 1
        weights[held] = self.shares


@dataclass(frozen=True, eq=False, kw_only=True)
class ProposalObjective(BoxObjective):
    """An anchor holds a box if it overlaps it by `positive` or more, or better than any other anchor does. It holds
    nothing if it overlaps all by less than `negative`. Of both kinds `sampled` are drawn, at most `most_positive` of
    the first. The test phase draws none, and gives each anchor its chance of being drawn as a weight.

    `squashed` says that `propose` ranks probabilities, not logits.
    """

    propose: Propose
    squashed: bool
    positive: float
    negative: float
    sampled: int
    most_positive: int

    @cached_property
    def lots(self) -> Array:
        """Each anchor's key for sampling."""
        return place_keys(SAMPLING_STREAM, len(self.anchors))

    @property
    def wanted(self) -> tuple[Value, ...]:
        return self.scores, *self.propose.outputs

    def found(self, *values: Array) -> list[Found]:
        return [self._found(*sample) for sample in zip(*values, strict=True)]

    def _takes(self, classes: int) -> bool:
        return classes == 0

    def _found(self, table: Array, proposals: Array, scores: Array, count: Array) -> Found:
        rule, logits, kept = self.propose.rule, table[:, OBJECTNESS], slice(int(count[0]))
        boxes, places = rule.candidates(self.anchors - (0, 0, 1, 1), table[:, :OBJECTNESS], logits)
        with np.errstate(invalid="ignore"):
            objectness = sigmoid(logits)
        maps, corner = tuple(self._maps(objectness)), np.array([0, 0, 1, 1], np.float32) * rule.inclusive

        def listed(corners: Array, confidence: Array, after: Found | None = None) -> Found:
            return Found(corners + corner, confidence, np.zeros(len(corners), np.intp), maps, after, 1 - rule.inclusive)

        after = listed(proposals[kept, 1:], scores[kept] if self.squashed else sigmoid(scores[kept]))
        return listed(boxes, objectness[places], after)

    def _assign(self, boxes: Array, key: np.uint32 | None, targets: Array, weights: Array) -> None:
        overlap = overlaps(self.anchors, boxes[:, 1:])
        is_best = (overlap == overlap.max(0)) & (overlap > 0)
        most = overlap.max(1, initial=0)
        holds = is_best.any(1) | ((most >= self.positive) & (most > 0))
        held, empty = np.flatnonzero(holds), np.flatnonzero(~holds & (most < self.negative))
        if len(held):
            corners, anchors = boxes[(overlap + is_best)[held].argmax(1), 1:], self.anchors[held]
            targets[held, :2] = (centres_of(corners) - centres_of(anchors)) / sizes_of(anchors)
            targets[held, 2:OBJECTNESS] = np.log(sizes_of(corners) / sizes_of(anchors))
            targets[held, OBJECTNESS] = 1
        positives = min(len(held), self.most_positive)
        negatives = min(len(empty), self.sampled - positives)
        for places, count in ((held, positives), (empty, negatives)):
            if count and key is None:
                weights[places, OBJECTNESS] = count / len(places) / (positives + negatives)
            elif count:
                drawn = places[np.argsort(scramble(self.lots[places] ^ key))[:count]]
                weights[drawn, OBJECTNESS] = 1 / (positives + negatives)
        weights[held, :OBJECTNESS] = weights[held, OBJECTNESS, None] * self.box_weight
