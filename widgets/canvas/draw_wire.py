"""The gesture that draws a wire."""

from PySide6.QtCore import QPointF

from layerloom.core.graph.parts import Wire
from layerloom.widgets.canvas import edits
from layerloom.widgets.canvas.gestures import Gesture
from layerloom.widgets.canvas.layer_item import PortRef
from layerloom.widgets.canvas.scene import CanvasScene
from layerloom.widgets.canvas.wire_item import WireItem, WireState

WRONG_SIDE = "A wire joins an output, on a layer's right, to an input, on a layer's left."


class DrawWire(Gesture):
    """Starts at either end, and is judged as it goes. A refusal stays on the canvas after the button is let go."""

    def __init__(self, scene: CanvasScene, start: PortRef) -> None:
        self._scene, self._start = scene, start
        self._accepted: Wire | None = None
        self._item = WireItem(None)
        self._item.setZValue(3)
        scene.addItem(self._item)

    def move(self, point: QPointF) -> None:
        scene, aim = self._scene, self._aim(point)
        self._accepted, refusal = None, None
        if aim is not None and aim.is_output == self._start.is_output:
            refusal = WRONG_SIDE
        elif aim is not None:
            source, target = (self._start, aim) if self._start.is_output else (aim, self._start)
            wire = Wire(source.layer, target.layer, source.number, target.number)
            refusal = edits.judge_wire(scene.document.project.graph, wire)
            if refusal is None:
                self._accepted, point = wire, scene.port_position(aim)
        state: WireState = "selected" if self._accepted else "wrong" if refusal else "loose"
        anchor = scene.port_position(self._start)
        start, end = (anchor, point) if self._start.is_output else (point, anchor)
        self._item.show_route(start, end, "", state)
        scene.refusal.show_text(refusal or "")
        scene.refusal.place_near(point)

    def finish(self) -> None:
        self._scene.removeItem(self._item)
        if self._accepted:
            document = self._scene.document
            document.edit(edits.add_wire(document.project, self._accepted), "connect")

    def cancel(self) -> None:
        self._scene.removeItem(self._item)
        self._scene.refusal.show_text("")

    def _aim(self, point: QPointF) -> PortRef | None:
        """The port under the pointer or, over a layer's box, its nearest one that suits, free ones first."""
        scene, wants_output = self._scene, not self._start.is_output
        if port := scene.port_at(point):
            return None if port == self._start else port
        layer = scene.layer_at(point)
        if layer is None or layer == self._start.layer:
            return None
        fed = {PortRef(layer, wire.target_port, False) for wire in scene.document.project.graph.wires_into(layer)}
        ports = scene.layers[layer].ports(is_output=wants_output)
        # With no such port, aiming at the first lets the judge say so.
        missing = PortRef(layer, 0, wants_output)
        return min(ports, key=lambda port: (port in fed, scene.distance(port, point)), default=missing)
