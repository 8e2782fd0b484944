"""What a format's writer is given, and what it hands back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from layerloom.core.arrays import Array, Weights
from layerloom.core.data.dataset import Dataset
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.exporting.signature import Signature, signature_of
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Project
from layerloom.core.wording import quoted


@dataclass(frozen=True)
class Obstacle:
    """`layer` is a layer's name, or None for the network as a whole. `reason` is a whole sentence."""

    layer: str | None
    reason: str

    def __str__(self) -> str:
        return self.reason if self.layer is None else f"{quoted(self.layer)}: {self.reason}"


class NotCheckedError(Exception):
    """The format's runner isn't there. The message is a sentence that says what to install."""


class RunError(Exception):
    """The runner is there, and refused the file. The message is the runner's own."""


@dataclass(frozen=True, eq=False)
class Job:
    """Unless the format is of the graph alone, `analysis` has no errors and `weights` is complete.

    `load_data` gives the data in the model's own terms, or raises a `LayerloomError` that says why there is none.
    """

    path: Path
    project: Project
    analysis: Analysis
    weights: Weights
    load_data: Callable[[], Dataset]
    int8: bool = False

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.analysis)

    @property
    def data(self) -> Dataset:
        """Loaded at first use. Raises `LayerloomError` if there is none."""
        if isinstance(self._data, LayerloomError):
            raise self._data
        return self._data

    @cached_property
    def _data(self) -> Dataset | LayerloomError:
        try:
            return self.load_data()
        except LayerloomError as error:
            return error


@dataclass(frozen=True)
class Quantised:
    """`measure` is “accuracy” (a share of 1) or “rmse”, on `samples` samples of the split that is named."""

    measure: str
    before: float
    after: float
    samples: int
    split: str

    def __str__(self) -> str:
        name, style = ("Accuracy", ".2%") if self.measure == "accuracy" else ("RMSE", ".4g")
        on = f"{self.samples:,} {self.split} samples"
        return f"{name} on {on}: {self.before:{style}} as float, {self.after:{style}} as int8."


@dataclass(frozen=True, eq=False)
class Rendered:
    """`files` holds each file's content by its bare name. `notes` are sentences that the user should read.

    Where the files are not meant to give the engine's numbers, as with int8, `expected` says what they should give.
    """

    files: Mapping[str, bytes]
    ram_bytes: int | None = None
    flash_bytes: int | None = None
    quantised: Quantised | None = None
    notes: tuple[str, ...] = ()
    expected: Callable[[Sequence[Array]], Sequence[Array]] | None = field(default=None, repr=False)


def _no_obstacles(analysis: Analysis, int8: bool) -> Sequence[Obstacle]:
    return ()


@dataclass(frozen=True)
class Writer:
    """A format's own code. Nothing here writes to the destination.

    `usage` gives code or commands to copy, for a file of that path. It and `obstacles` are quick, and need no weights.
    `run` gets a scratch folder that holds the rendered files, and a raw batch for each of the signature's inputs. It
    returns a batch for each output, or raises `NotCheckedError` or `RunError`. A file of weights has `read_back`.
    """

    render: Callable[[Job], Rendered]
    usage: Callable[[Path, Analysis, bool], str]
    obstacles: Callable[[Analysis, bool], Sequence[Obstacle]] = _no_obstacles
    run: Callable[[Job, Path, Sequence[Array]], Sequence[Array]] | None = None
    read_back: Callable[[Path, Analysis], Weights] | None = None
    sizes: Callable[[Analysis, bool], tuple[int, int]] | None = None  # bytes of RAM and of flash, with no weights
