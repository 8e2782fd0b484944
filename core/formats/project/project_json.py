"""A project as project.json, and back."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from layerloom.core.formats.project.canvas_json import CanvasRecord, canvas_document, with_canvas
from layerloom.core.formats.project.data_json import (
    DataRecord,
    SchemaRecord,
    read_recipe,
    read_schema,
    recipe_document,
    schema_document,
)
from layerloom.core.formats.project.layer_json import configured, graph_document, read_graph
from layerloom.core.formats.records import FORMAT, GraphRecord, Record, parse_record
from layerloom.core.project import MOST_PINS, Budget, Mark, Pin, Project
from layerloom.core.training.settings import TrainingSettings

_Bytes = Annotated[int, Field(strict=True, ge=1, le=2**40)]


class BudgetRecord(Record):
    ram: _Bytes | None = None
    flash: _Bytes | None = None
    int8: bool = False


class MarkRecord(Record):
    layers: tuple[str, ...] = ()
    setting: str
    text: str


class PinRecord(Record):
    layer: str
    aspect: str
    choice: str = ""


class ProjectRecord(Record):
    format: int
    graph: GraphRecord
    canvas: CanvasRecord = Field(default_factory=CanvasRecord)
    data: DataRecord | None = None
    preprocessing: SchemaRecord | None = None
    training: dict[str, Any] = {}
    budget: BudgetRecord | None = None
    keeps_scaling: bool = False
    ranges: tuple[MarkRecord, ...] = ()
    pins: Annotated[tuple[PinRecord, ...], Field(max_length=MOST_PINS)] = ()


def encode_project(project: Project, folder: Path, place: str) -> bytes:
    """`folder` is where the file will be; the data's path is stored relative to it."""
    recipe = project.data
    document = {
        "format": FORMAT,
        "graph": graph_document(project.graph, place),
        "canvas": canvas_document(project),
        "data": recipe_document(recipe, folder) if recipe else None,
        "preprocessing": schema_document(project.schema) if project.schema else None,
        "training": project.training.settings(),
    }
    if project.budget != Budget():
        document["budget"] = asdict(project.budget)
    if project.keeps_scaling:
        document["keeps_scaling"] = True
    if project.marks:
        document["ranges"] = [asdict(mark) for mark in project.marks]
    if pins := [asdict(pin) for pin in project.pins if pin.layer in project.graph]:
        document["pins"] = pins
    return json.dumps(document, indent=1, ensure_ascii=False).encode(errors="backslashreplace")


def decode_project(content: bytes, folder: Path, place: str) -> Project:
    record = parse_record(ProjectRecord, content, place, FORMAT)
    project = Project(
        read_graph(record.graph, place),
        data=read_recipe(record.data, folder) if record.data else None,
        schema=read_schema(record.preprocessing) if record.preprocessing else None,
        training=configured(TrainingSettings, record.training, f"{place}, training settings"),
        budget=Budget(**dict(record.budget)) if record.budget else Budget(),
        keeps_scaling=record.keeps_scaling,
        marks=tuple(Mark(**dict(mark)) for mark in record.ranges),
        pins=tuple(Pin(**dict(pin)) for pin in record.pins),
    )
    return with_canvas(project, record.canvas, place)
