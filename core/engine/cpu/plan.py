"""A program laid out for one batch size and number of shards."""

import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.engine.arena import Buffer, place_buffers, whole_lines
from layerloom.core.engine.cpu.instructions import Encoded, Instruction, PerStep, encode
from layerloom.core.engine.cpu.memory import aligned_zeros
from layerloom.core.engine.cpu.parameters import Parameters
from layerloom.core.engine.cpu.steps.augmenting import Augmenter
from layerloom.core.engine.cpu.steps.box_losses import BoxInlet
from layerloom.core.engine.cpu.steps.ends import Inlet, record_loss, record_outlet, record_seed
from layerloom.core.engine.cpu.steps.table import record_operations
from layerloom.core.engine.cpu.tape import Tape, Tensor, Training
from layerloom.core.engine.cpu.target import CHECKING
from layerloom.core.engine.door import check_batches, check_feed, check_values
from layerloom.core.engine.feed import Boxes, Feed, Labels, Numbers
from layerloom.core.program.boxes.objective import BoxObjective
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value

# A shard takes a few samples at a time through the whole network, so that their values stay in this much cache.
_CACHE_BYTES = 512 * 1024
_LEAST_CHUNK = 8


@dataclass(frozen=True, eq=False)
class _Recording:
    """Holds the instructions too, since they own the tables that the encoded rows point to."""

    instructions: list[Instruction]
    encoded: Encoded
    arena_size: int
    meetings: list[int]


class Plan:
    """Takes batches forward, judges them if `feed` has targets, and goes backward too if given room for `gradients`.

    Before a call of up to `steps` steps, fill `rows`, `step_keys`, `factors` and the `augmenters`; after it, read
    `verdicts`, which holds (loss, hit) as [objective, step, sample], and `results`, which holds the `wanted` values.

    Given `seeded` values, even none, it traces: it adds `seeds` to their gradients, and fills `result_gradients`.
    """

    def __init__(
        self,
        program: Program,
        parameters: Parameters,
        feed: Feed,
        wanted: Sequence[Value],
        *,
        batch: int,
        shards: int,
        steps: int = 1,
        gradients: Array | None = None,
        seeded: Sequence[Value] | None = None,
    ) -> None:
        dtype = parameters.dtype
        self.batch = batch
        self.objectives = program.objectives if feed.targets else ()
        self.rows = np.zeros((steps, batch), np.int64)
        self.step_keys = np.zeros(steps, np.int32)
        self.factors = np.zeros((len(self.objectives), steps))
        self.verdicts = np.zeros((len(self.objectives), steps, batch, 2))
        self.results = {value: np.zeros((steps, batch, *value.shape), dtype) for value in wanted}
        self._tracing = seeded is not None
        self.seeds = {value: np.zeros((steps, batch, *value.shape), dtype) for value in seeded or ()}
        self.result_gradients = {value: np.zeros_like(each) for value, each in self.results.items() if self._tracing}
        self._parameters, self._gradients, self._shards = parameters, gradients, shards
        self._kept = [*wanted, *self.seeds, *(objective.scores for objective in self.objectives)]
        self._operations = program.operations_for(self._kept)
        self._values = program.inputs_for(self._kept)
        check_feed(feed, self._values, self.objectives)
        self._inputs = {layer: Inlet(value, False, dtype) for layer, value in self._values.items()}
        self._targets = {
            each.layer: Inlet(each.scores, isinstance(feed.targets[each.layer], Labels), dtype)
            for each in self.objectives
            if not isinstance(each, BoxObjective)
        }
        self._boxes = {
            each.layer: BoxInlet(each, steps, batch) for each in self.objectives if isinstance(each, BoxObjective)
        }
        is_training = gradients is not None and not self._tracing
        self._batch_start = np.zeros(1, np.int64)
        self.augmenters: list[Augmenter | BoxInlet] = [
            inlet
            for layer, inlet in self._boxes.items()
            if isinstance(boxes := feed.targets[layer], Boxes) and boxes.augmentation.moves_pixels
        ]
        for inlets, arrays in ((self._inputs, feed.inputs), (self._targets, feed.targets)):
            for layer, inlet in inlets.items():
                if is_training and isinstance(numbers := arrays[layer], Numbers) and numbers.augmentation:
                    inlet.augmenter = Augmenter(numbers, steps, batch)
                    self.augmenters.append(inlet.augmenter)
        self._recordings: dict[tuple[int, int], _Recording] = {}
        self._shared: dict[Hashable, Array] = {}
        self._mixed = gradients is not None and any(operation.mixes_samples for operation in self._operations)
        self._chunk = self._choose_chunk()
        size = whole_lines(self._recording(self._chunk, self.batch).arena_size)
        self.arena = aligned_zeros(shards * size, dtype).reshape(shards, size)
        self._outgrown: list[Array] = []

    def bind(self, feed: Feed, batches: Array, share: slice = slice(None), start: int = 0) -> None:
        """Points the plan at data. `batches` lists each step's rows, of which only a `share` of the places is computed.

        If these are only a part of the caller's batch, `start` says where in it they begin.
        """
        check_batches(feed, self._values, self.objectives, batches)
        rows = batches[:, share]
        for inlets, arrays in ((self._inputs, feed.inputs), (self._targets, feed.targets), (self._boxes, feed.targets)):
            for layer, inlet in inlets.items():
                inlet.bind(arrays[layer])
        self.rows[: len(rows), : rows.shape[1]], self._batch_start[0] = rows, start
        for boxes in self._boxes.values():
            boxes.gather(rows)

    def listing(self, samples: int) -> list[Instruction]:
        """Every kernel call for a batch of this many, shard after shard."""
        return [each for shard in self._chunks(samples) for _, recording in shard for each in recording.instructions]

    def phases(self, samples: int) -> list[list[Array]]:
        """The tasks for a batch of this many."""
        chunks = self._chunks(samples)
        size = whole_lines(max(recording.arena_size for shard in chunks for _, recording in shard))
        if size > self.arena.shape[1]:
            # Fewer samples can, rarely, pack less well. Tasks that were handed out still point to the old arena.
            self._outgrown.append(self.arena)
            self.arena = aligned_zeros(self._shards * size, self._parameters.dtype).reshape(self._shards, size)
        tasks = []
        for number, shard in enumerate(chunks):
            arena = self.arena[number].ctypes.data
            gradients = 0 if self._gradients is None else self._gradients[number].ctypes.data
            rows = np.concatenate([each.encoded.place(arena, gradients, first, number) for first, each in shard])
            tasks.append(np.split(rows, shard[0][1].meetings))
        return [list(phase) for phase in zip(*tasks, strict=True)]

    def _chunks(self, samples: int) -> list[list[tuple[int, _Recording]]]:
        """For each shard, its chunks' first samples and recordings."""
        shards = min(self._shards, samples)
        bounds = [samples * shard // shards for shard in range(shards + 1)]
        return [
            [
                (first, self._recording(min(self._chunk, end - first), samples))
                for first in range(begin, end, self._chunk)
            ]
            for begin, end in itertools.pairwise(bounds)
        ]

    def _choose_chunk(self) -> int:
        """Each chunk also reads all the weights, so where those outweigh the values, larger chunks are cheaper."""
        share = -(-self.batch // self._shards)
        if share <= _LEAST_CHUNK or self._mixed:
            return share
        weights = self._parameters.block.nbytes * (1 if self._gradients is None else 3)
        per_sample = self._recording(1, self.batch).arena_size * self._parameters.dtype.itemsize
        most = max(_LEAST_CHUNK, max(_CACHE_BYTES, weights) // per_sample)
        chunks = -(-share // most)
        return min(share, -(-share // (chunks * _LEAST_CHUNK)) * _LEAST_CHUNK)

    def _recording(self, samples: int, batch: int) -> _Recording:
        key = samples, batch if self._mixed else self.batch
        if key not in self._recordings:
            tape = self._record(*key)
            offsets, size = place_buffers([instruction.buffers for instruction in tape.instructions], CHECKING)
            check_values(max((buffer.size for buffer in offsets), default=0))
            encoded = encode(tape.instructions, self._parameters, offsets)
            self._recordings[key] = _Recording(tape.instructions, encoded, size, tape.meetings)
        return self._recordings[key]

    def _record(self, samples: int, batch: int) -> Tape:
        training = Training(self.step_keys, batch, min(self._shards, batch), self._shared, self._tracing)
        tape = Tape(
            self._parameters, self._operations, self._kept, samples, None if self._gradients is None else training
        )
        tape.batch_start = self._batch_start
        for tape.layer, inlet in self._inputs.items():
            tape.tensors[inlet.value] = inlet.record(tape, self.rows)
        record_operations(tape, self._operations)
        for value, results in self.results.items():
            record_outlet(tape, tape.tensors[value], results)
        for value, seeds in self.seeds.items():
            record_seed(tape, tape.tensors[value], seeds)
        for number, objective in enumerate(self.objectives):
            tape.layer, factor = objective.layer, PerStep(self.factors[number])
            if tape.layer in self._boxes:
                self._boxes[tape.layer].record_loss(tape, self.verdicts[number], factor)
            else:
                record_loss(tape, objective, self._targets[tape.layer], self.rows, self.verdicts[number], factor)

        def keep_gradient(buffer: Buffer, gradient: Buffer) -> None:
            for value, results in self.result_gradients.items():
                if tape.tensors[value].buffer is buffer:
                    record_outlet(tape, Tensor(gradient, tape.tensors[value].layout), results)

        tape.record_backward(keep_gradient)
        return tape


def lay_out_parameters(program: Program, dtype: np.dtype[Any]) -> Parameters:
    """Records the program once, only so that each step declares how it wants its weights packed."""
    parameters = Parameters(dtype)
    tape = Tape(parameters, program.operations, (), 1)
    tape.tensors.update({value: tape.new(tape.plain(value.shape)) for value in program.inputs.values()})
    record_operations(tape, program.operations)
    parameters.allocate()
    return parameters
