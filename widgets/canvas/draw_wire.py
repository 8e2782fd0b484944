"""The gesture that draws a wire, or moves the end of one."""

from collections.abc import Callable

from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from layerloom.core.drawing import edits
from layerloom.core.drawing.outline import PortRef, feeder
from layerloom.core.drawing.pieces import Anchor
from layerloom.core.drawing.sizes import LAYER_HEIGHT, LAYER_WIDTH, Point
from layerloom.core.errors import GraphError
from layerloom.core.graph.parts import Wire
from layerloom.widgets.canvas.geometry import wire_path
from layerloom.widgets.canvas.gestures import Gesture
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.canvas.wires import WireState, wire_pen
from layerloom.widgets.theme import Theme

WRONG_SIDE = "A wire joins an output, on a layer's right, to an input, on a layer's left."


class DrawWire(Gesture):
    """Starts at either end, and is judged as it goes. A refusal stays on the canvas after the button is let go.

    Over empty space a new wire calls `search`, and one that was picked up from its input is removed.
    """

    def __init__(self, scene: CanvasScene, port: PortRef, search: Callable[[Anchor], object]) -> None:
        self._scene, self._sheet, self._search = scene, scene.sheet, search
        links = [] if port.is_output else scene.sheet.outline.links
        link = next((each for each in links if (each.target, each.target_port) == port[:2]), None)
        self._lifted = link.wires if link else ()
        self._start = PortRef(link.source, link.source_port, True) if link else port
        self._aim: PortRef | None = None
        self._accepted: list[Wire] = []
        self._end: Point | None = None
        self._is_over_nothing = False

    def move(self, point: QPointF) -> None:
        scene, sheet = self._scene, self._sheet
        if self._end is None:
            scene.marks.lifted_wires, scene.marks.lit_ports = self._lifted, self._takers()
        aim, at = self._aim_at(point), (point.x(), point.y())
        if aim != self._aim:
            self._aim, self._accepted = aim, []
            scene.refuse(self._judge(aim) if aim else "", at)
        self._end = sheet.port_position(aim) if aim and self._accepted else at
        self._is_over_nothing = sheet.box_at(point) is None and sheet.port_at(point) is None
        scene.changed.emit()

    def finish(self) -> None:
        scene, start = self._scene, self._start
        self._put_down()
        if self._accepted:
            project = edits.connect(scene.project, self._accepted, self._lifted)
            if project is not scene.project:
                scene.document.edit(project, "connect")
        elif self._is_over_nothing and self._lifted:
            scene.document.edit(edits.delete(scene.project, (), self._lifted), "disconnect")
        elif self._is_over_nothing and self._end:
            ends, (x, y) = self._sheet.outline.ends(start), self._end
            corner = float(round(x if start.is_output else x - LAYER_WIDTH)), float(round(y - LAYER_HEIGHT / 2))
            self._search(Anchor(ends[0], (), corner) if start.is_output else Anchor(None, ends, corner))

    def cancel(self) -> None:
        self._put_down()
        self._scene.refuse("")

    def paint(self, painter: QPainter, theme: Theme) -> None:
        if self._end is not None:
            state: WireState = "selected" if self._accepted else "wrong" if self._scene.refusal else "loose"
            anchor = self._sheet.port_position(self._start)
            path = wire_path(anchor, self._end) if self._start.is_output else wire_path(self._end, anchor)
            painter.strokePath(path, wire_pen(state, theme))

    def _put_down(self) -> None:
        self._scene.marks.lifted_wires, self._scene.marks.lit_ports = (), frozenset()
        self._scene.changed.emit()

    def _judge(self, aim: PortRef) -> str:
        """Why the wire can't end there. If it can, it is accepted."""
        outline = self._sheet.outline
        if aim.is_output == self._start.is_output:
            return WRONG_SIDE
        if not outline.port_counts[aim.box][aim.is_output]:
            return f"“{outline.name_of(aim.box)}” has no {'output' if aim.is_output else 'input'}."
        source, target = (self._start, aim) if self._start.is_output else (aim, self._start)
        wires = edits.wires_between(outline.ends(source)[0], outline.ends(target))
        try:
            edits.rewired(outline.graph, wires, self._lifted)
        except GraphError as refusal:
            return str(refusal)
        self._accepted = wires
        return ""

    def _takers(self) -> set[PortRef]:
        """The ports that would take the wire: those of its type that make no loop."""
        outline, start = self._sheet.outline, self._start
        wiring, ends = outline.graph.wiring, outline.ends(start)
        barred = wiring.reach((layer for layer, _ in ends), forwards=not start.is_output)

        def kind(layer: str, port: int, is_output: bool) -> str:
            return (wiring.nodes[layer].outputs if is_output else wiring.nodes[layer].inputs)[port].type

        kinds = {kind(*end, start.is_output) for end in ends}
        return {
            port
            for box in outline.members
            for port in outline.ports(box, is_output=not start.is_output)
            if all(end[0] not in barred and {kind(*end, port.is_output)} == kinds for end in outline.ends(port))
        }

    def _aim_at(self, point: QPointF) -> PortRef | None:
        """The port under the pointer or, over a box, its nearest one that suits, free ones first."""
        sheet, wants_output = self._sheet, not self._start.is_output
        if port := sheet.port_at(point):
            return None if port == self._start else port
        box = sheet.box_at(point)
        if box is None or box == self._start.box:
            return None

        def rank(port: PortRef) -> tuple[bool, bool, float]:
            is_fed = not wants_output and feeder(sheet.project.graph, sheet.outline.ends(port)[0]) is not None
            return port not in self._scene.marks.lit_ports, is_fed, sheet.distance(port, point)

        # With no such port, aiming at the first lets the judge say so.
        return min(sheet.outline.ports(box, is_output=wants_output), key=rank, default=PortRef(box, 0, wants_output))
