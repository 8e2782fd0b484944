"""Anchors and region proposals. Neither has a gradient."""

import numpy as np

from layerloom.core.engine.cuda.kernels.proposals import WORDS, decode_boxes, rank_boxes, suppress_boxes
from layerloom.core.engine.cuda.kernels.windows import collect
from layerloom.core.engine.cuda.tape import Tape
from layerloom.core.program.operations.detection import Constant, Propose


def record_constant(tape: Tape, operation: Constant) -> None:
    y, size = tape.result(operation), operation.y.size
    sizes = {"planes": tape.samples, "x_plane": 0, "y_plane": size, "taps": 1}
    tape.by_threads(collect, y.size, x=operation.array, y=y, sources=np.arange(size), factor=1.0, add=False, **sizes)


def record_proposals(tape: Tape, operation: Propose) -> None:
    scores, deltas, anchors = (tape.buffers[value] for value in operation.inputs)
    proposals, best, counts = results = [tape.new(value.size) for value in operation.outputs]
    tape.buffers.update(zip(operation.outputs, results, strict=True))
    rule, (kinds, rows, columns), count, samples = operation.rule, operation.x.shape, operation.x.size, tape.samples
    candidates, ranked = tape.new(WORDS * count), tape.new(WORDS * count)
    tape.by_threads(
        decode_boxes,
        scores.size,
        scores=scores,
        deltas=deltas,
        anchors=anchors,
        candidates=candidates,
        ranked=ranked,
        samples=samples,
        kinds=kinds,
        rows=rows,
        columns=columns,
        stride=rule.stride,
        width=rule.width,
        height=rule.height,
        last_x=rule.last_pixel[0],
        last_y=rule.last_pixel[1],
        least_side=rule.least_side,
        inset=rule.inclusive,
    )
    room = operation.outputs[1].size
    top, most = (min(cap, limit) if cap > 0 else limit for cap, limit in ((rule.pre_top, count), (rule.post_top, room)))
    sizes = {"samples": samples, "count": count, "top": top}
    tape.by_threads(rank_boxes, scores.size, candidates=candidates, ranked=ranked, **sizes)
    places = {"ranked": ranked, "proposals": proposals, "scores": best, "counts": counts, "clock": tape.clock}
    tape.by_blocks(suppress_boxes, samples, most=most, room=room, overlap=rule.overlap, **places, **sizes)
