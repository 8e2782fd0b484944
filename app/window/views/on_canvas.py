"""What the canvas shows of the stage: a small picture on each node, and gradients as the wires' tint."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QTimer, Signal

from layerloom.app.window.shell.preferences import preferences
from layerloom.core.looking.gradients import tints
from layerloom.widgets.canvas.canvas import Canvas
from layerloom.widgets.theme import current_theme
from layerloom.widgets.views.painting.easel import as_image
from layerloom.widgets.views.pictures.kinds import Paper
from layerloom.widgets.views.scene import Frame, Scene

MINIATURE = 72  # pixels along a side: twice a node's slot, for zooming in
SETTLE_MS = 120  # after the canvas has moved


class OnCanvas(QObject):
    """`changed` says that it needs another frame."""

    changed = Signal()

    def __init__(self, canvas: Canvas, parent: QObject) -> None:
        super().__init__(parent)
        self._canvas = canvas
        self.shows_pictures = preferences().value("node_pictures", "true") != "false"
        self.tints_wires = False
        self._is_shown = False
        self._asked_for: set[str] = set()
        self._settle = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settle.timeout.connect(self._look_for_new_nodes)
        canvas.view_changed.connect(self._settle.start)
        canvas.installEventFilter(self)

    @property
    def is_watched(self) -> bool:
        return self._is_shown and (self.shows_pictures or self.tints_wires)

    def toggle_pictures(self) -> None:
        self.shows_pictures = not self.shows_pictures
        preferences().setValue("node_pictures", "true" if self.shows_pictures else "false")
        self._canvas.drawing.show_pictures({})
        self.changed.emit()

    def toggle_tint(self) -> None:
        self.tints_wires = not self.tints_wires
        self._canvas.drawing.tint_wires(None)
        self.changed.emit()

    def added_to(self, scene: Scene) -> Scene:
        nodes = tuple(self._canvas.visible_layers()) if self._is_shown and self.shows_pictures else ()
        self._asked_for = set(nodes)
        paper = Paper(MINIATURE, MINIATURE, current_theme().is_dark)
        return replace(scene, nodes=nodes, miniature=paper, wires=self._is_shown and self.tints_wires)

    def show(self, frame: Frame) -> None:
        if self._is_shown and self.shows_pictures:
            self._canvas.drawing.show_pictures({layer: as_image(each) for layer, each in frame.miniatures.items()})
        if self._is_shown and self.tints_wires:
            self._canvas.drawing.tint_wires(tints(frame.gradient_sizes) or None)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._is_shown = event.type() == QEvent.Type.Show
            self.changed.emit()
        return False

    def _look_for_new_nodes(self) -> None:
        if self._is_shown and self.shows_pictures and not self._asked_for.issuperset(self._canvas.visible_layers()):
            self.changed.emit()
