"""A run's checkpoint as one .npz file, whose checksums show any damage."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, NonNegativeInt, PositiveInt

from layerloom.core.arrays import Array
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import write_npz
from layerloom.core.formats.records import Record, parse_record
from layerloom.core.formats.tensors import flatten_weights, nest_weights
from layerloom.core.runs.frozen import FrozenWeights
from layerloom.core.training.figures import Checkpoint, EpochFigures, Steer

_FORMAT = 1


class _CheckpointRecord(Record):
    model_config = ConfigDict(allow_inf_nan=True)

    format: int
    step: NonNegativeInt
    shards: PositiveInt
    epochs: tuple[EpochFigures, ...]
    steering: tuple[Steer, ...] = ()


def write_checkpoint(path: Path, checkpoint: Checkpoint, frozen: FrozenWeights | None = None) -> None:
    epochs = [asdict(epoch) for epoch in checkpoint.epochs]
    record = {"format": _FORMAT, "step": int(checkpoint.step), "shards": int(checkpoint.shards), "epochs": epochs}
    if checkpoint.steering:
        record["steering"] = [asdict(steer) for steer in checkpoint.steering]
    arrays: dict[str, Array] = {"record": np.frombuffer(json.dumps(record, default=float).encode(), np.uint8)}
    arrays |= {f"weights/{name}": array for name, array in flatten_weights(checkpoint.weights).items()}
    arrays |= {f"state/{name}": array for name, array in checkpoint.state.items()}
    write_npz(path, (frozen or FrozenWeights(path.parent)).left_out(arrays))


def read_checkpoint(path: Path) -> Checkpoint:
    arrays = FrozenWeights(path.parent).read(path)
    if "record" not in arrays or any(array.dtype.kind not in "biuf" for array in arrays.values()):
        raise FileError(f"{path}: it is damaged or not a checkpoint.")
    record = parse_record(_CheckpointRecord, arrays["record"].tobytes(), str(path), _FORMAT)
    weights = nest_weights(_under("weights/", arrays), dtype=None)  # a float64 run keeps all its digits
    return Checkpoint(record.step, record.shards, weights, _under("state/", arrays), record.epochs, record.steering)


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
