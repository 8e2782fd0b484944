"""The formats that a network can be exported to, by suffix."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from layerloom.core.arrays import Weights
from layerloom.core.data.schema import Schema
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.weight_files import export_npz, export_safetensors
from layerloom.core.graph.analysis import Analysis


@dataclass(frozen=True)
class Exporter:
    """`write` gets a network with no errors, and all its weights."""

    title: str
    write: Callable[[Path, Analysis, Weights, Schema | None], None]


EXPORTERS: Mapping[str, Exporter] = {
    ".safetensors": Exporter("Safetensors weights", export_safetensors),
    ".npz": Exporter("NumPy weights", export_npz),
}


def exporter_for(path: Path) -> Exporter:
    if path.suffix.lower() not in EXPORTERS:
        raise FileError(f"{path}: the suffix picks the format, and must be {' or '.join(EXPORTERS)}.")
    return EXPORTERS[path.suffix.lower()]
