"""Light and dark colours, and the icons that go with them.

Hues are from Okabe and Ito's colour-blind-safe set, and colour never carries a meaning alone.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeAlias

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QGuiApplication, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from layerloom.widgets.glyphs import glyph_icon
from layerloom.widgets.style_sheet import STYLE_SHEET

ThemeChoice: TypeAlias = Literal["system", "light", "dark"]


@dataclass(frozen=True)
class Theme:
    """Colours as "#rrggbb". `series` tells categories apart; `negative` and `positive` end a diverging scale."""

    is_dark: bool
    window: str
    panel: str
    canvas: str
    grid: str
    border: str
    hover: str
    text: str
    muted: str
    accent: str
    on_accent: str
    wire: str
    skip: str
    error: str
    error_fill: str
    advice: str
    advice_fill: str
    success: str
    training: str
    validation: str
    negative: str
    positive: str
    series: tuple[str, ...]


LIGHT = Theme(
    is_dark=False,
    window="#eef0f3",
    panel="#ffffff",
    canvas="#f7f8fa",
    grid="#d9dde3",
    border="#cdd2da",
    hover="#e1e6ed",
    text="#1b2028",
    muted="#5b6472",
    accent="#0072b2",
    on_accent="#ffffff",
    wire="#737d8c",
    skip="#7b5cc4",
    error="#b93c00",
    error_fill="#fdece3",
    advice="#856000",
    advice_fill="#fdf5d8",
    success="#007a59",
    training="#0072b2",
    validation="#d98200",
    negative="#0072b2",
    positive="#d55e00",
    series=(
        "#5b6472",
        "#0072b2",
        "#009e73",
        "#3d9fd6",
        "#d98f00",
        "#c2659a",
        "#7b5cc4",
        "#8c7a3c",
        "#0f8b99",
        "#a8456b",
    ),
)

DARK = Theme(
    is_dark=True,
    window="#1f2329",
    panel="#292e36",
    canvas="#181b20",
    grid="#323842",
    border="#414955",
    hover="#363d48",
    text="#e7eaef",
    muted="#a0a9b7",
    accent="#56b4e9",
    on_accent="#0d1a22",
    wire="#8d97a6",
    skip="#a88ff0",
    error="#ff9461",
    error_fill="#43291d",
    advice="#ebcf5c",
    advice_fill="#3b3519",
    success="#3cc9a0",
    training="#56b4e9",
    validation="#e69f00",
    negative="#56b4e9",
    positive="#f07f2e",
    series=(
        "#a0a9b7",
        "#4f9be8",
        "#2fbf95",
        "#86d3f5",
        "#e69f00",
        "#dc8fba",
        "#a88ff0",
        "#c4b269",
        "#4cc9d6",
        "#f08aa8",
    ),
)


class Themes(QObject):
    """Applies the chosen theme to the application. Connect a widget's method to `changed`, which carries the Theme."""

    changed = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.choice: ThemeChoice = "system"
        self.current = LIGHT
        self._applied = False
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, choice: ThemeChoice) -> None:
        self.choice = choice
        self._apply()

    def set_font(self, font: QFont) -> None:
        """Widgets under a style sheet take a new font only when the sheet is applied again."""
        QApplication.setFont(font)
        self._applied = False
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        theme = DARK if self.choice == "dark" or (self.choice == "system" and system_is_dark) else LIGHT
        if self._applied and theme is self.current:
            return
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if not application.styleSheet():
            application.setStyle("Fusion")
        self.current, self._applied = theme, True
        application.setPalette(_palette(theme))
        application.setStyleSheet(STYLE_SHEET.substitute(vars(theme)))
        self.changed.emit(theme)


@cache
def themes() -> Themes:
    return Themes()


def current_theme() -> Theme:
    return themes().current


def icon(name: str, colour: str = "text") -> QIcon:
    """An icon such as "mdi6.play", in the Theme's colour of that name. It follows changes of theme."""
    return glyph_icon(name, lambda mode: getattr(current_theme(), "border" if mode == QIcon.Mode.Disabled else colour))


@cache
def tinted_icon(name: str, colour: str) -> QIcon:
    """An icon in one fixed "#rrggbb", but for on a selected row."""
    return glyph_icon(name, lambda mode: current_theme().on_accent if mode == QIcon.Mode.Selected else colour)


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.panel), QColor(theme.window))
    colours = {
        theme.text: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.panel: (role.Base, role.Button, role.ToolTipBase),
        theme.window: (role.Window, role.AlternateBase),
        theme.accent: (role.Highlight, role.Accent, role.Link),
        theme.muted: (role.PlaceholderText,),
        theme.border: (role.Mid,),
    }
    for colour, roles in colours.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    palette.setColor(role.HighlightedText, QColor(theme.on_accent))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.wire))
    return palette
