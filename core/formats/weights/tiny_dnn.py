"""tiny-dnn's text weights, in and out. They have no names or shapes, so the network says what each number is."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from layerloom.core.arrays import Array, Weights
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.job import Job, Obstacle, Rendered, Writer
from layerloom.core.formats.weights.tiny_dnn_layout import (
    Held,
    Kernels,
    NoPlaceError,
    Part,
    layers_without_order,
    parts_of,
)
from layerloom.core.formats.weights.tiny_dnn_text import encode_numbers, read_numbers
from layerloom.core.graph.analysis import Analysis
from layerloom.core.layers.normalisation import BatchNorm
from layerloom.core.layers.recurrent import GRU, LSTM
from layerloom.core.wording import counted, quote_some

# The kinds of layer without weights that tiny-dnn has, or does without.
_ITS_OWN = frozenset(
    "input output relu tanh sigmoid softmax leaky-relu elu selu scaled-tanh softplus softsign asinh identity "  # noqa: SIM905
    "max-pool2d max-pool1d avg-pool2d avg-pool1d global-avg-pool max-unpool dropout local-response-norm l2-norm "
    "scale power add concat slice zero-pad flatten reshape".split()
)
_OTHER_GRU = "tiny-dnn's GRU applies its reset gate before the state's matrix, and this one applies it after"


@dataclass(frozen=True, eq=False)
class TextWeights:
    """`spans` has, by layer id, the places of its first and last numbers, from 1. A table's kernels are all there."""

    weights: Weights
    spans: dict[str, tuple[int, int]]
    notes: tuple[str, ...]


def read_text_weights(path: Path, analysis: Analysis) -> TextWeights:
    """The shapes of all the network's layers must be known."""
    if lacking := layers_without_order(analysis):
        names = quote_some(node.name for node in lacking)
        raise FileError(f"{path}: tiny-dnn has no layer like {names}, so its files can't hold this network's weights.")
    numbers = read_numbers(path)
    layouts = [list(parts_of(analysis, old_pools=old)) for old in (False, True)]
    parts = next((parts for parts in layouts if _total(parts) == len(numbers)), None)
    if parts is None:
        raise _wrong_count(path, len(numbers), layouts)
    weights: Held = {}
    spans, notes, taken = dict[str, tuple[int, int]](), list[str](), 0
    for part in parts:
        ends = np.cumsum([math.prod(shape) for shape in part.stored])
        pieces = np.split(numbers[taken : taken + part.size], ends[:-1])
        arrays = [piece.reshape(shape) for piece, shape in zip(pieces, part.stored, strict=True)]
        try:
            held = part.decode(*arrays)
        except NoPlaceError as error:
            raise FileError(f"{path}: {error}") from None
        weights |= held
        spans |= dict.fromkeys(held, (taken + 1, taken := taken + part.size))
        notes += _remarks_on(part, arrays[0])
    return TextWeights(weights, spans, (*notes, *_on_lstms(analysis)))


def _total(parts: Sequence[Part]) -> int:
    return sum(part.size for part in parts)


def _wrong_count(path: Path, found: int, layouts: Sequence[Sequence[Part]]) -> FileError:
    parts, (usual, old) = layouts[0], map(_total, layouts)
    needs = f"{usual:,}" + (f" ({old:,} in the pooling layout of 2015)" if old != usual else "")
    start = f"{path}: it holds {counted(found, 'number')}, but the network needs {needs}."
    if found < usual:
        last = parts[int(np.searchsorted(np.cumsum([part.size for part in parts]), found, "right"))]
        return FileError(f"{start} They run out at “{last.node.name}”. Is it cut short, or for another network?")
    after = f" {found - usual:,} are left after “{parts[-1].node.name}”." if parts else ""
    return FileError(f"{start}{after} Is it for another network?")


def _remarks_on(part: Part, first: Array) -> Iterator[str]:
    name, layer = part.node.name, part.node.layer
    if isinstance(part, Kernels) and (between := part.between_groups(first)):
        yield (
            f"The file has {counted(between, 'kernel')} for “{name}” that its groups leave out, and they are ignored. "
            "If the file was trained without groups, set them to 1 and load it again."
        )
    if isinstance(layer, BatchNorm) and layer.affine:
        yield f"tiny-dnn's batch normalisation has no scale or shift, so those of “{name}” become 1 and 0."
    if isinstance(layer, GRU):
        yield f"{_OTHER_GRU}. So “{name}” will not give tiny-dnn's outputs: train it on from these weights."


def _on_lstms(analysis: Analysis) -> Iterator[str]:
    if names := [node.name for node in analysis.network if isinstance(node.layer, LSTM)]:
        yield (
            f"tiny-dnn's LSTM passes on its output gate, where {quote_some(names)} passes on its state, "
            "so the two give different outputs from the same weights."
        )


def _obstacles(analysis: Analysis, int8: bool) -> list[Obstacle]:
    lacking, found = layers_without_order(analysis), []
    for node in analysis.network:
        if node in lacking:
            found.append(Obstacle(node.name, f"tiny-dnn has no layer like this {node.layer.title}."))
        elif isinstance(node.layer, GRU):
            found.append(Obstacle(node.name, f"{_OTHER_GRU}."))
        elif isinstance(node.layer, BatchNorm) and node.layer.affine:
            found.append(Obstacle(node.name, "tiny-dnn's has no scale or shift. Turn “Scale and shift” off."))
    if not any(facts.weights for facts in analysis.network_facts):
        found.append(Obstacle(None, "The network has no weights."))
    return found


def _render(job: Job) -> Rendered:
    analysis = job.analysis
    content = encode_numbers(array for part in parts_of(analysis) for array in part.encode(job.weights))
    notes = ["The format holds numbers alone, so your program must do the preprocessing and know the class names."]
    weightless = [node for node in analysis.network if not analysis.facts[node.id].weights]
    if others := [node.name for node in weightless if node.layer.kind not in _ITS_OWN]:
        notes.append(f"The weights are all there, but tiny-dnn has no layer like {quote_some(others)}.")
    return Rendered({job.path.name: content}, notes=(*notes, *_on_lstms(analysis)))


def _usage(path: Path, analysis: Analysis, int8: bool) -> str:
    return (
        "tiny_dnn::network<tiny_dnn::sequential> net;\n"
        "// Add the same layers to net, in the same order. Then:\n"
        f"std::ifstream weights({json.dumps(path.name, ensure_ascii=False)});\n"
        "weights >> net;"
    )


def _read_back(path: Path, analysis: Analysis) -> Weights:
    weights = read_text_weights(path, analysis).weights
    return {key: {name: each.astype(np.float32) for name, each in weights[key].items()} for key in weights}


WRITER = Writer(_render, _usage, _obstacles, read_back=_read_back)
