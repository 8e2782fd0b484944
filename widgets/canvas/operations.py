"""What the commands do to the selection. Each is one undo step."""

from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from layerloom.core.drawing import arranging, blocks, edits
from layerloom.core.drawing.offers import Change
from layerloom.core.drawing.pieces import Anchor, Piece, attach, cut_out
from layerloom.core.drawing.placement import rearranged
from layerloom.core.drawing.sizes import ROW_GAP, Point, Rect, bounds
from layerloom.core.errors import LayerloomError
from layerloom.core.formats.project.piece_json import decode_piece, encode_piece
from layerloom.core.graph.fixes import Fix
from layerloom.core.project import Block, Project
from layerloom.widgets.canvas.geometry import qrect
from layerloom.widgets.canvas.painting import DETAILED_ZOOM
from layerloom.widgets.canvas.scene_view import SceneView
from layerloom.widgets.explaining.mending import apply_fix

PIECE_MIME_TYPE = "application/x-layerloom-piece+json"


class Operations:
    def __init__(self, view: SceneView) -> None:
        self._view, self._scene, self._document = view, view.drawing, view.document

    @property
    def layers(self) -> list[str]:
        """The selected ones, with all the others in any collapsed block that has one."""
        return [layer for box in self._scene.selected_boxes for layer in self._scene.sheet.outline.members[box]]

    @property
    def blocks(self) -> list[Block]:
        """Those that hold a selected layer."""
        return blocks.blocks_of(self._scene.project, self._document.selection)

    @property
    def block(self) -> Block | None:
        """The one that holds the whole selection."""
        found = self.blocks
        return found[0] if len(found) == 1 and set(found[0].layers).issuperset(self._document.selection) else None

    def selected_area(self) -> Rect | None:
        sheet, marks = self._scene.sheet, self._scene.marks
        rects = [sheet.rects[box] for box in marks.boxes] + [sheet.notes[number] for number in marks.notes]
        rects += [
            frame
            for key, frame in sheet.frames.items()
            if all(map(marks.boxes.__contains__, sheet.outline.layers_in(key)))
        ]
        rects += [sheet.line_of[wire].span for wire in marks.wires if wire in sheet.line_of]
        return bounds(rects) if rects else None

    def apply(self, change: Change) -> None:
        """Makes the edit, selects what it is about and brings that into view."""
        self._edit(change.project, change.label)
        self._scene.select(change.selection)
        self._show_all_if_it_fits()
        self.show_selection()

    def show_selection(self) -> None:
        if area := self.selected_area():
            has_remark = any(box in self._scene.marks.problems for box in self._scene.marks.boxes)
            self._view.bring_into_view(qrect(area).adjusted(-24, -16, 24, 70 if has_remark else 16))

    def attempt(self, action: Callable[[], object]) -> None:
        """A refusal is shown at the selection."""
        try:
            action()
        except LayerloomError as refusal:
            area, room = self.selected_area(), self._view.room()
            self._scene.refuse(str(refusal), (area if area and room.holds(area.centre) else room).centre)

    def select_all(self) -> None:
        self._scene.select(self._scene.sheet.outline.box_of, (), range(len(self._scene.project.notes)))

    def step(self, across: int, down: int, *, adding: bool = False) -> None:
        """Moves the selection to the next box that way. With none selected, it starts at the first in view."""
        scene, sheet = self._scene, self._scene.sheet
        if boxes := scene.selected_boxes:
            box = arranging.neighbour(sheet.outline, sheet.rects, boxes[-1], across, down)
        else:
            order, room = sheet.outline.running_order, self._view.room()
            box = next((box for box in order if room.holds(sheet.rects[box].centre)), next(iter(order), None))
        if box is not None:
            members = sheet.outline.members[box]
            scene.select([*(each for each in self._document.selection if adding and each not in members), *members])
            self._view.bring_into_view(qrect(sheet.rects[box].grown(24, 16)))

    def jump(self, *, to_end: bool) -> None:
        """To the network's first layer or its last, passing over strays."""
        analysis, outline = self._document.analysis, self._scene.sheet.outline
        if order := analysis.network or analysis.order:
            self._scene.select(outline.members[outline.box_of[order[-1 if to_end else 0].id]])
            self.show_selection()

    def nudge(self, across: float, down: float) -> None:
        self._edit(edits.move(self._scene.project, self.layers, self._scene.marks.notes, across, down), "move")
        self.show_selection()

    def delete(self, label: str = "delete") -> None:
        scene = self._scene
        self._edit(edits.delete(scene.project, self.layers, scene.marks.wires, scene.marks.notes), label)
        scene.select()

    def lift_out(self) -> None:
        self._edit(edits.lift_out(self._scene.project, self.layers), "disconnect")

    def toggle_frozen(self) -> None:
        self._edit(edits.toggle_frozen(self._scene.project, self.layers), "freeze or unfreeze")

    def copy(self) -> None:
        content, data = encode_piece(self._piece(), "The selection"), QMimeData()
        data.setData(PIECE_MIME_TYPE, content)
        data.setText(content.decode())
        QGuiApplication.clipboard().setMimeData(data)

    def cut(self) -> None:
        self.copy()
        self.delete("cut")

    def paste(self, pointer: Point | None = None) -> None:
        """Into the selected wire, or else unwired: at the pointer, or below the rest."""
        data = QGuiApplication.clipboard().mimeData()
        content = bytes(data.data(PIECE_MIME_TYPE).data()) or data.text().encode(errors="replace") if data else b""
        if not content.lstrip().startswith(b"{"):
            raise LayerloomError(
                "The clipboard holds no layers. Select some, in this window or another, and copy them."
            )
        wires = sorted(self._scene.marks.wires, key=self._scene.project.graph.wires.index)
        self._put(
            decode_piece(content, "The clipboard"), Anchor.on(wires) if wires else Anchor(corner=pointer), "paste"
        )

    def duplicate(self) -> None:
        """The copy is unwired, and lies under the original if there is room, and else under everything."""
        area, sheet = self.selected_area(), self._scene.sheet
        if area is not None:
            place = area.moved(0, area.height + ROW_GAP)
            is_free = not any(place.meets(rect) for rect in (*sheet.rects.values(), *sheet.frames.values()))
            self._put(self._piece(), Anchor(corner=place.corner if is_free else None), "duplicate")

    def mend(self, fix: Fix) -> None:
        if added := apply_fix(self._document, fix):
            self._scene.select(added)
            self.show_selection()

    def align(self, edge: arranging.Edge) -> None:
        self._edit(arranging.aligned(self._scene.project, self.layers, edge), "align")

    def distribute(self, *, across: bool) -> None:
        self._edit(arranging.distributed(self._scene.project, self.layers, across=across), "distribute")

    def tidy(self) -> None:
        self._edit(rearranged(self._scene.project), "tidy up")
        self._view.zoom_to_fit()

    def group(self, name: str) -> None:
        project = blocks.group(self._scene.project, self.layers, name)
        self.apply(Change(project, "group", project.blocks[-1].layers))

    def ungroup(self) -> None:
        project = self._scene.project
        for key in [block.id for block in self.blocks]:
            project = blocks.ungroup(project, next(block for block in project.blocks if block.id == key))
        self.apply(Change(project, "ungroup", (*self.layers,)))

    def toggle_blocks(self, chosen: Sequence[Block]) -> None:
        """Opens them if any is collapsed, and otherwise collapses them."""
        opening = any(block.collapsed for block in chosen)
        project = blocks.set_collapsed(self._scene.project, chosen, collapsed=not opening)
        layers = tuple(layer for block in chosen for layer in block.layers)
        self.apply(Change(project, "open block" if opening else "collapse block", layers))
        if not opening:
            self._view.show_all_if_legible()

    def toggle_all_blocks(self) -> None:
        every = self._scene.project.blocks
        collapsing = not all(block.collapsed for block in every)
        project = blocks.set_collapsed(self._scene.project, every, collapsed=collapsing)
        self._edit(project, "collapse all blocks" if collapsing else "open all blocks")
        self._view.zoom_to_fit()

    def open_around(self, layers: Collection[str]) -> None:
        closed = [block for block in blocks.blocks_of(self._scene.project, layers) if block.collapsed]
        self._edit(blocks.set_collapsed(self._scene.project, closed, collapsed=False), "open block")

    def repeat(self, block: Block, times: int) -> None:
        project = blocks.repeat(self._scene.project, block, times)
        self.apply(Change(project, "repeat block", blocks.blocks_of(project, block.layers[:1])[0].layers))

    def _piece(self) -> Piece:
        return cut_out(self._scene.project, self.layers, self._scene.marks.notes)

    def _put(self, piece: Piece, anchor: Anchor, label: str) -> None:
        before = len(self._scene.project.notes)
        project, layers = attach(self._scene.project, piece, anchor)
        self._edit(project, label)
        self._scene.select(layers, (), range(before, len(project.notes)))
        self.show_selection()

    def _show_all_if_it_fits(self) -> None:
        """A network that is being typed stays whole in view for as long as it can."""
        view, sheet = self._view, self._scene.sheet
        area, room = qrect(bounds([*sheet.rects.values(), *sheet.frames.values()]).grown(24, 16)), view.visible_area()
        if area.width() <= room.width() and area.height() <= room.height():
            view.bring_into_view(area)
            if view.zoom < DETAILED_ZOOM:
                view.show_all_if_legible()

    def _edit(self, project: Project, label: str) -> None:
        # Fixing the automatic positions is no edit by itself.
        if project != self._scene.project:
            self._document.edit(project, label)
