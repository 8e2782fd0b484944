"""From scores and deltas to proposals, as `program/boxes/proposals.py` does it.

A sample's `room` holds five numbers for each candidate (its corners and its score), then a list of candidates, then
that list's length. Whatever the numbers are, the list holds only places that were counted here.
"""

import math

from layerloom.core.engine.cpu.kernels.copying import clear
from layerloom.core.engine.cpu.native.kernel import Kernel, inlined
from layerloom.core.engine.cpu.native.pointers import Doubles, Indices, Longs, Reals, ahead

# The places in `rule`. Each of the first two is followed by its twin for y.
EXTENT, LAST_PIXEL, STRIDE, LEAST_SIDE, INCLUSIVE, LARGEST_GROWTH = 0, 2, 4, 5, 6, 7
WORDS, SCORE = 5, 4


@inlined
def _clipped(place: float, last: float) -> float:
    """A NaN stays one."""
    place = last if place > last else place
    return 0.0 if place < 0 else place


@inlined
def _decode_axis(box: Reals, low: float, high: float, move: float, growth: float, rule: Doubles, axis: int) -> bool:
    """Writes the two ends along x or y, and says whether they pass the filter."""
    side = high - low + 1
    centre = low + side / 2 + move * side
    side *= math.exp(rule[LARGEST_GROWTH] if growth > rule[LARGEST_GROWTH] else growth + 0.0)
    box[axis] = _clipped(centre - side / 2, rule[LAST_PIXEL + axis])
    box[axis + 2] = _clipped(centre + side / 2 - rule[INCLUSIVE], rule[LAST_PIXEL + axis])
    side = (box[axis + 2] + 0.0) - box[axis] + 1
    return side >= rule[LEAST_SIDE] and box[axis] + side / 2 < rule[EXTENT + axis]


@Kernel
def decode_proposals(
    scores: Reals,
    deltas: Reals,
    anchors: Reals,
    room: Reals,
    score_places: Indices,
    delta_places: Indices,
    anchor_places: Indices,
    rule: Doubles,
    sizes: Longs,
    samples: int,
    count: int,
    columns: int,
    kinds: int,
) -> None:
    """Lists the candidates that pass the filter. `sizes` says how far apart samples lie in the first four."""
    for sample in range(samples):
        delta, anchor = ahead(deltas, sample * sizes[1]), ahead(anchors, sample * sizes[2])
        boxes, listed = ahead(room, sample * sizes[3]), 0
        for at in range(count):
            box, cell, kind = ahead(boxes, WORDS * at), at // kinds, at % kinds
            box[SCORE] = scores[sample * sizes[0] + score_places[at]]
            sound = not math.isnan(box[SCORE])
            for axis in range(2):
                shift = (cell // columns if axis else cell % columns) * rule[STRIDE]
                low, high = anchor[anchor_places[4 * kind + axis]], anchor[anchor_places[4 * kind + axis + 2]]
                move, growth = delta[delta_places[4 * at + axis]], delta[delta_places[4 * at + axis + 2]]
                sound &= _decode_axis(box, low + shift, high + shift, move, growth, rule, axis)
            if sound:
                boxes[WORDS * count + listed] = at
                listed += 1
        boxes[(WORDS + 1) * count] = listed


@inlined
def _is_better(boxes: Reals, one: float, other: float) -> bool:
    first, second = boxes[WORDS * int(one) + SCORE], boxes[WORDS * int(other) + SCORE]
    return first > second or (first == second and one < other)


@inlined
def _sink(boxes: Reals, heap: Reals, at: int, length: int) -> None:
    """Restores a heap that has its worst candidate on top."""
    while 2 * at + 1 < length:
        child = 2 * at + 1
        if child + 1 < length and _is_better(boxes, heap[child], heap[child + 1]):
            child += 1
        if _is_better(boxes, heap[child], heap[at]):
            break
        heap[at], heap[child] = heap[child], heap[at]
        at = child


@Kernel
def rank_proposals(room: Reals, samples: int, size: int, count: int, most: int) -> None:
    """Cuts the list down to the `most` best, in order."""
    for sample in range(samples):
        boxes = ahead(room, sample * size)
        heap = ahead(boxes, WORDS * count)
        listed = int(heap[count])
        length = min(listed, most)
        for at in range(length // 2 - 1, -1, -1):
            _sink(boxes, heap, at, length)
        for at in range(length, listed):
            if _is_better(boxes, heap[at], heap[0]):
                heap[0] = heap[at]
                _sink(boxes, heap, 0, length)
        for last in range(length - 1, 0, -1):
            heap[0], heap[last] = heap[last], heap[0]
            _sink(boxes, heap, 0, last)
        heap[count] = length


@inlined
def _covers(one: Reals, other: Reals, most: float) -> bool:
    width = (min(one[2], other[2]) + 0.0) - max(one[0], other[0]) + 1
    height = (min(one[3], other[3]) + 0.0) - max(one[1], other[1]) + 1
    if width <= 0 or height <= 0:
        return False
    area = ((one[2] + 0.0) - one[0] + 1) * ((one[3] + 0.0) - one[1] + 1)
    other_area = ((other[2] + 0.0) - other[0] + 1) * ((other[3] + 0.0) - other[1] + 1)
    return width * height / (area + other_area - width * height) > most


@Kernel
def suppress_proposals(
    room: Reals,
    proposals: Reals,
    scores: Reals,
    counts: Reals,
    overlap: Doubles,
    sizes: Longs,
    batch_start: Longs,
    first: int,
    samples: int,
    count: int,
    most: int,
) -> None:
    """`sizes` is as in `decode_proposals`. The first sample has the place batch_start[0] + first in its batch."""
    for sample in range(samples):
        boxes, rows = ahead(room, sample * sizes[0]), ahead(proposals, sample * sizes[1])
        best, total = ahead(scores, sample * sizes[2]), ahead(counts, sample * sizes[3])
        clear(rows, sizes[1])
        clear(best, sizes[2])
        clear(total, sizes[3])
        kept = 0
        for rank in range(int(boxes[(WORDS + 1) * count])):
            box, earlier = ahead(boxes, WORDS * int(boxes[WORDS * count + rank])), 0
            while earlier < kept and not _covers(ahead(rows, WORDS * earlier + 1), box, overlap[0]):
                earlier += 1
            if earlier == kept:
                rows[WORDS * kept], best[kept] = batch_start[0] + first + sample, box[SCORE]
                for corner in range(4):
                    rows[WORDS * kept + 1 + corner] = box[corner]
                kept += 1
                if kept == most:
                    break
        total[0] = kept
