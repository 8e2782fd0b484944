"""The two stages of a detection loss, as in `program/boxes/objective.py`.

A `source` gives the boxes, as float64 [row, box, BOX_WORDS], and its second word is how many a row has. A box is
its class, its corners and a spare number to work in. Targets and weights are [candidate, width], `size` apart.
"""

import math

import numpy as np

from layerloom.core.engine.cpu.kernels.copying import clear
from layerloom.core.engine.cpu.kernels.losses import error_of
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.maths import scramble
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Longs, Reals, ahead, numbers_of
from layerloom.core.program.objective import BINARY, HUBER

BOX_WORDS, _SPARE = 6, 5
_OBJECTNESS, _FIRST_CLASS = 4, 5
# A YOLO candidate is its anchor's corners, its strides across and down, and the number of its anchor's shape.
_CANDIDATE_WORDS, _STRIDE, _KIND = 7, 4, 6


@inlined
def _overlap(anchor: Doubles, box: Doubles) -> float:
    width = min(anchor[2], box[3]) - max(anchor[0], box[1])
    height = min(anchor[3], box[4]) - max(anchor[1], box[2])
    if box[0] < 0 or width <= 0 or height <= 0:
        return 0.0
    both = (anchor[2] - anchor[0]) * (anchor[3] - anchor[1]) + (box[3] - box[1]) * (box[4] - box[2])
    return width * height / (both - width * height)


@inlined
def _side(box: Doubles, axis: int) -> float:
    return box[3 + axis] - box[1 + axis]


@inlined
def _gap(anchor: Doubles, box: Doubles, axis: int) -> float:
    """From centre to centre."""
    return (box[1 + axis] + box[3 + axis]) / 2 - (anchor[axis] + anchor[2 + axis]) / 2


@inlined
def _likeness(shape: Doubles, box: Doubles) -> float:
    shared = min(shape[0], _side(box, 0)) * min(shape[1], _side(box, 1))
    return shared / (shape[0] * shape[1] + _side(box, 0) * _side(box, 1) - shared)


@inlined
def _begin_sample(
    source: Longs, rows: Longs, targets: Reals, weights: Reals, sample: int, size: int
) -> tuple[Doubles, int]:
    """Clears its targets and weights. Gives its boxes, and how many there are up to the last real one."""
    clear(ahead(targets, sample * size), size)
    clear(ahead(weights, sample * size), size)
    boxes, used = ahead(numbers_of(source, np.float64), rows[sample] * source[1] * BOX_WORDS), source[1]
    while used and boxes[(used - 1) * BOX_WORDS] < 0:
        used -= 1
    return boxes, used


@Kernel
def assign_to_cells(
    source: Longs,
    rows: Longs,
    targets: Reals,
    weights: Reals,
    candidates: Doubles,
    shapes: Doubles,
    shares: Doubles,
    limits: Doubles,
    samples: int,
    size: int,
    count: int,
    width: int,
    kinds: int,
    reach: int,
) -> None:
    """`shares` holds the weights of a candidate that has a box, and `limits` the objective's `match` and `ignore`."""
    for sample in range(samples):
        boxes, used = _begin_sample(source, rows, targets, weights, sample, size)
        for number in range(used):
            box, best = ahead(boxes, number * BOX_WORDS), 0
            if box[0] >= 0:
                for kind in range(1, kinds):
                    if _likeness(ahead(shapes, 2 * kind), box) > _likeness(ahead(shapes, 2 * best), box):
                        best = kind
                box[_SPARE] = best
        for at in range(count):
            anchor = ahead(candidates, at * _CANDIDATE_WORDS)
            shape, owner, strongest, most = ahead(shapes, 2 * int(anchor[_KIND])), -1, -1.0, 0.0
            for number in range(used):
                box = ahead(boxes, number * BOX_WORDS)
                overlap = _overlap(anchor, box)
                most = max(most, overlap)
                if box[0] < 0 or abs(_gap(anchor, box, 0)) > anchor[_STRIDE]:
                    continue
                across, down = _gap(anchor, box, 0) / anchor[_STRIDE], _gap(anchor, box, 1) / anchor[_STRIDE + 1]
                own_column, own_row, is_best = -0.5 <= across < 0.5, -0.5 <= down < 0.5, box[_SPARE] == anchor[_KIND]
                beside = reach > 1 and ((own_column and abs(down) < 1) or (own_row and abs(across) < 1))
                if (beside or (own_column and own_row)) and (is_best or _likeness(shape, box) >= limits[0]):
                    claim = overlap + (is_best and own_column and own_row)
                    if claim > strongest:
                        owner, strongest = number, claim
            target, weight = ahead(targets, sample * size + at * width), ahead(weights, sample * size + at * width)
            if owner < 0:
                weight[_OBJECTNESS] = shares[_OBJECTNESS] * (most < limits[1])
                continue
            box = ahead(boxes, owner * BOX_WORDS)
            for axis in range(2):
                target[axis] = _gap(anchor, box, axis) / anchor[_STRIDE + axis] / reach + 0.5
                target[2 + axis] = math.log(_side(box, axis) / shape[axis])
            target[_OBJECTNESS] = target[_FIRST_CLASS + int(box[0])] = 1
            for column in range(width):
                weight[column] = shares[column]


@Kernel
def match_anchors(
    source: Longs,
    rows: Longs,
    targets: Reals,
    weights: Reals,
    anchors: Doubles,
    limits: Doubles,
    samples: int,
    size: int,
    count: int,
) -> None:
    """Gives an objectness the weight 1 if it may be drawn. `limits` holds the objective's `positive` and `negative`."""
    for sample in range(samples):
        boxes, used = _begin_sample(source, rows, targets, weights, sample, size)
        for number in range(used):
            box, most = ahead(boxes, number * BOX_WORDS), 0.0
            if box[0] >= 0:
                for at in range(count):
                    most = max(most, _overlap(ahead(anchors, 4 * at), box))
                box[_SPARE] = most
        for at in range(count):
            anchor, owner, strongest, most, is_best = ahead(anchors, 4 * at), 0, 0.0, 0.0, False
            for number in range(used):
                box = ahead(boxes, number * BOX_WORDS)
                overlap = _overlap(anchor, box)
                if overlap > 0:
                    claim = overlap + (overlap == box[_SPARE])
                    most, is_best = max(most, overlap), is_best or overlap == box[_SPARE]
                    if claim > strongest:
                        owner, strongest = number, claim
            holds, row = is_best or (most > 0 and most >= limits[0]), sample * size + at * _FIRST_CLASS
            targets[row + _OBJECTNESS], weights[row + _OBJECTNESS] = holds, holds or most < limits[1]
            if holds:
                box = ahead(boxes, owner * BOX_WORDS)
                for axis in range(2):
                    side = anchor[2 + axis] - anchor[axis]
                    targets[row + axis] = _gap(anchor, box, axis) / side
                    targets[row + 2 + axis] = math.log(_side(box, axis) / side)


@inlined
def _lot(key: int, lots: Indices, at: int) -> int:
    return scramble(key ^ lots[at]) & 0xFFFFFFFF


@inlined
def _below(targets: Reals, weights: Reals, lots: Indices, key: int, count: int, holds: int, limit: int) -> int:
    """How many anchors of one kind have a lot below the limit."""
    found = 0
    for at in range(count):
        if weights[at * _FIRST_CLASS] != 0 and targets[at * _FIRST_CLASS] == holds:
            found += _lot(key, lots, at) < limit
    return found


@Kernel
def sample_anchors(
    targets: Reals,
    weights: Reals,
    step_key: Indices,
    lots: Indices,
    box_weight: Doubles,
    first: int,
    samples: int,
    size: int,
    count: int,
    sampled: int,
    most_positive: int,
    drawing: bool,
) -> None:
    """Draws the anchors with the lowest lots. No two have the same, so a limit can be found that admits just enough."""
    for sample in range(samples):
        target, weight = ahead(targets, sample * size + _OBJECTNESS), ahead(weights, sample * size + _OBJECTNESS)
        key = scramble(step_key[0] + first + sample)
        held, empty = (
            _below(target, weight, lots, key, count, 1, 1 << 32),
            _below(target, weight, lots, key, count, 0, 1 << 32),
        )
        positives = min(held, most_positive)
        negatives = min(empty, sampled - positives)
        for holds in range(2):
            wanted, found = (positives, held) if holds else (negatives, empty)
            share = (1.0 if drawing else wanted / max(found, 1)) / max(positives + negatives, 1)
            low, high, limit = 0, 1 << 32, 1 << 32
            while drawing and found != wanted and high - low > 0:
                low, high = (low, limit - 1) if found > wanted else (limit + 1, high)
                limit = (low + high) // 2
                found = _below(target, weight, lots, key, count, holds, limit)
            for at in range(count):
                row = at * _FIRST_CLASS
                if weight[row] != 0 and target[row] == holds:
                    drawn = share * (_lot(key, lots, at) < limit)
                    weight[row] = drawn
                    for column in range(_OBJECTNESS * holds):
                        weight[row - 1 - column] = drawn * box_weight[0]


@Kernel
def judge_boxes(
    scores: Reals,
    targets: Reals,
    weights: Reals,
    gradient: Reals,
    places: Indices,
    delta: Doubles,
    verdicts: Doubles,
    factor: Doubles,
    samples: int,
    count: int,
    width: int,
    size: int,
    target_size: int,
    clear_first: bool,
) -> None:
    """As `judge`, with no hits. A score that is not finite spoils the loss even where its weight is 0."""
    for sample in range(samples):
        y, dy, added = ahead(scores, sample * size), ahead(gradient, sample * size), 0.0
        target, weight = ahead(targets, sample * target_size), ahead(weights, sample * target_size)
        if clear_first:
            clear(dy, size)
        for row in range(0, count * width, width):
            for column in range(width):
                at = row + column
                if weight[at] == 0:
                    added += 0 * y[places[at]]
                    continue
                part, slope = error_of(HUBER if column < _OBJECTNESS else BINARY, y[places[at]], target[at], delta[0])
                added += weight[at] * part
                if factor[0]:
                    dy[places[at]] += factor[0] * weight[at] * slope
        verdicts[2 * sample], verdicts[2 * sample + 1] = added, 0
