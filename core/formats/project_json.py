"""A project as project.json, and back."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.readers.samples import SAMPLE_PREFIX
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.errors import GraphError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.layer_json import configured, layer_entry, read_nodes
from layerloom.core.formats.records import FORMAT, ArrayRecord, ProjectRecord, SchemaRecord, parse_record
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Wire
from layerloom.core.project import Project
from layerloom.core.training.settings import TrainingSettings


def encode_project(project: Project, folder: Path, place: str) -> bytes:
    """`folder` is where the file will be; the data's path is stored relative to it."""
    graph, recipe = project.graph, project.data
    layers = [layer_entry(node, place) for node in graph.nodes]
    positions = {key: [float(x), float(y)] for key, (x, y) in project.positions.items() if key in graph}
    document = {
        "format": FORMAT,
        "graph": {"layers": layers, "wires": [asdict(wire) for wire in graph.wires]},
        "canvas": {"positions": positions},
        "data": asdict(replace(recipe, source=_relative(recipe.source, folder))) if recipe else None,
        "preprocessing": schema_document(project.schema) if project.schema else None,
        "training": project.training.settings(),
    }
    return json.dumps(document, indent=1, ensure_ascii=False).encode(errors="backslashreplace")


def decode_project(content: bytes, folder: Path, place: str) -> Project:
    record = parse_record(ProjectRecord, content, place, FORMAT)
    nodes = read_nodes(record.graph, place)
    try:
        graph = Graph(nodes, tuple(Wire(**wire.model_dump()) for wire in record.graph.wires))
    except GraphError as error:
        raise FileError(f"{place}: its graph is damaged. {error}") from None
    data = record.data
    return Project(
        graph,
        record.canvas.positions,
        DataRecipe(_absolute(data.source, folder), data.validation, data.task, data.fingerprint) if data else None,
        _schema(record.preprocessing) if record.preprocessing else None,
        configured(TrainingSettings, record.training, f"{place}, training settings"),
    )


def schema_document(schema: Schema) -> dict[str, Any]:
    """The schema as plain values, for JSON."""

    def entry(part: InputSchema | TargetSchema) -> dict[str, Any]:
        return {"name": part.name, "shape": part.shape, **asdict(part.scaling), "beyond_unit": part.beyond_unit}

    return {
        "inputs": [entry(part) for part in schema.inputs],
        "targets": [entry(part) | {"classes": part.classes} for part in schema.targets],
    }


def _schema(record: SchemaRecord) -> Schema:
    def scaling(part: ArrayRecord) -> Scaling:
        return Scaling(part.scale, part.offset, part.axis)

    return Schema(
        tuple(InputSchema(x.name, x.shape, scaling(x), beyond_unit=x.beyond_unit) for x in record.inputs),
        tuple(TargetSchema(y.name, y.shape, y.classes, scaling(y), beyond_unit=y.beyond_unit) for y in record.targets),
    )


def _relative(source: str, folder: Path) -> str:
    if source.startswith(SAMPLE_PREFIX):
        return source
    try:
        relative = Path(os.path.relpath(source, folder)).as_posix()
    except ValueError:  # Windows has no path from one drive to another.
        return Path(source).as_posix()
    return f"./{relative}" if relative.startswith(SAMPLE_PREFIX) else relative


def _absolute(source: str, folder: Path) -> str:
    return source if source.startswith(SAMPLE_PREFIX) else os.path.normpath(folder / source)
