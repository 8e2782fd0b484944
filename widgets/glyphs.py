"""Material Design's icons, from the font that qtawesome ships.

Importing qtawesome itself loads all of Qt's classes and seven fonts, which takes a quarter of the window's start.
"""

import json
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QIconEngine, QPainter, QPixmap

_FILLED = 0.875  # of an icon's height


def glyph(name: str, pixels: int) -> tuple[QFont, str]:
    """The font and the character of a name such as "mdi6.play"."""
    family, codes = _font()
    font = QFont(family)
    font.setPixelSize(max(1, pixels))
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    return font, chr(int(codes[name.removeprefix("mdi6.")], 16))


def glyph_icon(name: str, colour: Callable[[QIcon.Mode], str]) -> QIcon:
    """It asks for its colour at each paint."""
    glyph(name, 1)  # a wrong name fails here, and not in the middle of painting
    return QIcon(_Engine(name, colour))


@cache
def _font() -> tuple[str, dict[str, str]]:
    package = find_spec("qtawesome")
    assert package and package.origin
    fonts = Path(package.origin).with_name("fonts")
    number = QFontDatabase.addApplicationFont(str(max(fonts.glob("materialdesignicons6-*.ttf"))))
    codes = json.loads(max(fonts.glob("materialdesignicons6-*.json")).read_bytes())
    return QFontDatabase.applicationFontFamilies(number)[0], codes


class _Engine(QIconEngine):
    def __init__(self, name: str, colour: Callable[[QIcon.Mode], str]) -> None:
        super().__init__()
        self._name, self._colour = name, colour

    def clone(self) -> QIconEngine:
        return _Engine(self._name, self._colour)

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        font, character = glyph(self._name, round(_FILLED * rect.height()))
        painter.save()
        painter.setFont(font)
        painter.setPen(QColor(self._colour(mode)))
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, character)
        painter.restore()

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        picture = QPixmap(size)
        picture.fill(Qt.GlobalColor.transparent)
        if not picture.isNull():
            with QPainter(picture) as painter:
                self.paint(painter, QRect(QPoint(), size), mode, state)
        return picture
