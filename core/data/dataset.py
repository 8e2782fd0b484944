"""A data set in memory."""

from collections.abc import Mapping
from dataclasses import dataclass

from layerloom.core.arrays import Array
from layerloom.core.data.schema import Schema, Task


@dataclass(frozen=True)
class DataRecipe:
    """How to get a data set again. `source` is an absolute path, or "sample:NAME" for data that ships."""

    source: str
    validation: float = 0.1
    task: Task | None = None
    fingerprint: str = ""


@dataclass(frozen=True)
class DataProblem:
    where: str
    message: str


@dataclass(frozen=True, eq=False)
class Split:
    """Some `rows` of arrays that other splits may share, so that splitting copies nothing.

    The arrays are keyed as in the schema, and are raw, batch first and channels first. A class target is one whole
    number per sample: its class's place in the schema.
    """

    inputs: Mapping[str, Array]
    targets: Mapping[str, Array]
    rows: Array

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`schema` holds scalings fitted on `train` alone. `recipe` is None for arrays that came from no file."""

    schema: Schema
    train: Split
    validation: Split | None = None
    test: Split | None = None
    recipe: DataRecipe | None = None
    problems: tuple[DataProblem, ...] = ()
