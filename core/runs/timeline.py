"""A run's kept moments: its weights at some of its steps."""

import math
import threading
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from layerloom.core.arrays import Weights
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import write_npz
from layerloom.core.formats.tensors import flatten_weights, nest_weights
from layerloom.core.runs.frozen import FrozenWeights
from layerloom.core.training.figures import Snapshot

MOST_BYTES = 400_000_000
MOST_MOMENTS = 80
_EVEN_MOMENTS = 30


def next_moment(step: int, total_steps: int) -> int:
    """Learning is fastest at first, so the gaps start at one step, and grow until they are a 30th of the run."""
    return step + max(1, min(step // 3, total_steps // _EVEN_MOMENTS))


def size_of(weights: Weights) -> int:
    return sum(array.nbytes for arrays in weights.values() for array in arrays.values())


def thinned(steps: Sequence[int], most: int, protected: Collection[int]) -> list[int]:
    """Drops the steps that leave the smallest gaps, on a scale that stretches the start. The ends always stay."""
    kept = sorted(steps)
    while len(kept) > most:
        gaps = {
            step: math.sqrt(after) - math.sqrt(before)
            for before, step, after in zip(kept, kept[1:], kept[2:], strict=False)
            if step not in protected
        }
        if not gaps:
            break
        kept.remove(min(gaps, key=gaps.__getitem__))
    return kept


class Timeline:
    """Any thread may read it. Moments that wait to be written, and the `best` epoch's, are read from memory."""

    def __init__(self, run_folder: Path | None = None) -> None:
        self.best: Snapshot | None = None
        self._guard = threading.Lock()
        self._waiting: dict[int, Weights] = {}
        self._stored: set[int] = set()
        self._folder = Path()
        self.frozen = FrozenWeights(self._folder)
        if run_folder:
            self.settle_in(run_folder)

    @property
    def steps(self) -> Sequence[int]:
        best = self.best
        with self._guard:
            return sorted({*self._stored, *self._waiting, *([best.step] if best else [])})

    @property
    def waiting_bytes(self) -> int:
        with self._guard:
            return sum(map(size_of, self._waiting.values()))

    def weights(self, step: int) -> Weights:
        """Raises `FileError` if the moment is damaged, or has just been thinned away."""
        if (best := self.best) and best.step == step:
            return best.weights
        if (held := self._waiting.get(step)) is not None:
            return held
        arrays = self.frozen.read(path := self._path(step))
        if any(array.dtype.kind != "f" for array in arrays.values()):
            raise FileError(f"{path}: it is damaged or holds no weights.")
        return nest_weights(arrays)

    def settle_in(self, run_folder: Path) -> None:
        if self._folder != run_folder / "moments":
            self._folder, self.frozen = run_folder / "moments", FrozenWeights(run_folder)
        with self._guard:
            self._stored = {int(path.stem) for path in self._folder.glob("*.npz") if path.stem.isdecimal()}

    def add(self, moment: Snapshot) -> None:
        with self._guard:
            if moment.step not in self._stored:
                self._waiting[moment.step] = moment.weights

    def write_waiting(self, protected: Collection[int]) -> None:
        """If that fails, only the protected moments go on waiting, so that a full disk doesn't fill the memory too."""
        with self._guard:
            waiting = sorted(self._waiting.items())
        try:
            for step, weights in waiting:
                self._write(step, weights, protected)
        except FileError:
            self.forget_waiting(protected)
            raise

    def forget_waiting(self, protected: Collection[int]) -> None:
        with self._guard:
            self._waiting = {step: held for step, held in self._waiting.items() if step in protected}

    def drop_after(self, step: int) -> None:
        self.forget_waiting(range(step + 1))
        self._drop([each for each in self._stored if each > step])

    def _write(self, step: int, weights: Weights, protected: Collection[int]) -> None:
        arrays = self.frozen.left_out(flatten_weights(weights))
        most = min(MOST_MOMENTS, MOST_BYTES // max(1, sum(array.nbytes for array in arrays.values())))
        kept = thinned([*self._stored - {step}, step], most, {step, *protected})
        self._drop(self._stored.difference(kept))
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
        write_npz(self._path(step), arrays)
        with self._guard:
            self._stored.add(step)
            self._waiting.pop(step, None)

    def _drop(self, steps: Collection[int]) -> None:
        with self._guard:
            self._stored.difference_update(steps)
        for step in steps:
            with suppress(OSError):
                self._path(step).unlink()

    def _path(self, step: int) -> Path:
        return self._folder / f"{step:09}.npz"
