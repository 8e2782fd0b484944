"""The views as the frames of a film."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from layerloom.app.window.views.drawing import Drawing
from layerloom.widgets.views.picture_panel import PicturePanel
from layerloom.widgets.views.pictures.paper import Viewport
from layerloom.widgets.views.scene import Scene, Subject, View
from layerloom.widgets.views.sheet_image import Press

MOST_COLUMNS = 3


class Film:
    """Made on the window's thread, where it notes what the views show. Then any one thread may ask for frames."""

    def __init__(self, scene: Scene, panels: Sequence[PicturePanel], press: Press, width: int, height: int) -> None:
        self._press, self._size, self._drawing = press, (width, height), Drawing()
        rows = math.ceil(len(panels) / MOST_COLUMNS)
        columns = math.ceil(len(panels) / rows)
        across, down = width // columns, (height - press.line) // rows
        areas = [QRectF(at % columns * across, at // columns * down, across, down) for at in range(len(panels))]
        self._easels = [press.easel(area, Viewport()) for area in areas]
        views = (
            View(panel.wish, easel.paper, easel.text_lines) for panel, easel in zip(panels, self._easels, strict=True)
        )
        self._scene = replace(scene, views=tuple(views), is_of_a_run=True)

    def frame(self, subject: Subject, caption: str = "", step: int | None = None) -> QImage:
        """With its `step`, histories mark the moment."""
        scene = replace(self._scene, subject=subject, step=step)
        while (frame := self._drawing.draw(scene)).unfinished:
            pass
        return self._press.image(*self._size, list(zip(frame.sheets, self._easels, strict=True)), caption)
