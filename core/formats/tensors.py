"""Named arrays as the bytes of a safetensors file, and weights as named arrays."""

import json
from collections.abc import Mapping

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import DTypeLike

from layerloom.core.arrays import Array, Weights
from layerloom.core.formats.errors import FileError

_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)
}


def encode_tensors(arrays: Mapping[str, Array], metadata: dict[str, str] | None = None) -> bytes:
    # safetensors writes an array's memory as it lies, whatever its strides.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()}, metadata)


def decode_tensors(content: bytes, place: str) -> dict[str, Array]:
    try:
        tensors = sorted(safetensors.deserialize(content))  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError:
        raise FileError(f"{place}: it is damaged, cut short or not in the safetensors format.") from None
    arrays = {}
    for name, tensor in tensors:
        if tensor["dtype"] == "BF16":
            array = (np.frombuffer(tensor["data"], "<u2").astype(np.uint32) << 16).view(np.float32)
        elif tensor["dtype"] in _TYPES:
            array = np.frombuffer(tensor["data"], _TYPES[tensor["dtype"]])
        else:
            raise FileError(f"{place}: “{name}” has the number type {tensor['dtype']}. Save it as float32.")
        try:
            arrays[name] = array.reshape(tensor["shape"])
        except ValueError:
            raise FileError(f"{place}: it is damaged: “{name}” has a shape that no array can have.") from None
    return arrays


def tensor_metadata(content: bytes) -> dict[str, str]:
    """Of a file that `decode_tensors` has taken."""
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return dict(header.get("__metadata__") or {})


def flatten_weights(weights: Weights) -> dict[str, Array]:
    """Keyed `id.name`. A weight's name may have dots in it; a layer's id has none."""
    return {f"{layer}.{name}": array for layer, held in weights.items() for name, array in held.items()}


def nest_weights(arrays: Mapping[str, Array], dtype: DTypeLike | None = np.float32) -> Weights:
    weights: dict[str, dict[str, Array]] = {}
    for key, array in arrays.items():
        layer, _, name = key.partition(".")
        weights.setdefault(layer, {})[name] = np.asarray(array, dtype)
    return weights
