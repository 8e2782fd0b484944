"""A data set, ready to train on."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

from layerloom.core.arrays import Array
from layerloom.core.data.recipe import DataRecipe
from layerloom.core.data.schema import Schema
from layerloom.core.data.tables.table import Table

__all__ = ["DataProblem", "DataRecipe", "Dataset", "Origins", "Split"]


@dataclass(frozen=True)
class DataProblem:
    """`skipped` says that samples were left out; any other problem is only worth knowing.

    `files`, `lines` (a spreadsheet's row numbers) and `column` say what it concerns, up to a thousand or so.
    `setting` names the field of `DataRecipe` that would settle it.
    """

    where: str
    message: str
    _: KW_ONLY
    skipped: bool = False
    files: tuple[str, ...] = ()
    lines: tuple[int, ...] = ()
    column: str | None = None
    setting: str | None = None


@dataclass(frozen=True, eq=False)
class Origins:
    """Where samples came from. Each member that is given has an entry for every row of the samples' arrays.

    `lines` holds a spreadsheet's row numbers; for a window, that of its first row. `groups` holds places in
    `group_names`. `digests` holds whole numbers that are equal where two files' contents are.
    `found` counts the files by their own size and depth, and `sizes` holds each picture's own height and width.
    `ignored` holds boxes that are neither learned nor scored, laid out as a target's are but with a sixth number:
    1 for a crowd, and 0 for a difficult object. `group_columns` names those of a sheet that serves only for groups.
    `times` puts the samples in order of time; for a window, it is its first row's place in that order.
    `originals` holds pictures that were given as arrays, before they were resized.
    """

    files: Sequence[str] | None = None
    lines: Array | None = None
    groups: Array | None = None
    group_names: Sequence[str] = ()
    digests: Array | None = None
    found: tuple[tuple[str, int], ...] = ()
    sizes: Array | None = None
    ignored: Array | None = None
    group_columns: tuple[str, ...] = ()
    times: Array | None = None
    originals: Sequence[Array] | None = None

    def name(self, row: int) -> str:
        """The sample's file, or its row in the table, or else its number from 0."""
        if self.files is not None and self.files[row]:
            return self.files[row]
        return str(row if self.lines is None else self.lines[row])

    def label(self, row: int) -> str:
        """As `name`, but a number says what it counts: “row 12” or “sample 7”."""
        if self.files is not None and self.files[row]:
            return self.files[row]
        return f"{'sample' if self.lines is None else 'row'} {self.name(row)}"


@dataclass(frozen=True, eq=False)
class Split:
    """Some `rows` of arrays that other splits may share, so that splitting copies nothing.

    The arrays are keyed as in the schema, and are raw, batch first and channels first. They may be mapped from a file
    that is larger than memory. A class target is one whole number per sample: its class's place in the schema.
    """

    inputs: Mapping[str, Array]
    targets: Mapping[str, Array]
    rows: Array
    origins: Origins = Origins()

    def __len__(self) -> int:
        return len(self.rows)


@dataclass(frozen=True, eq=False)
class Dataset:
    """`schema` holds what was fitted on `train` alone. `recipe` is None for arrays that came from no file.

    `notes` holds sentences on how the data was read and split.
    """

    schema: Schema
    train: Split
    validation: Split | None = None
    test: Split | None = None
    recipe: DataRecipe | None = None
    problems: tuple[DataProblem, ...] = ()
    table: Table | None = None
    notes: tuple[str, ...] = ()

    @property
    def splits(self) -> dict[str, Split]:
        """Those that it has, by name."""
        named = {"train": self.train, "validation": self.validation, "test": self.test}
        return {name: split for name, split in named.items() if split is not None}
