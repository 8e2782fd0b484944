"""The plain keys that walk, move and type on the canvas, and what a screen reader says of where they lead."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from layerloom.core.drawing.sizes import GRID, ROW_PITCH
from layerloom.core.wording import counted
from layerloom.widgets.canvas.boxes import face_of
from layerloom.widgets.canvas.operations import Operations
from layerloom.widgets.canvas.prompts import Prompts
from layerloom.widgets.canvas.scene import CanvasScene

_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def take_key(event: QKeyEvent, operations: Operations, prompts: Prompts) -> bool:
    """Whether the key meant anything."""
    key, held = event.key(), event.modifiers()
    shift, control = bool(held & Qt.KeyboardModifier.ShiftModifier), bool(held & Qt.KeyboardModifier.ControlModifier)
    if held & Qt.KeyboardModifier.AltModifier:
        return False
    if key in _ARROWS and control:
        operations.nudge(*(way * (ROW_PITCH if shift else GRID) for way in _ARROWS[key]))
    elif key in _ARROWS:
        operations.step(*_ARROWS[key], adding=shift)
    elif key in (Qt.Key.Key_Home, Qt.Key.Key_End):
        operations.jump(to_end=key == Qt.Key.Key_End)
    elif event.text().isalnum() and not control:
        prompts.add(event.text())
    else:
        return False
    return True


def spoken(scene: CanvasScene) -> str:
    boxes = scene.selected_boxes
    said = f"{counted(len(scene.document.selection), 'layer')} selected."
    if len(boxes) == 1:
        face = face_of(scene.sheet, boxes[0])
        problems = (problem.message for problem in scene.marks.problems.get(boxes[0], ()))
        said = " ".join([f"{face.name}: {face.title} {face.summary}".strip() + ".", *problems])
    return f"{said} Type to add a layer; the arrow keys move the selection."
