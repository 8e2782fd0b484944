"""Saves the drawing as SVG or PNG, in the light theme, which suits a page."""

import math
import re
import sys
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from layerloom.core.formats.atomic import write_bytes
from layerloom.core.project import Project
from layerloom.widgets.canvas.diagram import Diagram
from layerloom.widgets.theme import LIGHT

_SHARPNESS = 2.0
_MOST_PIXELS, _LONGEST_SIDE = 64e6, 30_000
# XML has no way to hold these, and Qt writes them as they are.
_CONTROL_BYTES = bytes(byte for byte in range(32) if byte not in b"\t\n\r")


def save_diagram(path: Path, project: Project) -> None:
    """It needs no display."""
    if QApplication.instance() is None:
        # On Windows the off-screen platform finds no fonts, and the usual one needs no screen.
        QApplication(["layerloom", "-platform", "windows" if sys.platform == "win32" else "offscreen"])
    diagram, buffer = Diagram(project), QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".svg":
        _draw_svg(diagram, buffer)
        svg = bytes(buffer.data().data()).translate(None, _CONTROL_BYTES)
        # A reader that lacks this computer's font would otherwise take one with serifs.
        write_bytes(path, re.sub(rb'(\sfont-family="[^"]+)"', rb'\1, Helvetica, sans-serif"', svg))
    else:
        _draw_png(diagram, buffer)
        write_bytes(path, bytes(buffer.data().data()))


def _draw_svg(diagram: Diagram, buffer: QBuffer) -> None:
    svg = QSvgGenerator()
    svg.setOutputDevice(buffer)
    svg.setTitle("A neural network")
    svg.setDescription("Drawn in Layerloom")
    svg.setResolution(96)
    svg.setSize(diagram.size.toSize())
    svg.setViewBox(QRectF(0, 0, diagram.size.width(), diagram.size.height()))
    with QPainter(svg) as painter:
        painter.fillRect(svg.viewBoxF(), QColor(LIGHT.panel))
        diagram.paint(painter, LIGHT)


def _draw_png(diagram: Diagram, buffer: QBuffer) -> None:
    width, height = diagram.size.width(), diagram.size.height()
    scale = min(_SHARPNESS, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
    image = QImage(QSizeF(width * scale + 1, height * scale + 1).toSize(), QImage.Format.Format_RGB32)
    image.fill(QColor(LIGHT.panel))
    with QPainter(image) as painter:
        painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
        painter.scale(scale, scale)
        diagram.paint(painter, LIGHT)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
