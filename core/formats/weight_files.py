"""Weights in files that other programs share: named `layer.weight`, in PyTorch's layouts."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array, Weights, format_shape
from layerloom.core.data.schema import Schema
from layerloom.core.data.wording import list_some
from layerloom.core.formats.atomic import write_bytes
from layerloom.core.formats.data_json import schema_document
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.numpy_files import NumpyFile, write_npz
from layerloom.core.formats.tensors import decode_tensors, encode_tensors
from layerloom.core.graph.analysis import Analysis
from layerloom.core.graph.parts import Node
from layerloom.core.program.values import Weight


def export_npz(path: Path, analysis: Analysis, weights: Weights, schema: Schema | None) -> None:
    write_npz(path, _named(analysis, weights))


def export_safetensors(path: Path, analysis: Analysis, weights: Weights, schema: Schema | None) -> None:
    arrays = _named(analysis, weights)
    # The format sorts its arrays, so the order in which they run is kept beside them.
    metadata = {"format": "pt", "order": json.dumps(list(arrays))}
    if schema:
        metadata["preprocessing"] = json.dumps(schema_document(schema))
        if schema.classes:
            metadata["classes"] = json.dumps(schema.classes)
    write_bytes(path, encode_tensors(arrays, metadata))


def read_weights(path: Path, analysis: Analysis) -> Weights:
    """The weights of the layers that the file names. All of the file must fit, and cover each such layer in full."""
    arrays, wanted = read_named(path, analysis), _places(analysis)
    if unknown := [f"“{key}”" for key in arrays if key not in wanted]:
        has = f"Its weights are {list_some(list(wanted))}." if wanted else "It has no weights."
        errors = "".join(f" {problem.message}" for problem in analysis.errors[:1])
        raise FileError(f"{path}: the network has no place for {list_some(unknown)}. {has}{errors}")
    layers = {wanted[key][0].id for key in arrays}
    weights: dict[str, dict[str, Array]] = {}
    for key, (node, weight) in wanted.items():
        if node.id not in layers:
            continue
        if key not in arrays:
            raise FileError(f"{path}: it has weights for “{node.name}”, but not “{key}”.")
        if arrays[key].shape != weight.shape:
            raise FileError(
                f"{path}: “{key}” is {format_shape(arrays[key].shape)}, "
                f"but the layer “{node.name}” needs {format_shape(weight.shape)}."
            )
        weights.setdefault(node.id, {})[weight.name] = _as_weight(arrays[key], f"{path}: “{key}”")
    return weights


def read_named(path: Path, analysis: Analysis) -> dict[str, Array]:
    """The file's arrays, less what has no effect: PyTorch's count of batches, and kernels that a table leaves out."""
    places, arrays = _places(analysis), {}
    for key, array in _read_arrays(path).items():
        if array.dtype.kind not in "fiu":
            raise FileError(f"{path}: “{key}” holds values of the type {array.dtype}, not real numbers.")
        if key in places:
            weight = places[key][1]
            arrays[key] = weight.masked(array) if array.shape == weight.shape else array
        elif not key.endswith(".num_batches_tracked"):
            arrays[key] = array
    if not arrays:
        raise FileError(f"{path}: it holds no weights.")
    return arrays


def _places(analysis: Analysis) -> dict[str, tuple[Node, Weight]]:
    return {
        f"{node.name}.{weight.name}": (node, weight)
        for node in analysis.order
        if node.id in analysis.facts
        for weight in analysis.facts[node.id].weights
    }


def _named(analysis: Analysis, weights: Weights) -> dict[str, Array]:
    return {
        f"{node.name}.{weight.name}": weights[node.id][weight.name]
        for node in analysis.network
        for weight in analysis.facts[node.id].weights
    }


def _as_weight(array: Array, place: str) -> Array:
    with np.errstate(over="ignore"):
        array = np.ascontiguousarray(array, np.float32)
    if not np.isfinite(array).all():
        raise FileError(f"{place} has values that are NaN or infinite.")
    return array


def _read_arrays(path: Path) -> dict[str, Array]:
    read = WEIGHT_READERS.get(path.suffix.lower())
    if read is None:
        raise FileError(f"{path}: weights can be loaded from {' and '.join(WEIGHT_READERS)} files only.")
    if not path.exists():
        raise FileError(f"{path}: there is no such file.")
    try:
        return read(path)
    except OSError as error:
        raise FileError(f"{path}: it can't be read: {error.strerror or error}.") from None


def _read_safetensors(path: Path) -> dict[str, Array]:
    return decode_tensors(path.read_bytes(), str(path))


def _read_npz(path: Path) -> dict[str, Array]:
    with NumpyFile(path) as file:
        return {name: file.read(name) for name in file.names}


WEIGHT_READERS: Mapping[str, Callable[[Path], dict[str, Array]]] = {
    ".safetensors": _read_safetensors,
    ".npz": _read_npz,
}
