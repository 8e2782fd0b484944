"""What project.json holds of the drawing beside its graph, and back."""

from dataclasses import replace
from typing import Any

from layerloom.core.formats.records import Record
from layerloom.core.project import Project


class CanvasRecord(Record):
    positions: dict[str, tuple[float, float]] = {}


def canvas_document(project: Project) -> dict[str, Any]:
    return {
        "positions": {key: [float(x), float(y)] for key, (x, y) in project.positions.items() if key in project.graph}
    }


def with_canvas(project: Project, record: CanvasRecord, place: str) -> Project:
    return replace(project, positions=record.positions)
