"""The graph alone as a .json file, and back: layers, wires and the drawing, with no weights or data."""

import json
import shlex
from pathlib import Path
from typing import Any

from pydantic import Field

from layerloom.core.formats.bounded import read_whole, reading_file
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.exporting.job import Job, Rendered, Writer
from layerloom.core.formats.project.canvas_json import CanvasRecord, canvas_document, with_canvas
from layerloom.core.formats.project.layer_json import graph_document, read_graph
from layerloom.core.formats.records import FORMAT, LARGEST_JSON, GraphRecord, Record, parse_json, parse_record
from layerloom.core.graph.analysis import Analysis
from layerloom.core.project import Project


class DrawingRecord(Record):
    format: int
    graph: GraphRecord
    canvas: CanvasRecord = Field(default_factory=CanvasRecord)


def drawing_document(project: Project, place: str) -> dict[str, Any]:
    return {"format": FORMAT, "graph": graph_document(project.graph, place), "canvas": canvas_document(project)}


def decode_drawing(content: bytes, place: str) -> Project:
    record = parse_record(DrawingRecord, content, place, FORMAT)
    return with_canvas(Project(read_graph(record.graph, place)), record.canvas, place)


def read_drawing(path: Path) -> Project:
    content = read_whole(path, LARGEST_JSON)
    if _is_foreign(parse_json(content, str(path))):
        raise FileError(
            f"{path}: it is JSON, but not a graph that Layerloom exported. Bring another program's model in as .onnx."
        )
    return decode_drawing(content, str(path))


def holds_drawing(path: Path) -> bool:
    """Tells a graph from other JSON, such as a data set's annotations, by its beginning alone."""
    try:
        with reading_file(path), path.open("rb") as file:
            start = file.read(1 << 16).replace(b"\0", b"")
    except FileError:
        return False
    return any(key in start for key in (b'"graph"', b'"canvas"')) and b'"annotations"' not in start


def _is_foreign(document: object) -> bool:
    return not isinstance(document, dict) or not (type(document.get("format")) is int or "graph" in document)


def _render(job: Job) -> Rendered:
    text = json.dumps(drawing_document(job.project, str(job.path)), indent=1, ensure_ascii=False) + "\n"
    return Rendered({job.path.name: text.encode(errors="backslashreplace")})


def _usage(path: Path, analysis: Analysis, int8: bool) -> str:
    return shlex.join(["layerloom", "import", path.name, f"{path.stem}.layerloom"])


WRITER = Writer(_render, _usage)
