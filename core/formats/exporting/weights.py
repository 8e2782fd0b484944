"""The writers of safetensors and NumPy files, which hold the weights alone."""

import json
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.exporting.description import metadata
from layerloom.core.formats.exporting.job import Job, Obstacle, Rendered, Writer
from layerloom.core.formats.numpy_files import encode_npz
from layerloom.core.formats.tensors import decode_tensors, encode_tensors
from layerloom.core.graph.analysis import Analysis

_UNFIT = re.compile("[\0\ud800-\udfff]")


def _places(analysis: Analysis) -> dict[str, tuple[str, str]]:
    return {
        f"{node.name}.{weight.name}": (node.id, weight.name)
        for node in analysis.network
        for weight in analysis.facts[node.id].weights
    }


def _named(job: Job) -> dict[str, Array]:
    return {key: job.weights[layer][name] for key, (layer, name) in _places(job.analysis).items()}


def _nested(arrays: dict[str, Array], analysis: Analysis) -> Weights:
    weights: dict[str, dict[str, Array]] = {}
    for key, (layer, name) in _places(analysis).items():
        weights.setdefault(layer, {})[name] = arrays[key]
    return weights


def as_safetensors(arrays: dict[str, Array], job: Job, **more: str) -> bytes:
    # The format sorts its arrays, so the order in which they run is kept beside them.
    about = {"format": "pt", "order": json.dumps(list(arrays))} | metadata(job.signature, job.analysis)
    return encode_tensors(arrays, about | more)


def _render_safetensors(job: Job) -> Rendered:
    arrays = _named(job)
    return Rendered({job.path.name: as_safetensors(arrays, job)}, notes=_module_left_behind(job.path, arrays))


def _module_left_behind(path: Path, arrays: dict[str, Array]) -> tuple[str, ...]:
    """A PyTorch export keeps its weights in a file of this very name, under names that are identifiers."""
    module = path.with_suffix(".py")
    with suppress(OSError, LayerloomError):
        if module.is_file() and decode_tensors(path.read_bytes(), str(path)).keys() != arrays.keys():
            return (f"It replaces the weights of {module.name}, which had other names. Export that again to use it.",)
    return ()


def _render_npz(job: Job) -> Rendered:
    return Rendered({job.path.name: encode_npz(_named(job), metadata(job.signature, job.analysis))})


def _read_safetensors(path: Path, analysis: Analysis) -> Weights:
    return _nested(decode_tensors(path.read_bytes(), str(path)), analysis)


def _read_npz(path: Path, analysis: Analysis) -> Weights:
    with np.load(path) as file:
        return _nested({key: file[key] for key in _places(analysis)}, analysis)


def _obstacles(analysis: Analysis, int8: bool) -> list[Obstacle]:
    places, found = _places(analysis), []
    for node in analysis.network:
        keys = [f"{node.name}.{weight.name}" for weight in analysis.facts[node.id].weights]
        if keys and _UNFIT.search(node.name):
            found.append(Obstacle(node.name, "Its name has a character that no array's can. Rename it."))
        elif shared := [key for key in keys if places[key][0] != node.id]:
            found.append(Obstacle(node.name, f"Another layer has a weight called “{shared[0]}” too. Rename one."))
    return found


def _usage(path: Path, analysis: Analysis, int8: bool) -> str:
    if path.suffix.lower() == ".npz":
        start = f"import numpy as np\n\nweights = np.load({path.name!r})"
    else:
        start = f"from safetensors.numpy import load_file\n\nweights = load_file({path.name!r})"
    first = next(iter(_places(analysis)), None)
    return start + (f"\nprint(weights[{first!r}].shape)" if first else "")


SAFETENSORS = Writer(_render_safetensors, _usage, _obstacles, read_back=_read_safetensors)
NPZ = Writer(_render_npz, _usage, _obstacles, read_back=_read_npz)
