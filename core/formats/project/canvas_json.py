"""What project.json holds of the drawing beside its graph, and back."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from layerloom.core.drawing.outline import standing_blocks
from layerloom.core.drawing.sizes import on_paper
from layerloom.core.formats.errors import FileError
from layerloom.core.formats.records import Record
from layerloom.core.graph.graph import LONGEST_NAME
from layerloom.core.project import Block, Note, Project


class BlockRecord(Record):
    name: Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
    copies: tuple[tuple[str, ...], ...]
    collapsed: bool = True


class NoteRecord(Record):
    text: str
    position: tuple[float, float]


class CanvasRecord(Record):
    positions: dict[str, tuple[float, float]] = {}
    blocks: list[BlockRecord] = []
    notes: list[NoteRecord] = []


def canvas_document(project: Project) -> dict[str, Any]:
    """Empty lists are left out, so that a Layerloom that knows no blocks or notes opens a drawing that has none."""
    positions = {key: [float(x), float(y)] for key, (x, y) in project.positions.items() if key in project.graph}
    extras = {
        "blocks": [
            {"name": block.name, "copies": block.copies, "collapsed": block.collapsed}
            for block in standing_blocks(project)
        ],
        "notes": [{"text": note.text, "position": [*map(float, note.position)]} for note in project.notes],
    }
    return {"positions": positions} | {key: entries for key, entries in extras.items() if entries}


def with_canvas(project: Project, record: CanvasRecord, place: str) -> Project:
    blocks = tuple(Block(block.name, block.copies, block.collapsed) for block in record.blocks)
    members = [layer for block in blocks for layer in block.layers]
    if len(members) != len(set(members)):
        raise FileError(f"{place}: it is damaged at canvas.blocks: a layer is listed twice.")
    return replace(
        project,
        positions={key: on_paper(position) for key, position in record.positions.items()},
        blocks=standing_blocks(replace(project, blocks=blocks)),
        notes=tuple(Note(note.text, on_paper(note.position)) for note in record.notes),
    )
