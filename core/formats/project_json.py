"""A project as project.json, and back."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

from layerloom.core.data.dataset import DataRecipe
from layerloom.core.data.readers.samples import SAMPLE_PREFIX
from layerloom.core.data.schema import InputSchema, Scaling, Schema, TargetSchema
from layerloom.core.errors import GraphError, SettingError
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.records import FORMAT, LayerRecord, ProjectRecord, SchemaRecord, parse_record
from layerloom.core.graph.graph import Graph
from layerloom.core.graph.parts import Node, Wire
from layerloom.core.layers.registry import layer_kinds
from layerloom.core.project import Project
from layerloom.core.settings import Configurable
from layerloom.core.training.settings import TrainingSettings

Configured = TypeVar("Configured", bound=Configurable)


def encode_project(project: Project, folder: Path) -> bytes:
    """`folder` is where the file will be; the data's path is stored relative to it."""
    graph, recipe = project.graph, project.data
    layers = [
        {"id": node.id, "name": node.name, "kind": node.layer.kind, "settings": node.layer.settings()}
        for node in graph.nodes
    ]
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
    nodes = tuple(_node(layer, place) for layer in record.graph.layers)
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
        _configured(TrainingSettings, record.training, f"{place}, training settings"),
    )


def schema_document(schema: Schema) -> dict[str, Any]:
    """The schema as plain values, for JSON."""

    def entry(part: InputSchema | TargetSchema) -> dict[str, Any]:
        return {"name": part.name, "shape": part.shape, **asdict(part.scaling)}

    return {
        "inputs": [entry(part) for part in schema.inputs],
        "targets": [entry(part) | {"classes": part.classes} for part in schema.targets],
    }


def _schema(record: SchemaRecord) -> Schema:
    return Schema(
        tuple(InputSchema(part.name, part.shape, Scaling(part.scale, part.offset)) for part in record.inputs),
        tuple(
            TargetSchema(part.name, part.shape, part.classes, Scaling(part.scale, part.offset))
            for part in record.targets
        ),
    )


def _node(record: LayerRecord, place: str) -> Node:
    place = f"{place}, layer “{record.name}”"
    if record.kind not in layer_kinds():
        raise FileError(f"{place}: this Layerloom has no layer of the kind “{record.kind}”. A newer one may have it.")
    return Node(record.name, _configured(layer_kinds()[record.kind], record.settings, place), record.id)


def _configured(kind: type[Configured], settings: Mapping[str, Any], place: str) -> Configured:
    """Settings that the file lacks take their defaults, since they may be younger than it is."""
    known = {field.name for field in kind.fields()}
    for name in settings:
        if name not in known:
            raise FileError(f"{place}: this Layerloom has no setting “{name}”. A newer one may have it.")
    try:
        return kind(**settings)
    except SettingError as error:
        raise FileError(f"{place}: {error}") from None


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
