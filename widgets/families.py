"""The colour and icon of each family of layers, shared by the palette and the canvas."""

from PySide6.QtGui import QColor, QIcon

from layerloom.core.drawing.catalogue import BLOCKS, OWN_BLOCKS
from layerloom.widgets.theme import Theme, current_theme, tinted_icon

_LOOKS = {
    "Input and output": (0, "mdi6.swap-horizontal"),
    "Dense": (1, "mdi6.graph-outline"),
    "Convolution": (2, "mdi6.grid"),
    "Pooling": (3, "mdi6.arrow-collapse-all"),
    "Activation": (4, "mdi6.chart-bell-curve-cumulative"),
    "Regularisation": (5, "mdi6.dice-multiple-outline"),
    "Normalisation": (8, "mdi6.tune-vertical"),
    "Merge": (6, "mdi6.call-merge"),
    "Shape": (7, "mdi6.shape-outline"),
    "Enlarging": (3, "mdi6.arrow-expand-all"),
    "Sequence": (9, "mdi6.repeat"),
    "Arithmetic": (6, "mdi6.plus-minus-variant"),
    "Detection": (1, "mdi6.selection-search"),
    BLOCKS: (6, "mdi6.layers-triple-outline"),
    OWN_BLOCKS: (6, "mdi6.bookmark-outline"),
}
_OTHER = (0, "mdi6.layers-outline")


def family_ink(family: str, theme: Theme) -> str:
    return theme.series[_LOOKS.get(family, _OTHER)[0]]


def family_glyph(family: str) -> str:
    return _LOOKS.get(family, _OTHER)[1]


def family_colour(family: str) -> QColor:
    return QColor(family_ink(family, current_theme()))


def family_icon(family: str) -> QIcon:
    return tinted_icon(family_glyph(family), family_ink(family, current_theme()))
