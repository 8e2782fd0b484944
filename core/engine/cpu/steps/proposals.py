"""Constants, and generating proposals. No gradient goes back through either."""

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.cpu.instructions import FirstSample
from layerloom.core.engine.cpu.kernels.proposals import WORDS, decode_proposals, rank_proposals, suppress_proposals
from layerloom.core.engine.cpu.steps.copies import call_copy
from layerloom.core.engine.cpu.tape import Tape, Tensor, doubles, indices
from layerloom.core.program.boxes.geometry import LARGEST_GROWTH
from layerloom.core.program.operations.detection import Constant, Propose


def record_constant(tape: Tape, operation: Constant) -> None:
    y = tape.tensors[operation.y] = tape.new(tape.plain(operation.y.shape))
    size = y.layout.size
    call_copy(tape, tape.reals(operation.array), y.buffer, np.array([[0, 0, size]]), (0, size), clear=False)


def record_proposals(tape: Tape, operation: Propose) -> None:
    scores, deltas, anchors = (tape.tensors[value] for value in operation.inputs)
    proposals, best, counts = results = [tape.new(tape.plain(value.shape)) for value in operation.outputs]
    tape.tensors.update(zip(operation.outputs, results, strict=True))
    rule, count, (kinds, _, columns) = operation.rule, operation.x.size, operation.x.shape
    room = tape.new(tape.plain(((WORDS + 1) * count + 1,)))
    tape.call(
        decode_proposals,
        scores=scores.buffer,
        deltas=deltas.buffer,
        anchors=anchors.buffer,
        room=room.buffer,
        score_places=indices(scores.layout.offsets.transpose(1, 2, 0)),
        delta_places=indices(deltas.layout.offsets.transpose(1, 2, 0)),
        anchor_places=indices(anchors.layout.offsets),
        rule=doubles(
            rule.width, rule.height, *rule.last_pixel, rule.stride, rule.least_side, rule.inclusive, LARGEST_GROWTH
        ),
        sizes=_sizes(scores, deltas, anchors, room),
        samples=tape.samples,
        count=count,
        columns=columns,
        kinds=kinds,
    )
    before, after = (most if most > 0 else count for most in (rule.pre_top, rule.post_top))
    tape.call(rank_proposals, room=room.buffer, samples=tape.samples, size=room.layout.size, count=count, most=before)
    tape.call(
        suppress_proposals,
        room=room.buffer,
        proposals=proposals.buffer,
        scores=best.buffer,
        counts=counts.buffer,
        overlap=doubles(rule.overlap),
        sizes=_sizes(room, *results),
        batch_start=tape.batch_start,
        first=FirstSample(),
        samples=tape.samples,
        count=count,
        most=after,
    )


def _sizes(*tensors: Tensor) -> Array:
    return np.array([tensor.layout.size for tensor in tensors], np.int64)
