"""The items that draw the document, kept equal to it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TypeVar

from PySide6.QtCore import QLineF, QObject, QPointF, QRectF
from PySide6.QtWidgets import QGraphicsItem, QGraphicsScene

from layerloom.core.arrays import format_shape
from layerloom.core.graph.parts import Wire
from layerloom.core.graph.problems import Problem
from layerloom.widgets.canvas.cost_item import CostItem
from layerloom.widgets.canvas.geometry import PORT_REACH, port_offset
from layerloom.widgets.canvas.layer_item import LayerItem, LayerLook, PortRef
from layerloom.widgets.canvas.note_item import NoteItem
from layerloom.widgets.canvas.placement import depths, placed
from layerloom.widgets.canvas.routing import plan_detours
from layerloom.widgets.canvas.wire_item import WireItem, WireState
from layerloom.widgets.editable import Editable

Key = TypeVar("Key")
Item = TypeVar("Item", bound=QGraphicsItem)
_EXTENT = 100_000.0


class CanvasScene(QGraphicsScene):
    """Selected layers are the document's, since other panels follow them. Selected wires are known only here."""

    def __init__(self, document: Editable, parent: QObject) -> None:
        super().__init__(QRectF(-_EXTENT, -_EXTENT, 2 * _EXTENT, 2 * _EXTENT), parent)
        self.setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.document = document
        self.layers: dict[str, LayerItem] = {}
        self.wires: dict[Wire, WireItem] = {}
        self.notes: dict[str, NoteItem] = {}
        self.costs: dict[str, CostItem] = {}
        self.selected_wires: frozenset[Wire] = frozenset()
        self.refusal = NoteItem()
        self.addItem(self.refusal)
        self._wrong_wires: set[Wire | None] = set()
        self._depths: dict[str, int] = {}
        self.refresh()

    def refresh(self) -> None:
        project, selection = placed(self.document.project), self.document.selection
        problems: dict[str, tuple[Problem, ...]] = {}
        for problem in sorted(self.document.analysis.problems, key=lambda problem: not problem.is_error):
            if problem.layer is not None:
                problems[problem.layer] = (*problems.get(problem.layer, ()), problem)
        self._wrong_wires = {problem.wire for problem in self.document.analysis.problems}
        self._depths = depths(project.graph)
        looks = {
            node.id: LayerLook(node.name, node.layer, problems.get(node.id, ()), node.id in selection)
            for node in project.graph.nodes
        }
        self._match(self.layers, looks, lambda layer: LayerItem(layer, looks[layer]))
        self._match(self.wires, set(project.graph.wires), WireItem)
        self._match(self.notes, problems, lambda _: NoteItem())
        self._match(self.costs, self.costs.keys() & looks, lambda _: CostItem())
        self.selected_wires = self.selected_wires.intersection(self.wires)
        for layer, look in looks.items():
            self.layers[layer].show_look(look)
        for layer, found in problems.items():
            text = " ".join(problem.message for problem in found)
            self.notes[layer].show_text(text, is_error=found[0].is_error, in_full=selection == (layer,))
        self.show_at({layer: project.positions[layer] for layer in looks})

    def show_at(self, positions: Mapping[str, tuple[float, float]]) -> None:
        """Moves items without editing the document."""
        for layer, position in positions.items():
            self.layers[layer].setPos(*position)
            if layer in self.costs:
                self.costs[layer].setPos(self.layers[layer].scene_box().bottomLeft())
            if layer in self.notes:
                box = self.layers[layer].scene_box()
                self.notes[layer].setPos(box.center().x(), box.bottom() + 6)
        self._route()

    def show_costs(self, seconds: Mapping[str, float], total: float) -> None:
        self._match(self.costs, seconds, lambda _: CostItem())
        for layer, item in self.costs.items():
            box = self.layers[layer].scene_box()
            item.show_cost(seconds[layer], seconds[layer] / total, box.width())
            item.setPos(box.bottomLeft())

    def select(self, layers: Iterable[str] = (), wires: Iterable[Wire] = ()) -> None:
        self.selected_wires = frozenset(wires)
        self._route()
        self.document.select(layers)
        self.selectionChanged.emit()

    def port_position(self, port: PortRef) -> QPointF:
        item = self.layers[port.layer]
        return item.pos() + port_offset(item.look.layer, port.number, is_output=port.is_output)

    def layer_at(self, point: QPointF) -> str | None:
        return next((item.layer_id for item in self._layers_near(point) if item.scene_box().contains(point)), None)

    def port_at(self, point: QPointF) -> PortRef | None:
        for item in self._layers_near(point):
            ports = item.ports(is_output=False) + item.ports(is_output=True)
            nearest = min(ports, key=lambda port: self.distance(port, point), default=None)
            if nearest and self.distance(nearest, point) <= PORT_REACH:
                return nearest
            if item.scene_box().contains(point):
                break
        return None

    def wire_at(self, point: QPointF) -> Wire | None:
        return next((item.wire for item in self.items(point) if isinstance(item, WireItem) and item.wire), None)

    def distance(self, port: PortRef, point: QPointF) -> float:
        return QLineF(self.port_position(port), point).length()

    def drawn_area(self) -> QRectF:
        area = QRectF()
        for item in (*self.layers.values(), *self.wires.values(), *self.notes.values()):
            area = area.united(item.sceneBoundingRect())
        return area

    def _layers_near(self, point: QPointF) -> list[LayerItem]:
        return [item for item in self.items(point) if isinstance(item, LayerItem)]

    def _ends(self, wire: Wire) -> tuple[QPointF, QPointF]:
        return (
            self.port_position(PortRef(wire.source, wire.source_port, is_output=True)),
            self.port_position(PortRef(wire.target, wire.target_port, is_output=False)),
        )

    def _route(self) -> None:
        ends = {wire: self._ends(wire) for wire in self.document.project.graph.wires if wire in self.wires}
        detours = plan_detours(ends, [item.scene_box() for item in self.layers.values()])
        for wire, (start, end) in ends.items():
            shape = self.document.analysis.shape_on(wire)
            label = "" if shape is None else format_shape(shape)
            self.wires[wire].show_route(start, end, label, self._state(wire), detours.get(wire))

    def _state(self, wire: Wire) -> WireState:
        if wire in self.selected_wires:
            return "selected"
        if wire in self._wrong_wires:
            return "wrong"
        if self.layers[wire.source].look.layer.output_ports[wire.source_port].type == "index":
            return "index"
        return "skip" if self._depths[wire.target] - self._depths[wire.source] > 1 else "plain"

    def _match(self, items: dict[Key, Item], keys: Collection[Key], make: Callable[[Key], Item]) -> None:
        for key in [key for key in items if key not in keys]:
            self.removeItem(items.pop(key))
        for key in keys:
            if key not in items:
                items[key] = make(key)
                self.addItem(items[key])
