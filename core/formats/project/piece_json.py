"""Part of a network as JSON, for the clipboard and for saved blocks, and back."""

import json

from pydantic import Field

from layerloom.core.drawing.outline import feeder
from layerloom.core.drawing.pieces import Piece
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.project.canvas_json import CanvasRecord, canvas_document, with_canvas
from layerloom.core.formats.project.layer_json import graph_document, read_graph
from layerloom.core.formats.records import FORMAT, GraphRecord, Record, parse_record
from layerloom.core.project import Project


class PieceRecord(Record):
    format: int
    graph: GraphRecord
    canvas: CanvasRecord = Field(default_factory=CanvasRecord)
    inlets: list[tuple[str, int]] = []


def encode_piece(piece: Piece, place: str) -> bytes:
    document = {
        "format": FORMAT,
        "graph": graph_document(piece.drawing.graph, place),
        "canvas": canvas_document(piece.drawing),
        "inlets": piece.inlets,
    }
    return json.dumps(document, indent=1).encode()


def decode_piece(content: bytes, place: str) -> Piece:
    record = parse_record(PieceRecord, content, place, FORMAT)
    graph = read_graph(record.graph, place)
    for layer, port in record.inlets:
        if layer not in graph or not 0 <= port < len(graph.node(layer).inputs) or feeder(graph, (layer, port)):
            raise FileError(f"{place}: it is damaged at inlets: “{layer}” has no free input {port}.")
    return Piece(with_canvas(Project(graph), record.canvas, place), tuple(dict.fromkeys(record.inlets)))
