"""A seeded walk through everything that the canvas can do, which checks it after every step."""

import gc
import random
from collections import Counter

from PySide6.QtCore import QObject, QPoint

from layerloom.core.drawing.outline import PortRef
from layerloom.core.drawing.placement import placed
from layerloom.core.model import load
from layerloom.widgets.canvas.sheet import Sheet

PHRASES = (
    *("relu", "bn", "conv 4 3 same", "dense 5", "pool", "add", "concat 3", "slice", "input 2x8x8", "output"),
    *("maxpool2d places", "maxunpool", "residual", "separable 4 x2", "inception", "transformer", "dropout, tanh"),
)
_CROWDED = 24


class Walk:
    """`history` is its own record of the undo list, and `place` where it should be in it."""

    def __init__(self, hand, seed, folder):
        self.hand, self.canvas, self.scene, self.document = hand, hand.canvas, hand.scene, hand.document
        self.do, self.chance, self.path = hand.canvas.operations, random.Random(seed), folder / "walk.layerloom"
        self.history, self.place = [self.document.project], 0
        self.layers_by_id, self.done = {}, Counter()
        self.edits = [getattr(self, name) for name in dir(self) if name.startswith("edit_")]

    def run(self, steps):
        for step in range(steps):
            roll = self.chance.random()
            if roll < 0.02:
                self.undo_everything()
                self.save_and_reload()
            elif roll < 0.15:
                self.travel(-1)
            elif roll < 0.23:
                self.travel(1)
            else:
                self.make_an_edit()
            self.check()
            if step % 50 == 0:
                self.canvas.grab()
        self.undo_everything()

    def make_an_edit(self):
        layers = [node.id for node in self.document.project.graph.nodes]
        edit = self.edit_delete if len(layers) > _CROWDED else self.chance.choice([*self.edits, *[self.edit_type] * 3])
        first = self.chance.randrange(len(layers) + 1)
        wires = self.some(list(self.scene.sheet.line_of), 1) if self.chance.random() < 0.1 else ()
        notes = self.some(range(len(self.scene.project.notes)), self.chance.randrange(2))
        self.scene.select(layers[first : first + self.chance.choice([0, 1, 1, 1, 2, 4])], wires, notes)
        self.do.attempt(edit)
        self.canvas.prompts.dismiss()
        if self.document.project is not self.history[self.place]:
            self.done[edit.__name__] += 1
            self.history[self.place + 1 :] = [self.document.project]
            self.place += 1

    def travel(self, way):
        (self.document.undo if way < 0 else self.document.redo)()
        self.place = min(max(self.place + way, 0), len(self.history) - 1)
        assert self.document.project is self.history[self.place]

    def undo_everything(self):
        """Each edit was one step, so the projects come back one by one."""
        end = self.place
        while self.place:
            self.travel(-1)
        assert self.document.undo_label is None
        self.check()
        while self.place < end:
            self.travel(1)

    def save_and_reload(self):
        before = self.document.project
        self.document.model().save(self.path)
        self.document.replace(load(self.path), self.path)
        assert self.document.project == before
        self.history, self.place = [self.document.project], 0
        self.done["reload"] += 1

    def check(self):
        project, sheet, analysis = placed(self.document.project), self.scene.sheet, self.document.analysis
        graph, hidden = project.graph, {key: b.id for b in project.blocks if b.collapsed for key in b.layers}
        assert sheet.project == project
        assert set(sheet.rects) == {hidden.get(node.id, node.id) for node in graph.nodes}
        assert all(sheet.rects[key].corner == at for key, at in project.positions.items() if key not in hidden)
        between = [wire for wire in graph.wires if hidden.get(wire.source, 0) != hidden.get(wire.target, 1)]
        assert Counter(wire for line in sheet.lines for wire in line.link.wires) == Counter(between)
        for line, fresh in zip(sheet.lines, Sheet(project).lines, strict=True):
            assert (line.link, line.start, line.end, line.detour) == (fresh.link, fresh.start, fresh.end, fresh.detour)
            for wire in line.link.wires:
                assert sheet.rects[hidden.get(wire.source, wire.source)].holds(line.start)
                assert sheet.rects[hidden.get(wire.target, wire.target)].holds(line.end)
        members = [layer for block in project.blocks for layer in block.layers]
        assert len(members) == len(set(members)) and set(members) <= set(project.positions) == set(self.scene.layers)
        assert set(self.scene.marks.boxes) == {hidden.get(key, key) for key in self.document.selection}
        assert set(self.scene.marks.problems) == {hidden.get(p.layer, p.layer) for p in analysis.problems if p.layer}
        assert self.scene.marks.wires <= set(graph.wires) and self.canvas.gesture is None
        assert analysis.graph == graph and len(sheet.notes) == len(project.notes)
        for node in graph.nodes:
            assert self.layers_by_id.setdefault(node.id, node.layer.kind) == node.layer.kind

    def some(self, things, most):
        return self.chance.sample(list(things), min(most, len(things)))

    def anywhere(self):
        return QPoint(
            self.chance.randrange(5, self.canvas.width() - 5), self.chance.randrange(5, self.canvas.height() - 5)
        )

    def in_view(self, points):
        points = [point for point in map(self.hand.at, points) if self.hand.viewport.rect().contains(point)]
        return self.chance.choice(points) if points else self.anywhere()

    def edit_type(self):
        self.do.apply(self.canvas.prompts.adder().offers(self.chance.choice(PHRASES))[0].take())

    def edit_drop(self):
        middles = [line.path.pointAtPercent(0.5).toTuple() for line in self.scene.sheet.lines]
        self.canvas.add_layer(
            self.chance.choice(["relu", "add", "block:residual"]), self.canvas.mapToScene(self.in_view(middles))
        )

    def edit_drag(self):
        self.hand.drag(self.in_view(rect.centre for rect in self.scene.sheet.rects.values()), self.anywhere())

    def edit_draw_wire(self):
        sheet = self.scene.sheet
        ports = [PortRef(box, 0, side) for box in sheet.rects for side in (False, True)]
        self.canvas.zoom_by(0.6 / self.canvas.zoom, self.anywhere())
        self.hand.drag(*(self.in_view(map(sheet.port_position, ports)) for _ in range(2)))

    def edit_connect_by_name(self):
        offers = self.canvas.prompts.adder().offers(self.chance.choice(["to ", "from "]))
        if self.document.selection and offers:
            self.do.apply(self.chance.choice(offers).take())

    def edit_delete(self):
        self.do.delete()

    def edit_lift_out(self):
        self.do.lift_out()

    def edit_duplicate(self):
        self.do.duplicate()

    def edit_copy_and_paste(self):
        if self.document.selection:
            self.do.copy()
            self.scene.select((), self.some(list(self.scene.sheet.line_of), self.chance.randrange(2)))
            self.do.paste()

    def edit_rename(self):
        self.canvas.prompts.rename()
        if self.canvas.prompts.field.isVisible():
            self.hand.type(self.chance.choice(["a", "b.1", "<b>", "conv1"]))

    def edit_group(self):
        if self.document.selection:
            self.do.group(f"part{self.chance.randrange(30)}")

    def edit_ungroup(self):
        self.do.ungroup()

    def edit_open_or_collapse(self):
        self.do.toggle_blocks(self.do.blocks) if self.do.blocks else self.do.toggle_all_blocks()

    def edit_repeat(self):
        for block in self.some(self.scene.project.blocks, 1):
            self.do.repeat(block, self.chance.randrange(1, 4))

    def edit_arrange(self):
        self.chance.choice([lambda: self.do.align("top"), lambda: self.do.distribute(across=True), self.do.tidy])()

    def edit_nudge(self):
        self.do.nudge(12, -24)

    def edit_note(self):
        self.canvas.prompts.write_note(corner=self.canvas.mapToScene(self.anywhere()).toTuple())
        self.hand.type("hm")

    def edit_mend(self):
        self.scene.select(self.some([each.layer for each in self.document.analysis.problems if each.layer], 1))
        for fix in self.scene.finder.finish()[:1] if len(self.document.project.graph.nodes) < 20 else ():
            self.do.mend(fix)


def census(canvas):
    """How many of the things that could leak there are."""
    gc.collect()
    return len(canvas.findChildren(QObject)), sum(type(each) is Sheet for each in gc.get_objects())
