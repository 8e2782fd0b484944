import pytest
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QRadioButton

from layerloom.widgets.theme import DARK, LIGHT, current_theme, icon, themes
from support.pictures import screen_pixels


def contrast(one, other):
    def luminance(colour):
        parts = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in QColor(colour).getRgbF()[:3]]
        return 0.2126 * parts[0] + 0.7152 * parts[1] + 0.0722 * parts[2] + 0.05

    return max(luminance(one), luminance(other)) / min(luminance(one), luminance(other))


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_text_meets_the_wcag_contrast_of_4_5(theme):
    for ground in (theme.window, theme.panel, theme.canvas, theme.error_fill, theme.advice_fill):
        assert min(contrast(ink, ground) for ink in (theme.text, theme.muted)) >= 4.5
    assert contrast(theme.on_accent, theme.accent) >= 4.5


def test_a_change_of_theme_reaches_the_palette_and_old_icons(qtbot, qapp):
    themes().choose("light")
    square = icon("mdi6.square")
    with qtbot.waitSignal(themes().changed):
        themes().choose("dark")
    seen = current_theme(), qapp.palette().window().color().name(), square.pixmap(16).toImage().pixelColor(8, 8).name()
    chosen = QRadioButton(checked=True)
    ring = (screen_pixels(chosen) == QColor(DARK.accent).getRgb()[:3]).all(-1)
    themes().choose("system")
    assert seen == (DARK, DARK.window, DARK.text)
    assert ring.sum() > 50
