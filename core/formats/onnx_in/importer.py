"""An ONNX file as a project with weights."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import onnx

from layerloom.core.arrays import Shape, Weights, format_shape
from layerloom.core.data.media.wanted import as_stored
from layerloom.core.data.schema import InputSchema, Schema, TargetSchema
from layerloom.core.errors import GraphError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.onnx_in.checking import NotComparedError, largest_difference
from layerloom.core.formats.onnx_in.converting import Conversion, convert
from layerloom.core.formats.onnx_in.drawing import graph_of
from layerloom.core.formats.onnx_in.own_files import restored, stated_classes
from layerloom.core.formats.onnx_in.protos import text
from layerloom.core.formats.onnx_in.reading import read_model
from layerloom.core.graph.analysis import Analysis, analyse
from layerloom.core.graph.memory import require_room_for_weights
from layerloom.core.project import Project


@dataclass(frozen=True)
class OnnxImport:
    """`difference` is the largest from the file's own outputs, if they were compared. `notes` are sentences."""

    project: Project
    weights: Weights
    notes: tuple[str, ...]
    difference: float | None = None


def read_onnx(path: Path, shapes: Mapping[str, Shape], *, compare: bool) -> OnnxImport:
    model, place = read_model(path), str(path)
    if own := restored(model, place):
        return OnnxImport(*own, ("Layerloom exported this file, so its layers and preprocessing are as they were.",))
    found = convert(model, shapes, place)
    try:
        graph, weights = graph_of(found)
        analysis = analyse(graph)
        analysis.program()
        require_room_for_weights(analysis)
    except GraphError as error:
        raise FileError(f"{place}: {error}") from None
    notes, difference = list(_changes(found)), None
    if compare:
        try:
            runner, difference = largest_difference(model, found, analysis, weights, place)
            notes.insert(0, f"On random samples it gives what {runner} does, to within {difference:.1g}.")
        except NotComparedError as reason:
            notes.insert(0, f"Its outputs were not compared with the file's. {reason}")
    return OnnxImport(Project(graph, schema=_schema(model, analysis)), weights, tuple(notes), difference)


def _schema(model: onnx.ModelProto, analysis: Analysis) -> Schema | None:
    classes, output = stated_classes(model), analysis.outputs[0]
    if classes is None or len(analysis.outputs) > 1:
        return None
    inputs = tuple(as_stored(InputSchema(node.name, analysis.facts[node.id].shapes[0])) for node in analysis.inputs)
    schema = Schema(inputs, (TargetSchema(output.name, (len(classes),), classes),))
    return None if analyse(analysis.graph, schema).errors else schema


def _changes(found: Conversion) -> Iterator[str]:
    used = set(found.steps)
    for inlet in found.inlets:
        name, step = text(inlet.name), found.sources[inlet.name]
        if step not in used:
            yield f"No output depends on the input “{name}”."
        if inlet.channels_last:
            yield (
                f"The input “{name}” is drawn channels first, as {format_shape(step.values[0].shape)}. "
                f"Arrays of {format_shape(inlet.shape)} are still taken."
            )
        if not inlet.is_batched:
            yield f"The file takes “{name}” as a single row. Here it takes a batch of rows, and gives one."
        if inlet.batch_axis:
            yield f"The file takes “{name}” as steps×batch×features. Here the batch comes first, in the outputs too."
