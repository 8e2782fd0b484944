"""The commands that first ask for some text: to add, connect, find, name, repeat or note."""

import itertools
from collections.abc import Callable, Mapping
from functools import cached_property

from PySide6.QtCore import QPoint, QPointF, QRect

from layerloom.core.drawing import blocks, edits
from layerloom.core.drawing.catalogue import Entry, catalogue
from layerloom.core.drawing.offers import Adder, Change, Offer, find
from layerloom.core.drawing.pieces import Anchor
from layerloom.core.drawing.shelf import Shelf
from layerloom.core.drawing.sizes import LAYER_HEIGHT, Point, Rect, box_at
from layerloom.core.errors import SettingError
from layerloom.core.project import Block
from layerloom.core.wording import counted
from layerloom.widgets.canvas.fields import InPlace
from layerloom.widgets.canvas.geometry import qrect
from layerloom.widgets.canvas.operations import Operations
from layerloom.widgets.canvas.scene_view import SceneView
from layerloom.widgets.canvas.search_box import SearchBox
from layerloom.widgets.canvas.sheet import NOTE_WIDTH

_ADD_HELP = "Add settings, or several layers: conv 32 3 same, bn, relu"


class Prompts:
    def __init__(self, view: SceneView, operations: Operations, shelf: Shelf, reveal: Callable[[str], object]) -> None:
        self._view, self._scene, self._document = view, view.drawing, view.document
        self._operations, self._shelf, self._reveal = operations, shelf, reveal

    @cached_property
    def search(self) -> SearchBox:
        search = SearchBox(self._view)
        search.chosen.connect(self._take)
        return search

    @cached_property
    def field(self) -> InPlace:
        return InPlace(self._view)

    @property
    def entries(self) -> Mapping[str, Entry]:
        return catalogue(self._shelf.pieces)

    def dismiss(self, *, keep_field: bool = False) -> None:
        for name in ("search",) if keep_field else ("search", "field"):
            if name in vars(self):
                getattr(self, name).dismiss()

    def adder(self, anchor: Anchor | None = None) -> Adder:
        """With no anchor, it adds after the selected layers, or in the selected wire."""
        project, layers = self._scene.project, self._operations.layers
        if anchor is None:
            wires = [wire for wire in project.graph.wires if wire in self._scene.marks.wires]
            anchor = Anchor.after(project.graph, layers) if layers else Anchor.on(wires) if wires else Anchor()
        return Adder(project, self._document.analysis, self.entries, anchor, layers)

    def add(self, text: str = "", anchor: Anchor | None = None) -> None:
        corner = (
            self._on_screen(box_at(anchor.corner)).topLeft() if anchor and anchor.corner else self._beside_selection()
        )
        self.search.open(corner, "Add a layer or a block", _ADD_HELP, self.adder(anchor).offers, text)

    def connect(self, way: str) -> None:
        about = "Type part of a layer's name. The wire takes a free input, if there is one."
        self.search.open(self._beside_selection(), "Connect", about, self.adder().offers, f"{way} ")

    def find(self) -> None:
        project = self._scene.project

        def offer(name: str, family: str, layers: tuple[str, ...]) -> Offer:
            node = project.graph.node(layers[0])
            detail = f"{node.layer.title}  {node.layer.summary}" if node.name == name else counted(len(layers), "layer")
            return Offer(name, family, detail, lambda: Change(project, "", layers))

        def offers(text: str) -> list[Offer]:
            return [offer(*found) for found in find(project, text)]

        self.search.open(QPoint(8, 8), "Find a layer", "Type part of its name or its kind.", offers, "")

    def rename(self) -> None:
        """The selected note, block or layer."""
        scene, block, layers = self._scene, self._operations.block, self._operations.layers
        if not layers and scene.marks.notes:
            self.write_note(min(scene.marks.notes))
        elif block and len(layers) == len(block.layers):
            self._ask("Name of the block", block.name, lambda name: self._rename_block(block, name))
        elif len(layers) == 1:
            name = scene.project.graph.node(layers[0]).name
            self._ask("Name of the layer", name, lambda name: self._rename_layer(layers[0], name))

    def group(self) -> None:
        self._ask("Name of the new block", blocks.free_block_name(self._scene.project), self._operations.group)

    def repeat(self) -> None:
        def accept(text: str) -> None:
            if not text.strip().isdecimal() or len(text) > 9:
                raise SettingError(f"Type a whole number from 1 to {blocks.MOST_COPIES}.")
            assert block is not None
            self._operations.repeat(block, int(text))

        if block := self._operations.block:
            self._ask("How many times, in all?", str(len(block.copies)), accept)

    def write_note(self, number: int | None = None, corner: Point | None = None) -> None:
        """Changes a note, or makes one: at the corner if that is free, and otherwise above the drawing."""
        notes = self._scene.project.notes
        position = self._place_for_note(corner) if number is None else notes[number].position

        def accept(text: str) -> None:
            self._document.edit(edits.write_note(self._document.project, number, text, position), "note")
            if text.strip():
                self._scene.select(notes=[len(notes) if number is None else number])
                self._operations.show_selection()

        self._view.bring_into_view(qrect(box_at(position)))
        text = "" if number is None else notes[number].text
        self.field.ask(self._on_screen(box_at(position)), "Note", text, accept, long=True)

    def _place_for_note(self, wanted: Point | None) -> Point:
        sheet = self._scene.sheet
        taken = [*sheet.rects.values(), *sheet.notes]
        left = wanted[0] if wanted else (self._operations.selected_area() or sheet.area).left
        above = ((left, sheet.area.top - LAYER_HEIGHT * row) for row in itertools.count(1))
        places = itertools.chain([wanted] if wanted else [], above)
        return next((x, y) for x, y in places if not any(map(Rect(x, y, x + NOTE_WIDTH, y + 40).meets, taken)))

    def _rename_layer(self, layer: str, name: str) -> None:
        if name != self._scene.project.graph.node(layer).name:
            self._document.edit(edits.rename(self._scene.project, layer, name), "rename")

    def _rename_block(self, block: Block, name: str) -> None:
        if name != block.name:
            self._document.edit(blocks.rename_block(self._scene.project, block, name), "rename")

    def _take(self, change: Change) -> None:
        if change.label or len(change.selection) > 1:
            self._operations.apply(change)
        else:
            self._reveal(change.selection[0])

    def _ask(self, title: str, text: str, accept: Callable[[str], object]) -> None:
        self._operations.show_selection()
        area = self._operations.selected_area() or self._view.room()
        self.field.ask(self._on_screen(box_at(area.corner)), title, text, accept)

    def _beside_selection(self) -> QPoint:
        area = self._operations.selected_area()
        if area is None:
            return QPoint((self._view.width() - self.search.widest) // 2, 30)
        corner = self._view.mapFromScene(QPointF(area.right + 16, area.top))
        if corner.x() + self.search.widest > self._view.width():
            return self._view.mapFromScene(QPointF(area.left - 16, area.top)) - QPoint(self.search.widest, 0)
        return corner

    def _on_screen(self, rect: Rect) -> QRect:
        return self._view.mapFromScene(qrect(rect)).boundingRect()
