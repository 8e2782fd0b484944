"""The small buttons of the panels that show runs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton

from layerloom.widgets.theme import icon


def tool_button(text: str, tip: str, picture: str = "", *, bare: bool = False, checkable: bool = False) -> QToolButton:
    """`picture` is a name in mdi6. A `bare` button shows only that."""
    button = QToolButton()
    button.setText(text)
    button.setAccessibleName(text)
    button.setToolTip(tip)
    button.setCheckable(checkable)
    if picture:
        button.setIcon(icon(f"mdi6.{picture}"))
        styles = Qt.ToolButtonStyle
        button.setToolButtonStyle(styles.ToolButtonIconOnly if bare else styles.ToolButtonTextBesideIcon)
    return button
