"""What a reader hands over: arrays as the files hold them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from layerloom.core.arrays import Array
from layerloom.core.data.dataset import DataProblem

SplitName: TypeAlias = Literal["train", "validation", "test"]


@dataclass(frozen=True, eq=False)
class RawSplit:
    """`x_place` and `y_place` say where the arrays came from, for messages."""

    x: Array
    y: Array
    x_place: str
    y_place: str


@dataclass(frozen=True, eq=False)
class RawData:
    """`class_names`, if there are any, name the labels 0, 1, 2 and so on."""

    place: str
    splits: Mapping[SplitName, RawSplit]
    class_names: tuple[str, ...] | None = None
    problems: tuple[DataProblem, ...] = ()

    def fingerprint(self) -> str:
        """Follows the samples alone, so renaming or unpacking the files doesn't change it."""
        digest = hashlib.sha256()
        for name, split in sorted(self.splits.items()):
            for array in (split.x, split.y):
                digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
                digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        return digest.hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class RawInputs:
    """Samples to predict for: one array for each of the network's inputs, in their order."""

    arrays: tuple[Array, ...]
    problems: tuple[DataProblem, ...] = ()
