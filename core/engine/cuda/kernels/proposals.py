"""Region proposals, as `program/boxes/proposals.py` defines them. A sample's candidates run anchor fastest."""

import math

from layerloom.core.engine.cuda.kernel import Indices, Kernel, Reals, cuda, helper, real
from layerloom.core.engine.cuda.kernels.common import block_share, split, thread_share, within_block
from layerloom.core.program.boxes.geometry import LARGEST_GROWTH

WORDS = 5  # of a candidate: its corners, and its score, which is NaN once it is out


@helper
def _side(near: float, far: float, move: float, growth: float, inset: float, last: float) -> tuple[float, float]:
    """Decoded and clipped, along one axis. NaN stays NaN."""
    size, zero = far - near + real(1), real(0)
    centre = near + size * real(0.5) + move * size
    half = size * real(math.exp(real(LARGEST_GROWTH) if growth > real(LARGEST_GROWTH) else growth)) * real(0.5)
    low, high = centre - half, centre + half - inset
    low, high = last if low > last else low, last if high > last else high
    return zero if low < zero else low, zero if high < zero else high


@helper
def _is_sound(low: float, high: float, least: float, side: float) -> bool:
    return bool(high - low + real(1) >= least and low + (high - low + real(1)) * real(0.5) < side)


@Kernel
def decode_boxes(
    scores: Reals,
    deltas: Reals,
    anchors: Reals,
    candidates: Reals,
    ranked: Reals,
    samples: int,
    kinds: int,
    rows: int,
    columns: int,
    stride: float,
    width: float,
    height: float,
    last_x: float,
    last_y: float,
    least_side: float,
    inset: float,
) -> None:
    """It also empties `ranked`."""
    plane = rows * columns
    for at in thread_share(samples * plane * kinds):
        cell, kind = split(at, kinds)
        sample, place = split(cell, plane)
        row, column = split(place, columns)
        anchor, across, down = 4 * (sample * kinds + kind), real(column) * stride, real(row) * stride
        delta = anchor * plane + place
        left, right = _side(
            anchors[anchor] + across,
            anchors[anchor + 2] + across,
            deltas[delta],
            deltas[delta + 2 * plane],
            inset,
            last_x,
        )
        top, bottom = _side(
            anchors[anchor + 1] + down,
            anchors[anchor + 3] + down,
            deltas[delta + plane],
            deltas[delta + 3 * plane],
            inset,
            last_y,
        )
        sound = _is_sound(left, right, least_side, width) and _is_sound(top, bottom, least_side, height)
        candidates[WORDS * at], candidates[WORDS * at + 1] = left, top
        candidates[WORDS * at + 2], candidates[WORDS * at + 3] = right, bottom
        candidates[WORDS * at + 4] = scores[(sample * kinds + kind) * plane + place] if sound else real(math.nan)
        ranked[WORDS * at + 4] = real(math.nan)


@Kernel
def rank_boxes(candidates: Reals, ranked: Reals, samples: int, count: int, top: int) -> None:
    """Each candidate counts those that beat it, and so finds its place. Of equal ones the earlier is better."""
    for at in thread_share(samples * count):
        first, score, rank = at - split(at, count)[1], candidates[WORDS * at + 4], 0
        for other in range(first, first + count):
            theirs = candidates[WORDS * other + 4]
            rank += 1 if theirs > score or (theirs == score and other < at) else 0
        if score == score and rank < top:
            for word in range(WORDS):
                ranked[WORDS * (first + rank) + word] = candidates[WORDS * at + word]


@helper
def _overlap(boxes: Reals, a: int, b: int) -> float:
    one, zero = real(1), real(0)
    across = max(min(boxes[a + 2], boxes[b + 2]) - max(boxes[a], boxes[b]) + one, zero)
    shared = across * max(min(boxes[a + 3], boxes[b + 3]) - max(boxes[a + 1], boxes[b + 1]) + one, zero)
    first = (boxes[a + 2] - boxes[a] + one) * (boxes[a + 3] - boxes[a + 1] + one)
    second = (boxes[b + 2] - boxes[b] + one) * (boxes[b + 3] - boxes[b + 1] + one)
    result: float = shared / (first + second - shared)
    return result


@Kernel
def suppress_boxes(
    ranked: Reals,
    proposals: Reals,
    scores: Reals,
    counts: Reals,
    clock: Indices,
    samples: int,
    count: int,
    top: int,
    most: int,
    room: int,
    overlap: float,
) -> None:
    """A block takes a sample. Each box that it accepts, its threads hold against the weaker ones."""
    for sample in block_share(samples):
        first, accepted = WORDS * sample * count, 0
        for rank in range(top):
            best = first + WORDS * rank
            if accepted < most and ranked[best + 4] == ranked[best + 4]:
                if cuda.threadIdx.x == 0:
                    row = sample * room + accepted
                    proposals[WORDS * row], scores[row] = real(clock[1] + sample), ranked[best + 4]
                    for word in range(4):
                        proposals[WORDS * row + 1 + word] = ranked[best + word]
                for later in within_block(top - rank - 1):
                    weaker = best + WORDS * (later + 1)
                    if ranked[weaker + 4] == ranked[weaker + 4] and _overlap(ranked, best, weaker) > overlap:
                        ranked[weaker + 4] = real(math.nan)
                accepted += 1
                cuda.syncthreads()
        for unused in within_block(room - accepted):
            scores[sample * room + accepted + unused] = real(0)
            for word in range(WORDS):
                proposals[WORDS * (sample * room + accepted + unused) + word] = real(0)
        if cuda.threadIdx.x == 0:
            counts[sample] = real(accepted)
