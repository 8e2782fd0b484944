"""What a reader hands over: arrays as the files hold them."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

import numpy as np

from layerloom.core.arrays import Array, Shape
from layerloom.core.data.dataset import DataProblem, DataRecipe, Origins
from layerloom.core.data.encoding import Feature, TableLayout
from layerloom.core.data.layout import in_pieces
from layerloom.core.data.media.formats import MediaFormat
from layerloom.core.data.schema import BoxSchema, Scaling, Schema
from layerloom.core.data.tables.table import Table

SplitName: TypeAlias = Literal["train", "validation", "test"]
SPLIT_NAMES: tuple[SplitName, ...] = get_args(SplitName)

INPUT, TARGET, COLUMNS = "x", "y", "columns"

_MOST_BYTES_HASHED = 1 << 28


@dataclass(frozen=True)
class Request:
    """The user's choices and, if the data is for a trained network, the schema that it must be read in.

    With `rows`, a table is split as they say, and its features are fitted on those for training.
    """

    recipe: DataRecipe
    schema: Schema | None = None
    input_shapes: Sequence[Shape] = ()
    rows: Mapping[SplitName, Array] | None = None


@dataclass(frozen=True, eq=False)
class RawArray:
    """`place` says where it came from, for messages. `class_names`, if there are any, name the labels 0, 1, 2…

    With `media` or `features`, the array is taken as it is and never copied: it is finite, C-contiguous and channels
    first, and uint8, uint16 or float32. With `scaling`, none is fitted. `amounts` says that a target is not classes,
    and `boxes` that it is boxes, laid out as `TargetSchema` says.
    """

    array: Array
    place: str
    class_names: tuple[str, ...] | None = None
    media: MediaFormat | None = None
    features: tuple[Feature, ...] = ()
    scaling: Scaling | None = None
    amounts: bool = False
    boxes: BoxSchema | None = None

    @property
    def is_ready(self) -> bool:
        return bool(self.media or self.features)


@dataclass(frozen=True, eq=False)
class NamedSplit:
    """One or more inputs and any number of targets, by name."""

    inputs: Mapping[str, RawArray]
    targets: Mapping[str, RawArray]
    origins: Origins = Origins()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True, eq=False)
class RawSplit:
    """The usual split: one input and one target."""

    x: Array
    y: Array
    x_place: str
    y_place: str

    def named(self, class_names: tuple[str, ...] | None) -> NamedSplit:
        return NamedSplit(
            {INPUT: RawArray(self.x, self.x_place)}, {TARGET: RawArray(self.y, self.y_place, class_names)}
        )


@dataclass(frozen=True, eq=False)
class RawData:
    """A reader fills `splits`, whose labels 0, 1, 2… `class_names` may name. For any other arrays it fills `named`.

    `sequence` is the samples' shape, if the reader knows that their two axes are not a grey picture's.
    With `rows`, "train" holds the samples of all splits, and `rows` says which belong to each. Others are not used.
    `digest` is the fingerprint, from a reader that knows it without going through the arrays.
    A reader that gives a `table` has set the validation samples aside already, to fit its features without them.
    """

    place: str
    splits: Mapping[SplitName, RawSplit]
    class_names: tuple[str, ...] | None = None
    problems: tuple[DataProblem, ...] = ()
    named: Mapping[SplitName, NamedSplit] = field(default_factory=dict)
    sequence: Shape | None = None
    rows: Mapping[SplitName, Array] | None = None
    notes: tuple[str, ...] = ()
    digest: str = ""
    table: Table | None = None
    layout: TableLayout | None = None

    def named_splits(self) -> Mapping[SplitName, NamedSplit]:
        return self.named or {name: split.named(self.class_names) for name, split in self.splits.items()}

    def fingerprint(self) -> str:
        """Follows the samples alone, so renaming or unpacking the files doesn't change it.

        Of an array that is mapped from a large file, only evenly spread pieces are read.
        """
        if self.digest:
            return self.digest
        digest = hashlib.sha256()
        for name, split in sorted(self.named_splits().items()):
            for part in (*split.inputs.values(), *split.targets.values()):
                digest.update(f"{name} {part.array.dtype.str} {part.array.shape}".encode())
                array = np.atleast_1d(part.array)
                step = 1 + array.nbytes // _MOST_BYTES_HASHED if isinstance(array, np.memmap) else 1
                for piece in in_pieces(array)[::step]:
                    digest.update(np.ascontiguousarray(array[piece]).reshape(-1).view(np.uint8).data)
        return digest.hexdigest()[:32]


@dataclass(frozen=True, eq=False)
class RawInputs:
    """Samples to predict for: one array for each of the network's inputs, in their order.

    `failures` says, by row, why a sample can have no prediction. Each has a problem too.
    """

    arrays: tuple[Array, ...]
    problems: tuple[DataProblem, ...] = ()
    origins: Origins = Origins()  # noqa: RUF009 (it is frozen)
    failures: Mapping[int, str] = field(default_factory=dict)
