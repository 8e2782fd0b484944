"""Cutting a program where its values stop being the same in every epoch."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property

import numpy as np

from layerloom.core.arrays import Weights
from layerloom.core.graph.analysis import Analysis
from layerloom.core.program.operations.base import Operation
from layerloom.core.program.operations.elementwise import Drop
from layerloom.core.program.program import Program
from layerloom.core.program.values import Value, Weight
from layerloom.core.training.settings import TrainingSettings

_LEAST_SHARE = 0.1  # of the arithmetic: less than this isn't worth keeping
_LEAST_WORK = 16  # multiply-adds for each number kept: less is as quick to do again as to fetch from memory
_FORWARD_SHARE = 1 / 3  # of a training step


@dataclass(frozen=True, eq=False)
class Cut:
    """`head` is the rest of the program. Beside the inputs that it reads, it takes the prefix's `results`."""

    prefix: Program
    results: Mapping[str, Value]
    head: Program

    @property
    def numbers(self) -> int:
        """In one sample's results."""
        return sum(value.size for value in self.results.values())

    @cached_property
    def head_values(self) -> frozenset[Value]:
        """What can be known without the prefix."""
        return frozenset((*self.head.inputs.values(), *(y for each in self.head.operations for y in each.outputs)))

    def digest(self, weights: Weights) -> bytes:
        """The same for two prefixes only if they compute the same, whichever analysis they came from."""
        hasher, numbers = hashlib.sha256(), dict[Value, int]()

        def take(item: object) -> None:
            if isinstance(item, Value):
                hasher.update(repr((numbers.setdefault(item, len(numbers)), item.shape)).encode())
            elif isinstance(item, Weight):
                take(item.masked(weights[item.layer][item.name]))
            elif isinstance(item, np.ndarray):
                hasher.update(repr((item.dtype, item.shape)).encode())
                hasher.update(np.ascontiguousarray(item).data)
            elif isinstance(item, tuple | Operation):
                hasher.update(type(item).__name__.encode())
                for part in item if isinstance(item, tuple) else _settings(item):
                    take(part)
            else:
                hasher.update(repr(item).encode())
            hasher.update(b";")

        take((tuple(self.prefix.inputs.values()), self.prefix.operations, tuple(self.results.values())))
        return hasher.digest()


def cut_after_frozen(program: Program) -> Cut | None:
    """None unless frozen weights do a fair share of the work before anything learns or is drawn at random."""
    constant, prefix, head = set(program.inputs.values()), list[Operation](), list[Operation]()
    for operation in program.operations:
        if operation.inputs and constant.issuperset(operation.inputs) and _is_fixed(operation):
            constant.update(operation.outputs)
            prefix.append(operation)
        else:
            head.append(operation)
    read = dict.fromkeys([*(value for each in head for value in each.inputs), *_values_in(program.objectives)])
    computed = constant.difference(program.inputs.values())
    # No layer's id has a full stop.
    results = {f".{number}": value for number, value in enumerate(value for value in read if value in computed)}
    work, all_work = (sum(each.multiply_adds for each in part) for part in (prefix, program.operations))
    least = max(_LEAST_SHARE * all_work, _LEAST_WORK * sum(value.size for value in results.values()))
    if not (results and any(each.weights for each in prefix)) or work < least:
        return None
    early = {value for each in prefix for value in each.inputs}
    return Cut(
        Program({key: value for key, value in program.inputs.items() if value in early}, tuple(prefix), ()),
        results,
        replace(
            program,
            inputs={key: value for key, value in program.inputs.items() if value in read} | results,
            operations=tuple(head),
        ),
    )


def epoch_shares(analysis: Analysis, training: TrainingSettings) -> tuple[float, float]:
    """The arithmetic of the first epoch and of a later one, as shares of what it would be with nothing frozen."""
    if (cut := cut_after_frozen(analysis.program())) is None:
        return 1, 1
    frozen = sum(each.multiply_adds for each in cut.prefix.operations) / analysis.multiply_adds
    first = 1 - frozen + frozen * _FORWARD_SHARE
    return first, first if training.make_augmentation() else 1 - frozen


def _is_fixed(operation: Operation) -> bool:
    learns = any(weight.trainable for weight in operation.weights) or operation.mixes_samples
    # Only floats can be fed to a program.
    return not (learns or isinstance(operation, Drop)) and all(value.type == "float" for value in operation.outputs)


def _settings(operation: Operation) -> Iterator[object]:
    return (getattr(operation, each.name) for each in fields(operation) if each.name != "layer")


def _values_in(item: object) -> Iterator[Value]:
    if isinstance(item, Value):
        yield item
    elif isinstance(item, tuple):
        for part in item:
            yield from _values_in(part)
    elif is_dataclass(item):
        yield from _values_in(tuple(getattr(item, each.name) for each in fields(item)))
